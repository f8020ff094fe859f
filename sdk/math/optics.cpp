#include "math/optics.h"

#include <algorithm>
#include <tuple>

namespace msp {
namespace {

constexpr double kPi = std::numbers::pi;

bool is_curved(LensModel model) { return model != LensModel::pinhole && model < LensModel::equirectangular; }

// But for its limit.
template <class S>
Curved<S> curved_of(const Lens& lens) {
  std::array<S, std::tuple_size_v<Lens::Coefficients>> k;
  std::ranges::transform(lens.k, k.begin(), [](double value) { return S(value); });
  Curved<S> c{.fx = S(lens.fx), .fy = S(lens.fy), .cx = S(lens.cx), .cy = S(lens.cy)};
  switch (lens.model) {
    case LensModel::opencv:
      c.above = {k[0], k[1], k[4]};
      c.below = {k[5], k[6], k[7]};
      std::tie(c.p1, c.p2) = std::tie(k[2], k[3]);
      break;
    case LensModel::fisheye:
      c.shape = LensShape::polynomial;
      [[fallthrough]];
    case LensModel::brown:
      c.above = {k[0], k[1], k[4], k[5]};
      std::tie(c.p1, c.p2) = std::tie(k[2], k[3]);
      c.prism = {k[6], 0, k[7], 0};
      c.ux = c.fx * k[8];
      break;
    case LensModel::fisheye624:
      c.shape = LensShape::polynomial;
      c.above = {k[0], k[1], k[2], k[3], k[4], k[5]};
      std::tie(c.p2, c.p1) = std::tie(k[6], k[7]);
      c.prism = {k[8], k[9], k[10], k[11]};
      c.decentres_after = true;
      break;
    case LensModel::fov:
      // The formula is 0 / 0 for a lens that is all but flat, and even in omega.
      c.shape = LensShape::fov;
      c.form[0] = max(abs(k[0]), S(1e-6));
      c.form[1] = 2 * std::tan(c.form[0] / 2);
      break;
    case LensModel::division:
    case LensModel::eucm:
      c.shape = lens.model == LensModel::eucm ? LensShape::eucm : LensShape::division;
      c.form = {k[0], k[1]};
      break;
    default:
      c.shape = lens.model == LensModel::f_theta ? LensShape::polynomial : LensShape::inverse_polynomial;
      c.form = {k[0], k[1], k[2], k[3]};
      c.ux = c.fx * k[4];
      c.vx = c.fy * k[5];
  }
  return c;
}

// The guard band, in focal lengths from the principal point.
template <class S>
Pinhole<S> pinhole_of(const Lens& lens, ImageSize size) {
  constexpr double kBand = Optics::kGuardBand;
  const double w = size.width, h = size.height;
  return {S(lens.fx),
          S(lens.fy),
          S(lens.cx),
          S(lens.cy),
          S((-kBand * w - lens.cx) / lens.fx),
          S(((1 + kBand) * w - lens.cx) / lens.fx),
          S((-kBand * h - lens.cy) / lens.fy),
          S(((1 + kBand) * h - lens.cy) / lens.fy)};
}

}  // namespace

Optics::Optics(const Lens& lens, ImageSize size) : lens_(lens), size_(size) {
  if (is_curved(lens.model)) find_limit();
  if (lens.model == LensModel::equirectangular) unevenness_ = 1 / Panoramic<double>::kPole;
  whole_ = projector<double>({size});
}

// Walks out from the axis to the guard band's furthest corner, or until the lens all but stops magnifying.
void Optics::find_limit() {
  constexpr double kLeastSlope = 0.05, kWidest = 0.98 * kPi;
  const Curved<double> lens = curved_of<double>(lens_);
  const Pinhole<double> band = pinhole_of<double>(lens_, size_);
  const double corner = std::hypot(max(-band.min_x, band.max_x), max(-band.min_y, band.max_y));
  const double step = min(kPi / 180, corner / 32), step_sine = std::sin(step), step_cosine = std::cos(step);
  double sine = 0, cosine = 1, least = 1, most = 1, last_radius = 0;
  while (last_radius < corner && limit_ + step < kWidest) {
    std::tie(sine, cosine) =
        std::pair(sine * step_cosine + cosine * step_sine, cosine * step_cosine - sine * step_sine);
    const auto [radius, slope] = lens.distorted(lens.ideal_radius(limit_ + step, sine, cosine));
    if (!(slope > kLeastSlope && radius > last_radius && slope < 1e6)) break;
    limit_ += step;
    last_radius = radius;
    haste_ = max(1 / slope, 1.0);
    least = std::min({least, slope, radius / sine});
    most = std::max({most, slope, radius / sine});
  }
  limit_ = max(limit_, 1e-3 * step);
  // With room for the terms that are not the same all round.
  unevenness_ = 1.1 * most / least;
}

template <class S>
Projector<S> Optics::projector(const Window& window) const {
  if (lens_.model == LensModel::pinhole) return pinhole_of<S>(lens_, size_);
  using Kind = typename AnyLens<S>::Kind;
  const S fx(lens_.fx), fy(lens_.fy), cx(lens_.cx), cy(lens_.cy);
  if (lens_.model == LensModel::equirectangular) {
    const S middle((window.left + window.size.width / 2.0 - lens_.cx) / lens_.fx);
    return AnyLens<S>{.kind = Kind::panoramic, .panoramic = {fx, fy, cx, cy, middle}};
  }
  if (lens_.model == LensModel::orthographic) {
    const S extent(max(size_.width / lens_.fx, size_.height / lens_.fy));
    return AnyLens<S>{.kind = Kind::orthographic, .orthographic = {fx, fy, cx, cy, extent}};
  }
  Curved<S> curved = curved_of<S>(lens_);
  curved.limit = S(limit_);
  curved.limit_sine = S(std::sin(limit_));
  curved.limit_cosine = S(std::cos(limit_));
  curved.haste = S(haste_);
  return AnyLens<S>{.kind = Kind::curved, .curved = curved};
}

template Projector<float> Optics::projector(const Window&) const;
template Projector<double> Optics::projector(const Window&) const;

LensSample<double> Optics::project(const Vec3d& point) const {
  return std::visit([&](const auto& lens) { return lens.project(point); }, whole_);
}

std::optional<LensSample<double>> Optics::in_image(const Vec3d& point) const {
  const LensSample<double> at = project(point);
  const bool is_inside = at.depth > 0 && at.u >= 0 && at.u < size_.width && at.v >= 0 && at.v < size_.height;
  return is_inside ? std::optional(at) : std::nullopt;
}

// Newton's method on the angle, which takes off the decentring as it goes.
std::optional<Vec3d> Optics::curved_direction(double u, double v) const {
  const Curved<double>& lens = std::get<AnyLens<double>>(whole_).curved;
  const double per_area = 1 / (lens.fx * lens.fy - lens.ux * lens.vx), du = u - lens.cx, dv = v - lens.cy;
  const double x = (lens.fy * du - lens.ux * dv) * per_area, y = (lens.fx * dv - lens.vx * du) * per_area;
  Polar<double> wanted = polar(x, y);
  double angle = min(std::atan(wanted.radius), 0.9 * limit_);
  for (int round = 0; round < 60; ++round) {
    const double sine = std::sin(angle), cosine = std::cos(angle);
    const Sloped<double> ideal = lens.ideal_radius(angle, sine, cosine), radius = lens.distorted(ideal);
    const double before = (lens.decentres_after ? radius : ideal).value;
    const auto [shift_x, shift_y] = lens.decentring(wanted.x * before, wanted.y * before);
    const double miss_x = wanted.x * radius.value + shift_x.x - x;
    const double miss_y = wanted.y * radius.value + shift_y.x - y;
    if (miss_x * miss_x + miss_y * miss_y < 1e-20) return Vec3d{wanted.x * sine, wanted.y * sine, cosine};
    wanted = polar(x - shift_x.x, y - shift_y.x);
    angle = clamp(angle + (wanted.radius - radius.value) / radius.slope, 0.1 * angle, (angle + limit_) / 2);
  }
  return {};
}

std::optional<PixelRay> Optics::ray(double u, double v) const {
  const double x = (u - lens_.cx) / lens_.fx, y = (v - lens_.cy) / lens_.fy;
  if (lens_.model == LensModel::pinhole) return PixelRay{{}, {x, y, 1}};
  if (lens_.model == LensModel::orthographic) return PixelRay{{x, y, 0}, {0, 0, 1}};
  if (lens_.model == LensModel::equirectangular) {
    if (abs(y) > kPi / 2) return {};
    return PixelRay{{}, {std::cos(y) * std::sin(x), std::sin(y), std::cos(y) * std::cos(x)}};
  }
  const std::optional<Vec3d> direction = curved_direction(u, v);
  if (!direction) return {};
  return PixelRay{{}, lens_.has_radial_depth() ? *direction : *direction * (1 / direction->z)};
}

// Of unit length. Beyond a lens's image it is only roughly that of what is drawn there.
Vec3d Optics::direction_past_image(double u, double v) const {
  if (lens_.model == LensModel::equirectangular) return {0, v < lens_.cy ? -1.0 : 1.0, 0};
  const Curved<double>& lens = std::get<AnyLens<double>>(whole_).curved;
  const Polar<double> place = polar((u - lens.cx) / lens.fx, (v - lens.cy) / lens.fy);
  const auto [radius, slope] = lens.distorted(lens.ideal_radius(limit_, lens.limit_sine, lens.limit_cosine));
  const double angle = clamp(limit_ + (place.radius - radius) / (slope * haste_), limit_, kPi);
  return {place.x * std::sin(angle), place.y * std::sin(angle), std::cos(angle)};
}

// The least pyramid around the rays of some points on the edges, if they all lie well to one side.
std::array<Side, 4> Optics::traced_sides(const Edges& edges) const {
  const auto [left, right, top, bottom] = edges;
  // Near a pole, a wide strip of a panorama curls around.
  if (lens_.model == LensModel::equirectangular && right - left > lens_.fx) return {};
  double doubt = 0;
  const auto direction_at = [&](double u, double v) {
    if (const std::optional<PixelRay> found = ray(u, v)) return normalised(found->direction);
    doubt = 0.05;
    return direction_past_image(u, v);
  };
  const Vec3d ahead = direction_at((left + right) / 2, (top + bottom) / 2);
  const Polar<double> heading = polar(ahead.x, ahead.z);
  const Vec3d across{heading.y, 0, -heading.x};
  const Mat3d axes{across, cross(ahead, across), ahead};
  // Distortion bends an edge most where it passes the principal point.
  const auto places = [](double low, double high, double centre) {
    const double peak = centre > low && centre < high ? centre : (low + high) / 2;
    return std::array{low, (low + peak) / 2, peak, (peak + high) / 2, high};
  };
  Box slopes;
  for (const double u : places(left, right, lens_.cx)) {
    for (const double v : places(top, bottom, lens_.cy)) {
      if (u != left && u != right && v != top && v != bottom) continue;
      const Vec3d direction = axes * direction_at(u, v);
      if (direction.z < 0.2) return {};
      slopes.include(direction * (1 / direction.z));
    }
  }
  // For the bulges between those points.
  const Vec3d room = slopes.size() * 0.03 + Vec3d{doubt, doubt, 0}, low = slopes.min - room,
              high = slopes.max + room;
  const auto side = [&](const Vec3d& inward) { return Side{normalised(inward) * axes, unevenness_}; };
  return {side({1, 0, -low.x}), side({-1, 0, high.x}), side({0, 1, -low.y}), side({0, -1, high.y})};
}

std::array<Side, 4> Optics::sides(const Window& window, double margin) const {
  const Edges pixels{window.left - margin, window.left + window.size.width + margin, window.top - margin,
                     window.top + window.size.height + margin};
  const double left = (pixels.left - lens_.cx) / lens_.fx, right = (pixels.right - lens_.cx) / lens_.fx;
  const double top = (pixels.top - lens_.cy) / lens_.fy, bottom = (pixels.bottom - lens_.cy) / lens_.fy;
  if (lens_.model == LensModel::orthographic) {
    return {{{{1, 0, 0}, 1, left}, {{-1, 0, 0}, 1, -right}, {{0, 1, 0}, 1, top}, {{0, -1, 0}, 1, -bottom}}};
  }
  const auto* band = std::get_if<Pinhole<double>>(&whole_);
  if (band == nullptr) return traced_sides(pixels);
  const double stretch_x = std::hypot(1.0, max(-band->min_x, band->max_x));
  const double stretch_y = std::hypot(1.0, max(-band->min_y, band->max_y));
  return {{{{1, 0, -left}, stretch_x},
           {{-1, 0, right}, stretch_x},
           {{0, 1, -top}, stretch_y},
           {{0, -1, bottom}, stretch_y}}};
}

}  // namespace msp
