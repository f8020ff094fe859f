#include "interchange/gltf/description.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "interchange/gltf/layout.h"
#include "math/layout.h"

namespace msp::gltf {
namespace {

using Json = nlohmann::json;

constexpr int kVertexTarget = 34962;

Json as_floats(const Vec3d& v) { return {float(v.x), float(v.y), float(v.z)}; }

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

void add_splats(const Description& splats, Json& root) {
  Json primitive{{"mode", kPointsMode}};
  Json& extension = primitive["extensions"][kSplatting] = {{"kernel", kKernel}, {"colorSpace", kSrgb}};
  Json &accessors = root["accessors"], &views = root["bufferViews"];
  std::uint64_t offset = 0;
  for (const Attribute& attribute : list_attributes(splats.sh_degree, splats.is_compressed)) {
    Json accessor{{"type", accessor_type(attribute.components)},
                  {"componentType", attribute.is_bytes ? kUint8 : kFloat},
                  {"count", splats.count}};
    if (attribute.is_bytes) accessor["normalized"] = true;
    if (!splats.is_compressed) {
      const std::uint64_t length = splats.count * attribute.width();
      accessor["bufferView"] = views.size();
      views.push_back(
          {{"buffer", 0}, {"byteOffset", offset}, {"byteLength", length}, {"target", kVertexTarget}});
      offset += length;
    }
    primitive["attributes"][attribute.name] = accessors.size();
    accessors.push_back(std::move(accessor));
  }
  accessors[0]["min"] = as_floats(splats.centres.min);
  accessors[0]["max"] = as_floats(splats.centres.max);
  if (splats.is_compressed) {
    extension["extensions"][kSpzCompression]["bufferView"] = 0;
    views.push_back({{"buffer", 0}, {"byteLength", splats.buffer_length}});
    root["extensionsUsed"].push_back(kSpzCompression);
    root["extensionsRequired"] = root["extensionsUsed"];
  }
  root["meshes"][0]["primitives"][0] = std::move(primitive);
  root["nodes"][0]["mesh"] = 0;
  root["buffers"][0]["byteLength"] = splats.buffer_length;
  if (!splats.buffer_uri.empty()) root["buffers"][0]["uri"] = splats.buffer_uri;
}

}  // namespace

std::vector<Attribute> list_attributes(int sh_degree, bool is_compressed) {
  std::vector<Attribute> attributes{{kPosition, 3}, {kPointColour, 4, true}, {kRotation, 4}, {kScale, 3}};
  if (!is_compressed) attributes.push_back({kOpacity, 1});
  for (int k = is_compressed ? 1 : 0; k < sh_coefficients(sh_degree); ++k)
    attributes.push_back({sh_attribute(k), 3});
  return attributes;
}

std::string Description::json() const {
  Json root{{"asset", {{"version", "2.0"}, {"generator", "Metrosplat"}}}, {"scene", 0}};
  if (!comments.empty()) root["asset"]["extras"][kComments] = comments;
  root["extensionsUsed"][0] = kSplatting;
  root["scenes"][0]["nodes"][0] = 0;
  Json& node = root["nodes"][0] = {{"name", "Splats"}};
  // CesiumJS places splats by a node's matrix alone.
  if (const auto& t = translation) node["matrix"] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, t->x, t->y, t->z, 1};
  if (count > 0) add_splats(*this, root);                            // No accessor may be empty.
  return root.dump(-1, ' ', false, Json::error_handler_t::replace);  // A CRS may not be UTF-8.
}

std::string Description::glb_head(std::optional<std::uint64_t> length) const {
  std::string text = json();
  const std::uint64_t headers = sizeof(GlbHeader) + (count > 0 ? 2 : 1) * sizeof(ChunkHeader);
  const std::uint64_t head = length.value_or(headers + padded(text.size())),
                      total = head + padded(buffer_length);
  if (head < headers + text.size()) fail(Status::internal, "the JSON has outgrown its room");
  if (total > UINT32_MAX) {
    fail(Status::unsupported,
         "{} splats take {} bytes, and a GLB ends at 4 GiB; save a .gltf or a tileset.json", count, total);
  }
  text.resize(head - headers, ' ');
  text.insert(0, bytes_of(GlbHeader{.length = std::uint32_t(total)}) +
                     bytes_of(ChunkHeader{std::uint32_t(text.size()), ChunkHeader::kJson}));
  if (count > 0) text += bytes_of(ChunkHeader{std::uint32_t(padded(buffer_length)), ChunkHeader::kBinary});
  return text;
}

std::string Description::glb_tail() const {
  std::string zeros(padded(buffer_length) - buffer_length, '\0');
  return zeros;
}

}  // namespace msp::gltf
