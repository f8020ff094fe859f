#pragma once

#include "interchange/sog/meta.h"
#include "interchange/sog/picture.h"
#include "scene/page.h"

namespace msp::sog {

// Gives the splat of each pixel. Thread-safe.
class Decoder {
 public:
  // `pictures` go by Layer, and have a pixel for each splat. Fails if the palette does not suit `meta`, which
  // must outlast the decoder.
  Decoder(const Meta& meta, std::vector<Picture> pictures);

  int stored_sh_degree() const { return stored_sh_degree_; }
  std::uint64_t count_more_than_opaque() const;

  // A code that stands for nothing gives NaN.
  void decode(std::uint64_t index, Splat& splat) const;

 private:
  void decode_sh(Pixel label, Splat& splat) const;

  const Meta& meta_;
  std::vector<Picture> pictures_;
  int stored_sh_degree_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace msp::sog
