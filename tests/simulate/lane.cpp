#include "simulate/lane.h"

#include "scene/lazy_scene.h"

namespace msp::test::lane {
namespace {

using simulate::Simulation;

constexpr double kDegree = std::numbers::pi / 180, kSpacing = 0.2;
constexpr Vec3d kCar{4, 2, 1.5}, kVan{4, 2, 2};

// Fills a rectangle that lies along two axes.
void add_sheet(std::vector<Splat>& splats, const Vec3d& low, const Vec3d& high, const Vec3f& colour,
               float echo) {
  Splat splat{
      .opacity = 6, .sh = {(colour - Vec3f{0.5F, 0.5F, 0.5F}) * (1 / 0.28209479F)}, .echo = {echo, 0}};
  Vec3<int> counts;
  for (int axis = 0; axis < 3; ++axis) {
    counts[axis] = std::max(1, int(std::lround((high[axis] - low[axis]) / kSpacing)));
    splat.log_scale[axis] = std::log(high[axis] > low[axis] ? 0.17F : 0.001F);
  }
  for (int index = 0; index < counts.x * counts.y * counts.z; ++index) {
    const Vec3<int> cell{index / counts.z / counts.y, index / counts.z % counts.y, index % counts.z};
    for (int axis = 0; axis < 3; ++axis)
      splat.position[axis] = std::lerp(low[axis], high[axis], (cell[axis] + 0.5) / counts[axis]);
    splats.push_back(splat);
  }
}

std::shared_ptr<const SceneSource> scene_of(const std::vector<Splat>& splats) {
  const auto tiles = std::make_shared<std::vector<std::vector<Page>>>();
  std::vector<TileSummary> summaries;
  for (std::size_t first = 0; first < splats.size(); first += kPageSize) {
    if (first / kPageSize % kPagesPerTile == 0) {
      tiles->emplace_back();
      summaries.emplace_back();
    }
    Page& page = tiles->back().emplace_back();
    page.record = {first / kPageSize, std::uint32_t(std::min<std::size_t>(kPageSize, splats.size() - first))};
    for (std::uint32_t place = 0; place < page.record.count; ++place)
      page.set_splat(place, splats[first + place]);
    page.record.bound = page.tight_bound();
    include_page(summaries.back(), page.record);
  }
  return std::make_shared<LazyScene>(SceneTraits{{.background = {0.4F, 0.6F, 0.9F}}}, summaries,
                                     [tiles](std::uint64_t tile) {
                                       std::vector<Page> pages;
                                       for (const Page& page : tiles->at(tile))
                                         pages.push_back(page.clone(WithOptimiser::no));
                                       return pages;
                                     });
}

std::shared_ptr<const SceneSource> box_of(const Vec3d& size, const Vec3f& colour) {
  std::vector<Splat> splats;
  for (int face = 0; face < 6; ++face) {
    Vec3d low = size * -0.5, high = size * 0.5;
    low[face % 3] = high[face % 3] = face < 3 ? low[face % 3] : high[face % 3];
    add_sheet(splats, low, high, colour, 0.8F);
  }
  return scene_of(splats);
}

std::shared_ptr<const SceneSource> street() {
  constexpr Vec3f kGrey{0.5F, 0.5F, 0.5F};
  std::vector<Splat> splats;
  add_sheet(splats, {-12, -6, 0}, {kPatchyBehind, 6, 0}, kGrey, kGroundEcho / 2);
  for (Splat& splat : splats) splat.echo[1] = 0.5F;
  add_sheet(splats, {kPatchyBehind, -6, 0}, {30, 6, 0}, kGrey, kGroundEcho);
  add_sheet(splats, {30, -8, 0}, {30, 8, 6}, {0.1F, 0.5F, 0.1F}, kWallEcho);
  return scene_of(splats);
}

class Lane final : public SceneSource {
 public:
  Lane() {
    const std::vector actors{box_of(kCar, {1, 0, 0}), box_of(kVan, {0, 0, 1})};
    drive_ = std::make_shared<RebuiltDrive>(
        RebuiltDrive{lane::drive(),
                     [actors](std::size_t actor) { return actors.at(actor); },
                     {actors[0]->summary().splats, actors[1]->summary().splats}});
  }

