#include <cmath>

#include "fixtures.h"

namespace metrosplat::test {
namespace {

// Along y at 10 m/s, with a camera that looks ahead and a lidar.
class HostsDrive : public testing::Test {
 protected:
  HostsDrive() {
    const double frames[] = {0, 0.1, 0.2};
    builder_.start_drive(frames, 3, poses_, 2);
    msp_camera camera = front_camera();
    const double ahead[] = {0, -1, 0, 0, 0, -1, 1, 0, 0};
    std::copy_n(ahead, 9, camera.rotation);
    camera.position[0] = 2;
    camera.readout[1] = 0.03;
    builder_.mount_camera("front", camera);
    pixels_.resize(std::size_t{3} * camera.width * camera.height);
    photo_.name = "front/1.png";
    photo_.pixels = pixels_.data();
    photo_.pixel_bytes = pixels_.size();
    lidar_.elevations = elevations_;
    lidar_.beams = 2;
    lidar_.azimuth_step = 0.01;
    builder_.mount_lidar("roof", lidar_);
    sweep_.points = points_;
    sweep_.beams = beams_;
    sweep_.count = 2;
    track_.name = "car";
    std::fill_n(track_.size, 3, 2);
    track_.poses = poses_;
    track_.pose_count = 2;
  }

  double poses_[2 * MSP_POSE_NUMBERS] = {0, 0, -1, 0, 1, 0, 0, 0, 0, 1, 5, 0,  0,
                                         1, 0, -1, 0, 1, 0, 0, 0, 0, 1, 5, 10, 0};
  double elevations_[2] = {0, -0.1};
  float points_[8] = {10, 0, 0, 0.5F, 0, 10, -1, 1};
  std::uint16_t beams_[2] = {0, 1};
  std::vector<std::uint8_t> pixels_;
  msp_photo photo_ = MSP_PHOTO_INIT;
  msp_lidar lidar_ = MSP_LIDAR_INIT;
  msp_sweep sweep_ = MSP_SWEEP_INIT;
  msp_track track_ = MSP_TRACK_INIT;
  CaptureBuilder builder_;
};

TEST_F(HostsDrive, PlacesItsPhotosByTheVehiclesTrack) {
  builder_.add_frame_photo(0, 1, 0.12, photo_);
  for (const int frame : {2, 0}) builder_.add_sweep(0, frame, frame / 10.0, sweep_);
  builder_.add_track(track_);
  const Capture capture(builder_);
  const msp_capture_info info = capture.info();
  EXPECT_THAT((std::array{info.photos, info.frames, info.sweeps, info.lidar_points, info.actors}),
              testing::ElementsAre(1, 3, 2, 4, 1));
  const msp_camera camera = capture.camera(0);
  const auto near = testing::DoubleNear(1e-12);
  EXPECT_THAT(camera.position, testing::Pointwise(near, {5.0, 3.2, 0.0}));
  EXPECT_THAT(camera.rotation, testing::Pointwise(near, {1, 0, 0, 0, 0, -1, 0, 1, 0}));
  EXPECT_THAT(camera.velocity, testing::Pointwise(near, {0, 10, 0}));
  EXPECT_EQ(std::pair(camera.time, camera.readout[1]), std::pair(0.12, 0.03));
}

TEST_F(HostsDrive, RefusesWhatMakesNoSenseAndAddsNothing) {
  msp_capture_builder* builder = builder_.get();
  const double frames[] = {1, 1};
  CaptureBuilder other;
  EXPECT_THAT(msp_capture_builder_start_drive(other.get(), frames, 2, poses_, 2), IsRefused("do not rise"));
  EXPECT_THAT(msp_capture_builder_add_track(other.get(), &track_), IsRefused("start_drive"));
  EXPECT_THAT(msp_capture_builder_start_drive(builder, frames, 1, poses_, 2), IsRefused("already"));
  const msp_camera camera = front_camera();
  EXPECT_THAT(msp_capture_builder_add_photo(builder, &photo_, &camera), IsRefused("add_frame_photo"));
  EXPECT_THAT(msp_capture_builder_add_frame_photo(builder, 1, 0, 0, &photo_), IsRefused("camera"));
  EXPECT_THAT(msp_capture_builder_add_frame_photo(builder, 0, 3, 0, &photo_), IsRefused("frame"));
  EXPECT_THAT(msp_capture_builder_add_sweep(builder, 0, 0, NAN, &sweep_), IsRefused("time"));
  beams_[1] = 2;
  EXPECT_THAT(msp_capture_builder_add_sweep(builder, 0, 0, 0, &sweep_), IsRefused("beam"));
  points_[3] = 255;
  EXPECT_THAT(msp_capture_builder_add_sweep(builder, 0, 0, 0, &sweep_), IsRefused("intensity"));
  lidar_.beams = 0;
  EXPECT_THAT(msp_capture_builder_mount_lidar(builder, "rear", &lidar_),
              IsRefused("lidar \"rear\": it has 0 beams"));
  poses_[2] = 1;
  EXPECT_THAT(msp_capture_builder_add_track(builder, &track_), IsRefused("actor \"car\": its pose 0"));

  builder_.add_frame_photo(0, 0, 0, photo_);
  const msp_capture_info info = Capture(builder_).info();
  EXPECT_THAT((std::array{info.photos, info.sweeps, info.actors}), testing::ElementsAre(1, 0, 0));
  builder_.mount_camera("front", camera);
  EXPECT_THAT(status_of([&] { const Capture twice(builder_); }), IsRefused("two of that name"));
}

}  // namespace
}  // namespace metrosplat::test
