#include "synth/photograph.h"

#include <tbb/parallel_for.h>

#include <mutex>

#include "capture/colmap.h"
#include "capture/image_io.h"
#include "synth/output_folder.h"
#include "synth/ray_tracer.h"

namespace msp::synth {
namespace {

std::vector<SeedPoint> scatter_points(const World& world, std::span<const Camera> cameras, std::size_t rays,
                                      Random& random) {
  std::vector<SeedPoint> points;
  for (std::size_t i = 0; i < rays; ++i) {
    const Camera& camera = cameras[i * cameras.size() / rays];
    const double u = random.between(0, camera.size.width), v = random.between(0, camera.size.height);
    const Ray ray = ray_through(camera, u, v);
    if (const auto surface = world.first_surface(ray)) {
      points.push_back({surface->position, trace_ray(world, ray)});
    }
  }
  return points;
}

}  // namespace

void photograph(const World& world, std::span<const Camera> cameras, std::size_t point_rays, Random& random,
                const std::filesystem::path& folder, const Monitor& monitor) {
  OutputFolder output(folder);
  std::vector<Photo> photos(cameras.size());
  std::mutex progress_mutex;
  std::uint64_t done = 0;
  tbb::parallel_for(std::size_t{0}, cameras.size(), [&](std::size_t view) {
    photos[view] = {OutputFolder::photo_name(view), cameras[view]};
    const Image image = trace_photo(world, cameras[view]);
    write_png(output.photos() / photos[view].name, image);
    const std::scoped_lock lock(progress_mutex);
    monitor.progress("tracing photos", ++done, cameras.size());
  });
  write_colmap_model(output.model(), photos, scatter_points(world, cameras, point_rays, random));
  output.commit(cameras.size());
}

}  // namespace msp::synth
