#include "first_view.h"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <optional>

namespace scenetool {
namespace {

using Vector = std::array<double, 3>;
constexpr double kDegree = std::numbers::pi / 180;

Vector load(const double* values) { return {values[0], values[1], values[2]}; }
double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double length(const Vector& v) { return std::sqrt(dot(v, v)); }
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
Vector moved(const Vector& from, const Vector& direction, double times) {
  return {from[0] + direction[0] * times, from[1] + direction[1] * times, from[2] + direction[2] * times};
}
Vector unit(const Vector& v) { return moved({}, v, 1 / length(v)); }

struct Viewpoint {
  Vector position, target, up;
  double fov;  // Degrees, from top to bottom.
};

// Two cameras of the orbit look at its centre, and the right of each is level.
Viewpoint start_of_orbit(const metrosplat::Scene& scene) {
  const msp_camera first = scene.orbit_camera(0), second = scene.orbit_camera(0.25);
  const Vector position = load(first.position), down = load(first.rotation + 3),
               forward = load(first.rotation + 6);
  const double fov = 2 * std::atan(0.5 * first.height / first.parameters[1]) / kDegree;
  const Vector axis = cross(load(first.rotation), load(second.rotation));
  if (length(axis) < 1e-6) {  // The orbit stands still.
    const double depth = length(moved(load(scene.info().bounds_max), load(scene.info().bounds_min), -1)) / 2;
    return {position, moved(position, forward, depth > 0 ? depth : 1), moved({}, down, -1), fov};
  }
  const Vector across = load(second.rotation);
  const double depth = dot(moved(load(second.position), position, -1), across) / dot(forward, across);
  return {position, moved(position, forward, depth), unit(moved({}, axis, -dot(axis, down))), fov};
}

// The metres east, north and up that a step along each of the world's axes makes, at `point`.
std::optional<std::array<Vector, 3>> local_metres(const msp_georeference& georeference,
                                                  const Vector& point) try {
  constexpr double kRadius = 6378137, kEccentricity2 = 6.69437999014e-3;  // WGS 84
  const msp_place here = metrosplat::locate(georeference, point.data());
  const double squash = 1 - kEccentricity2 * std::pow(std::sin(here.latitude * kDegree), 2);
  const double east_radius = (kRadius / std::sqrt(squash) + here.height) * std::cos(here.latitude * kDegree);
  const double north_radius = kRadius * (1 - kEccentricity2) / std::pow(squash, 1.5) + here.height;
  std::array<Vector, 3> rows{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Vector beside = point;
    beside[axis] += 1 / georeference.scale;
    const msp_place there = metrosplat::locate(georeference, beside.data());
    rows[0][axis] =
        std::remainder(there.longitude - here.longitude, 360) * kDegree * east_radius * georeference.scale;
    rows[1][axis] = (there.latitude - here.latitude) * kDegree * north_radius * georeference.scale;
    rows[2][axis] = (there.height - here.height) * georeference.scale;
  }
  return rows;
} catch (const metrosplat::Error& error) {
  if (error.status() != MSP_ERROR_UNSUPPORTED) throw;
  return {};
}

}  // namespace

nlohmann::json describe_view(const metrosplat::Scene& scene, const std::string& file,
                             const std::string& title) {
  Viewpoint view = start_of_orbit(scene);
  nlohmann::json json{{"scene", file}, {"title", title}};
  const msp_georeference georeference = scene.georeference();
  if (const auto metres =
          georeference.crs != nullptr ? local_metres(georeference, view.target) : std::nullopt) {
    const Vector north = unit((*metres)[1]), up = unit((*metres)[2]);
    // An orbit that guessed wrongly at up may start underground, so look from the south instead.
    if (dot(up, view.up) < std::cos(20 * kDegree)) {
      view.position =
          moved(view.target, unit(moved(up, north, -1)), length(moved(view.position, view.target, -1)));
    }
    view.up = up;
    json["metres"] = *metres;
  }
  json.update({{"position", view.position}, {"target", view.target}, {"up", view.up}, {"fov", view.fov}});
  return json;
}

std::string to_view_text(const nlohmann::json& view) {
  return view.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace scenetool
