#include "scene/cut_tree.h"

#include <algorithm>
#include <random>

#include "scene/quantile.h"

namespace msp {
namespace {

// A cell's share is then off by about a tenth.
constexpr std::size_t kSamplesPerCell = 96;

// One from each of `count` equal runs, at a place that no period in the input can fall in step with.
std::vector<std::uint64_t> spread_indices(std::uint64_t size, std::size_t count) {
  std::mt19937_64 random(size);
  std::vector<std::uint64_t> indices(count);
  for (std::size_t run = 0; run < count; ++run) indices[run] = run * size / count + random() % (size / count);
  return indices;
}

}  // namespace

CutTree::CutTree(Pile& pile, std::size_t cells) : cuts_(cells - 1) {
  const std::vector<std::uint64_t> indices = spread_indices(pile.size(), cells * kSamplesPerCell);
  const std::vector<Vec3d> positions = pile.positions(indices);
  std::vector<Sample> samples(indices.size());
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = {positions[i], indices[i]};
  split(samples, 0, cells);
}

void CutTree::split(std::span<Sample> samples, std::size_t first_cell, std::size_t end_cell) {
  if (end_cell - first_cell == 1) return;
  const std::size_t middle = (first_cell + end_cell) / 2, below = (middle - first_cell) * kSamplesPerCell;
  Cut& cut = cuts_[middle - 1];
  double widest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    // Of the bulk, so that far outliers do not sway it.
    const auto along = [axis](const Sample& sample) { return sample.position[axis]; };
    const double spread = quantile_of(samples, 0.875, along) - quantile_of(samples, 0.125, along);
    if (spread <= widest) continue;
    widest = spread;
    cut.axis = axis;
  }
  const auto key = [&](const Sample& sample) { return std::pair(sample.position[cut.axis], sample.index); };
  std::ranges::nth_element(samples, samples.begin() + std::ptrdiff_t(below), {}, key);
  cut.least_above = key(samples[below]);
  split(samples.first(below), first_cell, middle);
  split(samples.subspan(below), middle, end_cell);
}

std::size_t CutTree::find(const Vec3d& position, std::uint64_t index, std::size_t least_cell) const {
  std::size_t first = 0, end = cuts_.size() + 1;
  while (end - first > 1) {
    const std::size_t middle = (first + end) / 2;
    const Cut& cut = cuts_[middle - 1];
    // The cuts down to the one before `least_cell` are passed on the way to that cell.
    const bool is_above =
        first < least_cell ? middle <= least_cell : std::pair(position[cut.axis], index) >= cut.least_above;
    (is_above ? first : end) = middle;
  }
  return first;
}

}  // namespace msp
