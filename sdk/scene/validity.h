// What readers guarantee of a scene, and so what writers must hold to. Each check fails as Status::corrupt.
#pragma once

#include <cmath>

#include "core/error.h"
#include "scene/source.h"

namespace msp {

// No centre or origin is further out than this along any axis, so squared distances fit a float.
inline constexpr double kMaxCoordinate = 1e18;

template <class T>
bool is_finite(const Vec3<T>& v) {
  return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z);
}
inline bool is_in_range(const Vec3d& v) {
  return abs(v.x) <= kMaxCoordinate && abs(v.y) <= kMaxCoordinate && abs(v.z) <= kMaxCoordinate;
}
// Along every axis. False for NaN.
template <class T>
bool is_at_most(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x <= b.x && a.y <= b.y && a.z <= b.z;
}

void check_appearance(const Appearance& appearance);
void check_page_count(std::size_t pages_in_tile);
void check_splat_count(const PageRecord& record);
// The count, the origin and the splats' values.
void check_splats(const Page& page, int sh_degree);
void check_bound(const Page& page);
void check_optimiser(const Page& page);

// Runs `body`, and starts the message of any failure with `where`, unless it is one of I/O, which names its
// file already.
template <class Body>
auto with_context(const std::string& where, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.status() == Status::io || error.status() == Status::cancelled) throw;
    fail(error.status(), "{}: {}", where, error.what());
  }
}

}  // namespace msp
