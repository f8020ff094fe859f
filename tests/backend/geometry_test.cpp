// What a frame says of the shape of a scene.
#include "backend/on_device.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

class Geometry : public OnDevice {};
MSP_ON_EVERY_DEVICE(Geometry);

const Camera kAhead{{64, 48}, {64, 64, 32, 24}};

TEST_P(Geometry, MedianDepthAtAnEdgeIsOnOneSurfaceAndExpectedDepthIsBetween) {
  const Splats splats{{-0.3, 0, 1, -2, 0, -6, 6, 1}, {0, 0, 10, 4, 4, -6, 6, 1}};
  std::vector<float> expected(64), median(64);
  Rig(device(), Purpose::rendering, splats)
      .pipeline.render(
          kAhead, {},
          {.depth = expected.data(), .median_depth = median.data(), .area = Window{{64, 1}, 0, 24}});
  for (const float depth : median) EXPECT_TRUE(depth == 1 || depth == 10) << depth;
  EXPECT_EQ(median[12], 1);
  EXPECT_EQ(median[63], 10);
  EXPECT_GT(std::ranges::count_if(expected, [](float depth) { return depth > 3 && depth < 8; }), 3);
}

TEST_P(Geometry, NormalsAreTheShortestAxisInTheWorldAndFaceTheCamera) {
  const double half = 0.2, c = std::cos(half), s = std::sin(half);
  // Turned about y: flat along its own z on the left, and along its own x on the right.
  const Splats splats{{-1, 0, 4, -2, -2, -6, 2, c, 0, s, 0}, {1, 0, 4, -6, -2, -2, 2, c, 0, -s, 0}};
  Camera rolled = kAhead;
  rolled.pose.rotation = {{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}};
  std::vector<Vec3f> normals(64 * 48, {NAN});
  Rig(device(), Purpose::rendering, splats)
      .pipeline.render(rolled, {.background = {1, 1, 1}}, {.normal = &normals[0].x});
  const auto sine = float(std::sin(2 * half)), cosine = float(std::cos(2 * half));
  EXPECT_LT(length(normals[24 * 64 + 48] - Vec3f{-sine, 0, -cosine}), 1e-5);
  EXPECT_LT(length(normals[24 * 64 + 16] - Vec3f{-cosine, 0, -sine}), 1e-5);
  EXPECT_EQ(length(normals[0]), 0);
}

}  // namespace
}  // namespace msp::test
