// Predicts how training scales, from figures measured on one GPU and the rates of the links.
//
// A batch has two views for each rank, in waves 0 and 1. On each rank:
//   compute stream   P0 P1 B0 B1 U0 U1   project for the wave's views, blend its own view, update
//   transfer stream  X0 X1 G0 G1         records, in segments as P makes them; gradients, after B
// B waits for X and U for G. The host culls every view of the batch, one batch ahead. The all-reduce of
// shared parameters is off the critical path, and transfers are taken not to slow the kernels beside them.
#pragma once

#include <optional>

#include "cluster/partition.h"

namespace msp {

struct ViewCosts {
  // Of a view on one rank. Each stage's time includes its own launches there.
  double project_seconds = 0, blend_seconds = 0, update_seconds = 0;
  double exchange_seconds = 0;  // That the exchange's kernels add to B.
  double cull_seconds = 0;      // On the host.
  double launch_seconds = 0;    // For each further launch of P or U, to the host and to the stream.
  double group_seconds = 0;     // For each group of transfers, whatever its size.
  double record_bytes = 0, gradient_bytes = 0;  // Of a view, with those that stay on its rank.
  // The share of those bytes that crosses ranks, to the nearest `neighbours` stretches along the curve, as in
  // a city. Unset, every view draws evenly on every rank, as around an object.
  std::optional<double> crossing_share;
  std::uint32_t neighbours = 2;
  std::uint32_t segments = 4;  // Of each X.
  double imbalance = 1;        // The slowest rank's kernel time and bytes over the mean.
  double link_efficiency = 1;  // The part of a link's rate that transfers reach.
};

// The host if it sets the pace, and otherwise what loses the most time against perfect scaling.
enum class Bound : std::uint8_t { nothing, imbalance, exchange_kernels, launches, links, host };
const char* name_of(Bound bound);

struct Prediction {
  double batch_seconds = 0;
  double efficiency = 1;  // Views a second, over those of as many separate GPUs.
  double hidden_share =
      1;  // Of the transfer stream's time, the part for which the compute stream does not wait.
  Bound bound = Bound::nothing;
};

// A rank's transfers take turns, even on different kinds of link, and the slowest rank sets the pace.
Prediction predict_scaling(const ViewCosts& costs, const LinkRates& links);

}  // namespace msp
