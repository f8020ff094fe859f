#include <numeric>

#include "backend/lenses.h"
#include "backend/on_device.h"
#include "backend/rig.h"
#include "scene/extent.h"

namespace msp::test {
namespace {

class Lenses : public OnDevice {};
MSP_ON_EVERY_DEVICE(Lenses);

TEST_P(Lenses, DrawAsTheReferenceDoesWholeAndInWindows) {
  for (const LensCase& lens : lens_cases()) {
    const Splats splats = lens.scatter(80);
    for (const std::size_t tiles : {100, 1}) {
      Capacity capacity = roomy(Purpose::rendering);
      capacity.pass.tiles = tiles;
      const Paging paging{.counts = {1}, .slack = 0};
      Rig rig(device(), capacity, pages_of(splats, paging), paging);
      EXPECT_TRUE(matches(rig.render(lens.view, lens.camera), reference::render(splats, lens.view), 64))
          << lens.name << " with " << tiles << " tiles to a pass";
    }
  }
}

TEST_P(Lenses, HaveGradientsThatMatchFiniteDifferences) {
  for (LensCase& lens : lens_cases()) {
    // A whole panorama takes two passes, and so two updates.
    if (lens.view.wraps) {
      lens.view.wraps = false;
      lens.camera.size.width = lens.view.width = 40;
    }
    Splats splats = lens.scatter(8);
    if (lens.view.width == 40) {
      std::erase_if(splats, [&](const reference::Splat& splat) {
        const Vec3d offset = Vec3d{splat[0], splat[1], splat[2]} - lens.camera.pose.position;
        return (lens.camera.pose.rotation * offset).z < 0;
      });
    }
    splats = without_close_calls(splats, lens.view);
    const Image photo = photo_near(reference::render(splats, lens.view), lens.view);
    TrainingStep step = step_for(lens.view, photo, {}, 0);
    step.camera = lens.camera;
    EXPECT_TRUE(matches(Rig(device(), Purpose::training, splats).gradients(step),
                        reference::gradients(splats, photo_of(photo), lens.view, 0), 2e-3))
        << lens.name;
  }
}

// A round, opaque splat at this place in the camera's frame.
reference::Splat ball_at(const Camera& camera, const Vec3d& place, double sigma) {
  const Vec3d at = camera.point_at({place}, 0);
  return {at.x, at.y, at.z, std::log(sigma), std::log(sigma), std::log(sigma), 4, 1};
}

TEST_P(Lenses, OrthographicSizeDoesNotChangeWithDistance) {
  const LensCase lens = lens_case(LensModel::orthographic);
  const auto alpha_at = [&](double depth) {
    return Rig(device(), Purpose::rendering, {ball_at(lens.camera, {0, 0, depth}, 0.3)})
        .render(lens.view, lens.camera)
        .alpha;
  };
  for (const double depth : {1, 1000}) {
    const std::vector<float> alpha = alpha_at(depth);
    // The integral of a Gaussian with the filter's variance added.
    const double area =
        2 * std::numbers::pi * std::sqrt((3.6 * 3.6 + 0.3) * (3.9 * 3.9 + 0.3)) * sigmoid(4.0);
    EXPECT_NEAR(std::reduce(alpha.begin(), alpha.end()), area, 0.01 * area) << depth;
  }
}

TEST_P(Lenses, ASplatOnAPanoramasSeamShowsAtBothEnds) {
  const LensCase lens = lens_case(LensModel::equirectangular);
  Rig rig(device(), Purpose::rendering, {ball_at(lens.camera, {0, 0, -3}, 0.6)});
  const std::vector<float> alpha = rig.render(lens.view, lens.camera).alpha;
  EXPECT_GT(alpha[24 * 64], 0.9);
  EXPECT_NEAR(alpha[24 * 64 + 63], alpha[24 * 64], 1e-4);
  EXPECT_EQ(rig.pipeline.traffic().split_views, 0);
}

// Whether any of a round splat's footprint, as projection gives it, meets the window.
bool reaches(const Camera& camera, const Window& window, const Vec3d& point, double reach) {
  const auto at = std::visit([&](const auto& lens) { return lens.project(point); },
                             camera.optics().projector<double>(window));
  const double u = clamp<double>(at.u, window.left, window.left + window.size.width) - at.u;
  const double v = clamp<double>(at.v, window.top, window.top + window.size.height) - at.v;
  return at.depth > 0.01 && length(at.dv * u - at.du * v) <= reach * length(cross(at.du, at.dv));
}

TEST(Sight, KeepsWhatAnyLensCanDrawAndDropsMostOfTheRest) {
  std::vector<LensCase> lenses = lens_cases();
  // Neither forms an image in its corners.
  lenses.push_back({"folding", {{64, 48}, {50, 50, 32, 24, LensModel::opencv, {-0.3, 0, 0.003, -0.002}}}});
  lenses.push_back({"circular", {{64, 48}, {16, 16, 32, 24, LensModel::fisheye, {-0.06}}}});
  lenses.back().view.sorts_by_distance = true;
  for (const LensCase& lens : lenses) {
    Random random(1);
    for (const Window& window : {Window{{64, 48}}, Window{{16, 16}, 48, 32}, Window{{32, 16}, 16, 16},
                                 Window{{1, 1}, 3, 9}, Window{{1, 1}}}) {
      const Sight sight(lens.camera, window, 0.01);
      int kept = 0;
      for (int trial = 0; trial < 2000; ++trial) {
        const Vec3d point{random.in({-5, 5}), random.in({-5, 5}), random.in({-5, 5})};
        const Vec3d world = lens.camera.point_at({point}, 0);
        const double reach = std::exp(random.in({-7, 1}));
        const bool is_kept = sight.may_see({{world, world}, reach});
        EXPECT_TRUE(is_kept || !reaches(lens.camera, window, point, reach))
            << lens.name << ", trial " << trial;
        kept += int(is_kept);
      }
      if (window.size.width == 1 || !lens.view.sorts_by_distance) {
        EXPECT_LT(kept, 1000) << lens.name;
      }
    }
  }
}

}  // namespace
}  // namespace msp::test
