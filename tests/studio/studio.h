// The still life, photographed with the flaws of real captures. Only the training photos have them: the
// held-out ones are the same clean pinhole views whatever the flaw, so that scores can be compared.
#pragma once

#include <cstdint>

#include "train/trainer.h"

namespace msp::test {

enum class Flaw : std::uint8_t {
  none,
  exposure,     // Up to a stop either way, and a quarter of one in white balance; zero on average.
  poses,        // Each is turned by half a degree, and they average to nothing.
  distractors,  // Three balls, which are elsewhere in every photo.
  masked_distractors,
  sky,         // Clouds all round, with no points on them. The held-out photos have them too.
  depth_maps,  // No flaw, but help, as is the next.
  lidar,
};

struct Shoot {
  Flaw flaw = Flaw::none;
  // It magnifies the middle as the pinhole does. A wide one has a larger image, and aims off the subject.
  LensModel lens = LensModel::pinhole;
  std::uint32_t views = 64;
  ImageSize size{480, 360};
  std::uint32_t padded_side = 0;  // If not 0, the pinhole has a square image this large too.
};

inline constexpr std::uint32_t kStudioHoldout = 8;

Capture photograph(const Shoot& shoot);

// Means over the held-out views.
struct Marks {
  double psnr = 0, ssim = 0;
  double depth_error = 0;  // The median over the still life, as a share of the true depth.
  double floaters = 0;     // The share of the pixels well clear of it whose median depth is near.
  Vec3d tint;              // Each channel's mean over the photos'.
};

Marks mark(const Device& device, Trainer& trainer, const Capture& capture);

}  // namespace msp::test
