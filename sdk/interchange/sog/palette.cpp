#include "interchange/sog/palette.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "core/parallel.h"

namespace msp::sog {
namespace {

using Lanes = Palette::Lanes;
using Members = std::vector<const float*>;

constexpr const char* kStage = "choosing the SH palette";
constexpr std::size_t kBeam = 8;           // The nodes of each depth that a search looks into.
constexpr std::size_t kMostFitted = 8192;  // The members of a node that place its centres.
constexpr int kRounds = 8;

// Squared. Given plain loops, GCC puts the dimensions side by side instead, which is several times slower.
Lanes distances(const float* vector, std::span<const Lanes> centres) {
  using Four [[gnu::vector_size(4 * sizeof(float))]] = float;
  constexpr std::size_t kFours = Palette::kBranching / 4;
  Four sums[kFours]{};
  for (std::size_t d = 0; d < centres.size(); ++d) {
    for (std::size_t i = 0; i < kFours; ++i) {
      Four difference;
      std::memcpy(&difference, &centres[d][4 * i], sizeof difference);
      difference -= vector[d];
      sums[i] += difference * difference;
    }
  }
  return std::bit_cast<Lanes>(sums);
}

// Up to kBranching clusters of one node's members.
class Clustering {
 public:
  Clustering(const Members& members, std::size_t dimensions, std::size_t most, std::uint32_t seed)
      : centres_(dimensions) {
    Members fitted(std::min(members.size(), kMostFitted));
    for (std::size_t i = 0; i < fitted.size(); ++i) fitted[i] = members[i * members.size() / fitted.size()];
    choose_seeds(fitted, most, seed);
    for (int round = 0; round < kRounds && move_to_means(fitted);) ++round;
  }

  std::size_t size() const { return size_; }
  const std::vector<Lanes>& centres() const { return centres_; }

  // The cluster and the squared distance.
  std::pair<std::size_t, float> nearest(const float* vector) const {
    const Lanes all = distances(vector, centres_);
    const auto* least = std::min_element(all.begin(), all.begin() + size_);
    return {least - all.begin(), *least};
  }

 private:
  // As in k-means++: a member is drawn in proportion to its squared distance from those drawn before.
  void choose_seeds(const Members& members, std::size_t most, std::uint32_t seed) {
    std::minstd_rand random(seed + 1);
    std::vector<double> running(members.size());
    std::iota(running.begin(), running.end(), 1);
    while (size_ < most && running.back() > 0) {
      const double draw = running.back() * double(random() - 1) / double(std::minstd_rand::max());
      const float* drawn = members[std::ranges::upper_bound(running, draw) - running.begin()];
      for (std::size_t d = 0; d < centres_.size(); ++d) centres_[d][size_] = drawn[d];
      if (++size_ == most) break;
      double sum = 0;
      for (std::size_t i = 0; i < members.size(); ++i) running[i] = sum += nearest(members[i]).second;
    }
  }

  // False once nothing moves.
  bool move_to_means(const Members& members) {
    const std::size_t dimensions = centres_.size();
    std::vector<float> sums(size_ * dimensions), counts(size_);
    for (const float* member : members) {
      const std::size_t cluster = nearest(member).first;
      ++counts[cluster];
      for (std::size_t d = 0; d < dimensions; ++d) sums[cluster * dimensions + d] += member[d];
    }
    const std::vector<Lanes> before = centres_;
    for (std::size_t cluster = 0; cluster < size_; ++cluster) {
      for (std::size_t d = 0; d < dimensions && counts[cluster] > 0; ++d)
        centres_[d][cluster] = sums[cluster * dimensions + d] / counts[cluster];
    }
    return centres_ != before;
  }

  std::vector<Lanes> centres_;
  std::size_t size_ = 0;
};

// Samples that are to be divided among some entries.
struct Part {
  Members members;
  std::size_t entries = 1;
  double squared_error = 0;
};

struct Division {
  std::vector<Lanes> centres;
  std::vector<Part> parts;
};

// In proportion to the parts' errors, but no more than they have members.
void share_entries(std::size_t entries, std::vector<Part>& parts) {
  const auto need = [](const Part& part) {
    return part.entries < part.members.size() ? part.squared_error / double(part.entries) : 0;
  };
  for (std::size_t given = parts.size(); given < entries && parts.size() > 1; ++given) {
    Part& neediest = *std::ranges::max_element(parts, {}, need);
    if (need(neediest) == 0) break;
    ++neediest.entries;
  }
}

Division divide(const Part& whole, std::size_t dimensions, std::uint32_t seed) {
  const Clustering clustering(whole.members, dimensions, std::min(whole.entries, Palette::kBranching), seed);
  Division division{clustering.centres(), std::vector<Part>(clustering.size())};
  for (const float* member : whole.members) {
    const auto [cluster, distance] = clustering.nearest(member);
    division.parts[cluster].members.push_back(member);
    division.parts[cluster].squared_error += distance;
  }
  share_entries(whole.entries, division.parts);
  return division;
}

}  // namespace

Palette::Palette(std::span<const float> samples, std::size_t dimensions, std::size_t most_entries,
                 const Monitor& monitor) {
  std::vector<Part> level(1, {.entries = most_entries});
  for (std::size_t at = 0; at < samples.size(); at += dimensions) level[0].members.push_back(&samples[at]);
  // Each level takes about as long as the last, and multiplies the parts.
  const std::uint64_t doublings = std::bit_width(most_entries);
  while (!level.empty()) {
    monitor.progress(kStage, std::bit_width(size_ + level.size()) - 1, doublings);
    std::vector<Division> divisions(level.size());
    for_each_index(kStage, level.size(), [&](std::size_t i) {
      divisions[i] = divide(level[i], dimensions, std::uint32_t(nodes_.size() + i));
    });
    level.clear();
    const std::size_t next_level = nodes_.size() + divisions.size();
    for (Division& division : divisions) {
      Node& node = nodes_.emplace_back(Node{std::move(division.centres)});
      for (Part& part : division.parts) {
        const bool is_entry = part.entries == 1;
        node.children.push_back({std::uint32_t(is_entry ? size_++ : next_level + level.size()), is_entry});
        if (!is_entry) level.push_back(std::move(part));
      }
    }
  }
  monitor.progress(kStage, doublings, doublings);
}

std::uint32_t Palette::find(const float* vector) const {
  struct Candidate {
    float distance = HUGE_VALF;
    std::uint32_t index = 0;
  };
  using Beam = std::array<Candidate, kBeam>;  // Nearest first.
  Candidate best;
  Beam beam{Candidate{0, 0}};
  while (beam.front().distance < HUGE_VALF) {
    Beam next;
    for (const Candidate& parent : beam) {
      if (parent.distance == HUGE_VALF) break;
      const Node& node = nodes_[parent.index];
      const Lanes all = distances(vector, node.centres);
      for (std::size_t lane = 0; lane < node.children.size(); ++lane) {
        const Candidate child{all[lane], node.children[lane].index};
        if (node.children[lane].is_entry) {
          if (child.distance < best.distance) best = child;
        } else if (child.distance < next.back().distance) {
          std::size_t at = kBeam - 1;
          for (; at > 0 && child.distance < next[at - 1].distance; --at) next[at] = next[at - 1];
          next[at] = child;
        }
      }
    }
    beam = next;
  }
  return best.index;
}

}  // namespace msp::sog
