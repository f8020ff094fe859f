#pragma once

#include <array>

#include "interchange/ply/sh_columns.h"

namespace msp::ply {

// Which properties of a vertex element make a splat, and how.
class Dialect {
 public:
  // Fails, saying what the element holds or lacks, unless it holds splats.
  explicit Dialect(const Element& vertices);

  int stored_sh_degree() const { return sh_rest_.stored_degree(); }
  // Mip-Splatting's 3D filter, which splat() bakes into the scales and the opacity.
  bool has_filter() const { return filter_.has_value(); }

  // Opacities of 0 and 1 and sigmas of 0 get finite values. Whatever else is not finite stays so.
  Splat splat(const Table& table, std::uint64_t row) const;
  bool is_more_than_opaque(const Table& table, std::uint64_t row) const;

 private:
  void find_colour(const Element& vertices);

  std::array<std::size_t, 3> position_{}, colour_{};
  std::array<std::optional<std::size_t>, 3> log_scale_;
  std::array<std::size_t, 4> rotation_{};
  std::size_t opacity_ = 0;
  bool linear_opacity_ = false;
  std::optional<double> white_;  // Set if `colour_` is plain RGB and not SH.
  ShColumns sh_rest_;
  std::optional<std::size_t> filter_;
};

}  // namespace msp::ply
