// Maintenance on a device: the survey that the host plans from, and the carrying out of its plan.
#pragma once

#include <array>
#include <cstdint>

#include "math/layout.h"
#include "math/quaternion.h"

namespace msp {

// Rows of SurveyRows.
namespace survey_row {
inline constexpr int position = 0;
inline constexpr int max_log_scale = 3;
inline constexpr int opacity = 4;  // 0 to 1.
// As in optimiser_row.
inline constexpr int views = 5;
inline constexpr int weight = 6;
inline constexpr int tension = 7;
inline constexpr int count = 8;
}  // namespace survey_row

using SurveyRows = Rows<survey_row::count>;

// A split replaces a splat by two, side by side along its longest axis.
struct SplitShape {
  float offset = 0;           // Of each half from the centre, in sigmas of that axis.
  float long_axis_scale = 1;  // Factors on the sigmas.
  float short_axis_scale = 1;
  float opacity_scale = 1;
};

// Where a splat of a new page comes from.
struct SplatOrigin {
  std::uint32_t page = 0;
  std::uint16_t lane = 0;
  std::int16_t side = 0;  // 0 for the splat as it is; -1 or 1 for a half of it.
  Vec3f shift;            // The old page's origin minus the new page's.
};

struct PagePlan {
  std::uint32_t slot = 0, count = 0;
  std::array<SplatOrigin, kPageSize> origins;  // Here `page` is a slot.
};

MSP_HD void survey_splat(const SplatRows& splats, const OptimiserRows& optimiser, std::uint32_t lane,
                         SurveyRows& survey) {
  for (int axis = 0; axis < 3; ++axis)
    survey[survey_row::position + axis][lane] = splats[row::position + axis][lane];
  survey[survey_row::max_log_scale][lane] = max(
      max(splats[row::log_scale][lane], splats[row::log_scale + 1][lane]), splats[row::log_scale + 2][lane]);
  survey[survey_row::opacity][lane] = sigmoid(splats[row::opacity][lane]);
  for (int i = 0; i < survey_row::count - survey_row::views; ++i) {
    survey[survey_row::views + i][lane] = optimiser[optimiser_row::views + i][lane];
  }
}

// Turns the splat in this lane into one half of itself.
MSP_HD void halve_splat(SplatRows& splats, std::uint32_t lane, float side, const SplitShape& split) {
  const Vec3f log_scale{splats[row::log_scale][lane], splats[row::log_scale + 1][lane],
                        splats[row::log_scale + 2][lane]};
  const float longest = max_element(log_scale);
  const int long_axis = log_scale.x == longest ? 0 : (log_scale.y == longest ? 1 : 2);
  const Quat<float> rotation{splats[row::rotation][lane], splats[row::rotation + 1][lane],
                             splats[row::rotation + 2][lane], splats[row::rotation + 3][lane]};
  const float distance = side * split.offset * exp(longest);
  const Vec3f step =
      rotation_matrix(rotation) *
      Vec3f{long_axis == 0 ? distance : 0, long_axis == 1 ? distance : 0, long_axis == 2 ? distance : 0};
  MSP_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    splats[row::position + axis][lane] += step[axis];
    splats[row::log_scale + axis][lane] +=
        std::log(axis == long_axis ? split.long_axis_scale : split.short_axis_scale);
  }
  splats[row::opacity][lane] = logit(sigmoid(splats[row::opacity][lane]) * split.opacity_scale);
}

// Fills `Count` neighbouring lanes of a planned page, a row at a time. The arrays are indexed by slot. The
// halves of a split start Adam afresh, which lets them move apart quickly.
template <std::uint32_t Count>
MSP_HD void rebuild_splats(const PagePlan& plan, std::uint32_t first, const SplitShape& split,
                           SplatRows* splat_slots, OptimiserRows* optimiser_slots) {
  SplatRows& splats = splat_slots[plan.slot];
  OptimiserRows& optimiser = optimiser_slots[plan.slot];
  for (int r = 0; r < row::count(kMaxShDegree); ++r) {
    for (std::uint32_t lane = first; lane < first + Count; ++lane) {
      const SplatOrigin& origin = plan.origins[lane];
      splats[r][lane] = lane < plan.count ? splat_slots[origin.page][r][origin.lane] : 0;
    }
  }
  for (int r = 0; r < optimiser_row::count; ++r) {
    for (std::uint32_t lane = first; lane < first + Count; ++lane) {
      const SplatOrigin& origin = plan.origins[lane];
      const bool kept = lane < plan.count && origin.side == 0 && r < optimiser_row::views;
      optimiser[r][lane] = kept ? optimiser_slots[origin.page][r][origin.lane] : 0;
    }
  }
  for (std::uint32_t lane = first; lane < first + Count && lane < plan.count; ++lane) {
    const SplatOrigin& origin = plan.origins[lane];
    for (int axis = 0; axis < 3; ++axis) splats[row::position + axis][lane] += origin.shift[axis];
    if (origin.side != 0) halve_splat(splats, lane, origin.side, split);
  }
}

}  // namespace msp
