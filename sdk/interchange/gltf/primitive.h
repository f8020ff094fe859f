#pragma once

#include "interchange/gltf/accessor.h"
#include "interchange/intake.h"

namespace msp::gltf {

// A primitive that has the extension for splats, plain or compressed.
class Primitive {
 public:
  // Checks it, and reads no splats.
  Primitive(Document& document, const json::Value& primitive);

  std::uint64_t count() const { return count_; }
  int sh_degree() const { return sh_degree_; }  // As stored, so perhaps more than we keep.
  bool is_antialiased() const { return is_antialiased_; }
  bool is_linear() const { return is_linear_; }

  // Splats reach `place` in the node's frame, with sRGB colours.
  void feed(Intake& intake, const std::function<void(std::span<Splat>)>& place, const Monitor& monitor) const;

 private:
  void open_spz(const ByteRange& bytes, std::uint64_t listed);
  void open_attributes(Document& document, const json::Value& attributes);
  void decode(std::uint64_t first, std::span<Splat> splats) const;

  std::uint64_t count_ = 0;
  int sh_degree_ = 0;
  bool is_antialiased_ = false, is_linear_ = false;
  std::optional<ByteRange> spz_;
  std::vector<Accessor> accessors_;  // If it is plain: by Slot.
};

}  // namespace msp::gltf
