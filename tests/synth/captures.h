// Checks on synthetic captures.
#pragma once

#include <map>
#include <numeric>

#include "capture/capture.h"
#include "support/files.h"

namespace msp::test {

// Every file and folder below this one, by relative path.
inline std::map<std::string, std::string> contents_of(const std::filesystem::path& folder) {
  std::map<std::string, std::string> contents;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    contents[entry.path().lexically_relative(folder)] = entry.is_directory() ? "" : read_bytes(entry);
  }
  return contents;
}

// For each seed point, the number of photos in which its pixel, moved by `shift`, has its colour.
inline std::vector<int> count_matches(const Capture& capture, double shift) {
  std::vector<int> matches(capture.points.size());
  for (const Photo& photo : capture.photos) {
    const Image image = load_photo(photo, 1);
    const auto& lens = photo.camera.lens;
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const auto& [position, colour] = capture.points[i];
      const Vec3d p = photo.camera.pose.rotation * (position - photo.camera.pose.position);
      const double u = lens.fx * p.x / p.z + lens.cx + shift, v = lens.fy * p.y / p.z + lens.cy + shift;
      if (p.z <= 0 || u < 0 || v < 0 || u >= image.width || v >= image.height) continue;
      const Rgba8 pixel = image.pixels[std::size_t(v) * image.width + std::size_t(u)];
      matches[i] +=
          std::abs(pixel.r - colour.r) + std::abs(pixel.g - colour.g) + std::abs(pixel.b - colour.b) < 24;
    }
  }
  return matches;
}

inline int total(const std::vector<int>& counts) { return std::reduce(counts.begin(), counts.end()); }

}  // namespace msp::test
