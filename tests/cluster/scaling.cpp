#include "cluster/scaling.h"

#include <algorithm>
#include <array>

#include "cluster/partition_inputs.h"

namespace msp {
namespace {

constexpr int kWaves = 2;

// Seconds of one wave.
struct Wave {
  double project, blend, update, records, gradients;
};

void check(const ViewCosts& costs) {
  for (const double figure : {costs.project_seconds, costs.blend_seconds, costs.update_seconds,
                              costs.exchange_seconds, costs.cull_seconds, costs.launch_seconds,
                              costs.group_seconds, costs.record_bytes, costs.gradient_bytes}) {
    if (!std::isfinite(figure) || figure < 0) fail(Status::argument, "a time or a size cannot be {}", figure);
  }
  const auto require = [](bool holds, const char* rule) {
    if (!holds) fail(Status::argument, "{}", rule);
  };
  require(costs.project_seconds + costs.blend_seconds + costs.update_seconds > 0,
          "a view must take some time");
  const double share = costs.crossing_share.value_or(0);
  require(share >= 0 && share <= 1, "the crossing share must be from 0 to 1");
  require(costs.neighbours > 0 && costs.segments > 0, "there must be a neighbour and a segment");
  require(std::isfinite(costs.imbalance) && costs.imbalance >= 1, "the imbalance must be at least 1");
  require(costs.link_efficiency > 0 && costs.link_efficiency <= 1,
          "the link efficiency must be above 0 and at most 1");
}

// For the worst placed rank, with its bytes spread evenly over its `peers` nearest stretches.
double seconds_per_crossing_byte(const LinkRates& links, Rank peers) {
  const LinkCosts costs(links);
  // With no demand to go by, the seats follow the curve.
  const std::vector<Rank> seats = seat_stretches(links, {});
  double worst = 0;
  for (Rank stretch = 0; stretch < links.ranks; ++stretch) {
    const Rank first = std::min(stretch - std::min(stretch, peers / 2), links.ranks - 1 - peers);
    double sum = 0;
    for (Rank other = first; other <= first + peers; ++other) sum += costs(seats[stretch], seats[other]);
    worst = std::max(worst, sum / peers);
  }
  return worst;
}

// When the compute stream ends the batch. A transfer's time includes those of its groups.
double play_batch(const Wave& wave, std::uint32_t segments) {
  double compute = 0, transfer = 0;
  std::array<double, kWaves> arrival{};
  for (double& records : arrival) {
    for (std::uint32_t segment = 0; segment < segments; ++segment) {
      compute += wave.project / segments;
      transfer = std::max(transfer, compute) + wave.records / segments;
    }
    records = transfer;
  }
  for (double& records_then_gradients : arrival) {
    compute = std::max(compute, records_then_gradients) + wave.blend;
    records_then_gradients = transfer = std::max(transfer, compute) + wave.gradients;
  }
  for (const double gradients : arrival) compute = std::max(compute, gradients) + wave.update;
  return compute;
}

}  // namespace

const char* name_of(Bound bound) {
  constexpr std::array kNames{"nothing", "imbalance", "exchange kernels", "launches", "links", "host"};
  return kNames.at(std::size_t(bound));
}

Prediction predict_scaling(const ViewCosts& costs, const LinkRates& links) {
  check(costs);
  const double kernels = costs.project_seconds + costs.blend_seconds + costs.update_seconds;
  const double alone = kWaves * std::max(kernels, costs.cull_seconds);
  if (links.ranks == 1) return {.batch_seconds = alone};

  const Rank peers = costs.crossing_share ? std::min(costs.neighbours, links.ranks - 1) : links.ranks - 1;
  const double crossing = costs.crossing_share.value_or(double(peers) / links.ranks);
  const double per_byte =
      costs.imbalance * crossing * seconds_per_crossing_byte(links, peers) / costs.link_efficiency;
  const double launches = crossing > 0 ? peers * costs.launch_seconds : 0;  // For P, and again for U.
  const Wave wave{.project = costs.imbalance * costs.project_seconds + launches,
                  .blend = costs.imbalance * (costs.blend_seconds + costs.exchange_seconds),
                  .update = costs.imbalance * costs.update_seconds + launches,
                  .records = costs.segments * costs.group_seconds + costs.record_bytes * per_byte,
                  .gradients = costs.group_seconds + costs.gradient_bytes * per_byte};

  const double device = play_batch(wave, costs.segments);
  const double host = kWaves * (links.ranks * costs.cull_seconds + 2 * launches);
  const double batch = std::max(device, host);
  const double waited = std::max(device - kWaves * (wave.project + wave.blend + wave.update), 0.0);
  const double transfers = kWaves * (wave.records + wave.gradients);

  // In the order of Bound. The first keeps rounding from being named.
  const std::array losses{batch * 1e-9, kWaves * (costs.imbalance - 1) * kernels,
                          kWaves * costs.imbalance * costs.exchange_seconds, kWaves * 2 * launches, waited};
  // While the host sets the pace, no saving on the GPU would help.
  const Bound bound = host > device ? Bound::host : Bound(std::ranges::max_element(losses) - losses.begin());
  return {.batch_seconds = batch,
          .efficiency = alone / batch,
          .hidden_share = transfers > 0 ? 1 - waited / transfers : 1,
          .bound = bound};
}

}  // namespace msp
