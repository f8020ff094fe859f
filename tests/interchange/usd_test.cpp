#include <gmock/gmock.h>

#include <iterator>
#include <sstream>

#include "interchange/formats.h"
#include "interchange/likeness.h"
#include "support/files.h"

namespace msp::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

std::string usda_of(const SceneSource& scene, const Monitor& monitor = {}) {
  const TempFolder folder;
  save_scene(scene, folder / "a.usda", {}, monitor);
  return read_bytes(folder / "a.usda");
}

// Those after "name = ", up to the first word.
std::vector<double> numbers_of(const std::string& text, const std::string& name) {
  std::string rest = text.substr(text.find(name + " = ") + name.size());
  std::ranges::replace_if(
      rest, [](char c) { return std::string_view("=[](),").find(c) != std::string_view::npos; }, ' ');
  std::istringstream words(rest);
  return {std::istream_iterator<double>(words), {}};
}

TEST(Usd, WritesATiltedSplatInTheSchemasOrderAndUnits) {
  Splat splat{{1, 2, -3}, {0, std::log(0.5F), std::log(0.25F)}, 0, {4, 0, 3, 0}};
  splat.sh = {{{0, 2, -2}, {0.5F, 0, 0}, {0, 0.25F, 0}, {0, 0, 0.5F}}};
  Log log;
  EXPECT_EQ(usda_of(scene_of({splat}, {1, true}), log.monitor), R"(#usda 1.0
(
    defaultPrim = "Splats"
    metersPerUnit = 1
    upAxis = "Y"
)

def ParticleField3DGaussianSplat "Splats" (
    prepend apiSchemas = ["ColorSpaceAPI"]
)
{
    uniform token colorSpace:name = "srgb_rec709_scene"
    matrix4d xformOp:transform = ((1, 0, 0, 0), (0, -1, 0, 0), (0, 0, -1, 0), (0, 0, 0, 1))
    uniform token[] xformOpOrder = ["xformOp:transform"]
    uniform token projectionModeHint = "perspective"
    uniform token sortingModeHint = "zDepth"
    uniform int radiance:sphericalHarmonicsDegree = 1
    point3f[] positions = [(1, 2, -3)]
    quatf[] orientations = [(0.8, 0, 0.6, 0)]
    float3[] scales = [(1, 0.5, 0.25)]
    float[] opacities = [0.5]
    float3[] radiance:sphericalHarmonicsCoefficients = [(0, 2, -2), (0.5, 0, 0), (0, 0.25, 0), (0, 0, 0.5)] (
        elementSize = 4
        interpolation = "vertex"
    )
    float3[] extent = [(-2, -1, -6), (4, 5, 0)]
}
)");
  EXPECT_TRUE(log.mentions("anti-aliasing"));
  EXPECT_THAT(usda_of(scene_of({})), HasSubstr("positions = []\n"));
}

TEST(Usd, KeepsItsArraysInStepThroughTilesAndFarFromTheOrigin) {
  const std::vector<Splat> expected = moved(random_splats(10000, 1), {5e5, 5e6, 0});
  const std::string text = usda_of(scene_of(expected, {1}));
  const auto p = numbers_of(text, "positions"), q = numbers_of(text, "orientations"),
             s = numbers_of(text, "scales"), o = numbers_of(text, "opacities"),
             sh = numbers_of(text, "Coefficients"), m = numbers_of(text, "transform");
  std::vector<Splat> splats(o.size());
  for (std::size_t i = 0; i < splats.size(); ++i) {
    Splat& splat = splats[i];
    splat.opacity = float(std::log(o[i] / (1 - o[i])));
    splat.rotation = {float(q.at(4 * i)), float(q.at(4 * i + 1)), float(q.at(4 * i + 2)),
                      float(q.at(4 * i + 3))};
    for (int axis = 0; axis < 3; ++axis) {
      splat.position[axis] = p.at(3 * i + axis) + m.at(12 + axis) * m.at(5 * axis);
      splat.log_scale[axis] = float(std::log(s.at(3 * i + axis)));
      for (int k = 0; k < 4; ++k) splat.sh[k][axis] = float(sh.at(12 * i + 3 * k + axis));
    }
  }
  EXPECT_TRUE(alike(splats, expected));
}

TEST(Usd, AGeoreferencedSceneStandsInMetresEastNorthAndUp) {
  // At 45 degrees north and 15 east. Its x is north, y down and z west, in half metres.
  const Georeference georeference{
      "EPSG:32633", {{0, 0, -1}, {1, 0, 0}, {0, -1, 0}}, {500000, 4982950.4002, 100}, 0.5};
  const std::string text = usda_of(PageStore({}, make_pages(std::vector<Splat>(1)), {}, 0, georeference));
  EXPECT_THAT(text, HasSubstr("upAxis = \"Z\""));
  EXPECT_THAT(
      numbers_of(text, "transform"),
      Pointwise(DoubleNear(1e-6), std::vector<double>{0, 1, 0, 0, 0, 0, -1, 0, -1, 0, 0, 0, 0, 0, 0, 1}));
  EXPECT_NEAR(numbers_of(text, "scales").at(0), 0.5 / 0.9996, 1e-4);
  EXPECT_NEAR(numbers_of(text, "originLatitude").at(0), 45, 1e-7);
  EXPECT_NEAR(numbers_of(text, "originLongitude").at(0), 15, 1e-7);
  EXPECT_NEAR(numbers_of(text, "originHeight").at(0), 100, 1e-6);
}

}  // namespace
}  // namespace msp::test
