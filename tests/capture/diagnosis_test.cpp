#include "capture/diagnosis.h"

#include <fmt/core.h>

#include "fixtures.h"

namespace msp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> warnings_of(const Capture& capture) {
  std::vector<std::string> warnings;
  diagnose(capture, Monitor([&](LogLevel, const std::string& message) { warnings.push_back(message); }, {}));
  return warnings;
}

// A grid of cameras, in map coordinates, that look along z at a grid of points.
Capture survey(int side = 5) {
  const Vec3d corner{5e5, 5e6, 0};
  Capture capture{"site"};
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const Vec3d place = corner + Vec3d{10.0 * x, 10.0 * y, 0};
      capture.photos.push_back(
          {fmt::format("{}.jpg", y * side + x), {{400, 300}, {400, 400, 200, 150}, {{}, place}}});
      for (const double shift : {-2.0, 2.0}) capture.points.push_back({place + Vec3d{shift, shift, 30}});
    }
  }
  return capture;
}

void turn_round(Photo& photo) { photo.camera.pose.rotation = {{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}; }

TEST(Diagnosis, HealthyCapturesGiveNoWarning) {
  Capture capture = survey();
  EXPECT_THAT(warnings_of(capture), IsEmpty());
  // A panorama, and a fisheye whose image is a circle.
  capture.photos[0].camera.lens = panorama({400, 300});
  capture.photos[1].camera.lens = {100, 100, 200, 150, LensModel::fisheye, {-0.04}};
  ASSERT_FALSE(capture.photos[1].camera.optics().ray(0.5, 0.5));
  EXPECT_THAT(warnings_of(capture), IsEmpty());
  capture.points.clear();
  EXPECT_THAT(warnings_of(capture), IsEmpty());
}

TEST(Diagnosis, RealCapturesGiveNoWarning) {
  for (const char* name : {"plush", "caliterra", "brighton", "fox"}) {
    MSP_SKIP_WITHOUT_DATA(name);
    EXPECT_THAT(warnings_of(open(real_data(name)).capture), IsEmpty());
  }
}

TEST(Diagnosis, FewPhotos) {
  EXPECT_THAT(warnings_of(survey(2)), ElementsAre(HasSubstr("site: it has only 4 photos")));
  EXPECT_THAT(warnings_of(survey(1)), ElementsAre(HasSubstr("only 1 photo;")));
}

TEST(Diagnosis, CamerasAtOnePlace) {
  Capture capture = survey(3);
  const Vec3d middle = capture.photos[4].camera.pose.position;
  for (Photo& photo : capture.photos)
    photo.camera.pose.position = middle + (photo.camera.pose.position - middle) * 1e-4;
  EXPECT_THAT(warnings_of(capture), ElementsAre(HasSubstr("from one place")));
  capture.points.clear();
  for (Photo& photo : capture.photos) photo.camera.pose.position = {};
  EXPECT_THAT(warnings_of(capture), ElementsAre(HasSubstr("from one place")));
}

TEST(Diagnosis, RepeatedPosesButNotTheCamerasOfARig) {
  Capture capture = survey();
  capture.photos[20].camera.pose = capture.photos[3].camera.pose;
  EXPECT_THAT(warnings_of(capture),
              ElementsAre(AllOf(HasSubstr("\"3.jpg\" and 1 more"), HasSubstr("repeat"))));
  capture.photos[20].camera.pose.rotation = {{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}};
  EXPECT_THAT(warnings_of(capture), IsEmpty());
}

TEST(Diagnosis, PhotoFarFromTheRest) {
  Capture capture = survey();
  capture.photos[7].camera.pose.position.z = -1000;
  EXPECT_THAT(warnings_of(capture), ElementsAre(HasSubstr("\"7.jpg\": taken far from all the rest")));
}

TEST(Diagnosis, PointsBehindTheCamerasOrInAnotherFrame) {
  Capture capture = survey();
  for (Photo& photo : capture.photos) turn_round(photo);
  EXPECT_THAT(warnings_of(capture), ElementsAre(HasSubstr("behind the cameras")));
  capture = survey();
  for (SeedPoint& point : capture.points) point.position = point.position - Vec3d{5e5, 5e6, 0};
  EXPECT_THAT(warnings_of(capture), ElementsAre(HasSubstr("outside every photo")));
}

TEST(Diagnosis, PhotosThatShowNoPointAreFoundAmongMany) {
  Capture capture = survey(200);
  turn_round(capture.photos[1234]);
  turn_round(capture.photos[30000]);
  EXPECT_THAT(warnings_of(capture),
              ElementsAre(HasSubstr("\"1234.jpg\" and 1 more: few or none of the points")));
}

TEST(Diagnosis, PrincipalPointOutsideTheImage) {
  Capture capture = survey();
  capture.photos[12].camera.lens.cx = 410;
  EXPECT_THAT(warnings_of(capture), ElementsAre(HasSubstr("\"12.jpg\": the principal point")));
}

TEST(Diagnosis, LensThatFoldsInsideTheImage) {
  // r (1 + k r^2) peaks at 2 / sqrt(-27 k), and the corners are at 0.625.
  Capture capture = survey();
  capture.photos[5].camera.lens = {400, 400, 200, 150, LensModel::opencv, {-0.3}};
  capture.photos[6].camera.lens = {400, 400, 200, 150, LensModel::opencv, {-0.45}};
  EXPECT_THAT(warnings_of(capture), ElementsAre(HasSubstr("\"6.jpg\": the lens's distortion folds")));
}

}  // namespace
}  // namespace msp::test
