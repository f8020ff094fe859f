#include <gmock/gmock.h>

#include "backend/on_device.h"
#include "studio/drive_exam.h"
#include "train/trainer.h"

namespace msp::test {
namespace {

// The study of the drive in small.
class DriveStudy : public OnDevice {
 protected:
  double psnr_after(const Capture& capture, TrainOptions options, const Exam& exam) const {
    options.steps = 400;
    options.max_splats = 6000;
    options.holdout = kDriveHoldout;
    Trainer trainer(device(), capture, options, {}, Monitor());
    trainer.run(UINT64_MAX, Monitor());
    const std::shared_ptr<const SceneSource> scene = trainer.snapshot(WithOptimiser::no);
    return Examiner(device(), *scene, *capture.drive).psnr(exam);
  }

  const SyntheticDrive synthetic_{
      {.length = 20, .cameras = 3, .size = {80, 56}, .beams = 16, .azimuth_degrees = 2}};
};
MSP_ON_EVERY_DEVICE(DriveStudy);

TEST_P(DriveStudy, ModellingActorsAddsFiveDecibelsWithinTheirMasks) {
  const Capture capture = traced_capture(synthetic_);
  const Exam exam = on_moving_actors(synthetic_, in_lane(capture));
  EXPECT_GT(psnr_after(capture, {}, exam), psnr_after(capture, {.actors = false}, exam) + 5);
}

TEST_P(DriveStudy, ModellingShuttersAddsTwoDecibels) {
  // In photos this small, it takes a slower shutter to move things by as many pixels. At a steady speed a
  // leaning street would explain most of that, so frames take turns to be read downwards and upwards.
  Capture capture = synthetic_.capture();
  for (Photo& photo : capture.photos) {
    photo.camera.shutter = {.down = photo.frame.value() % 2 == 0 ? -0.1 : 0.1, .exposure = 0.02};
    photo.source = std::make_shared<const Image>(synthetic_.photo(photo.camera));
  }
  const Exam exam = in_lane(capture);
  EXPECT_GT(psnr_after(capture, {}, exam), psnr_after(capture, {.shutter = false}, exam) + 2);
}

}  // namespace
}  // namespace msp::test
