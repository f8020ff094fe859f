#pragma once

#include "interchange/ply/table.h"
#include "scene/page.h"

namespace msp::ply {

// The f_rest properties of an element, which hold the SH above degree 0, channel by channel.
class ShColumns {
 public:
  // Fails unless they make whole degrees.
  explicit ShColumns(const Element& element);

  int stored_degree() const { return stored_degree_; }

  // Sets the coefficients that we keep to decode(value).
  template <class Decode>
  void load(const Table& table, std::uint64_t row, const Decode& decode, Splat& splat) const {
    const std::size_t rest = columns_.size() / 3;
    for (int channel = 0; channel < 3; ++channel) {
      for (std::size_t k = 0; k < rest; ++k)
        splat.sh[k + 1][channel] = float(decode(table.value(row, columns_[channel * rest + k])));
    }
  }

 private:
  int stored_degree_ = 0;
  std::vector<std::size_t> columns_;
};

// The index of a property that splats cannot do without.
std::size_t require(const Element& element, std::string_view property);

}  // namespace msp::ply
