// The CPU's kernels are built for several vector widths, of which other tests meet only the best.
#include <hwy/targets.h>

#include <cmath>

#include "backend/packing.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

TEST(InstructionSets, EachThatThisCpuHasMatchesTheReference) {
  reference::View view = oblique_view(37, 21);
  view.sh_degree = 1;
  view.antialiased = true;
  const Splats splats = without_close_calls(scatter(view, {.count = 27, .opacity = {0.3, 0.999}}), view);
  const reference::Picture picture = reference::render(splats, view);
  const Image photo = photo_near(picture, view);
  const Splats gradients = reference::gradients(splats, photo_of(photo), view, 0.5);

  std::set<std::string> tried;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const Device device = choose_device("cpu", Monitor());
    tried.insert(device.description);
    Rig rig(device, Purpose::training, splats, {.counts = {21}});
    EXPECT_TRUE(matches(rig.render(view), picture, view.width)) << device.description;
    EXPECT_TRUE(matches(rig.gradients(step_for(view, photo, {}, 0.5F)), gradients, 2e-3))
        << device.description;
  }
  hwy::SetSupportedTargetsForTest(0);
  RecordProperty("tried", testing::PrintToString(tried));
}

// Rounding towards zero would shrink the higher bands at every update.
TEST(InstructionSets, EachRoundsToTheNearestHalfAndHoldsWhatIsTooLarge) {
  Random random(1);
  Page page{{.count = kPageSize}};
  SplatRows expected{};
  for (int r = row::higher_sh; r < row::count(kMaxShDegree); ++r) {
    for (std::uint32_t lane = 0; lane < kPageSize; ++lane) {
      const double any = random.in({-1, 1}) * std::exp2(random.in({-28, 20}));
      const auto value = float(lane % 4 == 0 ? nearest_half(any) + half_spacing(any) / 2 : any);
      (*page.splats)[r][lane] = value;
      expected[r][lane] = float(std::clamp(nearest_half(value), -65504.0, 65504.0));
    }
  }
  const auto packed = std::make_unique<PackedSplats>();
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    pack_page(page, Purpose::rendering, *packed);
    EXPECT_TRUE(*unpack_page(page.record, *packed, WithOptimiser::no).splats == expected)
        << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace msp::test
