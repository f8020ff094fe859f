#pragma once

#include <array>

#include "interchange/ply/table.h"
#include "scene/page.h"

namespace msp::ply {

// Which properties of a vertex element make a splat, and how.
class Dialect {
 public:
  // Fails, saying what the element holds or lacks, unless it holds splats.
  explicit Dialect(const Element& vertices);

  int sh_degree() const { return std::min(stored_sh_degree_, kMaxShDegree); }
  int stored_sh_degree() const { return stored_sh_degree_; }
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
  int stored_sh_degree_ = 0;
  std::vector<std::size_t> sh_rest_;  // Channel by channel.
  std::optional<std::size_t> filter_;
};

}  // namespace msp::ply
