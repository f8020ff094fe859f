// Between a lidar's rays and the pixels of its range camera: a thread for each ray.
#include "backend/cuda/launch.cuh"
#include "math/range.h"

namespace msp::cuda {
namespace {

constexpr int kThreads = 256;

template <class Body>
__device__ void with_own_ray(const Pass& pass, const Body& body) {
  await_earlier_kernels();
  const std::uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= pass.ray_count) return;
  const LidarRay ray = pass.rays[index];
  body(index, ray, std::uint32_t(ray.v) * pass.size.width + (std::uint32_t(ray.u) - pass.left));
}

__global__ void aim_rays(const Pass pass) {
  with_own_ray(pass, [&](std::uint32_t, const LidarRay& ray, std::uint32_t pixel) {
    pass.colour_gradients[pixel] = aim_of(ray);
  });
}

__global__ void compare_echoes(const Pass pass) {
  with_own_ray(pass, [&](std::uint32_t, const LidarRay& ray, std::uint32_t pixel) {
    pass.colour_gradients[pixel] = echo_gradient(ray, pass.colour[pixel]);
  });
}

__global__ void read_rays(const Pass pass, float* ranges, Echo* echoes) {
  with_own_ray(pass, [&](std::uint32_t index, const LidarRay& ray, std::uint32_t pixel) {
    const Vec3f blended = pass.colour[pixel];
    if (ranges != nullptr) ranges[index] = range_along(ray, blended);
    if (echoes != nullptr) echoes[index] = {blended.x, blended.y};
  });
}

template <class Kernel, class... Arguments>
void launch_on_rays(const Target& target, Kernel* kernel, const Pass& pass, const Arguments&... arguments) {
  if (pass.ray_count > 0)
    launch(target, kernel, (pass.ray_count + kThreads - 1) / kThreads, kThreads, pass, arguments...);
}

void clear_gradients(const Pass& pass, const Target& target) {
  check(cudaMemsetAsync(pass.colour_gradients, 0, sizeof(Vec3f) * pass.size.width * pass.size.height,
                        target.stream),
        "clearing memory");
}

}  // namespace

void launch_aim(const Pass& pass, const Target& target) {
  clear_gradients(pass, target);
  launch_on_rays(target, aim_rays, pass);
}

void launch_compare_echoes(const Pass& pass, const Target& target) {
  clear_gradients(pass, target);
  launch_on_rays(target, compare_echoes, pass);
}

void launch_read_rays(const Pass& pass, float* ranges, Echo* echoes, const Target& target) {
  launch_on_rays(target, read_rays, pass, ranges, echoes);
}

}  // namespace msp::cuda
