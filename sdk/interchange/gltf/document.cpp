#include "interchange/gltf/document.h"

#include "core/text.h"
#include "interchange/gltf/layout.h"
#include "interchange/gltf/uri.h"

namespace msp::gltf {
namespace {

// It is parsed in memory, with any buffers that it embeds.
constexpr std::uint64_t kMaxJsonBytes = 512 << 20;

}  // namespace

const json::Value& child(const json::Value& object, const char* key) {
  static const json::Value null;
  const json::Value* value = json::find(object, key);
  return value != nullptr ? *value : null;
}

const json::Value& items(const json::Value& object, const char* key) {
  const json::Value& value = child(object, key);
  return value.is_null() ? value : json::field(object, key, json::Value::value_t::array);
}

std::uint64_t count_or(const json::Value& object, const char* key, std::uint64_t usual) {
  return json::find(object, key) != nullptr ? json::count(object, key) : usual;
}

Document::Document(const Input& input) : input_(input), size_(input.bytes->size()) {
  const ByteRange file{input.bytes.get(), 0, size_};
  const bool is_glb = file.length >= 4 && file.read_at<std::uint32_t>(0) == GlbHeader::kMagic;
  const ByteRange text = is_glb ? open_glb(file) : file;
  if (text.length > kMaxJsonBytes)
    fail(Status::unsupported, "it has {} bytes of JSON, and the limit is {}", text.length, kMaxJsonBytes);
  root_ = json::parse(text.read());
  const std::string& version =
      json::text(json::field(root_, "asset", json::Value::value_t::object), "version");
  if (!version.starts_with("2."))
    fail(Status::version, "it is glTF {}, and 2 can be read", printable(version));
}

// Returns the JSON.
ByteRange Document::open_glb(const ByteRange& file) {
  const auto header = file.read_at<GlbHeader>(0);
  if (header.version != GlbHeader::kVersion)
    fail(Status::version, "it is GLB version {}, and 2 can be read", header.version);
  const ByteRange whole = file.part(0, header.length);
  const auto first = whole.read_at<ChunkHeader>(sizeof header);
  if (first.type != ChunkHeader::kJson) fail(Status::corrupt, "its first chunk is not JSON");
  const ByteRange text = whole.part(sizeof header + sizeof first, first.length);
  if (const std::uint64_t next = text.offset + text.length; next < whole.length) {
    const auto second = whole.read_at<ChunkHeader>(next);
    if (second.type == ChunkHeader::kBinary) binary_chunk_ = whole.part(next + sizeof second, second.length);
  }
  return text;
}

ByteRange Document::open_buffer(const json::Value& buffer) {
  if (json::find(buffer, "uri") == nullptr) {
    if (!binary_chunk_) fail(Status::corrupt, "it has no \"uri\", and there is no binary chunk");
    return *binary_chunk_;
  }
  std::shared_ptr<const ByteSource>& source = buffers_[&buffer];
  if (!source) {
    source = open_uri(json::text(buffer, "uri"), input_);
    if (source->name() != input_.bytes->name()) size_ += source->size();
  }
  return {source.get(), 0, source->size()};
}

ByteRange Document::bytes(const json::Value& view) {
  const ByteRange all = with("buffers", json::count(view, "buffer"), [&](const json::Value& buffer) {
    return open_buffer(buffer).part(0, json::count(buffer, "byteLength"));
  });
  return all.part(count_or(view, "byteOffset", 0), json::count(view, "byteLength"));
}

}  // namespace msp::gltf
