#pragma once

#include <vector>

#include "backend/cpu/plane.h"
#include "backend/view.h"

namespace msp::cpu {

class Retoucher {
 public:
  // Makes a retouched copy of the view's window of its photo.
  PhotoFit retouch(const View& view, const RetouchPlan& plan, const ColourPlanes& render);
  // That copy, in rows with no padding.
  const Rgba8* pixels() const { return pixels_.data(); }

 private:
  std::vector<Rgba8> pixels_;
  std::vector<CellSums> cells_;
  std::vector<std::uint8_t> outliers_;
};

}  // namespace msp::cpu
