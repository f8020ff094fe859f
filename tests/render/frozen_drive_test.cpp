// The renderer moves the camera into each actor's frame, and freezing moves the splats out of it.
#include "interchange/formats.h"
#include "render/orbit.h"
#include "render/renderer.h"
#include "scene/drive_fixtures.h"
#include "scene/freeze.h"
#include "support/files.h"

namespace msp::test {
namespace {

struct Picture {
  std::vector<float> colour, depth, normal;

  Picture(const SceneSource& scene, const Camera& camera)
      : colour(3 * camera.size.width * camera.size.height), depth(colour.size() / 3), normal(colour.size()) {
    Renderer(choose_device("cpu", {}), scene)
        .render(camera, scene.summary().appearance,
                {.colour = colour.data(), .depth = depth.data(), .normal = normal.data()});
  }
};

double rms_difference(const std::vector<float>& a, const std::vector<float>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(a[i] - b[i], 2);
  return std::sqrt(sum / double(a.size()));
}

TEST(FrozenDrive, LooksAsTheRendererDrawsTheDriveAtThatTime) {
  const TempFolder folder;
  save_scene(*sample_drive_scene(), folder / "drive.mscene", {}, {});
  const auto scene = open_scene(folder / "drive.mscene", {});
  for (const double time : {0.5, 1.1, 1.4}) {
    const Camera camera = scene->drive()->camera(0, time);
    const Picture moving(*scene, camera), frozen(*freeze(scene, time, {}), camera);
    EXPECT_LT(rms_difference(moving.colour, frozen.colour), 1e-3) << time;
    EXPECT_LT(rms_difference(moving.depth, frozen.depth), 1e-3) << time;
    EXPECT_LT(rms_difference(moving.normal, frozen.normal), 1e-3) << time;
    EXPECT_GT(rms_difference(moving.colour, Picture(*freeze(scene, time + 0.1, {}), camera).colour), 0.02)
        << time;
  }
}

TEST(FrozenDrive, IsWhatOtherFormatsHold) {
  const TempFolder folder;
  const auto scene = sample_drive_scene();
  Log log;
  save_scene(*scene, folder / "drive.mscene", {}, log.monitor);
  EXPECT_EQ(log.warnings, "");
  save_scene(*scene, folder / "drive.ply", {}, log.monitor);
  EXPECT_TRUE(log.mentions("frozen at its first frame for a format other than .mscene"));
  const Camera camera = scene->drive()->camera(0, 0.5);
  EXPECT_LT(rms_difference(Picture(*open_scene(folder / "drive.ply", {}), camera).colour,
                           Picture(*scene, camera).colour),
            1e-3);
}

TEST(Orbit, OfADriveStaysOverTheVehicleAndLooksAheadAtTheFirstFrame) {
  const Orbit orbit = find_orbit(*sample_drive_scene());
  for (const double turns : {0.0, 0.5, 0.99}) {
    const Camera camera = orbit.camera(turns);
    EXPECT_EQ(camera.time, 0.5);
    EXPECT_LT(length(camera.pose.position - Vec3d{0, 0, 2}), 3);
    EXPECT_GT(camera.pose.rotation.z.x, 0.95);
    EXPECT_LT(camera.pose.rotation.y.z, -0.95);
  }
}

}  // namespace
}  // namespace msp::test
