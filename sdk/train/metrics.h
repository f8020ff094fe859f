#pragma once

#include <span>

#include "math/lens.h"

namespace msp {

inline constexpr std::uint32_t kSsimWindow = 11;
// What equal images score, so that means stay finite.
inline constexpr double kMaxPsnr = 100;

struct Score {
  double psnr = 0;  // In dB, over all channels.
  double ssim = 0;  // The mean over the channels and over the windows that lie wholly inside the image.
};

// Compares two R G B images with values from 0 to 1, each side at least kSsimWindow. SSIM's window is a
// Gaussian of sigma 1.5.
Score score_images(std::span<const float> a, std::span<const float> b, ImageSize size);

}  // namespace msp
