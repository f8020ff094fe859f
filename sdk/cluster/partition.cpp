// assign_regions() of partition.h. It minimises link time plus a penalty on overloaded ranks, and raises the
// penalty until they are in balance. So the regions that cost least to give away go first, and a rank whose
// near neighbours are full can still pass load on through them.
#include "cluster/partition.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

#include "cluster/partition_inputs.h"
#include "math/layout.h"

namespace msp {
namespace {

struct Load {
  double work = 0, pages = 0;

  Load operator+(Load other) const { return {work + other.work, pages + other.pages}; }
  Load operator-(Load other) const { return {work - other.work, pages - other.pages}; }
  bool within(Load limit) const { return work <= limit.work && pages <= limit.pages; }
};

double dot(Load one, Load other) { return one.work * other.work + one.pages * other.pages; }

// Multiples of a rank's share: where the penalty starts, where the search stops, and what the current owners
// may drift to. The gap between the last two keeps noise from moving regions.
constexpr Load kFree{1, 1.1}, kAim{1.02, 1.15}, kTolerated{1.04, 1.25};
// The least gain, in balance or in link time, for which owners change at all.
constexpr double kLeastGain = 0.02;
// A page moves with its optimiser state. A use of it sends a record and a gradient for each splat: 80 B.
constexpr double kUsesPerMove = sizeof(PackedState) / (80.0 * kPageSize);
// Regions with less of a mean share of the work balance by single moves. Pairs of the others are tried too.
constexpr double kLeastToSwap = 0.01;
constexpr std::size_t kMostToSwap = 512;
constexpr int kSweeps = 3;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Which ranks may give regions away.
enum class Givers : bool { overloaded, all };

struct Sharing {
  std::vector<Rank> owners;
  Load worst;       // The greatest multiples of a share.
  double cost = 0;  // To the links, with the moves.
};

class Assignment {
 public:
  Assignment(const LinkRates& links, std::span<const Rank> seats, std::span<const RegionDemand> regions,
             std::span<const double> shares, std::span<const Rank> current)
      : ranks_(links.ranks), current_(current), slopes_(ranks_), penalties_(ranks_) {
    const LinkCosts link_costs(links);
    const Load total = weigh_regions(regions);
    tabulate_costs(link_costs, seats, regions);
    for (const double share : shares) per_share_.push_back(1 / shares_.emplace_back(std::max(share, 1e-9)));
    order_.resize(sizes_.size());
    std::iota(order_.begin(), order_.end(), std::size_t{0});
    std::ranges::sort(order_, {}, [&](std::size_t region) {
      return std::tuple(-sizes_[region].work, -sizes_[region].pages, region);
    });

    double fastest = kInfinity, slowest = 0;
    for (Rank one = 0; one < ranks_; ++one) {
      for (Rank other = 0; other < one; ++other) {
        fastest = std::min(fastest, link_costs(one, other));
        slowest = std::max(slowest, link_costs(one, other));
      }
    }
    // At first only a large overload is worth the fastest link. At last a slight one is worth any move.
    first_weight_ = fastest * std::max(total.work, 1.0);
    last_weight_ = 200 * slowest * (total.work + kUsesPerMove * total.pages);
  }

  Sharing unchanged() {
    start();
    return outcome();
  }

  Sharing optimise(Givers givers) {
    start();
    for (;; set_weight(2 * weight_)) {
      repeat([&] { return move_for_balance(givers); });
      repeat([&] { return swap_for_balance(givers); });
      if (worst().within(kAim) || weight_ > last_weight_) break;
    }
    repeat([&] { return move_where_there_is_room(); });
    return outcome();
  }

  // If every region had its cheapest owner.
  double least_cost() const {
    double sum = 0;
    for (const Cheapest& cheapest : cheapest_) sum += cheapest.first;
    return sum;
  }

 private:
  // The two lowest costs of a region, which spare most regions a look at every rank.
  struct Cheapest {
    double first = kInfinity, second = kInfinity;
  };

  template <class Sweep>
  static void repeat(const Sweep& changes_something) {
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      if (!changes_something()) return;
    }
  }

  Load weigh_regions(std::span<const RegionDemand> regions) {
    Load total;
    for (const RegionDemand& region : regions)
      total = total + sizes_.emplace_back(Load{work_of(region), double(region.pages)});
    for (Load& size : sizes_)
      size = {total.work > 0 ? size.work / total.work : 0, size.pages / std::max(total.pages, 1.0)};
    return total;
  }

