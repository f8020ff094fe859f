// What else a step takes and gives: masks, retouching, depths and the camera's gradient.
#include <gmock/gmock.h>

#include "backend/lenses.h"
#include "backend/on_device.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

class Guidance : public OnDevice {
 protected:
  Findings findings_of(const Splats& splats, const TrainingStep& step) const {
    const Capacity capacity = roomy(Purpose::training);
    Rig rig(device(), capacity, pages_of(splats, {.counts = {3}}));
    Findings last;
    Pipeline pipeline(*rig.backend, rig.cache, capacity,
                      [&](const TrainingStep&, const PassResult& result) { last = result.findings; });
    pipeline.train(step);
    pipeline.drain();
    return last;
  }
};
MSP_ON_EVERY_DEVICE(Guidance);

TEST_P(Guidance, IgnoredPixelsCountAsBlackInBothImages) {
  const reference::View view = oblique_view(37, 25);
  const Splats splats = without_close_calls(scatter(view, {.count = 10}), view);
  Image photo = photo_near(reference::render(splats, view), view);
  for (std::size_t pixel = 0; pixel < photo.pixels.size(); ++pixel) {
    if (pixel % 37 < 12 || pixel % 29 == 0) photo.pixels[pixel] = kIgnoredPixel;
  }
  Rig rig(device(), Purpose::training, splats);
  EXPECT_TRUE(matches(rig.gradients(step_for(view, photo, {}, 0.5F)),
                      reference::gradients(splats, photo_of(photo), view, 0.5), 2e-3));
  EXPECT_NEAR(rig.pipeline.loss(), reference::loss(splats, photo_of(photo), view, 0.5) / (37 * 25), 5e-5);
}

TEST_P(Guidance, TheCamerasGradientMatchesFiniteDifferences) {
  for (LensCase lens : {lens_case(LensModel::fisheye),
                        LensCase{"pinhole", camera_of(oblique_view(64, 48)), oblique_view(64, 48)}}) {
    lens.view.sh_degree = 0;
    const Splats splats = without_close_calls(lens.scatter(8), lens.view);
    const Image photo = photo_near(reference::render(splats, lens.view), lens.view);
    TrainingStep step = step_for(lens.view, photo, {});
    step.camera = lens.camera;
    step.finds_camera_gradient = true;
    const auto [turn, shift] = findings_of(splats, step).camera;
    const auto slope = [&](const Vec3d& by_turn, const Vec3d& by_shift) {
      const auto loss = [&](double amount) {
        reference::View moved = lens.view;
        for (int axis = 0; axis < 3; ++axis) {
          auto& [x, y, z] = moved.rotation[axis];
          const Vec3d row = Vec3d{x, y, z} + cross(by_turn, Vec3d{x, y, z}) * amount;
          moved.rotation[axis] = {row.x, row.y, row.z};
          moved.position[axis] += by_shift[axis] * amount;
        }
        return reference::loss(splats, photo_of(photo), moved, 0.2);
      };
      return (loss(1e-6) - loss(-1e-6)) / 2e-6;
    };
    for (int axis = 0; axis < 3; ++axis) {
      Vec3d unit;
      unit[axis] = 1;
      EXPECT_NEAR(turn[axis], slope(unit, {}), 5e-3 * length(turn)) << lens.name;
      EXPECT_NEAR(shift[axis], slope({}, unit), 5e-3 * length(shift)) << lens.name;
    }
  }
}

TEST_P(Guidance, AMeasuredDepthPullsItsOwnSurfaceAndFadesWhatIsInTheWay) {
  const reference::View view = oblique_view(64, 48);
  const auto at = [&](double u, double depth) {
    return scatter(
        view,
        {.u = {u, u}, .v = {0.75, 0.75}, .depth = {depth, depth}, .sigma = {1, 1.5}, .opacity = {0.5, 0.5}});
  };
  // Behind it, in front, far in front, far behind, and where there is none.
  const Splats splats = at(0.1, 4.2) + at(0.3, 3.8) + at(0.5, 2) + at(0.7, 6) + at(0.9, 2);
  TrainingStep step = step_for(view, grey_photo(view, 100), {});
  const Splats plain = Rig(device(), Purpose::training, splats).gradients(step);
  step.depths = std::make_shared<DepthMap>(DepthMap{5, 2, {9, 9, 9, 9, 9, 4, 4, 4, 4, 0}});
  step.rates.depth_penalty = 3;
  step.rates.obstruction_penalty = 0.5;
  const Splats guided = Rig(device(), Purpose::training, splats).gradients(step);

  const std::vector<double> weights = reference::render(splats, view).weights;
  const std::array pulls{1, -1, 0, 0, 0};
  for (std::size_t i = 0; i < splats.size(); ++i) {
    const double distance =
        length(Vec3d{splats[i][0], splats[i][1], splats[i][2]} - camera_of(view).pose.position);
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_NEAR(guided[i][axis] - plain[i][axis],
                  pulls[i] * 3 * weights[i] / distance * view.rotation[2][axis], 0.01)
          << i;
    }
    EXPECT_NEAR(guided[i][row::opacity] - plain[i][row::opacity], i == 2 ? 0.5 * weights[i] * 0.5 : 0, 0.01)
        << i;
  }
}

