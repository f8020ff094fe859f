#include "synth/photograph.h"

#include <algorithm>
#include <array>

#include "capture/colmap.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/shared_progress.h"
#include "synth/ray_tracer.h"

namespace msp::synth {

std::vector<SeedPoint> scatter_points(const World& world, std::span<const Camera> cameras, std::size_t rays,
                                      Random& random) {
  const auto camera_of = [&](std::size_t i) -> const Camera& { return cameras[i * cameras.size() / rays]; };
  std::vector<std::array<double, 2>> pixels(rays);
  for (std::size_t i = 0; i < rays; ++i) {
    pixels[i] = {random.between(0, camera_of(i).size.width), random.between(0, camera_of(i).size.height)};
  }
  constexpr Rgba8 kMissed{.a = 0};
  std::vector<SeedPoint> points(rays, {{}, kMissed});
  for_each_index("tracing points", rays, [&](std::size_t i) {
    const Ray ray = CameraRays(camera_of(i)).through(pixels[i][0], pixels[i][1]);
    if (const auto surface = world.first_surface(ray)) points[i] = {surface->position, trace_ray(world, ray)};
  });
  std::erase_if(points, [&](const SeedPoint& point) { return point.colour == kMissed; });
  return points;
}

void check_views(std::uint32_t views, ImageSize size) {
  constexpr std::uint32_t kMaxViews = 100000;  // Their names have five digits.
  if (views == 0 || views > kMaxViews) {
    fail(Status::argument, "the number of views must be from 1 to {}, not {}", kMaxViews, views);
  }
  const auto [width, height] = size;
  if (std::min(width, height) == 0 || std::max(width, height) > kMaxImageSide) {
    fail(Status::argument, "photos must be from 1 to {} pixels a side, not {}x{}", kMaxImageSide, width,
         height);
  }
}

void photograph(const World& world, std::span<const Camera> cameras, const PhotoFormat& format,
                std::size_t point_rays, Random& random, const std::filesystem::path& folder,
                const Monitor& monitor) {
  OutputFolder output(folder, format);
  std::vector<Photo> photos(cameras.size());
  SharedProgress progress(monitor, "tracing photos", cameras.size());
  for_each_index("making photos", cameras.size(), [&](std::size_t view) {
    photos[view] = {format.photo_name(view), cameras[view]};
    const Image image = trace_photo(world, cameras[view]);
    format.write(output.photos() / photos[view].name, image);
    progress.step();
  });
  write_colmap_model(output.model(), photos, scatter_points(world, cameras, point_rays, random));
  output.commit(cameras.size());
}

}  // namespace msp::synth
