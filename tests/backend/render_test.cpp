#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/on_device.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

class Render : public OnDevice {
 protected:
  testing::AssertionResult draws_right(const Splats& splats, const reference::View& view,
                                       const Paging& paging = {}) const {
    Rig rig(device(), Purpose::rendering, splats, paging);
    return matches(rig.render(view), reference::render(splats, view), view.width);
  }
};
MSP_ON_EVERY_DEVICE(Render);

TEST_P(Render, MatchesTheReferenceAtEveryShDegreeInBothModes) {
  reference::View view = oblique_view(48, 40);
  const Splats splats = scatter(view, {.count = 120, .sigma = {0.1, 4}});
  for (const Purpose purpose : {Purpose::rendering, Purpose::training}) {
    Rig rig(device(), purpose, splats);
    for (view.sh_degree = 0; view.sh_degree <= kMaxShDegree; ++view.sh_degree) {
      for (const bool antialiased : {false, true}) {
        view.antialiased = antialiased;
        EXPECT_TRUE(matches(rig.render(view), reference::render(splats, view), view.width))
            << "degree " << view.sh_degree << ", anti-aliased " << antialiased << ", purpose "
            << int(purpose);
      }
    }
  }
}

TEST_P(Render, OneBackEndDrawsImagesOfAnySizeInTurn) {
  const Splats splats = scatter(oblique_view(40, 40), {.count = 100, .sigma = {0.5, 3}});
  Rig rig(device(), Purpose::rendering, splats);
  for (const auto& [width, height] : {std::pair{1, 1},
                                      {17, 15},
                                      {131, 70},
                                      {16, 16},
                                      {23, 97},
                                      {1, 40},
                                      {65, 1},
                                      {560, 530},
                                      {kMaxImageSide, 2},
                                      {3, kMaxImageSide}}) {
    const reference::View view = oblique_view(width, height);
    EXPECT_TRUE(matches(rig.render(view), reference::render(splats, view), width)) << width << "x" << height;
  }
}

TEST_P(Render, ManyPagesBlendAsOneSceneEvenWhenPartlyFull) {
  const reference::View view = oblique_view(70, 50);
  const Splats splats = scatter(view, {.count = 1200, .sigma = {0.3, 2}, .opacity = {0.02, 0.5}});
  EXPECT_TRUE(draws_right(splats, view, {.counts = {256, 1, 33, 255, 7, 128}}));
}

TEST_P(Render, HonoursAPrincipalPointFarOffCentre) {
  reference::View view = oblique_view(56, 48);
  view.cx += 20;
  view.cy -= 20;
  EXPECT_TRUE(
      draws_right(scatter(view, {.count = 80, .u = {-0.4, 1.4}, .v = {-0.4, 1.4}, .sigma = {2, 9}}), view));
}

TEST_P(Render, DrawsNeedlesAlongTheirWholeLength) {
  reference::View view = oblique_view(90, 70);
  Splats splats = scatter(view, {.count = 40, .u = {-0.3, 1.3}, .v = {-0.3, 1.3}, .sigma = {0.001, 0.2}});
  for (reference::Splat& splat : splats) splat[row::log_scale] = std::log(2.0);
  for (const bool antialiased : {false, true}) {
    view.antialiased = antialiased;
    EXPECT_TRUE(draws_right(splats, view)) << "anti-aliased " << antialiased;
  }
}

TEST_P(Render, DrawsSplatsFarLargerThanTheImage) {
  const reference::View view = oblique_view(50, 35);
  const Splats splats =
      scatter(view, {.count = 8, .u = {-5, 6}, .v = {-5, 6}, .sigma = {200, 600}, .opacity = {0.1, 0.4}}) +
      scatter(view, {.count = 1, .sigma = {1e5, 2e5}, .opacity = {0.3, 0.3}}, 2);
  EXPECT_TRUE(draws_right(splats, view));
}

TEST_P(Render, ASplatTooLargeForAnyNumberHidesNoOthers) {
  const reference::View view = oblique_view(50, 35);
  const Splats others = scatter(view, {.count = 30});
  Splats huge = scatter(view, {.count = 1}, 2);
  huge[0][row::log_scale] = 1000;
  Rig rig(device(), Purpose::rendering, others + huge);
  EXPECT_TRUE(matches(rig.render(view), reference::render(others, view), view.width));
}

