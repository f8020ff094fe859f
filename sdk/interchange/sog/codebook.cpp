#include "interchange/sog/codebook.h"

#include <tbb/parallel_sort.h>

#include <algorithm>

#include "core/parallel.h"

namespace msp::sog {
namespace {

// Sorted samples, of which any run's mean and error take constant time.
class Runs {
 public:
  explicit Runs(std::vector<float> samples) : values_(std::move(samples)), sums_(1), squares_(1) {
    // It takes no context of its own.
    Task sorting;
    sorting.start("sorting samples", [this] { tbb::parallel_sort(values_); });
    sorting.finish();
    for (const double value : values_) {
      sums_.push_back(sums_.back() + value);
      squares_.push_back(squares_.back() + value * value);
    }
  }

  std::size_t size() const { return values_.size(); }
  bool is_uniform(std::size_t first, std::size_t end) const { return values_[first] == values_[end - 1]; }
  double mean(std::size_t first, std::size_t end) const {
    return std::clamp<double>((sums_[end] - sums_[first]) / double(end - first), values_[first],
                              values_[end - 1]);
  }
  double squared_error(std::size_t first, std::size_t end) const {
    return squares_[end] - squares_[first] - mean(first, end) * (sums_[end] - sums_[first]);
  }
  // Where to cut a run at this value, so that neither side is empty.
  std::size_t cut(std::size_t first, std::size_t end, double value) const {
    const float* begin = values_.data();
    const auto below = [&](float own) { return own <= value && own < values_[end - 1]; };
    return std::max<std::size_t>(first + 1, std::partition_point(begin + first, begin + end, below) - begin);
  }

 private:
  std::vector<float> values_;
  std::vector<double> sums_, squares_;
};

}  // namespace

Codebook fit_codebook(std::vector<float> samples) {
  constexpr int kRounds = 30;
  Codebook codebook{};
  if (samples.empty()) return codebook;
  const Runs runs(std::move(samples));
  // Cell i is the run from edge i to the next. The worst is split until there are enough.
  std::vector<std::size_t> edges{0, runs.size()};
  const auto mean = [&](std::size_t cell) { return runs.mean(edges[cell], edges[cell + 1]); };
  while (edges.size() <= codebook.size()) {
    std::optional<std::size_t> worst;
    double worst_error = -HUGE_VAL;
    for (std::size_t cell = 0; cell + 1 < edges.size(); ++cell) {
      const double error = runs.squared_error(edges[cell], edges[cell + 1]);
      if (runs.is_uniform(edges[cell], edges[cell + 1]) || error <= worst_error) continue;
      worst = cell;
      worst_error = error;
    }
    if (!worst) break;
    edges.insert(edges.begin() + std::ptrdiff_t(*worst) + 1,
                 runs.cut(edges[*worst], edges[*worst + 1], mean(*worst)));
  }
  // Lloyd's method: each edge moves to half way between the means beside it.
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t edge = 1; edge + 1 < edges.size(); ++edge)
      edges[edge] = runs.cut(edges[edge - 1], edges[edge + 1], (mean(edge - 1) + mean(edge)) / 2);
  }
  for (std::size_t code = 0; code < codebook.size(); ++code)
    codebook[code] = float(mean(std::min(code, edges.size() - 2)));
  return codebook;
}

}  // namespace msp::sog
