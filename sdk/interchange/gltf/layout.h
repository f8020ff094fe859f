// The names and numbers of glTF and of its extensions for splats.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <string>

namespace msp::gltf {

inline constexpr const char* kSplatting = "KHR_gaussian_splatting";
inline constexpr const char* kSpzCompression = "KHR_gaussian_splatting_compression_spz_2";
inline constexpr const char* kKernel = "ellipse";
inline constexpr const char* kSrgb = "srgb_rec709_display";
inline constexpr const char* kLinear = "lin_rec709_display";
// Under asset.extras, our files keep what a PLY keeps in its comments.
inline constexpr const char* kComments = "metrosplat";

inline constexpr const char* kPosition = "POSITION";
inline constexpr const char* kPointColour = "COLOR_0";
inline constexpr const char* kRotation = "KHR_gaussian_splatting:ROTATION";  // x y z w
inline constexpr const char* kScale = "KHR_gaussian_splatting:SCALE";        // Sigmas.
inline constexpr const char* kOpacity = "KHR_gaussian_splatting:OPACITY";

inline std::string sh_attribute(int coefficient) {
  const int degree = int(std::sqrt(coefficient));
  return fmt::format("{}:SH_DEGREE_{}_COEF_{}", kSplatting, degree, coefficient - degree * degree);
}

inline std::string accessor_type(int components) {
  return components == 1 ? "SCALAR" : fmt::format("VEC{}", components);
}

enum Component : std::uint16_t { kInt8 = 5120, kUint8, kInt16, kUint16, kFloat = 5126 };
inline constexpr int kPointsMode = 0;

// A GLB is this header, a chunk of JSON and a chunk of bytes, each padded to a multiple of 4.
struct GlbHeader {
  static constexpr std::uint32_t kMagic = 0x46546c67, kVersion = 2;  // "glTF"
  std::uint32_t magic = kMagic, version = kVersion, length = 0;
};

struct ChunkHeader {
  static constexpr std::uint32_t kJson = 0x4e4f534a, kBinary = 0x004e4942;
  std::uint32_t length = 0, type = 0;
};

constexpr std::uint64_t padded(std::uint64_t length) { return (length + 3) / 4 * 4; }

// Between colours in linear light and as sRGB encodes them.
inline double linear_of(double srgb) {
  return srgb <= 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4);
}
inline double srgb_of(double linear) {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

}  // namespace msp::gltf
