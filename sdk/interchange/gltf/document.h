#pragma once

#include <map>

#include "interchange/byte_range.h"
#include "interchange/input.h"
#include "interchange/json_fields.h"
#include "scene/validity.h"

namespace msp::gltf {

// glTF leaves out what is empty or usual. These give null, no items, and `usual`.
const json::Value& child(const json::Value& object, const char* key);
const json::Value& items(const json::Value& object, const char* key);
std::uint64_t count_or(const json::Value& object, const char* key, std::uint64_t usual);

// A glTF file's JSON, and the bytes that it refers to.
class Document {
 public:
  // The input must outlive it.
  explicit Document(const Input& input);

  const json::Value& root() const { return root_; }
  // Calls body(member) for a member of one of the root's lists, such as "nodes". Failures name it.
  template <class Body>
  auto with(const char* list, std::uint64_t index, const Body& body) const {
    return with_context(fmt::format("{}[{}]", list, index), [&] {
      const json::Value& members = items(root_, list);
      if (index >= members.size()) fail(Status::corrupt, "it is missing");
      return body(members[index]);
    });
  }
  // The bytes of a member of "bufferViews". They last as long as the document.
  ByteRange bytes(const json::Value& view);
  // Of the file, and of those beside it that have been opened.
  std::uint64_t size() const { return size_; }

 private:
  ByteRange open_glb(const ByteRange& file);
  ByteRange open_buffer(const json::Value& buffer);

  const Input& input_;
  std::uint64_t size_;
  json::Value root_;
  std::optional<ByteRange> binary_chunk_;
  std::map<const json::Value*, std::shared_ptr<const ByteSource>> buffers_;
};

}  // namespace msp::gltf
