#include "scene/levels/coarsen.h"

#include "scene/levels/clusters.h"
#include "scene/levels/tree.h"
#include "scene/paging.h"
#include "scene/tune.h"

namespace msp::levels {
namespace {

// In root mean squares of how far splats have moved.
const double kErrorScale = tune("ERROR", 1.5);

}  // namespace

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
    }
  }

  double spread = 0, weight = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double opacity = 1 / (1 + std::exp(-splats[i].opacity));
    spread += opacity * clusters.blobs[i].spread;
    weight += opacity;
  }
  return {make_pages(splats), kErrorScale * std::sqrt(spread / weight)};
}

}  // namespace msp::levels