TEST_P(Guidance, PhotosKeptOnTheDeviceStayTheirViewsOwnAndUnretouched) {
  Capacity capacity = roomy(Purpose::training);
  capacity.device_photos = 2;
  capacity.expected.tiles = 6;
  Rig rig(device(), capacity, {});
  std::vector<float> losses, expected;
  Pipeline pipeline(*rig.backend, rig.cache, capacity, [&](const TrainingStep&, const PassResult& result) {
    losses.push_back(result.findings.loss);
  });
  for (int index = 0; index < 36; ++index) {
    // Three views, of which two have a place, at one size and then at another.
    reference::View view = index < 18 ? oblique_view(20, 15) : oblique_view(40, 30);
    view.background = {};
    const int level = 10 + 20 * (index % 3) + 60 * (index / 18), gain = index % 4 == 0 ? 2 : 1;
    TrainingStep step = step_for(view, grey_photo(view, level), {}, 0);
    step.view = index % 3;
    if (gain == 2) step.retouch = Retouch{Tone{Vec3f{1, 1, 1} * std::log(2.0F)}};
    pipeline.train(step);
    expected.push_back(float(gain * level) / 255);
  }
  pipeline.drain();
  EXPECT_THAT(losses, testing::Pointwise(testing::FloatNear(1e-4F), expected));
}

// With no splats, the render is the background.
class Retouching : public Guidance {
 protected:
  Retouching() { view_.background = {0.4, 0.4, 0.4}; }

  Findings retouched(const Image& photo, const Retouch& retouch) const {
    TrainingStep step = step_for(view_, photo, {}, 0);
    step.retouch = retouch;
    return findings_of({}, step);
  }

  // Cells are 4 pixels a side, and those on the right and at the bottom are cut short.
  reference::View view_ = oblique_view(250, 70);
};
MSP_ON_EVERY_DEVICE(Retouching);

TEST_P(Retouching, AppliesTheToneAndSumsWhatIsLeftToFit) {
  const Findings found =
      retouched(grey_photo(view_, 51), {{{0, std::log(2.0F), 0}, {0, 0, 5 * std::log(3.0F)}}});
  // The levels become 0.2, 0.4 and 0.6.
  EXPECT_NEAR(found.loss, 0.4 / 3, 1e-4);
  EXPECT_EQ(found.photo.cells, 63 * 18);
  EXPECT_NEAR(found.photo.log2_misfit / found.photo.cells, std::log2(std::hypot(0.2, 0.2)), 1e-3);
  for (int channel = 0; channel < 3; ++channel) {
    const double level = 0.2 * (1 + channel);
    EXPECT_NEAR(found.photo.rf[channel] / found.photo.ff[channel], 0.4 / level - 1, 1e-3);
    EXPECT_NEAR(found.photo.ffff[channel] / found.photo.fff[channel], level, 1e-3);
  }
}

TEST_P(Retouching, TakesAClippedLevelOnlyAsALeast) {
  const Retouch darker{{{-2, -2, -2}}};
  EXPECT_NEAR(retouched(grey_photo(view_, 255), darker).loss, 0, 1e-4);
  EXPECT_NEAR(retouched(grey_photo(view_, 250), darker).loss, 0.4 - 34.0 / 255, 1e-4);
}

TEST_P(Retouching, IgnoresAPatchOfOutlyingCellsButNotALoneOne) {
  Image photo = grey_photo(view_, 107);
  // 3 by 3 cells, and one. The first has a neighbour in the middle of each side that sees three of it.
  for (std::size_t y = 20; y < 32; ++y) std::fill_n(&photo.pixels[y * 250 + 40], 12, Rgba8{250, 0, 0});
  for (std::size_t y = 40; y < 44; ++y) std::fill_n(&photo.pixels[y * 250 + 200], 4, Rgba8{250, 0, 0});
  const double each = 5.0 / 255, red = (148 + 2 * 102) / 765.0, pixels = 250 * 70;
  EXPECT_NEAR(retouched(photo, {.outlier_misfit = 0.2F}).loss * pixels, each * (pixels - 16 * 14) + 16 * red,
              0.1);
  EXPECT_NEAR(retouched(photo, {}).loss * pixels, each * (pixels - 160) + 160 * red, 0.1);
}

}  // namespace
}  // namespace msp::test
