// One variant of a scenario, laid over a recorded drive.
#pragma once

#include <filesystem>
#include <optional>

#include "math/drive.h"
#include "math/pixel_effects.h"

namespace msp::simulate {

enum class Shape : std::uint8_t { box, cylinder, cone, sphere };
enum class UpAxis : std::uint8_t { minus_y, y, z };

// What an obstacle is made of.
struct Look {
  // A shape, unless there is a file.
  Shape shape = Shape::box;
  std::array<double, 3> size{}, colour{};
  double reflectance = 0;

  std::filesystem::path file;
  UpAxis up = UpAxis::minus_y;
  double scale = 1;
  std::optional<double> height;  // In place of the scale.

  auto operator<=>(const Look&) const = default;
};

// Until it has been placed, an obstacle has no splats or size, and its track is that of the middle of its
// base.
struct Obstacle {
  Look look;
  bool is_on_ground = true;
  std::string field;  // For messages.
  std::uint64_t splats = 0;
};

// How an actor of the changed drive is drawn.
struct Role {
  std::uint32_t body = 0;  // Of a recorded actor, as in Sighting.
  std::optional<Obstacle> obstacle;
  std::optional<float> shadow;  // As in NearBox. Unset for one that is as it was recorded.
};

struct Weather {
  double visibility = HUGE_VAL;  // In fog, in metres.
  double rain = 0, snow = 0;     // Millimetres of water an hour.
  Vec3d wind;
  Vec3f colour;  // sRGB, of what lies far off in it by day.
};

struct Outputs {
  bool images = true, depth = true, masks = true, sweeps = true;
  bool is_jpeg = false;

  bool need_cameras() const { return images || depth || masks; }
};

struct Plan {
  Drive drive;
  std::vector<Role> roles;  // One for each actor.
  Weather weather;
  Relighting light;
  Outputs outputs;
  double detail_pixels = 0;
  std::uint64_t seed = 0;
  std::string resolved;  // A scenario that gives this variant alone.
  std::vector<std::string> warnings;
};

}  // namespace msp::simulate
