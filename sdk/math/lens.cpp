#include "math/lens.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace msp {
namespace {

constexpr double kMaxCoefficient = 1e12;

struct ModelFacts {
  const char* name;
  std::size_t coefficients;
};

constexpr std::array<ModelFacts, kLensModels> kModels{{{"pinhole", 0},
                                                       {"OpenCV", 8},
                                                       {"Brown", 9},
                                                       {"fisheye", 9},
                                                       {"fisheye624", 12},
                                                       {"FOV", 1},
                                                       {"division", 1},
                                                       {"EUCM", 2},
                                                       {"f-theta", 6},
                                                       {"inverse f-theta", 6},
                                                       {"equirectangular", 0},
                                                       {"orthographic", 0}}};

bool is_perspective(LensModel model) { return model <= LensModel::brown; }

}  // namespace

Lens Lens::simplified() const {
  // COLMAP's own limit, below which it takes a series.
  const bool is_flat = model == LensModel::fov && std::abs(k[0]) < 1e-6;
  const bool has_no_terms = (is_perspective(model) || model == LensModel::division) && k == Coefficients{};
  return is_flat || has_no_terms ? Lens{fx, fy, cx, cy} : *this;
}

bool Lens::has_radial_depth() const { return !is_perspective(model) && model != LensModel::orthographic; }

// The comparisons are written so that NaN fails them.
std::string Lens::fault() const {
  if (!(fx > 0 && fy > 0 && std::isfinite(fx) && std::isfinite(fy))) {
    return fmt::format("its focal length ({}, {}) is not a positive number of pixels", fx, fy);
  }
  if (!std::isfinite(cx) || !std::isfinite(cy)) return fmt::format("its principal point is ({}, {})", cx, cy);
  const auto [name, count] = kModels.at(std::size_t(model));
  for (std::size_t index = 0; index < k.size(); ++index) {
    if (std::abs(k[index]) <= (index < count ? kMaxCoefficient : 0)) continue;
    return fmt::format("number {} of its lens's parameters is {}, and the {} model has {} sensible ones",
                       index + 5, k[index], name, count + 4);
  }
  if (model == LensModel::fov && std::abs(k[0]) >= std::numbers::pi) {
    return fmt::format("its FOV lens's omega, {}, is not below pi", k[0]);
  }
  if (model == LensModel::eucm && (k[0] < 0 || k[0] > 1 || k[1] <= 0)) {
    return fmt::format("its EUCM lens needs alpha from 0 to 1 and beta above 0, not {} and {}", k[0], k[1]);
  }
  return {};
}

Lens panorama(ImageSize size) {
  return {size.width / (2 * std::numbers::pi), size.height / std::numbers::pi, size.width / 2.0,
          size.height / 2.0, LensModel::equirectangular};
}

const char* name_of(LensModel model) { return kModels.at(std::size_t(model)).name; }

}  // namespace msp
