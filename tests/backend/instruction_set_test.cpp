// The CPU's kernels are built for several vector widths, of which other tests meet only the best.
#include <hwy/targets.h>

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
    rig.pipeline.train(rig.step_for(view, photo, kGradientsOnly, 0.5F));
    EXPECT_TRUE(matches(rig.first_moments(), gradients, 2e-3)) << device.description;
  }
  hwy::SetSupportedTargetsForTest(0);
  RecordProperty("tried", testing::PrintToString(tried));
}

}  // namespace
}  // namespace msp::test
