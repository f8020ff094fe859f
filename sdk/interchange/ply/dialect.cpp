#include "interchange/ply/dialect.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "interchange/values.h"
#include "math/spherical_harmonics.h"

namespace msp::ply {
namespace {

constexpr int kMaxStoredShDegree = 4;

std::size_t require(const Element& vertices, const std::string& name) {
  if (const auto index = vertices.find(name)) return *index;
  fail(Status::corrupt, "its splats lack the property {}", name);
}

void refuse_other_content(const Element& vertices) {
  if (vertices.find("packed_position")) {
    fail(Status::unsupported,
         "it is a compressed PLY (compressed.ply), which cannot be read; export a plain PLY");
  }
  if (!vertices.find("scale_0") && !vertices.find("rot_0")) {
    fail(Status::unsupported,
         "it is a plain point cloud or mesh, not splats: it has no scale_0 or rot_0 property");
  }
}

}  // namespace

Dialect::Dialect(const Element& vertices) : filter_(vertices.find("filter_3d")) {
  refuse_other_content(vertices);
  position_ = {require(vertices, "x"), require(vertices, "y"), require(vertices, "z")};
  log_scale_ = {require(vertices, "scale_0"), require(vertices, "scale_1"), vertices.find("scale_2")};
  for (std::size_t i = 0; i < rotation_.size(); ++i)
    rotation_[i] = require(vertices, fmt::format("rot_{}", i));
  linear_opacity_ = !vertices.find("opacity") && vertices.find("opacity_linear");
  opacity_ = require(vertices, linear_opacity_ ? "opacity_linear" : "opacity");
  find_colour(vertices);
}

void Dialect::find_colour(const Element& vertices) {
  if (!vertices.find("f_dc_0") && vertices.find("red")) {
    colour_ = {require(vertices, "red"), require(vertices, "green"), require(vertices, "blue")};
    const Type type = vertices.properties[colour_[0]].type;
    white_ = 255;
    if (type == Type::u16) white_ = 65535;
    if (type == Type::f32 || type == Type::f64) white_ = 1;
  } else {
    colour_ = {require(vertices, "f_dc_0"), require(vertices, "f_dc_1"), require(vertices, "f_dc_2")};
  }
  const auto stored = std::ranges::count_if(
      vertices.properties, [](const Property& property) { return property.name.starts_with("f_rest_"); });
  while (3 * (sh_coefficients(stored_sh_degree_) - 1) != stored) {
    if (++stored_sh_degree_ > kMaxStoredShDegree) {
      fail(Status::unsupported, "it has {} f_rest properties, not 0, 9, 24, 45 or 72", stored);
    }
  }
  for (int channel = 0; channel < 3; ++channel) {
    for (int k = 0; k < sh_coefficients(sh_degree()) - 1; ++k) {
      sh_rest_.push_back(require(vertices, fmt::format("f_rest_{}", channel * (stored / 3) + k)));
    }
  }
}

Splat Dialect::splat(const Table& table, std::uint64_t row) const {
  const auto value = [&](std::size_t property) { return table.value(row, property); };
  Splat splat{.rotation = {float(value(rotation_[0])), float(value(rotation_[1])), float(value(rotation_[2])),
                           float(value(rotation_[3]))}};
  const double filter = filter_ ? value(*filter_) : 0;
  double fading = 1;
  for (int axis = 0; axis < 3; ++axis) {
    splat.position[axis] = value(position_[axis]);
    const std::optional<std::size_t>& property = log_scale_[axis];
    double log_scale = property ? value(*property) : -HUGE_VAL;
    if (property && filter != 0) {
      const double sigma = std::exp(log_scale), widened = std::hypot(sigma, filter);
      fading *= sigma / widened;
      log_scale = std::log(widened);
    }
    splat.log_scale[axis] = float(log_scale == -HUGE_VAL ? kFlatLogScale : log_scale);
  }

  double opacity = linear_opacity_ ? logit_of(value(opacity_)) : value(opacity_);
  if (fading != 1) opacity = logit_of(fading * opacity_of(opacity));
  splat.opacity = float(finite_logit(opacity));

  const std::size_t rest = sh_rest_.size() / 3;
  for (int channel = 0; channel < 3; ++channel) {
    const double colour = value(colour_[channel]);
    splat.sh[0][channel] = float(white_ ? (colour / *white_ - 0.5) / sh::k0 : colour);
    for (std::size_t k = 0; k < rest; ++k)
      splat.sh[k + 1][channel] = float(value(sh_rest_[channel * rest + k]));
  }
  return splat;
}

bool Dialect::is_more_than_opaque(const Table& table, std::uint64_t row) const {
  return linear_opacity_ && table.value(row, opacity_) > 1;
}

}  // namespace msp::ply
