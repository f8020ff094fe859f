// A ray-traced drive along a street with traffic, and the truth about it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "capture/capture.h"

namespace msp {

struct DriveOptions {
  std::uint64_t seed = 0;
  double length = 100;        // Metres, at about 17 a second. There are at least two frames.
  double frame_rate = 10;     // A second.
  std::uint32_t cameras = 5;  // The first so many of front, front_left, front_right, left, right and rear.
  ImageSize size{640, 360};
  std::uint32_t beams = 64;
  double azimuth_degrees = 0.2;  // Between a beam's rays. It is rounded to divide a turn.
  bool shutter = true;           // If not, each photo is of one instant.
};

// The same options give the same drive. Copies share it, and every method is thread-safe.
class SyntheticDrive {
 public:
  // A body, or a label, is one more than the index of an actor. The label of all else is 0.
  using Bodies = std::span<const std::uint32_t>;

  // At the centre of each pixel, half way through its exposure.
  struct Geometry {
    std::vector<float> depths;  // As the lens counts them. 0 for the sky.
    std::vector<std::uint16_t> labels;
  };
  struct Returns {
    std::vector<LidarPoint> points;
    std::vector<std::uint16_t> labels;
  };

  explicit SyntheticDrive(const DriveOptions& options);

  // A parked car's track has one key, and every other has one for each frame that it is there.
  const Drive& drive() const;
  // Its photos and sweeps are traced whenever they are read. It may outlive this.
  Capture capture() const;

  // From any camera, with its time, shutter and velocity. Actors that are left out cast no shadow.
  Image photo(const Camera& camera, Bodies without = {}) const;
  Geometry geometry(const Camera& camera, Bodies without = {}) const;
  Returns sweep(std::size_t frame) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

// Writes it as a driving log. DriveWriter says what the folder may hold.
void synthesise_drive(const std::filesystem::path& folder, const DriveOptions& options,
                      const Monitor& monitor);

}  // namespace msp
