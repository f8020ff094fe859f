#include "interchange/gltf/accessor.h"

#include <cstring>

#include "core/text.h"
#include "interchange/gltf/layout.h"

namespace msp::gltf {
namespace {

constexpr std::uint64_t kMaxStride = 252;

template <class T>
float decode(const std::byte* component, bool is_normalised) {
  T value;
  std::memcpy(&value, component, sizeof value);
  if (!is_normalised || std::is_floating_point_v<T>) return float(value);
  return std::max(float(value) / float(std::numeric_limits<T>::max()), -1.0F);
}

auto size_and_decoder(std::uint64_t type) {
  switch (type) {
    case kInt8:
      return std::pair(1, &decode<std::int8_t>);
    case kUint8:
      return std::pair(1, &decode<std::uint8_t>);
    case kInt16:
      return std::pair(2, &decode<std::int16_t>);
    case kUint16:
      return std::pair(2, &decode<std::uint16_t>);
    case kFloat:
      return std::pair(4, &decode<float>);
    default:
      fail(Status::corrupt, "its component type is {}, which no attribute may have", type);
  }
}

}  // namespace

Accessor::Accessor(Document& document, const json::Value& accessor, int components)
    : components_(components) {
  if (const std::string& type = json::text(accessor, "type"); type != accessor_type(components))
    fail(Status::corrupt, "its type is {}, not {}", printable(type), accessor_type(components));
  if (json::find(accessor, "sparse") != nullptr) fail(Status::unsupported, "it is sparse");
  count_ = json::count(accessor, "count");
  is_normalised_ = child(accessor, "normalized") == true;
  std::tie(component_bytes_, decode_) = size_and_decoder(json::count(accessor, "componentType"));
  const ByteRange all =
      document.with("bufferViews", json::count(accessor, "bufferView"), [&](const json::Value& view) {
        stride_ = count_or(view, "byteStride", length_of(1));
        if (stride_ < length_of(1) || stride_ > kMaxStride)
          fail(Status::corrupt, "its stride is {}, not {} to {}", stride_, length_of(1), kMaxStride);
        return document.bytes(view);
      });
  bytes_ = all.part(count_or(accessor, "byteOffset", 0), length_of(count_));
}

std::vector<std::array<float, 4>> Accessor::read(std::uint64_t first, std::uint64_t count) const {
  const std::vector<std::byte> bytes = bytes_.part(first * stride_, length_of(count)).read();
  std::vector<std::array<float, 4>> elements(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    for (int part = 0; part < components_; ++part)
      elements[index][part] = decode_(&bytes[index * stride_ + part * component_bytes_], is_normalised_);
  }
  return elements;
}

}  // namespace msp::gltf