TEST_P(Render, DrawsSplatsFarSmallerThanAPixel) {
  reference::View view = oblique_view(33, 33);
  const Splats splats = scatter(view, {.count = 60, .sigma = {1e-7, 1e-5}, .opacity = {0.85, 0.999}});
  EXPECT_TRUE(draws_right(splats, view));
  view.antialiased = true;
  EXPECT_TRUE(draws_right(splats, view));
}

TEST_P(Render, ClampsAlphaAndStopsBeforeTheSplatThatWouldSaturate) {
  const reference::View view = oblique_view(40, 24);
  const Scatter opaque{.count = 3, .depth = {3, 5}, .sigma = {1e3, 2e3}, .opacity = {0.9999, 0.99999}};
  Scatter veil = opaque;
  veil.count = 1;
  veil.depth = {2, 2};
  veil.opacity = {0.5, 0.5};
  // The veil and the first wall leave 0.5 * 0.01. The second would leave 5e-5, and is not added.
  const Splats splats = scatter(view, opaque) + scatter(view, veil);
  EXPECT_NEAR(Rig(device(), Purpose::rendering, splats).render(view).alpha[0], 0.995, 1e-5);
  EXPECT_TRUE(draws_right(splats, view));
}

TEST_P(Render, EachPixelStopsOnItsOwn) {
  const reference::View view = oblique_view(64, 40);
  EXPECT_TRUE(draws_right(
      scatter(view, {.count = 700, .u = {0, 0.7}, .sigma = {2, 6}, .opacity = {0.8, 0.9999}}), view));
}

TEST_P(Render, SplatsCentredOffScreenReachIn) {
  const reference::View view = oblique_view(40, 30);
  const Splats splats = scatter(view, {.count = 200, .u = {-2, 3}, .v = {-2, 3}, .sigma = {1, 16}});
  EXPECT_TRUE(draws_right(splats, view));
}

TEST_P(Render, LeavesOutSplatsBehindTheCameraOrTheNearPlane) {
  reference::View view = oblique_view(36, 30);
  Splats splats = scatter(view, {.count = 80, .depth = {-4, 4}});
  std::ranges::copy(view.position, splats[0].begin() + row::position);
  for (const double near_plane : {0.2, 2.0}) {
    view.near_plane = near_plane;
    EXPECT_TRUE(draws_right(splats, view)) << "near plane " << near_plane;
  }
}

TEST_P(Render, SplatsAtEqualDepthBlendInPageThenLaneOrder) {
  reference::View view = oblique_view(32, 20);
  view.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  view.position = {0, 0, 0};
  const Scatter sheet{.count = 300, .depth = {4, 4}, .sigma = {1, 3}, .opacity = {0.05, 0.5}};
  EXPECT_TRUE(
      draws_right(scatter(view, sheet) + scatter(view, {.count = 20}), view, {.counts = {100, 3, 64}}));
}

TEST_P(Render, SortsThousandsOfSplatsAtOneDepthAmongOthers) {
  reference::View view = oblique_view(16, 16);
  view.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  view.position = {0, 0, 0};
  Scatter faint{.count = 1500, .sigma = {0.05, 0.3}, .opacity = {0.03, 0.1}};
  const Splats others = scatter(view, faint, 2);
  faint.count = 4000;
  faint.depth = {4, 4};
  EXPECT_TRUE(draws_right(scatter(view, faint) + others, view));
}

TEST_P(Render, DrawsAPageWhoseSplatsLieAllOverALargeImage) {
  const reference::View view = oblique_view(1100, 560);
  EXPECT_TRUE(draws_right(scatter(view, {.count = 200, .sigma = {2, 12}}), view));
}

TEST_P(Render, KeepsItsPrecisionAtUtmCoordinates) {
  reference::View view = oblique_view(48, 40);
  view.position = {500000.123, 5000000.456, 312.789};
  view.sh_degree = 2;
  EXPECT_TRUE(draws_right(scatter(view, {.count = 100}), view, {.counts = {30}}));
}

