// Where a group of splats can be drawn, and whether a camera may see it.
#pragma once

#include <algorithm>

#include "math/camera.h"
#include "scene/page.h"

namespace msp {

struct Extent {
  Box centres;
  double reach = 0;  // How far from its centre a splat can still be drawn.

  void include(const Extent& other) {
    centres.include(other.centres);
    reach = std::max(reach, other.reach);
  }
};

inline Extent extent_of(const PageRecord& page) {
  // An opaque splat fades below the least alpha that is drawn, 1/255, at 3.33 sigma.
  constexpr double kReachInSigmas = 3.34;
  // Past what a float holds. An infinite reach would make tests against planes NaN.
  constexpr double kMostLogScale = 100;
  return {page.centres(),
          kReachInSigmas * std::exp(std::min<double>(page.bound.max_log_scale, kMostLogScale))};
}

// What a window of a camera may show.
class Sight {
 public:
  using Sides = std::array<Side, 4>;
  static Sides sides_of(const Camera& camera, const Window& window) {
    // The reach of the screen-space filter, whose sigma is 0.55 pixels.
    constexpr double kFilterReachPixels = 2;
    return camera.optics().sides(window, kFilterReachPixels);
  }

  Sight(const Camera& camera, const Window& window, double near_plane)
      : Sight(sides_of(camera, window), camera, near_plane) {}
  // The sides do not depend on the pose.
  Sight(const Sides& sides, const Camera& camera, double near_plane)
      : eye_(camera.pose.position),
        range_(camera.lens.has_radial_depth() ? camera.range : HUGE_VAL),
        blind_(camera.blind),
        // Splats are followed for a little longer than the shutter takes, and blur has tails.
        travel_(length(camera.velocity.linear) * camera.shutter.duration()),
        turn_(length(camera.velocity.angular) * camera.shutter.duration()) {
    const auto in_world = [&](const Side& side) {
      const Vec3d inward = side.inward * camera.pose.rotation;
      return Plane{inward, max(inward, inward * -1.0), side.stretch, side.offset, length(inward)};
    };
    std::ranges::transform(sides, planes_.begin(), in_world);
    if (!camera.lens.has_radial_depth()) planes_.back() = in_world({{0, 0, 1}, 0, near_plane});
  }

  // False only if no splat of it can draw a pixel of the window, or the camera is blind to it.
  bool may_see(const Extent& extent) const {
    return is_within(extent, 1, extent.reach) && !is_blind_to(extent);
  }
  // True only if may_see() holds for every part of it.
  bool holds(const Extent& extent) const {
    return is_within(extent, -1, 0) &&
           (blind_.from == HUGE_VAL || distance_to(extent.centres, 1) <= blind_.from);
  }

 private:
  struct Plane {
    Vec3d inward, unsigned_inward;
    double stretch = 0, offset = 0, norm = 0;
  };

  // To the point of the box that is furthest (1) or nearest (-1).
  double distance_to(const Box& box, double end) const {
    const Vec3d centre = box.centre() - eye_;
    return length(max(max(centre, centre * -1.0) + box.size() * (0.5 * end), {}));
  }

  bool is_blind_to(const Extent& extent) const {
    constexpr double kSmallReach = 0.02;  // Radians.
    return blind_.from < HUGE_VAL &&
           distance_to(extent.centres, -1) > std::max(blind_.from, extent.reach / kSmallReach) &&
           distance_to(extent.centres, 1) < blind_.to;
  }

  // Tests, for each plane, the corner that lies furthest in (1) or out (-1).
  bool is_within(const Extent& extent, double corner, double reach) const {
    if (extent.centres.empty()) return false;
    const Vec3d centre = extent.centres.centre() - eye_, half = extent.centres.size() * (0.5 * corner);
    double moved = 0;
    if (travel_ + turn_ > 0 || range_ < HUGE_VAL) {
      moved = travel_ + turn_ * distance_to(extent.centres, 1);
      if (distance_to(extent.centres, -corner) > range_ + travel_) return false;
    }
    return std::ranges::all_of(planes_, [&](const Plane& plane) {
      return dot(plane.inward, centre) + dot(plane.unsigned_inward, half) + plane.stretch * reach +
                 plane.norm * moved >=
             plane.offset;
    });
  }

  Vec3d eye_;
  double range_;
  BlindZone blind_;
  double travel_, turn_;
  std::array<Plane, 5> planes_;  // The near plane is last.
};

// What a camera sees of a window of its image, and how finely.
struct Viewpoint {
  Viewpoint(const Camera& camera, const Window& window, double near_plane)
      : sight(camera, window, near_plane),
        eye(camera.pose.position),
        focal_length(std::max(camera.lens.fx, camera.lens.fy)),
        is_parallel(camera.lens.model == LensModel::orthographic) {}

  // The length that a pixel spans at the nearest point of the box. Never 0.
  double pixel_size(const Box& box) const {
    constexpr double kLeastDistance = 1e-30;
    const double distance = length(max(max(box.min - eye, eye - box.max), {}));
    return (is_parallel ? 1 : std::max(distance, kLeastDistance)) / focal_length;
  }

  Sight sight;
  Vec3d eye;
  double focal_length;
  bool is_parallel;
};

}  // namespace msp
