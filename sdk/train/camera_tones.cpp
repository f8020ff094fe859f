#include "train/camera_tones.h"

#include <bit>

#include "core/parallel.h"

namespace msp {

CameraTones::CameraTones(const Capture& capture, const TrainingRecord& record) {
  if (!capture.drive || !record.remedies.exposure) return;
  cameras_.resize(capture.drive->cameras.size());
  for (const TrainedView& view : record.views) {
    const auto photo = std::ranges::lower_bound(capture.photos, view.name, {}, &Photo::name);
    if (photo != capture.photos.end() && photo->name == view.name)
      cameras_[photo->sensor].push_back({photo->camera.time, std::bit_cast<Tone>(view.adjustment.tone)});
  }
  for (std::vector<Fitted>& fitted : cameras_) std::ranges::sort(fitted, {}, &Fitted::time);
}

void CameraTones::apply(const Photo& photo, std::span<float> colour) const {
  if (photo.sensor >= cameras_.size() || cameras_[photo.sensor].empty()) return;
  const std::vector<Fitted>& fitted = cameras_[photo.sensor];
  const auto next = std::ranges::lower_bound(fitted, photo.camera.time, {}, &Fitted::time);
  const Fitted &before = next != fitted.begin() ? next[-1] : *next,
               &after = next != fitted.end() ? *next : before;
  const float share =
      after.time > before.time ? float((photo.camera.time - before.time) / (after.time - before.time)) : 0;
  const Vec3f gain = before.tone.gain * (1 - share) + after.tone.gain * share;
  const Vec3f bend = before.tone.bend * (1 - share) + after.tone.bend * share;
  for_each_index("undoing a tone", colour.size(), [&](std::size_t index) {
    const int channel = int(index % 3);
    const float wanted = colour[index];
    float& level = colour[index];
    // The bend is slight, so this converges.
    for (int round = 0; round < 6; ++round)
      level = std::min(wanted * std::exp(-gain[channel] - bend[channel] * level), 1.0F);
  });
}

}  // namespace msp
