// The training loss, and its gradients by central differences.
#pragma once

#include <array>
#include <vector>

#include "reference/render.h"

namespace reference {

// Red, green, blue and alpha from 0 to 1, with colour premultiplied. Rows from the top.
using Photo = std::vector<std::array<double, 4>>;

// For each pixel, the mean over channels of (1 - share) * |x - y| + share * (1 - SSIM), where x is the
// picture, unclamped, and y is the photo over the view's background. SSIM's window reads zeros beyond the
// image.
std::vector<double> pixel_losses(const Picture& picture, const Photo& photo, const View& view,
                                 double ssim_share);

// The sum of those.
double loss(const std::vector<Splat>& splats, const Photo& photo, const View& view, double ssim_share);

// Of loss(), by every parameter of every splat. It means nothing if the picture has close calls.
std::vector<Splat> gradients(std::vector<Splat> splats, const Photo& photo, const View& view,
                             double ssim_share);

}  // namespace reference
