#include "capture/colmap_rigs.h"

#include <set>

#include "capture/layout.h"

namespace msp {
namespace {

Pose in_world(const Pose& on_rig, const Pose& rig) {
  const auto& [right, down, forward] = on_rig.rotation;
  return {{right * rig.rotation, down * rig.rotation, forward * rig.rotation},
          rig.position + on_rig.position * rig.rotation};
}

}  // namespace

ColmapRigs::ColmapRigs(const ColmapModel& model, const Monitor& monitor) : model_(model) {
  const bool has_rigs = is_present(model.file("rigs"));
  if (has_rigs != is_present(model.file("frames"))) {
    fail(Status::corrupt, "{}: it is missing, and {} needs it; without either, poses are taken from {}",
         model.file(has_rigs ? "frames" : "rigs").string(),
         model.file(has_rigs ? "rigs" : "frames").filename().string(),
         model.file("images").filename().string());
  }
  if (!has_rigs) return;
  read_rigs(*open_colmap_fields(model, "rigs", monitor));
  read_frames(*open_colmap_fields(model, "frames", monitor));
}

ColmapRigs::Sensor ColmapRigs::read_sensor(ColmapFields& fields) {
  return {fields.sensor_type(), fields.integer(4, "sensor id")};
}

void ColmapRigs::read_rigs(ColmapFields& fields) {
  while (fields.next_record()) {
    const std::uint64_t id = fields.integer(4, "rig id"), sensors = fields.integer(4, "number of sensors");
    if (rigs_.contains(id)) fields.refuse(Status::corrupt, "a second rig has the id {}", id);
    Rig& rig = rigs_[id];
    if (sensors > 0) rig[read_sensor(fields)] = Pose{};
    while (rig.size() < sensors) {
      const Sensor sensor = read_sensor(fields);
      if (rig.contains(sensor)) fields.refuse(Status::corrupt, "the rig has sensor {} twice", sensor.id);
      const std::uint64_t has_pose = fields.integer(1, "flag for a pose");
      if (has_pose > 1) fields.refuse(Status::corrupt, "the flag for a pose is {}, not 0 or 1", has_pose);
      rig[sensor] = has_pose == 1 ? std::optional(read_colmap_pose(fields)) : std::nullopt;
    }
  }
}

void ColmapRigs::read_frames(ColmapFields& fields) {
  std::set<std::uint64_t> frames;
  while (fields.next_record()) {
    const std::uint64_t frame = fields.integer(4, "frame id"), rig_id = fields.integer(4, "rig id");
    if (!frames.insert(frame).second) fields.refuse(Status::corrupt, "a second frame has the id {}", frame);
    const auto rig = rigs_.find(rig_id);
    if (rig == rigs_.end())
      fields.refuse(Status::corrupt, "rig {} is not in {}", rig_id, model_.file("rigs").string());
    const Pose pose = read_colmap_pose(fields);
    for (std::uint64_t left = fields.integer(4, "number of data"); left > 0; --left) {
      const Sensor sensor = read_sensor(fields);
      const std::uint64_t image = fields.integer(8, "data id");
      const auto mount = rig->second.find(sensor);
      if (mount == rig->second.end())
        fields.refuse(Status::corrupt, "sensor {} is not on rig {}", sensor.id, rig_id);
      if (sensor.type != ColmapFields::kCameraSensor) continue;
      const auto [shot, is_new] = shots_.emplace(image, Shot{frame, sensor.id});
      if (!is_new)
        fields.refuse(Status::corrupt, "image {} is already in frame {}", image, shot->second.frame);
      if (mount->second) shot->second.pose = in_world(*mount->second, pose);
    }
  }
}

Pose ColmapRigs::pose_of(std::uint64_t image, std::uint64_t camera, const ColmapFields& images) const {
  const auto found = shots_.find(image);
  if (found == shots_.end())
    images.refuse(Status::corrupt, "image {} is in no frame of {}", image, model_.file("frames").string());
  const Shot& shot = found->second;
  if (shot.camera != camera) {
    images.refuse(Status::corrupt, "image {} has camera {}, but camera {} in frame {} of {}", image, camera,
                  shot.camera, shot.frame, model_.file("frames").string());
  }
  if (!shot.pose)
    images.refuse(Status::corrupt, "camera {} has no pose in {}", camera, model_.file("rigs").string());
  return *shot.pose;
}

}  // namespace msp
