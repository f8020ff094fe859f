// What a lidar reports along a ray, from the surface that the ray meets and the air on the way.
#pragma once

#include "math/effects.h"
#include "math/range.h"

namespace msp {

// All zeros if nothing came back.
struct LidarReturn {
  Vec3f position;  // In the lidar's frame, as it stood when it fired.
  float intensity = 0;
};

// Drops or flakes that are near enough to be taken for a surface.
struct Clutter {
  float rate = 0;   // The chance of that for each metre.
  float reach = 0;  // Beyond the lidar's least range.

  // The range of a false return, or infinity.
  MSP_HD float beyond(float least_range, float roll) const {
    const float free_path = rate > 0 ? -float(kLn2) * log2(roll) / rate : HUGE_VALF;
    return free_path < reach ? least_range + max(free_path, 0.0F) : HUGE_VALF;
  }
};

struct RayEffects {
  // The reflectance that a lidar just sees at its most range in clear air, and that which it gives clutter.
  static constexpr float kFaintest = 0.1F, kClutterIntensity = 0.03F;

  struct Labelled {
    LidarReturn found;
    float label = 0;
  };

  Readout readout;
  float fx = 1, fy = 1, cx = 0, cy = 0;  // Of the range camera.
  Mat3f rotation;                        // Of that camera in the lidar's frame, as in Pose.
  Vec3f eye;
  float least_range = 0, most_range = 0;
  float extinction = 0;  // For each metre.
  Clutter fog, precipitation;
  Dice dice;
  NearBoxes actors;  // The back end sets it.

  // That of the first box which holds the point. The ground below a box is not its own.
  MSP_HD float label_at(const Vec3f& point, float time) const {
    constexpr float kSlack = 0.1F, kSole = 0.03F;
    for (std::uint32_t index = 0; index < actors.count; ++index) {
      const NearBox& box = actors.boxes[index];
      const Vec3f own = box.within(point, time);
      if (abs(own.x) < box.half.x + kSlack && abs(own.y) < box.half.y + kSlack &&
          own.z < box.half.z + kSlack && own.z > kSole - box.half.z)
        return box.label;
    }
    return 0;
  }

  // `index` is the ray's among all those of the sweep.
  MSP_HD Labelled applied(const LidarRay& ray, std::uint32_t index, float range, const Echo& echo) const {
    const float right = (ray.u - cx) / fx, down = (ray.v - cy) / fy;
    const Vec3f sight{std::cos(down) * std::sin(right), std::sin(down), std::cos(down) * std::cos(right)};
    Dice own = dice.with(index);
    const bool is_dropped = own.roll() < echo.drop;
    const float in_fog = fog.beyond(least_range, own.roll());
    const float clutter = min(in_fog, precipitation.beyond(least_range, own.roll()));
    if (clutter < (range > 0 ? min(range, most_range) : most_range))
      return {{eye + sight * rotation * clutter, kClutterIntensity * own.roll()}};
    if (is_dropped || range <= least_range || range >= most_range) return {};
    const float reflectance = clamp(echo.strength / (1 - echo.drop), 0.0F, 1.0F);
    const float there_and_back = exp(-2 * extinction * range), far = range / most_range;
    if (max(reflectance, kFaintest) * there_and_back < kFaintest * far * far) return {};
    const float time = readout.time_at(ray.u, ray.v);
    return {{eye + sight * rotation * range, reflectance * there_and_back},
            label_at(readout.along_world(sight * range, time), time)};
  }
};

}  // namespace msp
