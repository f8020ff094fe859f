#include "backend/cpu/retoucher.h"

#include "core/parallel.h"

namespace msp::cpu {

PhotoFit Retoucher::retouch(const View& view, const RetouchPlan& plan, const ColourPlanes& render) {
  const std::size_t width = view.window.size.width, height = view.window.size.height;
  const std::size_t side = plan.cell_side, across = plan.cells.width;
  pixels_.resize(width * height);
  cells_.assign(across * plan.cells.height, {});
  outliers_.resize(cells_.size());
  // Calls visit(x, y) for the pixels of a cell.
  const auto for_each_pixel = [&](std::size_t cell, const auto& visit) {
    const std::size_t left = cell % across * side, top = cell / across * side;
    for (std::size_t y = top; y < std::min(top + side, height); ++y) {
      for (std::size_t x = left; x < std::min(left + side, width); ++x) visit(x, y);
    }
  };

  const auto levels = [&](int channel, std::uint8_t level) { return plan.levels[channel][level]; };
  for_each_index("retouching a photo", cells_.size(), [&](std::size_t cell) {
    CellSums sums;
    for_each_pixel(cell, [&](std::size_t x, std::size_t y) {
      Rgba8 pixel = view.photo->pixels[view.row_start(y) + x];
      const Vec3f rendered{render[0].row(int(y))[x], render[1].row(int(y))[x], render[2].row(int(y))[x]};
      sums.add(pixel, rendered, view.appearance.background, levels);
      pixels_[y * width + x] = pixel;
    });
    cells_[cell] = sums;
  });

  PhotoFit fit;
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    outliers_[cell] = std::uint8_t(cells_[cell].judge(plan.outlier_misfit, fit));
  }
  if (std::ranges::count(outliers_, 1) == 0) return fit;
  for_each_index("ignoring outliers", cells_.size(), [&](std::size_t cell) {
    if (!is_among_outliers(outliers_.data(), plan.cells, std::uint32_t(cell % across),
                           std::uint32_t(cell / across)))
      return;
    for_each_pixel(cell, [&](std::size_t x, std::size_t y) { pixels_[y * width + x] = kIgnoredPixel; });
  });
  return fit;
}

}  // namespace msp::cpu
