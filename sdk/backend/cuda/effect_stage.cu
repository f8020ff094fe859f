// A thread for each pixel or ray.
#include "backend/cuda/effect_stage.h"
#include "backend/cuda/launch.cuh"
#include "backend/effects.h"

namespace msp::cuda {
namespace {

constexpr int kThreads = 256;

__global__ void finish_pixels(const __grid_constant__ PixelEffects effects, const DepthWindow depths,
                              Vec3f* colours, std::uint32_t* photo) {
  await_earlier_kernels();
  const std::uint32_t pixel = blockIdx.x * kThreads + threadIdx.x, width = depths.window.size.width;
  if (pixel >= width * depths.window.size.height) return;
  Vec3f colour = colours[pixel];
  if (effects.changes_colours())
    colours[pixel] = colour = effects.applied(colour, depths, int(pixel % width), int(pixel / width));
  const Rgba8 levels = opaque_pixel(colour);
  photo[pixel] = levels.r | levels.g << 8 | levels.b << 16 | std::uint32_t{levels.a} << 24;
}

__device__ Vec3f blended_at(const Pass& pass, const LidarRay& ray) {
  return pass.colour[std::uint32_t(ray.v) * pass.size.width + (std::uint32_t(ray.u) - pass.left)];
}

__global__ void keep_ranges(const Pass pass, float* ranges) {
  await_earlier_kernels();
  const std::uint32_t place = blockIdx.x * kThreads + threadIdx.x;
  if (place < pass.ray_count)
    ranges[place] = range_along(pass.rays[place], blended_at(pass, pass.rays[place]));
}

__global__ void finish_rays(const Pass pass, const RayEffects effects, std::uint32_t first_ray,
                            const float* ranges, LidarReturn* returns, float* labels) {
  await_earlier_kernels();
  const std::uint32_t place = blockIdx.x * kThreads + threadIdx.x;
  if (place >= pass.ray_count) return;
  const LidarRay ray = pass.rays[place];
  const Vec3f echo = blended_at(pass, ray);
  const RayEffects::Labelled result =
      effects.applied(ray, first_ray + place, ranges[place], {echo.x, echo.y});
  returns[place] = result.found;
  labels[place] = result.label;
}

unsigned blocks_for(std::size_t threads) { return unsigned((threads + kThreads - 1) / kThreads); }

template <class T>
T* fitted(Queue& queue, DeviceArray<T>& array, std::size_t size) {
  array.fit(queue, size, SIZE_MAX);
  return array.data();
}

template <class T>
void copy(T* to, const T* from, std::size_t count, const Target& target) {
  if (to == nullptr || count == 0) return;
  check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, target.stream), "applying effects");
}

template <class T>
const T* sent(Queue& queue, DeviceArray<T>& array, std::span<const T> values, const Target& target) {
  copy(fitted(queue, array, values.size()), values.data(), values.size(), target);
  return array.data();
}

}  // namespace

void EffectStage::apply(const Pass& pass, const View& view, const Effects& effects, const Target& target) {
  if (view.shows == Shows::colours) return apply_to_pixels(pass, view, effects, target);
  if (pass.ray_count > 0) apply_to_rays(pass, view, effects, target);
}

void EffectStage::apply_to_pixels(const Pass& pass, const View& view, const Effects& effects,
                                  const Target& target) {
  PixelEffects own = effects.pixels;
  if (effects.needs_depths()) own.corners = sent(queue_, corners_, effects.corners, target);
  own.shadows = {sent(queue_, boxes_, effects.boxes, target), std::uint32_t(effects.boxes.size())};
  const std::size_t pixels = std::size_t{pass.size.width} * pass.size.height;
  std::uint32_t* photo = fitted(queue_, photo_, pixels);
  const DepthWindow depths{pass.depth, pass.median_depth, pass.size.width, view.window};
  launch(target, finish_pixels, blocks_for(pixels), kThreads, own, depths, pass.colour, photo);
  if (effects.photo == nullptr) return;
  const std::size_t row = pass.size.width * sizeof(Rgba8);
  check(cudaMemcpy2DAsync(effects.photo + view.row_start(0), view.area.size.width * sizeof(Rgba8), photo, row,
                          row, pass.size.height, cudaMemcpyDefault, target.stream),
        "reading a frame");
}

void EffectStage::apply_to_rays(const Pass& pass, const View& view, const Effects& effects,
                                const Target& target) {
  const std::size_t count = pass.ray_count, first = view.first_ray;
  float* ranges = fitted(queue_, ranges_, effects.ray_count) + first;
  if (view.shows == Shows::ranges)
    return launch(target, keep_ranges, blocks_for(count), kThreads, pass, ranges);
  RayEffects own = effects.rays;
  own.actors = {sent(queue_, boxes_, effects.boxes, target), std::uint32_t(effects.boxes.size())};
  LidarReturn* returns = fitted(queue_, returns_, count);
  float* labels = fitted(queue_, labels_, count);
  launch(target, finish_rays, blocks_for(count), kThreads, pass, own, std::uint32_t(first), ranges, returns,
         labels);
  if (effects.returns != nullptr) copy(effects.returns + first, returns, count, target);
  if (effects.return_labels != nullptr) copy(effects.return_labels + first, labels, count, target);
}

}  // namespace msp::cuda
