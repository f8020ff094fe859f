#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "math/lens.h"

namespace msp::cpu {

// One channel of an image, within a margin of zeros that SSIM's window and whole SIMD packs may read.
class Plane {
 public:
  static constexpr int kMargin = 32;

  // Zeroes the plane if the size changes.
  void resize(ImageSize size) {
    if (size == size_) return;
    size_ = size;
    stride_ = std::ptrdiff_t{size.width} + std::ptrdiff_t{2} * kMargin;
    values_.assign(std::size_t(stride_) * (size.height + 2 * kMargin), 0.0F);
  }

  void clear() { values_.assign(values_.size(), 0.0F); }

  float* row(int y) { return values_.data() + (y + kMargin) * stride_ + kMargin; }
  const float* row(int y) const { return values_.data() + (y + kMargin) * stride_ + kMargin; }

 private:
  ImageSize size_;
  std::ptrdiff_t stride_ = 0;
  std::vector<float> values_;
};

using ColourPlanes = std::array<Plane, 3>;

}  // namespace msp::cpu