TEST_P(Render, SortsATileOfMoreThanTenThousandSplats) {
  const reference::View view = oblique_view(16, 16);
  const Splats splats = scatter(view, {.count = 12000, .sigma = {0.05, 0.3}, .opacity = {0.01, 0.04}});
  EXPECT_TRUE(draws_right(splats, view));
}

TEST_P(Render, SortsListsOfEveryLength) {
  // Both sides of the sizes at which a sort is likely to change its method.
  std::vector lengths{0, 1, 2, 3, 17, 768, 769, 1792, 1793, 3840, 3841, 5000};
  for (int power = 32; power <= 4096; power *= 2)
    lengths.insert(lengths.end(), {power - 1, power, power + 1});
  // Each list gets the middle of one 16-pixel square, and is faint enough for its last splat to show.
  const int side = int(std::ceil(std::sqrt(lengths.size())));
  const reference::View view = oblique_view(16 * side, 16 * side);
  Splats splats;
  for (int square = 0; square < int(lengths.size()); ++square) {
    const auto middle = [&](int cell) { return Range{(cell + 0.2) / side, (cell + 0.8) / side}; };
    const double opacity = 80.0 / (lengths[square] + 100);
    splats = splats + scatter(view,
                              {.count = lengths[square],
                               .u = middle(square % side),
                               .v = middle(square / side),
                               .sigma = {0.05, 0.3},
                               .opacity = {opacity, opacity}},
                              square);
  }
  EXPECT_TRUE(draws_right(splats, view));
}

TEST_P(Render, PageCullingNeverChangesTheImage) {
  reference::View view = oblique_view(40, 28);
  view.cx -= 9;
  // One splat to a page and no slack, so that nothing but the test itself keeps a page in. The small splats
  // reach the image only through the screen-space filter.
  const Splats splats =
      scatter(view, {.count = 500, .u = {-3, 4}, .v = {-3, 4}, .depth = {-5, 5}, .sigma = {1, 12}}) +
      scatter(view, {.count = 100, .u = {-0.05, 0}, .sigma = {0.01, 0.02}, .opacity = {0.9, 0.99}}, 2);
  Rig rig(device(), Purpose::rendering, splats, {.counts = {1}, .slack = 0});
  for (const Vec3d& target : {Vec3d{0, 0, 0}, {3, 0, 0}, {0, 3, 0}, {4, -3, -6}}) {
    view = turned_to(view, camera_of(view).pose.position, target);
    std::vector<SeenRegion> seen;
    rig.cache.table().pages_in_view(camera_of(view), {camera_of(view).size}, view.near_plane, seen);
    std::size_t seen_pages = 0;
    for (const SeenRegion& region : seen) seen_pages += std::popcount(region.pages);
    EXPECT_LT(seen_pages, splats.size() / 2);
    EXPECT_TRUE(matches(rig.render(view), reference::render(splats, view), view.width))
        << "looking at " << target.x << " " << target.y << " " << target.z;
  }
}

TEST_P(Render, AnEmptySceneIsItsBackground) { EXPECT_TRUE(draws_right({}, oblique_view(20, 18))); }

TEST_P(Render, FacingAwayGivesTheBackgroundAndNothingOfTheFrameBefore) {
  const reference::View view = oblique_view(20, 18);
  const reference::View away = turned_to(view, {0, 0, -20}, {0, 0, -30});
  Rig rig(device(), Purpose::rendering, scatter(view, {.count = 50}));
  rig.render(view);
  EXPECT_TRUE(matches(rig.render(away), reference::render({}, away), view.width));
}

TEST_P(Render, AnyOutputCanBeAskedForAlone) {
  const reference::View view = oblique_view(21, 19);
  Rig rig(device(), Purpose::rendering, scatter(view, {.count = 30}));
  const Rendering together = rig.render(view);
  for (const auto& [output, expected] : {std::pair{&Frame::colour, together.colour},
                                         {&Frame::alpha, together.alpha},
                                         {&Frame::depth, together.depth}}) {
    std::vector<float> alone(expected.size());
    Frame frame;
    frame.*output = alone.data();
    rig.pipeline.render(camera_of(view), appearance_of(view), frame);
    EXPECT_EQ(alone, expected);
  }
}

}  // namespace
}  // namespace msp::test
