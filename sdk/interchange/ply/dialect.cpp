#include "interchange/ply/dialect.h"

#include <cmath>
#include <functional>

#include "core/error.h"
#include "interchange/values.h"

namespace msp::ply {
namespace {

void refuse_other_content(const Element& vertices) {
  if (!vertices.find("scale_0") && !vertices.find("rot_0")) {
    fail(Status::unsupported,
         "it is a plain point cloud or mesh, not splats: it has no scale_0 or rot_0 property");
  }
}

}  // namespace

Dialect::Dialect(const Element& vertices) : sh_rest_(vertices), filter_(vertices.find("filter_3d")) {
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

  for (int channel = 0; channel < 3; ++channel) {
    const double colour = value(colour_[channel]);
    splat.sh[0][channel] = white_ ? base_coefficient(colour / *white_) : float(colour);
  }
  sh_rest_.load(table, row, std::identity(), splat);
  return splat;
}

bool Dialect::is_more_than_opaque(const Table& table, std::uint64_t row) const {
  return linear_opacity_ && table.value(row, opacity_) > 1;
}

}  // namespace msp::ply
