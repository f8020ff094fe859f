// A SOG's meta.json, and the layout of its images.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "math/vector.h"

namespace msp::sog {

inline constexpr std::string_view kMetaName = "meta.json";
inline constexpr std::uint64_t kMaxMetaBytes = 1 << 20;

// The images, of which the last two are there only with SH above degree 0. All but `centroids` have a pixel
// for each splat.
enum Layer : std::uint8_t { means_low, means_high, quats, scales, sh0, labels, centroids, layer_count };

inline constexpr std::uint32_t kMostPositionCode = 65535;
// Added to the index of a quaternion's largest component, in alpha.
inline constexpr std::uint32_t kQuatTag = 252;
// Version 3 stores the root of the opacity, and higher codes for more than 1.
inline constexpr std::uint32_t kOpaqueInVersion3 = 204;
// The palette's entries lie side by side in `centroids`, with a pixel for each coefficient.
inline constexpr std::uint64_t kEntriesPerRow = 64, kMaxEntries = 65536, kMaxEntriesInVersion3 = 262144;

// Positions are spread evenly in this measure, and so more finely near the origin.
inline double squeezed(double position) { return std::copysign(std::log1p(std::abs(position)), position); }
inline double unsqueezed(double measure) { return std::copysign(std::expm1(std::abs(measure)), measure); }

// What each byte stands for.
using Codebook = std::array<float, 256>;

struct Meta {
  std::uint64_t version = 2;
  std::uint64_t count = 0;
  std::vector<std::string> files;  // By Layer.
  Box means;                       // Squeezed.
  // For each channel. Only version 1 has different ones.
  std::array<Codebook, 3> log_scale{}, base_colour{};
  Codebook opacity{};  // Logits. Only version 1 has a choice of them.
  Codebook sh{};
  // Early files leave these to the size of `centroids`.
  std::optional<std::uint64_t> sh_degree, entries;
  bool antialiased = false, flat = false;
  std::vector<std::string> comments;  // As in a PLY.

  double position(int axis, std::uint32_t code) const {
    return unsqueezed(means.min[axis] + means.size()[axis] * code / kMostPositionCode);
  }
};

// Of version 1, 2 or 3.
Meta parse_meta(std::span<const std::byte> text);
// As version 2.
std::vector<std::byte> format_meta(const Meta& meta);

}  // namespace msp::sog
