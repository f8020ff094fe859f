#include "render/renderer.h"

namespace msp {
namespace {

// A larger one is drawn in windows.
constexpr ImageSize kLargeFrame{3840, 2160};

Workload workload_of(const SceneSource& scene, const RebuiltDrive* drive, std::uint64_t more_splats) {
  const SceneSummary& summary = scene.summary();
  Workload work{.splats = summary.splats + (summary.levels > 1 ? summary.splats / 3 : 0) + more_splats,
                .tiles = tile_count(kLargeFrame)};
  if (drive == nullptr) return work;
  for (const std::uint64_t splats : drive->actor_splats) work.splats += splats + kPageSize;
  for (const Lidar& lidar : drive->lidars)
    work.rays = std::max(work.rays, range_camera(lidar).size.width * lidar.elevations.size());
  return work;
}

}  // namespace

Renderer::Renderer(const Device& device, const SceneSource& scene, std::uint64_t more_splats)
    : drive_(scene.drive()),
      capacity_(plan_capacity(device, workload_of(scene, drive_.get(), more_splats))),
      backend_(make_backend(device, capacity_)),
      cache_(*backend_, capacity_, device.budgets.spill_folder, {}, {}),
      pipeline_(*backend_, cache_, capacity_),
      stream_(scene, cache_, capacity_) {
  if (!drive_) return;
  cache_.add(regions_of_actors(*drive_, WithOptimiser::no));
  bodies_ = std::uint32_t(drive_->actors.size());
}

std::uint32_t Renderer::add_body(const SceneSource& scene) {
  cache_.add(regions_of(scene, WithOptimiser::no, ++bodies_));
  return bodies_;
}

StreamReport Renderer::render(const Camera& camera, const Appearance& appearance, Frame frame,
                              const StreamOptions& options, const Monitor& monitor) {
  const Viewpoint viewpoint(camera, frame.area.value_or(Window{camera.size}), appearance.near_plane);
  const StreamReport report = stream_.prepare(viewpoint, options, monitor);
  frame.uses_grain = options.detail_pixels > 0;
  std::vector<Sighting> own;
  if (!frame.actors && drive_) frame.actors = own = sightings(drive_->actors, camera);
  pipeline_.render(camera, appearance, frame);
  return report;
}

}  // namespace msp
