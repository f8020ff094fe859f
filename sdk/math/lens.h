// A lens is a small policy type, and the only part of a step that knows how a sensor sees. It provides:
//   project           where a point lands, with the Jacobian there
//   project_backward  the gradient of that
//   unproject         the point at a pixel and depth
//   sides             planes around all that a window of the image may show
//   scaled            the same lens for a resized image
// Points are in the camera's frame: +x right, +y down, +z forward. The top-left pixel's centre is (0.5, 0.5).
#pragma once

#include <array>
#include <cstdint>

#include "math/vector.h"

namespace msp {

struct ImageSize {
  std::uint32_t width = 0, height = 0;
  bool operator==(const ImageSize&) const = default;
};

// A rectangle of an image's pixels.
struct Window {
  ImageSize size;
  std::uint32_t left = 0, top = 0;
};

template <class T>
struct LensSample {
  T u{}, v{};      // Pixels.
  T depth{};       // What splats are sorted and near-clipped by.
  Vec3<T> du, dv;  // The derivatives of u and v by the point.
};

// A plane through the camera. A splat may land in a window only if, for each of its sides,
// dot(inward, centre) + stretch * reach >= 0, where `reach` is how far from its centre it can be drawn.
struct Side {
  Vec3d inward;
  double stretch = 0;  // The most that the Jacobian lengthens a splat.
};

struct Pinhole {
  double fx = 1, fy = 1, cx = 0, cy = 0;  // Pixels.

  // The Jacobian is taken no further outside the image than this share of its size. Beyond that the
  // linearisation would smear splats beside the camera across the whole view.
  static constexpr double kGuardBand = 0.15;

  // The lens in the precision, and with the derived values, that kernels want.
  template <class S>
  struct Projector {
    S fx, fy, cx, cy;
    S min_x, max_x, min_y, max_y;  // The guard band, as x / z and y / z.

    template <class T>
    MSP_HD LensSample<T> project(const Vec3<T>& p) const {
      const T inverse_z = T(1) / p.z;
      const T x = p.x * inverse_z, y = p.y * inverse_z;
      const T sx = T(fx) * inverse_z, sy = T(fy) * inverse_z;
      return {T(fx) * x + T(cx),
              T(fy) * y + T(cy),
              p.z,
              {sx, T(0), -sx * clamp(x, T(min_x), T(max_x))},
              {T(0), sy, -sy * clamp(y, T(min_y), T(max_y))}};
    }

    template <class T>
    MSP_HD Vec3<T> project_backward(const Vec3<T>& p, const LensSample<T>& d) const {
      const T inverse_z = T(1) / p.z;
      const T x = p.x * inverse_z, y = p.y * inverse_z;
      const T held_x = clamp(x, T(min_x), T(max_x)), held_y = clamp(y, T(min_y), T(max_y));
      const T sx = T(fx) * inverse_z, sy = T(fy) * inverse_z;
      const T d_x = T(fx) * d.u - select(held_x == x, sx * d.du.z, T(0));
      const T d_y = T(fy) * d.v - select(held_y == y, sy * d.dv.z, T(0));
      const T d_log_scale = sx * (d.du.x - held_x * d.du.z) + sy * (d.dv.y - held_y * d.dv.z);
      return {d_x * inverse_z, d_y * inverse_z, d.depth - (d_x * x + d_y * y + d_log_scale) * inverse_z};
    }
  };

  template <class S>
  Projector<S> projector(ImageSize size) const {
    const double w = size.width, h = size.height;
    return {S(fx),
            S(fy),
            S(cx),
            S(cy),
            S((-kGuardBand * w - cx) / fx),
            S(((1 + kGuardBand) * w - cx) / fx),
            S((-kGuardBand * h - cy) / fy),
            S(((1 + kGuardBand) * h - cy) / fy)};
  }

  // For a window that is widened by `margin` pixels.
  std::array<Side, 4> sides(ImageSize size, const Window& window, double margin) const {
    const Projector<double> band = projector<double>(size);
    const double left = window.left - cx, top = window.top - cy;
    const double stretch_x = std::hypot(1.0, max(-band.min_x, band.max_x));
    const double stretch_y = std::hypot(1.0, max(-band.min_y, band.max_y));
    return {{{{1, 0, -(left - margin) / fx}, stretch_x},
             {{-1, 0, (left + window.size.width + margin) / fx}, stretch_x},
             {{0, 1, -(top - margin) / fy}, stretch_y},
             {{0, -1, (top + window.size.height + margin) / fy}, stretch_y}}};
  }

  Vec3d unproject(double u, double v, double depth) const {
    return Vec3d{(u - cx) / fx, (v - cy) / fy, 1} * depth;
  }

  Pinhole scaled(double x, double y) const { return {fx * x, fy * y, cx * x, cy * y}; }
};

}  // namespace msp
