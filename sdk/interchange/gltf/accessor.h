#pragma once

#include "interchange/gltf/document.h"

namespace msp::gltf {

// One attribute of a primitive's points, of any component type and stride.
class Accessor {
 public:
  // Fails unless each element has this many components, and all lie within the file.
  Accessor(Document& document, const json::Value& accessor, int components);

  std::uint64_t count() const { return count_; }
  // Components past its own are 0. Thread-safe.
  std::vector<std::array<float, 4>> read(std::uint64_t first, std::uint64_t count) const;

 private:
  // From the start of the first of so many elements to the end of the last.
  std::uint64_t length_of(std::uint64_t count) const {
    return count == 0 ? 0 : (count - 1) * stride_ + components_ * component_bytes_;
  }

  int components_;
  std::uint64_t count_ = 0, component_bytes_ = 0, stride_ = 0;
  float (*decode_)(const std::byte* component, bool is_normalised) = nullptr;
  bool is_normalised_ = false;
  ByteRange bytes_;
};

}  // namespace msp::gltf
