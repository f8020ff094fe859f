#include "train/maintenance.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <numeric>

#include "scene/paging.h"
#include "train/recipe.h"

namespace msp {
namespace {

// Slack, as a share of the page's size and in sigmas of its largest splat; and how far that may swell, as a
// log.
constexpr float kSlackOfSize = 0.25F, kSlackInSigmas = 3, kLogSwell = 0.7F;

// A splat's claim to be split, or kPruned. Splat 256 p + lane is that lane of page p.
using Claim = float;
constexpr Claim kPruned = -1;

Claim claim_of(const SurveyRows& rows, std::uint32_t lane, bool saw_every_view) {
  const Recipe& r = recipe();
  const float views = rows[survey_row::views][lane], weight = rows[survey_row::weight][lane];
  const bool faint = !(rows[survey_row::opacity][lane] >= r.least_opacity);
  if (faint || (saw_every_view && !(weight > r.least_weight * views))) return kPruned;
  if (weight <= 0) return 0;
  return max(std::pow(rows[survey_row::error][lane], r.error_power) *
                 std::pow(rows[survey_row::tension][lane], r.tension_power) / std::pow(views, r.views_power) /
                 std::pow(weight, r.weight_power),
             0.0F);
}

// The claim that at most `count` splats exceed.
Claim split_threshold(std::vector<Claim> claims, std::uint64_t count) {
  const auto nth = claims.begin() + std::ptrdiff_t(count);
  std::ranges::nth_element(claims, nth, std::greater());
  return std::max(*nth, 0.0F);
}

std::uint64_t split_count(std::uint64_t before, std::uint64_t kept, const MaintenanceGoal& goal) {
  if (goal.max_splats <= kept) return 0;
  const std::uint64_t room = goal.max_splats - std::min(before, goal.max_splats);
  const std::uint64_t target = goal.max_splats - room + std::uint64_t(double(room) * goal.share_of_room);
  return std::min(target - kept, std::uint64_t(double(kept) * recipe().most_split));
}

// The splats of the new pages, in the order of the old ones.
struct Population {
  std::vector<Placement> placements;
  std::vector<SplatOrigin> origins;
};

Population populate(std::span<const PageRecord> pages, std::span<const SurveyRows> survey,
                    std::span<const Claim> claims, Claim threshold) {
  const auto copies = [&](Claim claim) { return claim > threshold ? 2 : (claim == kPruned ? 0 : 1); };
  std::vector<std::size_t> starts(pages.size() + 1);
  tbb::parallel_for(std::size_t{0}, pages.size(), [&](std::size_t page) {
    for (const Claim claim : claims.subspan(page * kPageSize, kPageSize)) starts[page + 1] += copies(claim);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Population population{std::vector<Placement>(starts.back()), std::vector<SplatOrigin>(starts.back())};
  tbb::parallel_for(std::size_t{0}, pages.size(), [&](std::size_t page) {
    const SurveyRows& rows = survey[page];
    std::size_t next = starts[page];
    for (std::uint32_t lane = 0; lane < pages[page].count; ++lane) {
      const int count = copies(claims[page * kPageSize + lane]);
      const Vec3d offset{rows[survey_row::position][lane], rows[survey_row::position + 1][lane],
                         rows[survey_row::position + 2][lane]};
      for (int copy = 0; copy < count; ++copy, ++next) {
        // A half is placed as its whole was. The slack covers the difference.
        population.placements[next] = {pages[page].origin + offset, rows[survey_row::max_log_scale][lane]};
        population.origins[next] = {std::uint32_t(page), std::uint16_t(lane),
                                    std::int16_t(count == 1 ? 0 : 2 * copy - 1)};
      }
    }
  });
  return population;
}

NewPage gather_page(std::span<const std::uint32_t> members, const Population& population,
                    std::span<const PageRecord> old_pages, std::uint64_t id) {
  Box centres;
  float max_log_scale = -HUGE_VALF;
  for (const std::uint32_t member : members) {
    centres.include(population.placements[member].position);
    max_log_scale = std::max(max_log_scale, population.placements[member].max_log_scale);
  }
  const Vec3d origin = page_origin(centres);
  NewPage page{{.id = id,
                .count = std::uint32_t(members.size()),
                .origin = origin,
                .bound = with_slack(
                    {cast<float>(centres.min - origin), cast<float>(centres.max - origin), max_log_scale})}};
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    SplatOrigin& from = page.origins[lane] = population.origins[members[lane]];
    from.shift = cast<float>(old_pages[from.page].origin - origin);
  }
  return page;
}

}  // namespace

std::vector<NewPage> plan_maintenance(std::span<const PageRecord> pages, std::span<const SurveyRows> survey,
                                      const MaintenanceGoal& goal, std::uint64_t first_id) {
  std::vector<Claim> claims(pages.size() * kPageSize, kPruned);
  tbb::parallel_for(std::size_t{0}, pages.size(), [&](std::size_t page) {
    for (std::uint32_t lane = 0; lane < pages[page].count; ++lane) {
      claims[page * kPageSize + lane] = claim_of(survey[page], lane, goal.saw_every_view);
    }
  });
  std::uint64_t before = 0;
  for (const PageRecord& page : pages) before += page.count;
  const std::uint64_t splits = split_count(before, claims.size() - std::ranges::count(claims, kPruned), goal);
  const Population population =
      populate(pages, survey, claims, splits > 0 ? split_threshold(claims, splits) : HUGE_VALF);

  const std::vector<std::uint32_t> order = page_order(population.placements);
  std::vector<NewPage> new_pages((order.size() + kPageSize - 1) / kPageSize);
  tbb::parallel_for(std::size_t{0}, new_pages.size(), [&](std::size_t page) {
    new_pages[page] = gather_page(page_members(order, page), population, pages, first_id + page);
  });
  return new_pages;
}

PageBound with_slack(const PageBound& tight) {
  const float slack =
      kSlackOfSize * max_element(tight.max - tight.min) + kSlackInSigmas * std::exp(tight.max_log_scale);
  const Vec3f margin{slack, slack, slack};
  return {tight.min - margin, tight.max + margin, tight.max_log_scale + kLogSwell};
}

}  // namespace msp