  const SceneSummary& summary() const override { return street_->summary(); }
  std::optional<TrainingRecord> training() const override { return {}; }
  std::shared_ptr<const RebuiltDrive> drive() const override { return drive_; }
  TileSummary tile(std::uint64_t index) const override { return street_->tile(index); }
  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser with) const override {
    return street_->read_tile(index, with);
  }
  std::uint64_t bytes_read() const override { return 0; }

 private:
  std::shared_ptr<const SceneSource> street_ = street();
  std::shared_ptr<const RebuiltDrive> drive_;
};

}  // namespace

Drive drive() {
  Drive result{.frames = {0, 0.1, 0.2, 0.3}};
  for (const double time : result.frames) result.ego.keys.push_back({time, {{}, {5 * time, 0, 0.5}}});
  result.cameras = {
      {"front", {{160, 96}, {120, 120, 80, 48}, Pose::look_at({1, 0, 1}, {2, 0, 1}, {0, 0, 1})}}};
  Lidar lidar{.name = "roof",
              .mount = {{}, {0, 0, 1.5}},
              .least_azimuth = -180 * kDegree,
              .most_azimuth = 180 * kDegree,
              .azimuth_step = 0.5 * kDegree,
              .period = 0.1,
              .least_range = 1,
              .most_range = 60};
  for (const double elevation : {2, -2, -5, -8, -15, -20}) lidar.elevations.push_back(elevation * kDegree);
  result.lidars = {lidar};
  result.actors = {{"red", "Car", kCar, {{{0, {{}, {15, 3, 0.75}}}, {1, {{}, {19, 3, 0.75}}}}}},
                   {"blue", "Van", kVan, {{{0, {{}, {20, -4, 1}}}}}}};
  return result;
}

std::shared_ptr<const SceneSource> scene() {
  static const auto lane = std::make_shared<const Lane>();
  return lane;
}

simulate::Plan plan(const std::string& scenario, std::uint64_t variant) {
  return simulate::Scenario(scenario, "test.json", {}).plan(drive(), variant);
}

Simulation simulation(const Device& device, const std::string& scenario,
                      const std::filesystem::path& folder) {
  static const Monitor silent;
  return {device, scene(), {scenario, "test.json", folder}, silent};
}

std::size_t Shot::pixel(const Vec3d& point) const {
  const Vec3d own = camera.pose.rotation * (point - camera.pose.position);
  const double u = camera.lens.cx + camera.lens.fx * own.x / own.z,
               v = camera.lens.cy + camera.lens.fy * own.y / own.z;
  if (own.z <= 0 || u < 0 || v < 0 || u >= camera.size.width || v >= camera.size.height)
    throw std::out_of_range("the point is not in the image");
  return std::size_t(v) * camera.size.width + std::size_t(u);
}

Shot shoot(Simulation& simulation, std::size_t camera) {
  Shot shot{simulation.camera(camera)};
  const std::size_t pixels = std::size_t{shot.camera.size.width} * shot.camera.size.height;
  shot.photo.resize(pixels);
  shot.depths = shot.labels = std::vector<float>(pixels, -1);
  simulation.render_camera(camera, {shot.photo.data(), shot.depths.data(), shot.labels.data()});
  return shot;
}

Scan scan(Simulation& simulation, std::size_t lidar) {
  const std::size_t rays = simulation.ray_count(lidar);
  Scan result{std::vector<LidarReturn>(rays, {{1, 1, 1}, -1}), std::vector<float>(rays, -1)};
  simulation.render_lidar(lidar, {result.returns.data(), result.labels.data()});
  return result;
}

Shot OnLane::shot_of(const std::string& scenario, double time) const {
  Simulation own = simulation(device(), scenario);
  own.set_time(time);
  return shoot(own);
}

Scan OnLane::scan_of(const std::string& scenario, double time) const {
  Simulation own = simulation(device(), scenario);
  own.set_time(time);
  return scan(own);
}

}  // namespace msp::test::lane
