#include "train/maintenance.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "train/recipe.h"

namespace msp {
namespace {

// Slack, as a share of the page's size and in sigmas of its largest splat; and how far that may swell, as a
// log.
constexpr float kSlackOfSize = 0.25F, kSlackInSigmas = 3, kLogSwell = 0.7F;

// In place of a claim.
constexpr float kPruned = -1;

float claim_of(const SurveyRows& rows, std::uint32_t lane, bool saw_every_view) {
  const float views = rows[survey_row::views][lane], weight = rows[survey_row::weight][lane];
  const bool faint = !(rows[survey_row::opacity][lane] >= recipe::kLeastOpacity);
  if (faint || (saw_every_view && !(weight > recipe::kLeastWeight * views))) return kPruned;
  return max(rows[survey_row::tension][lane], 0.0F);
}

// The claim that at most `count` splats exceed. A histogram of the claims' top bits leaves few to rank.
float split_threshold(std::span<const float> claims, std::uint64_t count) {
  constexpr int kShift = 19;
  const auto bucket_of = [](float claim) { return std::bit_cast<std::uint32_t>(claim) >> kShift; };
  std::array<std::uint32_t, 1 << (32 - kShift)> counts{};
  for (const float claim : claims) ++counts[bucket_of(claim)];
  std::uint32_t bucket = bucket_of(HUGE_VALF);
  for (; count >= counts[bucket]; --bucket) {
    if (bucket == 0) return 0;
    count -= counts[bucket];
  }
  std::vector<float> rivals;
  std::ranges::copy_if(claims, std::back_inserter(rivals),
                       [&](float claim) { return bucket_of(claim) == bucket; });
  std::ranges::nth_element(rivals, rivals.begin() + std::ptrdiff_t(count), std::greater());
  return rivals[count];
}

// Splits replace what was pruned, and then take the goal's share of the room that is left.
std::uint64_t split_count(std::uint64_t before, std::uint64_t kept, const MaintenanceGoal& goal) {
  if (goal.max_splats < before) return 0;
  const std::uint64_t target = before + std::uint64_t(double(goal.max_splats - before) * goal.share_of_room);
  return std::min(target - kept, std::uint64_t(std::ceil(double(kept) * recipe::kMostSplit)));
}

}  // namespace

std::span<const NewPage> MaintenancePlanner::plan(std::span<const PageRecord> pages,
                                                  std::span<const SurveyRows> survey,
                                                  const MaintenanceGoal& goal) {
  claims_.resize(pages.size() * kPageSize);
  tbb::parallel_for(std::size_t{0}, pages.size(), [&](std::size_t page) {
    for (std::uint32_t lane = 0; lane < kPageSize; ++lane) {
      claims_[page * kPageSize + lane] =
          lane < pages[page].count ? claim_of(survey[page], lane, goal.saw_every_view) : kPruned;
    }
  });
  std::uint64_t before = 0, first_id = 0;
  for (const PageRecord& page : pages) {
    before += page.count;
    first_id = std::max(first_id, page.id + 1);
  }
  const std::uint64_t splits =
      split_count(before, claims_.size() - std::ranges::count(claims_, kPruned), goal);
  populate(pages, survey, splits > 0 ? split_threshold(claims_, splits) : HUGE_VALF);

  const std::vector<std::uint32_t> order = page_order(placements_);
  new_pages_.resize((order.size() + kPageSize - 1) / kPageSize);
  tbb::parallel_for(std::size_t{0}, new_pages_.size(), [&](std::size_t page) {
    new_pages_[page] = gather_page(page_members(order, page), pages, first_id + page);
  });
  return new_pages_;
}

void MaintenancePlanner::populate(std::span<const PageRecord> pages, std::span<const SurveyRows> survey,
                                  float threshold) {
  const auto copies = [&](std::size_t page, std::uint32_t lane) {
    const float claim = claims_[page * kPageSize + lane];
    return claim > threshold ? 2 : (claim == kPruned ? 0 : 1);
  };
  std::vector<std::size_t> starts(pages.size() + 1);
  tbb::parallel_for(std::size_t{0}, pages.size(), [&](std::size_t page) {
    for (std::uint32_t lane = 0; lane < kPageSize; ++lane) starts[page + 1] += copies(page, lane);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  placements_.resize(starts.back());
  origins_.resize(starts.back());
  tbb::parallel_for(std::size_t{0}, pages.size(), [&](std::size_t page) {
    const SurveyRows& rows = survey[page];
    std::size_t next = starts[page];
    for (std::uint32_t lane = 0; lane < pages[page].count; ++lane) {
      const int count = copies(page, lane);
      const Vec3d offset{rows[survey_row::position][lane], rows[survey_row::position + 1][lane],
                         rows[survey_row::position + 2][lane]};
      for (int copy = 0; copy < count; ++copy, ++next) {
        // A half is placed as its whole was. The slack covers the difference.
        placements_[next] = {pages[page].origin + offset, rows[survey_row::max_log_scale][lane]};
        origins_[next] = {std::uint32_t(page), std::uint16_t(lane),
                          std::int16_t(count == 1 ? 0 : 2 * copy - 1)};
      }
    }
  });
}

NewPage MaintenancePlanner::gather_page(std::span<const std::uint32_t> members,
                                        std::span<const PageRecord> old_pages, std::uint64_t id) const {
  Box centres;
  float max_log_scale = -HUGE_VALF;
  for (const std::uint32_t member : members) {
    centres.include(placements_[member].position);
    max_log_scale = std::max(max_log_scale, placements_[member].max_log_scale);
  }
  const Vec3d origin = page_origin(centres);
  const PageBound tight{cast<float>(centres.min - origin), cast<float>(centres.max - origin), max_log_scale};
  NewPage page{
      {.id = id, .count = std::uint32_t(members.size()), .origin = origin, .bound = with_slack(tight)}};
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    SplatOrigin& from = page.origins[lane] = origins_[members[lane]];
    from.shift = cast<float>(old_pages[from.page].origin - origin);
  }
  return page;
}

PageBound with_slack(const PageBound& tight) {
  const float slack =
      kSlackOfSize * max_element(tight.max - tight.min) + kSlackInSigmas * std::exp(tight.max_log_scale);
  const Vec3f margin{slack, slack, slack};
  return {tight.min - margin, tight.max + margin, tight.max_log_scale + kLogSwell};
}

}  // namespace msp
