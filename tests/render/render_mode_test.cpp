#include <gtest/gtest.h>

#include "interchange/formats.h"
#include "render/renderer.h"
#include "scene/page_store.h"
#include "scene/paging.h"
#include "support/files.h"

namespace msp::test {
namespace {

// Of a small splat straight ahead, through a focal length of 10.
float alpha_after_conversions(bool antialiased) {
  const TempFolder folder;
  const std::vector<Splat> splats{{{0, 0, 1}, {-4, -4, -4}, 2}};
  std::shared_ptr<const SceneSource> scene =
      std::make_shared<PageStore>(Appearance{0, antialiased}, make_pages(splats));
  for (const char* name : {"a.ply", "b.spz", "c.glb", "d.ply"}) {
    save_scene(*scene, folder / name, {}, {});
    scene = open_scene(folder / name, {});
  }
  float alpha = 0;
  Renderer(choose_device("cpu", {}), *scene)
      .render({{1, 1}, {10, 10, 0.5, 0.5}}, scene->summary().appearance, {.alpha = &alpha});
  return alpha;
}

TEST(RenderMode, IsStoredCarriedAndObeyedThroughOtherFormats) {
  // The splat's own variance on screen, to which the filter adds 0.3.
  const double variance = std::pow(10 * std::exp(-4.0), 2), opacity = sigmoid(2.0);
  EXPECT_NEAR(alpha_after_conversions(false), opacity, 0.005);
  EXPECT_NEAR(alpha_after_conversions(true), opacity * variance / (variance + 0.3), 0.005);
}

}  // namespace
}  // namespace msp::test