  void tabulate_costs(const LinkCosts& link_costs, std::span<const Rank> seats,
                      std::span<const RegionDemand> regions) {
    costs_.resize(regions.size() * ranks_);
    cheapest_.resize(regions.size());
    for (std::size_t region = 0; region < regions.size(); ++region) {
      double* const row = &costs_[region * ranks_];
      const auto add = [&](Rank end, double pages) {
        for (Rank rank = 0; rank < ranks_; ++rank) row[rank] += pages * link_costs(end, rank);
      };
      for (const RegionDemand::Use& use : regions[region].uses) add(seats[use.stretch], use.pages);
      if (!current_.empty()) add(current_[region], kUsesPerMove * regions[region].pages);
      auto& [first, second] = cheapest_[region];
      for (Rank rank = 0; rank < ranks_; ++rank) {
        if (row[rank] >= second) continue;
        second = std::max(first, row[rank]);
        first = std::min(first, row[rank]);
      }
    }
  }

  double cost(std::size_t region, Rank rank) const { return costs_[region * ranks_ + rank]; }
  Load relative(Rank rank, Load load) const {
    return {load.work * per_share_[rank], load.pages * per_share_[rank]};
  }

  bool is_overloaded(Rank rank) const { return !relative(rank, loads_[rank]).within(kAim); }
  Load excess(Rank rank, Load load) const {
    const Load over = relative(rank, load) - kFree;
    return {std::max(over.work, 0.0), std::max(over.pages, 0.0)};
  }

  // Quadratic, so that an overload that cannot be avoided is spread.
  double penalty(Rank rank, Load load) const {
    const Load over = excess(rank, load);
    return weight_ * shares_[rank] * dot(over, over);
  }
  double penalty_for_adding(Rank rank, Load load) const {
    return penalty(rank, loads_[rank] + load) - penalties_[rank];
  }
  // The penalty is convex, so its slope gives a bound that is quick to work out.
  double least_for_adding(Rank rank, Load load) const { return dot(slopes_[rank], load); }

  void add_load(Rank rank, Load load) {
    loads_[rank] = loads_[rank] + load;
    penalties_[rank] = penalty(rank, loads_[rank]);
    const Load over = excess(rank, loads_[rank]);
    slopes_[rank] = {2 * weight_ * over.work, 2 * weight_ * over.pages};
  }

  void set_weight(double weight) {
    weight_ = weight;
    for (Rank rank = 0; rank < ranks_; ++rank) add_load(rank, {});
  }

  void move(std::size_t region, Rank to) {
    add_load(owners_[region], Load{} - sizes_[region]);
    add_load(to, sizes_[region]);
    owners_[region] = to;
  }

  void start() {
    loads_.assign(ranks_, {});
    set_weight(first_weight_);
    owners_.resize(sizes_.size());
    for (const std::size_t region : order_) {
      owners_[region] = current_.empty() ? first_owner(region) : current_[region];
      add_load(owners_[region], sizes_[region]);
    }
  }

  // The emptiest rank, where nothing else decides.
  Rank first_owner(std::size_t region) const {
    const Load size = sizes_[region];
    std::tuple best(kInfinity, kInfinity, Rank{0});
    for (Rank rank = 0; rank < ranks_; ++rank) {
      if (cost(region, rank) > std::get<0>(best)) continue;
      const Load after = relative(rank, loads_[rank] + size);
      best = std::min(best, {cost(region, rank) + penalty_for_adding(rank, size),
                             size.work > 0 ? after.work : after.pages, rank});
    }
    return std::get<Rank>(best);
  }

  Load worst() const {
    Load most;
    for (Rank rank = 0; rank < ranks_; ++rank) {
      const Load own = relative(rank, loads_[rank]);
      most = {std::max(most.work, own.work), std::max(most.pages, own.pages)};
    }
    return most;
  }

  Sharing outcome() const {
    Sharing result{owners_, worst()};
    for (std::size_t region = 0; region < owners_.size(); ++region)
      result.cost += cost(region, owners_[region]);
    return result;
  }

  // What an offer must be under to count as better, and not as rounding.
  static double to_beat(double cost) { return cost * (1 - 1e-9); }

  bool move_for_balance(Givers givers) {
    bool moved = false;
    for (std::size_t region = 0; region < owners_.size(); ++region) {
      const Rank owner = owners_[region];
      if (givers == Givers::overloaded && !is_overloaded(owner)) continue;
      const Load size = sizes_[region];
      const auto [first, second] = cheapest_[region];
      double best = to_beat(cost(region, owner) - penalty_for_adding(owner, Load{} - size));
      if (best <= (cost(region, owner) == first ? second : first)) continue;
      Rank taker = owner;
      for (Rank rank = 0; rank < ranks_; ++rank) {
        if (cost(region, rank) + least_for_adding(rank, size) >= best || rank == owner) continue;
        const double offer = cost(region, rank) + penalty_for_adding(rank, size);
        if (offer < best) {
          best = offer;
          taker = rank;
        }
      }
      if (taker == owner) continue;
      move(region, taker);
      moved = true;
    }
    return moved;
  }

