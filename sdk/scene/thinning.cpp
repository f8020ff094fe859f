#include "scene/thinning.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace msp {
namespace {

// Ranks step by under 1% of a splat's weight, through every weight from e^-64 to e^64.
constexpr int kRanksPerTier = 1 << 14, kTiers = 3;
constexpr double kRanksPerLog = 128;
// Of the splats that are kept, this share is spread over the pages.
constexpr double kSpreadShare = 0.25;
// The logit of 1/255. Fainter splats are never drawn.
constexpr float kLeastOpacity = -5.54F;

std::uint16_t rank_by_weight(const Splat& splat) {
  if (splat.opacity < kLeastOpacity) return 0;
  const Vec3d scale = cast<double>(splat.log_scale);
  const double log_area = std::max({scale.x + scale.y, scale.y + scale.z, scale.x + scale.z});
  const double log_weight = log_area - std::log1p(std::exp(-splat.opacity));
  return std::uint16_t(std::clamp(log_weight * kRanksPerLog + kRanksPerTier / 2.0, 1.0, kRanksPerTier - 1.0));
}

void promote(std::uint16_t& rank) {
  if (rank > 0) rank += kRanksPerTier;
}

}  // namespace

Thinning::Thinning(std::uint64_t splats, std::uint64_t kept)
    : kept_(kept),
      favoured_share_(kSpreadShare * double(kept) / double(splats)),
      counts_(kTiers * kRanksPerTier) {}

Thinning::Ranks Thinning::ranks(const TileSplats& tile) const {
  Ranks ranks(tile.splats.size());
  std::ranges::transform(tile.splats, ranks.begin(), rank_by_weight);
  std::vector<std::size_t> page;
  std::size_t first = 0;
  for (const std::size_t end : tile.page_ends) {
    page.resize(end - first);
    std::iota(page.begin(), page.end(), first);
    const auto favoured = std::size_t(std::ceil(favoured_share_ * double(page.size())));
    std::ranges::nth_element(page, page.begin() + std::ptrdiff_t(favoured), std::greater(),
                             [&](std::size_t index) { return std::pair(ranks[index], index); });
    for (const std::size_t index : std::span(page).first(favoured)) promote(ranks[index]);
    first = end;
  }
  if (!ranks.empty()) promote(*std::ranges::max_element(ranks));
  return ranks;
}

void Thinning::count(const Ranks& ranks) {
  for (const std::uint16_t rank : ranks) ++counts_[rank];
}

void Thinning::settle() {
  kept_of_lowest_ = kept_;
  for (lowest_ = counts_.size() - 1; lowest_ > 0 && counts_[lowest_] <= kept_of_lowest_; --lowest_)
    kept_of_lowest_ -= counts_[lowest_];
}

bool Thinning::keeps(std::uint16_t rank) {
  if (rank != lowest_) return rank > lowest_;
  credit_ += kept_of_lowest_;
  if (credit_ < counts_[lowest_]) return false;
  credit_ -= counts_[lowest_];
  return true;
}

}  // namespace msp
