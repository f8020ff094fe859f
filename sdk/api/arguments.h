// Checks the C API's values and turns them into the SDK's, and back. Failures are Status::argument.
#pragma once

#include <filesystem>
#include <limits>
#include <optional>

#include "backend/view.h"
#include "guard.h"
#include "interchange/options.h"
#include "render/tile_stream.h"

namespace msp::api {

std::filesystem::path read_path(const char* path, const char* name = "path");

void check_range(std::int64_t value, std::int64_t low, std::int64_t high, const char* name);

// Nothing for MSP_AUTO.
template <class T>
std::optional<T> read_automatic(std::int64_t value, const char* name, std::int64_t low,
                                std::int64_t high = std::numeric_limits<std::int64_t>::max()) {
  if (value == MSP_AUTO) return {};
  check_range(value, low, high, name);
  return T(value);
}

// Nothing if all three are MSP_AUTO.
std::optional<Vec3f> read_background(std::span<const float, 3> colour);

ImageSize read_size(std::uint32_t width, std::uint32_t height);
Camera read_camera(const msp_camera* given);
void write_camera(msp_camera* out, const Camera& camera);

msp_splats read_splats(const msp_splats* given);

// Checks that the frame has room for an image of this size.
Frame read_frame(const msp_frame* given, ImageSize size);
// A scene's appearance, with what the options override.
Appearance read_appearance(const msp_render_options* given, Appearance appearance);
StreamOptions read_stream_options(const msp_render_options* given);
OpenOptions read_open_options(const msp_open_options* given, const Device& device);
SaveOptions read_save_options(const msp_save_options* given, const Device& device = {});
Workspace workspace_of(const Device& device);

template <class T>
Vec3<T> load3(const T* values) {
  return {values[0], values[1], values[2]};
}

template <class T>
void store3(T* values, const Vec3<T>& vector) {
  for (int axis = 0; axis < 3; ++axis) values[axis] = vector[axis];
}

// Leaves zeros for an empty box.
template <class Info>
Info with_bounds(Info info, const Box& centres) {
  if (!centres.empty()) {
    store3(info.bounds_min, centres.min);
    store3(info.bounds_max, centres.max);
  }
  return info;
}

// Checks `count` items of `width` numbers each.
template <class T>
void check_finite(const T* values, std::uint64_t count, std::uint64_t width, const char* name) {
  if (count == 0) return;
  // More than any address space holds; past this, count * width could wrap.
  if (count > std::uint64_t{1} << 48)
    fail(Status::argument, "a count of {} is impossible for {}", count, name);
  const std::span all(&need(values, name), count * width);
  const auto bad = std::ranges::find_if(all, [](T value) { return !std::isfinite(value); });
  if (bad != all.end()) fail(Status::argument, "{}[{}] is {}", name, bad - all.begin(), *bad);
}

}  // namespace msp::api