  bool swap_for_balance(Givers givers) {
    const auto is_large = [&](std::size_t region) { return sizes_[region].work * ranks_ >= kLeastToSwap; };
    const auto large = std::size_t(std::ranges::partition_point(order_, is_large) - order_.begin());
    const std::span regions(order_.data(), std::min(large, kMostToSwap));
    bool swapped = false;
    for (const std::size_t region : regions) {
      const Rank owner = owners_[region];
      const bool could_save = givers == Givers::all && cost(region, owner) > cheapest_[region].first;
      if (!could_save && !is_overloaded(owner)) continue;
      std::size_t partner = region;
      double best = 0;
      for (const std::size_t other : regions) {
        const Rank taker = owners_[other];
        const Load handed = sizes_[region] - sizes_[other];
        const double saving =
            to_beat(cost(region, owner) + cost(other, taker)) - cost(region, taker) - cost(other, owner);
        if (saving + least_for_adding(owner, handed) - least_for_adding(taker, handed) <= best ||
            taker == owner)
          continue;
        const double gain =
            saving - penalty_for_adding(owner, Load{} - handed) - penalty_for_adding(taker, handed);
        if (gain > best) {
          best = gain;
          partner = other;
        }
      }
      if (partner == region) continue;
      move(region, owners_[partner]);
      move(partner, owner);
      swapped = true;
    }
    return swapped;
  }

  // Takes back the moves that balance turned out not to need.
  bool move_where_there_is_room() {
    bool moved = false;
    for (std::size_t region = 0; region < owners_.size(); ++region) {
      if (cost(region, owners_[region]) == cheapest_[region].first) continue;
      for (Rank rank = 0; rank < ranks_; ++rank) {
        if (cost(region, rank) >= to_beat(cost(region, owners_[region]))) continue;
        if (!relative(rank, loads_[rank] + sizes_[region]).within(kAim)) continue;
        move(region, rank);
        moved = true;
      }
    }
    return moved;
  }

  Rank ranks_;
  std::span<const Rank> current_;
  std::vector<Rank> owners_;
  std::vector<Load> sizes_, loads_;  // Of regions and of ranks, as parts of the whole.
  std::vector<std::size_t> order_;   // The regions, from most work to least.
  std::vector<double> shares_, per_share_;
  // A row for each region: pages times seconds a byte, for its records and its move, with each owner.
  std::vector<double> costs_;
  std::vector<Cheapest> cheapest_;
  // Of the penalty.
  std::vector<Load> slopes_;
  std::vector<double> penalties_;
  double weight_ = 0, first_weight_ = 0, last_weight_ = 0;
};

// Balance is never traded for cost, so the same demand cannot send regions back and forth.
bool is_worth_the_change(const Sharing& before, const Sharing& after) {
  const auto beyond_tolerance = [](Load worst) {
    return std::max(worst.work - kTolerated.work, 0.0) + std::max(worst.pages - kTolerated.pages, 0.0);
  };
  const auto mends = [&](double Load::* part) {
    return before.worst.*part > kTolerated.*part &&
           after.worst.*part < before.worst.*part * (1 - kLeastGain / 2);
  };
  return beyond_tolerance(after.worst) <= beyond_tolerance(before.worst) &&
         (mends(&Load::work) || mends(&Load::pages) || after.cost < before.cost * (1 - kLeastGain));
}

void check_ranks(std::span<const Rank> list, std::size_t size, Rank ranks, const char* name) {
  if (list.size() != size) fail(Status::argument, "there are {} {}, not {}", list.size(), name, size);
  if (std::ranges::any_of(list, [&](Rank rank) { return rank >= ranks; }))
    fail(Status::argument, "the {} are not all among the {} ranks", name, ranks);
}

}  // namespace

std::vector<Rank> assign_regions(const LinkRates& links, std::span<const Rank> seats,
                                 std::span<const RegionDemand> regions, std::span<const double> shares,
                                 std::span<const Rank> current) {
  check_demand(regions, links.ranks);
  check_ranks(seats, links.ranks, links.ranks, "seats");
  if (!current.empty()) check_ranks(current, regions.size(), links.ranks, "current owners");
  const bool sum_to_one = std::abs(std::accumulate(shares.begin(), shares.end(), 0.0) - 1) < 1e-3;
  if (shares.size() != links.ranks || !sum_to_one || std::ranges::min(shares) < 0)
    fail(Status::argument, "each of the {} ranks needs a share, and they must sum to 1", links.ranks);
  if (links.ranks == 1 || regions.empty()) return std::vector<Rank>(regions.size());

  Assignment assignment(links, seats, regions, shares, current);
  if (current.empty()) return assignment.optimise(Givers::all).owners;

  // The lighter touch comes first, and the full search must improve on that.
  Sharing best = assignment.unchanged();
  const auto consider = [&](Givers givers) {
    Sharing candidate = assignment.optimise(givers);
    if (is_worth_the_change(best, candidate)) best = std::move(candidate);
  };
  if (!best.worst.within(kTolerated)) consider(Givers::overloaded);
  if (!best.worst.within(kTolerated) || assignment.least_cost() < best.cost * (1 - kLeastGain))
    consider(Givers::all);
  return std::move(best.owners);
}

}  // namespace msp
