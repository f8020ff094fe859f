#include "scene/drive_fixtures.h"

#include "scene/lazy_scene.h"
#include "scene/paging.h"

namespace msp::test {
namespace {

// Within `radius` of `middle` along each axis, and large enough to see.
std::vector<Page> cloud(std::size_t count, const Vec3d& middle, double radius) {
  std::vector<Splat> splats = random_splats(count, 3, count);
  for (std::size_t index = 0; index < count; ++index) {
    Splat& splat = splats[index];
    splat.position = middle + splat.position * (radius / 10);
    splat.log_scale = splat.log_scale + Vec3f{2, 2, 2};
    splat.echo = {float(index) / float(count), 1 / float(index + 1)};
  }
  return make_pages(splats);
}

}  // namespace

Drive sample_drive() {
  const Camera front{
      .size = {64, 48}, .lens = {50, 51, 32, 24}, .pose = Pose::look_at({1, 0, 1.5}, {9, 0, 1}, {0, 0, 1})};
  const Camera side{.size = {30, 40},
                    .lens = {20, 20, 15, 21, LensModel::fisheye, {0.1, -0.01}},
                    .pose = Pose::look_at({0, 1, 1}, {0, 9, 1}, {0, 0, 1}),
                    .time = 0.02,
                    .shutter = {0.01, -0.03, 0.004},
                    .range = 150};
  const Lidar roof{
      "roof", {rotation_of({0, 0, 1}), {0.5, 0, 2}}, -0.01, {0, 0, 0.1}, {0.05, -0.3}, -1, 2, 0.1, -0.1, 0.5,
      80};
  const Track path{{{0.5, {rotation_of({0, 0, 0.3}), {8, -1, 1}}},
                    {1, {rotation_of({0.2, 0, 1.2}), {9, 0, 1}}},
                    {1.5, {rotation_of({0.3, 0.4, 2}), {9.5, 2, 1.2}}}}};
  return {{0.5, 1, 1.5},
          {{{0.5, {}}, {1.5, {rotation_of({0, 0, 0.1}), {3, 0.2, 0}}}}},
          {{"front", front}, {"side", side}},
          {roof},
          {{"car", "Car", {4, 2, 1.5}, path},
           {"ghost", "Van", {5, 2, 2}, {{{0, {{}, {7, 3, 1}}}}}},
           {"walker", "Peatón", {0.5, 0.6, 1.8}, {{{1, {rotation_of({0, 0, -2}), {6, -1.5, 1}}}}}, 1, 1.25}}};
}

std::shared_ptr<const SceneSource> drive_scene(const Drive& drive, PageStore street,
                                               std::vector<std::vector<Page>> actors) {
  std::vector<std::shared_ptr<const SceneSource>> scenes;
  auto rebuilt = std::make_shared<RebuiltDrive>(drive);
  for (std::vector<Page>& pages : actors) {
    scenes.push_back(std::make_shared<PageStore>(street.summary().appearance, std::move(pages)));
    rebuilt->actor_splats.push_back(scenes.back()->summary().splats);
  }
  rebuilt->read_actor = [scenes](std::size_t actor) { return scenes.at(actor); };
  const auto read = [&](std::uint64_t tile) { return street.read_tile(tile, WithOptimiser::yes); };
  const LazyScene whole(traits_of(street), std::vector<TileSummary>(street.summary().tiles), read, {},
                        rebuilt);
  return std::make_shared<PageStore>(whole, WithOptimiser::yes);
}

std::shared_ptr<const SceneSource> sample_drive_scene() {
  std::vector<std::vector<Page>> actors(3);
  actors[0] = cloud(200, {}, 1);
  actors[2] = cloud(50, {}, 0.5);
  return drive_scene(sample_drive(), {{.sh_degree = 3}, cloud(300, {11, 0, 1}, 4), training_record()},
                     std::move(actors));
}

}  // namespace msp::test
