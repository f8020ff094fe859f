#include "backend/lenses.h"

#include <algorithm>
#include <cmath>

#include "reference/lenses.h"

namespace msp::test {
namespace {

using Pixel = std::array<double, 2>;
using reference::Triple;

LensCase make_case(const Lens& lens, std::function<Pixel(const Triple&)> formula) {
  LensCase made{name_of(lens.model), {}, oblique_view(64, 48)};
  made.camera = {{64, 48}, lens, camera_of(made.view).pose};
  made.view.lens = std::move(formula);
  made.view.sh_degree = 1;
  made.view.is_parallel = lens.model == LensModel::orthographic;
  made.view.wraps = lens.model == LensModel::equirectangular;
  made.view.sorts_by_distance = lens.model > LensModel::brown && !made.view.is_parallel;
  return made;
}

LensCase colmap_case(int id, LensModel model) {
  const reference::ColmapLens& formula = reference::colmap_lenses()[id];
  const std::vector<double>& p = formula.parameters;
  Lens lens{p[0], p[1], p[2], p[3], model};
  std::copy(p.begin() + 4, p.end(), lens.k.begin());
  return make_case(lens, formula);
}

// Metashape's, with its p1 and p2 the other way about.
Pixel brown(const Triple& p) {
  const double x = p[0] / p[2], y = p[1] / p[2], r2 = x * x + y * y;
  const double radial = 1 - 0.1 * r2 + 0.03 * r2 * r2 + 0.01 * std::pow(r2, 3) - 0.002 * std::pow(r2, 4);
  const double bent_x = x * radial - 0.005 * (r2 + 2 * x * x) + 2 * 0.003 * x * y;
  const double bent_y = y * radial + 0.003 * (r2 + 2 * y * y) - 2 * 0.005 * x * y;
  return {31 + 50 * bent_x + 1.5 * bent_y, 25 + 52 * bent_y};
}

double f_theta_series(double x) {
  return x + 0.04 * x * x - 0.03 * std::pow(x, 3) + 0.01 * std::pow(x, 4) - 0.001 * std::pow(x, 5);
}

Pixel f_theta(const Triple& p, bool inverse) {
  const double across = std::hypot(p[0], p[1]), angle = std::atan2(across, p[2]);
  double radius = inverse ? angle : f_theta_series(angle);
  for (int round = 0; inverse && round < 25; ++round) radius += angle - f_theta_series(radius);
  const double x = radius * p[0] / across, y = radius * p[1] / across;
  return {31 + 24 * (x + 0.02 * y), 25 + 25 * (y - 0.01 * x)};
}

}  // namespace

Splats LensCase::scatter(int count, std::uint64_t seed) const {
  const Scatter shape{.count = count, .depth = {2, 5}, .sigma = {0.5, view.wraps ? 1.0 : 2.5}};
  reference::View plain = view;
  plain.fx = view.is_parallel ? 3.5 * camera.lens.fx : camera.lens.fx;
  Splats splats = test::scatter(plain, shape, seed);
  Random random(seed);
  // Not at a panorama's poles, where splats are held narrower than they would be.
  const Range rows = view.wraps ? Range{8, 40} : Range{-2, 50};
  for (int index = 0; index < count; ++index) {
    const PixelRay ray = camera.optics().ray(random.in({-2, 66}), random.in(rows)).value_or(PixelRay{});
    const Vec3d position = camera.point_at(ray, 2 + 3.0 * index / count);
    for (int axis = 0; axis < 3; ++axis) splats[index][row::position + axis] = position[axis];
  }
  return splats;
}

std::vector<LensCase> lens_cases() {
  using enum LensModel;
  const Lens::Coefficients f_theta_terms{0.04, -0.03, 0.01, -0.001, 0.02, -0.01};
  return {colmap_case(6, opencv),
          make_case({50, 52, 31, 25, LensModel::brown, {-0.1, 0.03, 0.003, -0.005, 0.01, -0.002, 0, 0, 0.03}},
                    test::brown),
          colmap_case(10, fisheye),
          colmap_case(11, fisheye624),
          colmap_case(7, fov),
          colmap_case(13, division),
          colmap_case(16, eucm),
          make_case({24, 25, 31, 25, LensModel::f_theta, f_theta_terms},
                    [](const Triple& p) { return test::f_theta(p, false); }),
          make_case({24, 25, 31, 25, inverse_f_theta, f_theta_terms},
                    [](const Triple& p) { return test::f_theta(p, true); }),
          make_case(panorama({64, 48}), reference::colmap_lenses()[17]),
          make_case({12, 13, 31, 25, orthographic},
                    [](const Triple& p) { return Pixel{12 * p[0] + 31, 13 * p[1] + 25}; })};
}

LensCase lens_case(LensModel model) { return lens_cases().at(std::size_t(model) - 1); }

}  // namespace msp::test
