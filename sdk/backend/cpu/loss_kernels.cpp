// The loss and its gradient, a row at a time. The window is separable: down the columns, then along the row.
#include "backend/cpu/kernels.h"
#include "math/ssim.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/loss_kernels.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace msp::cpu::HWY_NAMESPACE {
namespace {

Pack blur_along(const float* centre) {
  Pack mean(0);
  MSP_UNROLL
  for (int tap = 0; tap < kSsimTaps; ++tap) mean += Pack(ssim_weight(tap)) * load(centre + tap - kSsimRadius);
  return mean;
}

Pack blur_down(const Plane& plane, int x, int y) {
  Pack mean(0);
  MSP_UNROLL
  for (int tap = 0; tap < kSsimTaps; ++tap)
    mean += Pack(ssim_weight(tap)) * load(plane.row(y + tap - kSsimRadius) + x);
  return mean;
}

}  // namespace

HWY_FLATTEN float compare_row(int y, float ssim_share, Planes& planes, Plane& scratch) {
  const int width = int(planes.size.width);
  Pack total(0);
  for (int channel = 0; channel < 3; ++channel) {
    const Plane &render = planes.colour[channel], &photo = planes.target[channel];
    for (int x = 0; x < width; x += kLanes) {
      WindowMeans<Pack> mean{};
      MSP_UNROLL
      for (int tap = 0; tap < kSsimTaps; ++tap) {
        const int row = y + tap - kSsimRadius;
        add_weighted(mean, ssim_weight(tap),
                     window_terms(load(render.row(row) + x), load(photo.row(row) + x)));
      }
      for (int term = 0; term < int(mean.size()); ++term) store(mean[term], scratch.row(term) + x);
    }
    for (int x = 0; x < width; x += kLanes) {
      WindowMeans<Pack> mean;
      for (int term = 0; term < int(mean.size()); ++term) mean[term] = blur_along(scratch.row(term) + x);
      const Ssim<Pack> similarity = ssim(mean);
      // The margin stays zero.
      const Mask inside = first_lanes(width - x);
      for (int term = 0; term < int(similarity.slopes.size()); ++term) {
        store(select(inside, similarity.slopes[term], Pack(0)), planes.slopes[term][channel].row(y) + x);
      }
      const Pack loss =
          channel_loss(load(render.row(y) + x), load(photo.row(y) + x), similarity.value, ssim_share);
      total += select(inside, loss, Pack(0));
    }
  }
  return sum(total);
}

HWY_FLATTEN void compare_row_backward(int y, float ssim_share, Planes& planes, Plane& scratch) {
  const int width = int(planes.size.width);
  for (int channel = 0; channel < 3; ++channel) {
    for (int term = 0; term < int(planes.slopes.size()); ++term) {
      for (int x = 0; x < width; x += kLanes)
        store(blur_down(planes.slopes[term][channel], x, y), scratch.row(term) + x);
    }
    for (int x = 0; x < width; x += kLanes) {
      SsimSlopes<Pack> blurred;
      for (int term = 0; term < int(blurred.size()); ++term)
        blurred[term] = blur_along(scratch.row(term) + x);
      store(channel_gradient(load(planes.colour[channel].row(y) + x), load(planes.target[channel].row(y) + x),
                             blurred, ssim_share),
            planes.gradient[channel].row(y) + x);
    }
  }
}

}  // namespace msp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace msp::cpu {

HWY_EXPORT(compare_row);
HWY_EXPORT(compare_row_backward);

float compare_row(int y, float ssim_share, Planes& planes, Plane& scratch) {
  return HWY_DYNAMIC_DISPATCH(compare_row)(y, ssim_share, planes, scratch);
}

void compare_row_backward(int y, float ssim_share, Planes& planes, Plane& scratch) {
  HWY_DYNAMIC_DISPATCH(compare_row_backward)(y, ssim_share, planes, scratch);
}

}  // namespace msp::cpu
#endif
