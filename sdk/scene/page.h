#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "math/layout.h"
#include "math/quaternion.h"

namespace msp {

// One splat on its own, on its way into or out of a page. Fields mean what the rows of a page do.
struct Splat {
  Vec3d position;  // In the world.
  Vec3f log_scale;
  float opacity = 0;
  Quat<float> rotation;
  std::array<Vec3f, sh_coefficients(kMaxShDegree)> sh{};
  std::array<float, 2> echo{};
};

// The most pages in a tile of a file, and in a region of a running job.
inline constexpr std::uint32_t kPagesPerTile = 32;

struct PageRecord {
  std::uint64_t id = 0;     // Unique within a scene.
  std::uint32_t count = 0;  // 1 to kPageSize.
  Vec3d origin;
  PageBound bound;
  // The length that a pixel spanned here in the photos that it was fitted to, or 0 if that is not known.
  float grain = 0;
  // In a job, whose frame it is in: 0 for the world's, or one more than the index of an actor. Files do not
  // keep it.
  std::uint32_t body = 0;

  Box centres() const { return {origin + cast<double>(bound.min), origin + cast<double>(bound.max)}; }
};

enum class WithOptimiser : bool { no, yes };

// The memory of a few tiles' rows is used again. Left to the heap it goes back to the system after each tile,
// and faulting it in takes as long as decompressing.
struct RowRecycler {
  void operator()(SplatRows* rows) const noexcept;
};
using OwnedRows = std::unique_ptr<SplatRows, RowRecycler>;
OwnedRows zeroed_rows();

// Up to kPageSize splats that lie close together. Unused lanes and SH bands hold zeros.
struct Page {
  PageRecord record;
  OwnedRows splats = zeroed_rows();
  std::unique_ptr<OptimiserRows> optimiser;  // Only while training, and in checkpoints.

  Splat splat(std::uint32_t lane) const;
  void set_splat(std::uint32_t lane, const Splat& splat);
  // The bound with no slack.
  PageBound tight_bound() const;
  Box tight_centres() const;
  Page clone(WithOptimiser with_optimiser) const;
};

}  // namespace msp
