#include "scene/levels/coarsen.h"

#include "math/projection.h"
#include "scene/levels/clusters.h"
#include "scene/levels/tree.h"
#include "scene/paging.h"
#include "scene/quantile.h"

namespace msp::levels {
namespace {

// In root mean squares of how far splats have moved.
constexpr double kErrorScale = 1.5;
// A merged tile has the photos' filter built in, which shows until a pixel is several times theirs.
constexpr double kLeastErrorInGrains = 3;
// Having that filter, it needs no other: so its own grain is far below a pixel.
constexpr double kMergedGrainInErrors = 0.01;

}  // namespace

void widen_by_grain(std::span<Page> pages) {
  for (Page& page : pages) {
    const double variance = kFilterVariance * page.record.grain * page.record.grain;
    for (int axis = 0; variance > 0 && axis < 3; ++axis) {
      for (float& value : std::span((*page.splats)[row::log_scale + axis]).first(page.record.count)) {
        value = float(std::log(std::exp(2 * std::min<double>(value, kMostLogScale)) + variance) / 2);
      }
    }
  }
}

Coarsened coarsen(std::span<const Page> pages) {
  std::vector<Blob> blobs;
  blobs.reserve(pages.size() * kPageSize);
  for (const Page& page : pages) {
    for (std::uint32_t lane = 0; lane < page.record.count; ++lane) blobs.push_back(blob_of(page, lane));
  }
  std::vector<double> masses(blobs.size());
  std::ranges::transform(blobs, masses.begin(), &Blob::mass);
  const std::size_t count = std::clamp<std::size_t>(blobs.size() / kMergeRatio, 1, kSplatsPerTile);
  const Clusters clusters = cluster(std::move(blobs), count);

  std::vector<Splat> splats(count);
  std::ranges::transform(clusters.blobs, splats.begin(), shape_of);
  std::size_t index = 0;
  for (const Page& page : pages) {
    for (std::uint32_t lane = 0; lane < page.record.count; ++lane, ++index) {
      const std::uint32_t owner = clusters.owners[index];
      // A little short, so that rounding cannot take a sum of the largest floats to infinity.
      const auto share = float(masses[index] / clusters.blobs[owner].mass * (1 - 1e-6));
      const auto* rows = &(*page.splats)[row::sh];
      for (Vec3f& sum : splats[owner].sh) {
        sum = sum + Vec3f{rows[0][lane], rows[1][lane], rows[2][lane]} * share;
        rows += 3;
      }
      rows = &(*page.splats)[row::echo];
      for (float& sum : splats[owner].echo) sum = std::min(sum + (*rows++)[lane] * share, 1.0F);
    }
  }

  double spread = 0, weight = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double opacity = 1 / (1 + std::exp(-splats[i].opacity));
    spread += opacity * clusters.blobs[i].spread;
    weight += opacity;
  }
  const double grain = quantile_of(pages, 0.5, [](const Page& page) { return page.record.grain; });
  Coarsened result{make_pages(splats),
                   std::max(kErrorScale * std::sqrt(spread / weight), kLeastErrorInGrains * grain)};
  for (Page& page : result.pages)
    page.record.grain = float(std::min(kMergedGrainInErrors * result.error, 1e18));
  return result;
}

}  // namespace msp::levels
