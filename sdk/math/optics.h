#pragma once

#include <optional>
#include <variant>

#include "math/lens.h"
#include "math/projectors.h"

namespace msp {

template <class S>
using Projector = std::variant<Pinhole<S>, AnyLens<S>>;

// The points that land on a pixel, in the camera's frame: origin + depth * direction.
struct PixelRay {
  Vec3d origin, direction;
};

// A plane in the camera's frame. A splat may land in a window only if, for each of its sides,
// dot(inward, centre) + stretch * reach >= offset, where `reach` is how far from its centre it can be drawn.
// The default one admits everything.
struct Side {
  Vec3d inward;
  double stretch = 0;  // The most that the Jacobian lengthens a splat.
  double offset = 0;
};

// What follows from a lens for an image of some size. Making one takes a few microseconds.
class Optics {
 public:
  // The Jacobian is taken no further outside the image than this share of its size. Beyond that the
  // linearisation would smear splats beside the camera across the whole view.
  static constexpr double kGuardBand = 0.15;

  Optics(const Lens& lens, ImageSize size);

  // For float or double. A panorama puts its seam opposite the window.
  template <class S>
  Projector<S> projector(const Window& window) const;

  LensSample<double> project(const Vec3d& point) const;
  // The same, if it is ahead and lands within the image.
  std::optional<LensSample<double>> in_image(const Vec3d& point) const;
  // Nothing where the lens forms no image.
  std::optional<PixelRay> ray(double u, double v) const;
  // For a window that is widened by `margin` pixels.
  std::array<Side, 4> sides(const Window& window, double margin) const;

 private:
  struct Edges {
    double left, right, top, bottom;
  };

  void find_limit();
  std::optional<Vec3d> curved_direction(double u, double v) const;
  Vec3d direction_past_image(double u, double v) const;
  std::array<Side, 4> traced_sides(const Edges& edges) const;

  Lens lens_;
  ImageSize size_;
  // Of a curved lens: as in Curved, and the most that it magnifies anywhere over the least.
  double limit_ = 0, haste_ = 1, unevenness_ = 1;
  Projector<double> whole_;
};

}  // namespace msp
