// What a pass may do to its copy of the photo once it has the render: take out the photo's own exposure, and
// ignore what the model does not show. Both work on the means of square cells, in which detail that the model
// has yet to learn cancels out.
#pragma once

#include <algorithm>
#include <array>

#include "core/image.h"
#include "math/lens.h"
#include "math/ssim.h"
#include "math/vector.h"

namespace msp {

// Each channel's level y, from 0 to 1, becomes y exp(gain + bend y).
struct Tone {
  Vec3f gain, bend;
};

struct Retouch {
  Tone tone;
  // A cell whose colour is further than this from the render's is an outlier. Patches of them are ignored.
  float outlier_misfit = HUGE_VALF;
};

// A Retouch as kernels take it.
struct RetouchPlan {
  static constexpr std::uint32_t kCellsAlong = 64, kLeastCellSide = 3;

  std::array<std::array<std::uint8_t, 256>, 3> levels;
  float outlier_misfit;
  std::uint32_t cell_side;  // Pixels.
  ImageSize cells;          // Of the window.
};

RetouchPlan plan_retouch(const Retouch& retouch, ImageSize image, ImageSize window);

// Sums over cells, with f as a cell's mean in the photo and r as what the render has over that.
struct PhotoFit {
  Vec3f ff, fff, ffff, rf, rff;  // Over those that are no outliers: what a least-squares Tone needs.
  // Over those with anything to see. A misfit is the length of r; a mean of logs is little moved by outliers.
  float log2_misfit = 0, cells = 0;
};

struct CellSums {
  Vec3f render, photo;
  float pixels = 0;

  // Retouches the pixel too. levels(channel, level) reads the plan's.
  template <class Levels>
  MSP_HD void add(Rgba8& pixel, const Vec3f& rendered, const Vec3f& background, const Levels& levels) {
    if (pixel.is_ignored()) return;
    const auto retouched = [&](int channel, std::uint8_t level) {
      // A clipped level says only that the truth is no darker.
      const float least = level < 254 ? 0 : min(rendered[channel], 1.0F) * 255 + 0.5F;
      return std::uint8_t(min(max(float(levels(channel, level)), least), float(pixel.a)));
    };
    pixel = {retouched(0, pixel.r), retouched(1, pixel.g), retouched(2, pixel.b), pixel.a};
    render = render + rendered;
    photo = photo + colour_over(pixel, background);
    pixels += 1;
  }

  // Returns whether the cell is an outlier.
  MSP_HD bool judge(float outlier_misfit, PhotoFit& fit) const {
    constexpr float kExact = 1e-3F;  // As only a plain background is.
    constexpr float kNoise = 0.005F;
    if (pixels == 0) return false;
    const Vec3f f = photo * (1 / pixels), r = render * (1 / pixels) - f;
    const float misfit = length(r);
    if (misfit > kExact) {
      fit.log2_misfit += log2(misfit);
      fit.cells += 1;
    }
    if (misfit > outlier_misfit) return true;
    // Weighted so that the fit is that of L1, as the model's own is, and highlights do not sway it.
    const Vec3f w = f * (kNoise / (misfit + kNoise)), wf = w * f;
    fit.ff = fit.ff + wf;
    fit.fff = fit.fff + wf * f;
    fit.ffff = fit.ffff + wf * f * f;
    fit.rf = fit.rf + w * r;
    fit.rff = fit.rff + wf * r;
    return false;
  }
};

// Whether a cell is within a patch of outliers, or on its edge. One or two alone are more often a highlight,
// or an edge that is still blurred. `outliers` has a flag for each cell, in rows.
MSP_HD bool is_among_outliers(const std::uint8_t* outliers, ImageSize cells, std::uint32_t column,
                              std::uint32_t row) {
  int found = 0;
  for (std::uint32_t y = row > 0 ? row - 1 : 0; y <= row + 1 && y < cells.height; ++y) {
    for (std::uint32_t x = column > 0 ? column - 1 : 0; x <= column + 1 && x < cells.width; ++x) {
      found += outliers[y * cells.width + x];
    }
  }
  return found >= 3;
}

}  // namespace msp
