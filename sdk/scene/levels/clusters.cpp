#include "scene/levels/clusters.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

namespace msp::levels {
namespace {

// A blob is compared with this many on each side of it along a Morton curve, which shifts in every round.
constexpr std::size_t kWindow = 6;
// A round looks at the best pairs of this share of the blobs.
constexpr double kSharePerRound = 0.6;
// What a change of shape costs between blobs of one colour, as a squared difference of SH coefficients.
constexpr double kShapeContrast = 0.3;
// What a change of colour costs between blobs of one shape.
constexpr double kColourCost = 0.1;
constexpr std::size_t kSamples = 255;

// Puts two zeros between each of the low 16 bits and the next.
std::uint64_t spaced(std::uint64_t bits) {
  bits = (bits | bits << 16) & 0xFF0000FF;
  bits = (bits | bits << 8) & 0xF00F00F00F;
  bits = (bits | bits << 4) & 0xC30C30C30C3;
  return (bits | bits << 2) & 0x249249249249;
}

// Of kSamples evenly spaced blobs.
template <class Value>
double sampled_quantile(std::size_t count, double share, const Value& value_at) {
  std::array<double, kSamples> values{};
  for (std::size_t i = 0; i < kSamples; ++i) values[i] = value_at(i * count / kSamples);
  const auto nth = values.begin() + std::ptrdiff_t(share * (kSamples - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

// The low bits are an index, and the rest what it is sorted by.
using Key = std::uint64_t;
constexpr int kIndexBits = 19, kCellBits = 15;
std::uint32_t index_of(Key key) { return key & ((1U << kIndexBits) - 1); }

class Clustering {
 public:
  explicit Clustering(std::vector<Blob> blobs) : blobs_(std::move(blobs)), parents_(blobs_.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    order_.assign(parents_.begin(), parents_.end());
    sort_along_curve();
    const double spacing = sampled_quantile(order_.size(), 0.5, [&](std::size_t i) { return gap_at(i); });
    blur_ = spacing * spacing;
  }

  void reduce_to(std::size_t count) {
    while (order_.size() > count) {
      find_pairs();
      merge_pairs(order_.size() - count);
      sort_along_curve();
    }
  }

  Clusters result() const {
    Clusters result{.owners = std::vector<std::uint32_t>(blobs_.size())};
    for (const Key key : order_) {
      result.owners[index_of(key)] = std::uint32_t(result.blobs.size());
      result.blobs.push_back(blobs_[index_of(key)]);
    }
    // A parent comes before its children.
    for (std::size_t i = 0; i < parents_.size(); ++i) result.owners[i] = result.owners[parents_[i]];
    return result;
  }

 private:
  struct Pair {
    float cost = HUGE_VALF;
    std::uint32_t partner = 0;
  };

  const Blob& at(std::size_t place) const { return blobs_[index_of(order_[place])]; }

  // The grid is fitted to the bulk of the blobs, and those far outside it share its outer cells.
  void sort_along_curve() {
    constexpr double kCells = 1 << kCellBits, kCellsAcrossBulk = kCells / 16;
    const std::size_t count = order_.size();
    Vec3d middle;
    for (int axis = 0; axis < 3; ++axis) {
      middle[axis] = sampled_quantile(count, 0.5, [&](std::size_t i) { return at(i).centre[axis]; });
    }
    const double radius =
        sampled_quantile(count, 0.8, [&](std::size_t i) { return length(at(i).centre - middle); });
    const double scale = kCellsAcrossBulk / (2 * radius + 1e-30);
    const double shift = kCellsAcrossBulk * std::fmod(0.618034 * ++round_, 1.0);
    for (Key& key : order_) {
      const Vec3d cell = (blobs_[index_of(key)].centre - middle) * scale;
      Key code = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const double along = cell[(axis + round_) % 3] + shift + kCells / 2;
        code |= spaced(std::int64_t(std::clamp(along, 0.0, kCells - 1))) << axis;
      }
      key = code << kIndexBits | index_of(key);
    }
    std::ranges::sort(order_);
  }

  double gap_at(std::size_t place) const {
    double gap = order_.size() > 1 ? HUGE_VAL : 0;
    for (std::size_t other = place - std::min(place, kWindow);
         other < std::min(order_.size(), place + kWindow + 1); ++other) {
      if (other != place) gap = std::min(gap, length(at(other).centre - at(place).centre));
    }
    return gap;
  }

  // Rounding can take the determinant of a flat one below 0.
  double log_volume(const Covariance& covariance) const {
    return std::log(std::max(covariance.determinant(blur_ + 1e-9 * covariance.trace()), 1e-300));
  }

  // The first term is Runnalls's bound on the divergence that merging two Gaussians of a mixture causes.
  float cost(const Blob& a, double a_volume, const Blob& b, double b_volume) const {
    const double volume = log_volume(merged_covariance(a, b));
    const double blurring = a.mass * (volume - a_volume) + b.mass * (volume - b_volume);
    const Vec3d difference = cast<double>(a.colour) - cast<double>(b.colour);
    const double contrast = dot(difference, difference);
    const double cost =
        blurring * (kShapeContrast + contrast) + kColourCost * contrast * a.mass * b.mass / (a.mass + b.mass);
    return float(std::clamp(cost, 0.0, 1e38));
  }

  void find_pairs() {
    const std::size_t count = order_.size();
    volumes_.resize(count);
    for (std::size_t i = 0; i < count; ++i) volumes_[i] = log_volume(at(i).covariance);
    pairs_.assign(count, {});
    for (std::uint32_t i = 0; i < count; ++i) {
      for (std::uint32_t j = i + 1; j < std::min(count, i + kWindow + 1); ++j) {
        const float both = cost(at(i), volumes_[i], at(j), volumes_[j]);
        if (both < pairs_[i].cost) pairs_[i] = {both, j};
        if (both < pairs_[j].cost) pairs_[j] = {both, i};
      }
    }
    // Among equal costs every blob would pick the first of its window, and few pairs would be free.
    for (std::uint32_t i = 0; i + 1 < count; i += 2) {
      if (pairs_[i].cost == 0 && cost(at(i), volumes_[i], at(i + 1), volumes_[i + 1]) == 0)
        pairs_[i].partner = i + 1;
    }
  }

  // At least one, and at most `most`.
  void merge_pairs(std::size_t most) {
    const std::size_t count = order_.size();
    ranked_.resize(count);
    for (std::size_t i = 0; i < count; ++i)
      ranked_[i] = Key{std::bit_cast<std::uint32_t>(pairs_[i].cost)} << kIndexBits | i;
    const std::span best(ranked_.data(), 1 + std::size_t(kSharePerRound * double(count - 1)));
    std::ranges::nth_element(ranked_, ranked_.begin() + std::ptrdiff_t(best.size()));
    std::ranges::sort(best);
    std::vector<bool> is_taken(count);
    for (const Key key : best) {
      const std::uint32_t place = index_of(key), partner = pairs_[place].partner;
      if (is_taken[place] || is_taken[partner]) continue;
      is_taken[place] = is_taken[partner] = true;
      const auto [kept, gone] = std::minmax({index_of(order_[place]), index_of(order_[partner])});
      blobs_[kept] = merged(blobs_[kept], blobs_[gone]);
      parents_[gone] = kept;
      if (--most == 0) break;
    }
    std::erase_if(order_, [&](Key key) { return parents_[index_of(key)] != index_of(key); });
  }

  std::vector<Blob> blobs_;
  std::vector<std::uint32_t> parents_;  // Its own index, or that of the blob that took it in.
  std::vector<Key> order_;              // Of those that are left.
  int round_ = 0;
  double blur_ = 0;  // The variance of the filter through which the merged blobs will be seen.
  // For each place in the order.
  std::vector<double> volumes_;
  std::vector<Pair> pairs_;
  std::vector<Key> ranked_;
};

}  // namespace

Clusters cluster(std::vector<Blob> blobs, std::size_t count) {
  Clustering clustering(std::move(blobs));
  clustering.reduce_to(count);
  return clustering.result();
}

}  // namespace msp::levels
