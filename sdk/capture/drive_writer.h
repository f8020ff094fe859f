// Writes a driving log in the layout of KITTI raw, with a rig.json for what that cannot say.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "capture/sweep.h"
#include "core/image.h"
#include "math/drive.h"
#include "math/georeference.h"

namespace msp {

class DriveWriter {
 public:
  enum class PhotoFormat : std::uint8_t { png, jpeg };

  // Where in such a folder the sensors' own folders lie. The first camera's is image_02.
  static std::filesystem::path drive_folder(const std::filesystem::path& folder);

  // The folder must be absent, empty or an earlier log of ours, which stays whole until finish().
  DriveWriter(const std::filesystem::path& folder, Drive drive,
              const std::optional<Georeference>& georeference, PhotoFormat format);
  // Leaves nothing behind unless it has finished.
  ~DriveWriter();

  // These are thread-safe. Images have the size of their camera.
  void write_photo(std::size_t camera, std::size_t frame, const Image& photo) const;
  // In metres, as the lens counts them. 0 for none, as what is beyond 256 m becomes.
  void write_depths(std::size_t camera, std::size_t frame, std::span<const float> depths) const;
  // One more than the index of an actor, or 0.
  void write_labels(std::size_t camera, std::size_t frame, std::span<const std::uint16_t> labels) const;
  // Each point has its beam. `labels` has one for each point, or is empty.
  void write_sweep(std::size_t lidar, std::size_t frame, std::span<const LidarPoint> points,
                   std::span<const std::uint16_t> labels = {}) const;

  // Writes the calibration, times, poses and boxes, and puts the log in its place.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace msp
