#include <algorithm>

#include "backend/on_device.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

constexpr double kTolerance = 2e-3;

class Gradients : public OnDevice {
 protected:
  // Checks the loss, and its gradient by every parameter.
  void expect_right(const Splats& rough, const reference::View& view, float ssim_share = 0.2F,
                    const Paging& paging = {}) const {
    const Splats splats = without_close_calls(rough, view);
    Rig rig(device(), Purpose::training, splats, paging);
    expect_right(rig, splats, view, ssim_share);
  }

  static void expect_right(Rig& rig, const Splats& splats, const reference::View& view, float ssim_share) {
    SCOPED_TRACE(testing::Message() << view.width << "x" << view.height << ", degree " << view.sh_degree
                                    << ", anti-aliased " << view.antialiased << ", SSIM share "
                                    << ssim_share);
    const Image image = photo_near(reference::render(splats, view), view);
    const reference::Photo photo = photo_of(image);
    EXPECT_TRUE(matches(rig.gradients(step_for(view, image, {}, ssim_share)),
                        reference::gradients(splats, photo, view, ssim_share), kTolerance));
    EXPECT_NEAR(rig.pipeline.loss(), reference::loss(splats, photo, view, ssim_share) / double(photo.size()),
                5e-5);
  }
};
MSP_ON_EVERY_DEVICE(Gradients);

TEST_P(Gradients, MatchFiniteDifferencesAtEveryShDegreeInBothModes) {
  reference::View view = oblique_view(20, 18);
  for (view.sh_degree = 0; view.sh_degree <= kMaxShDegree; ++view.sh_degree) {
    for (const bool antialiased : {false, true}) {
      view.antialiased = antialiased;
      expect_right(scatter(view, {.count = 6, .sigma = {0.2, 3}}, view.sh_degree), view);
    }
  }
}

TEST_P(Gradients, MatchForL1AloneAndSsimAlone) {
  const reference::View view = oblique_view(37, 35);
  for (const float ssim_share : {0.0F, 1.0F}) expect_right(scatter(view, {.count = 10}), view, ssim_share);
}

TEST_P(Gradients, MatchAcrossManyTilesAndPartlyFullPages) {
  const reference::View view = oblique_view(75, 67);
  expect_right(scatter(view, {.count = 16, .sigma = {2, 8}}), view, 0.5F, {.counts = {5, 1, 3}});
}

TEST_P(Gradients, MatchOnImagesSmallerThanTheSsimWindow) {
  for (const auto& [width, height] : {std::pair{1, 1}, {3, 7}, {34, 2}}) {
    const reference::View view = oblique_view(width, height);
    expect_right(scatter(view, {.count = 4, .sigma = {0.7, 2}}), view, 0.5F);
  }
}

TEST_P(Gradients, MatchThroughAHundredOverlappingSplats) {
  const reference::View view = oblique_view(19, 17);
  const Splats splats = scatter(
      view, {.count = 140, .u = {0.3, 0.9}, .v = {0.3, 0.9}, .sigma = {3, 6}, .opacity = {0.02, 0.08}});
  ASSERT_GT(reference::render(splats, view).deepest_blend, 100U);
  expect_right(splats, view);
}

TEST_P(Gradients, MatchAlongAListLongerThanAPage) {
  const reference::View view = oblique_view(8, 6);
  expect_right(scatter(view, {.count = 300, .sigma = {0.1, 0.6}, .opacity = {0.02, 0.1}}), view);
}

TEST_P(Gradients, MatchWhereAlphaIsClampedAndPixelsStopEarly) {
  const reference::View view = oblique_view(24, 18);
  const Splats splats =
      scatter(view, {.count = 40, .u = {0, 0.7}, .sigma = {4, 7}, .opacity = {0.9, 0.95}}) +
      scatter(view, {.count = 3, .depth = {1, 2}, .sigma = {6, 9}, .opacity = {0.998, 0.999}}, 2);
  expect_right(splats, view);
}

TEST_P(Gradients, MatchWithAnOffCentrePrincipalPointAndBeyondTheGuardBand) {
  reference::View view = oblique_view(44, 30);
  view.cx += 20;
  view.cy -= 8;
  expect_right(scatter(view, {.count = 24, .u = {-0.4, 1.4}, .v = {-0.4, 1.4}, .sigma = {3, 9}}), view);
}

TEST_P(Gradients, MatchForThinAndSubPixelSplatsWhenAntiAliased) {
  reference::View view = oblique_view(24, 20);
  view.antialiased = true;
  Splats splats = scatter(view, {.count = 16, .sigma = {0.05, 0.3}, .opacity = {0.7, 0.95}});
  for (std::size_t index = 0; index < splats.size(); index += 2) splats[index][row::log_scale] += 3;
  // So small that the factor on their opacity is at its floor.
  expect_right(splats + scatter(view, {.count = 5, .sigma = {0.005, 0.02}, .opacity = {0.95, 0.98}}, 2),
               view);
}

TEST_P(Gradients, MatchAtUtmCoordinates) {
  reference::View view = oblique_view(20, 18);
  view.position = {500000.123, 5000000.456, 312.789};
  view.sh_degree = 1;
  expect_right(scatter(view, {.count = 8}), view, 0.2F, {.counts = {3}});
}

TEST_P(Gradients, LandscapeAndPortraitStepsEachUseTheirOwnCamera) {
  const reference::View landscape = oblique_view(40, 22);
  reference::View portrait = turned_to(oblique_view(18, 35), {1, -2, -3}, {0, 0, 0});
  portrait.cx += 2;
  const Scatter central{.count = 6, .u = {0.4, 0.6}, .v = {0.3, 0.7}, .depth = {3.5, 4.5}, .sigma = {1, 3}};
  const Splats splats =
      without_close_calls(without_close_calls(scatter(landscape, central), landscape), portrait);
  ASSERT_TRUE(reference::render(splats, landscape).close_calls.empty());
  Rig rig(device(), Purpose::training, splats);
  for (const reference::View& view : {landscape, portrait, landscape}) expect_right(rig, splats, view, 0.2F);
}

TEST_P(Gradients, BelongToTheRightSplatsWhenHalfThePagesAreOutOfView) {
  const reference::View view = oblique_view(24, 20);
  const Splats hidden = scatter(view, {.count = 6, .depth = {-9, -8}});
  expect_right(
      hidden + scatter(view, {.count = 9, .depth = {-2, 7}}) + hidden + scatter(view, {.count = 3}, 2), view,
      0.2F, {.counts = {3}});
}

TEST_P(Gradients, AreZeroWhenTheCameraFacesAwayOrTheSceneIsEmpty) {
  const reference::View view = oblique_view(24, 20);
  expect_right(scatter(view, {.count = 5, .depth = {-9, -5}}), view);
  expect_right({}, view);
}

}  // namespace
}  // namespace msp::test
