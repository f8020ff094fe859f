// The files rigs and frames, from which COLMAP 3.12 and later take the images' poses.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "capture/colmap.h"
#include "capture/colmap_fields.h"

namespace msp {

class ColmapRigs {
 public:
  // A model that has neither file has no rigs.
  ColmapRigs(const ColmapModel& model, const Monitor& monitor);

  bool empty() const { return rigs_.empty(); }
  // Of the image whose record `images` is in. Refuses that record if the files contradict it.
  Pose pose_of(std::uint64_t image, std::uint64_t camera, const ColmapFields& images) const;

 private:
  struct Sensor {
    std::uint64_t type, id;
    auto operator<=>(const Sensor&) const = default;
  };
  // Where each sensor is in the rig's own frame, if that is known.
  using Rig = std::map<Sensor, std::optional<Pose>>;
  struct Shot {
    std::uint64_t frame, camera;
    std::optional<Pose> pose;
  };

  static Sensor read_sensor(ColmapFields& fields);
  void read_rigs(ColmapFields& fields);
  void read_frames(ColmapFields& fields);

  ColmapModel model_;
  std::map<std::uint64_t, Rig> rigs_;
  std::map<std::uint64_t, Shot> shots_;  // By the image's id.
};

}  // namespace msp
