#include "interchange/sog/meta.h"

#include "core/text.h"
#include "interchange/json_fields.h"
#include "interchange/values.h"
#include "scene/validity.h"

namespace msp::sog {
namespace {

using json::Value;
using Kind = Value::value_t;

constexpr std::uint64_t kLatestVersion = 3;

// Reads a member of the root, with its name in any message.
template <class Read>
void read_group(const Value& root, const char* key, const Read& read) {
  const Value& group = json::field(root, key, Kind::object);
  with_context(key, [&] { read(group); });
}

std::vector<std::string> texts(const Value& object, const char* key) {
  const Value& array = json::field(object, key, Kind::array);
  if (!std::all_of(array.begin(), array.end(), std::mem_fn(&Value::is_string)))
    fail(Status::corrupt, "\"{}\" is not an array of strings", key);
  return array.get<std::vector<std::string>>();
}

void read_files(const Value& group, std::initializer_list<Layer> layers, Meta& meta) {
  const std::vector<std::string> names = texts(group, "files");
  if (names.size() != layers.size())
    fail(Status::corrupt, "\"files\" has {} names, not {}", names.size(), layers.size());
  meta.files.resize(std::max<std::size_t>(meta.files.size(), std::max(layers) + 1));
  for (std::size_t i = 0; i < names.size(); ++i) meta.files[layers.begin()[i]] = names[i];
}

// Codes past the end of a short one stand for NaN.
Codebook listed_codebook(const Value& group) {
  const Value& array = json::field(group, "codebook", Kind::array);
  Codebook codebook{};
  codebook.fill(NAN);
  for (std::size_t code = 0; code < std::min(array.size(), codebook.size()); ++code) {
    // Early writers left null for a first entry that was infinite.
    const Value& value = array[code == 0 && array[0].is_null() && array.size() > 1 ? 1 : code];
    if (!value.is_number()) fail(Status::corrupt, "\"codebook\" is not an array of numbers");
    codebook[code] = value.get<float>();
  }
  return codebook;
}

Codebook ramp(double first, double last) {
  Codebook codebook{};
  for (int code = 0; code < 256; ++code) codebook[code] = float(first + (last - first) * code / 255);
  return codebook;
}

double item(const Value& group, const char* key, std::size_t index) {
  const std::vector<double> values = json::numbers(json::field(group, key, Kind::array), key);
  if (index >= values.size()) fail(Status::corrupt, "\"{}\" has too few numbers", key);
  return values[index];
}

Codebook ramp_of_channel(const Value& group, std::size_t channel) {
  return ramp(item(group, "mins", channel), item(group, "maxs", channel));
}

std::array<Codebook, 3> channel_codebooks(const Value& group, std::uint64_t version) {
  if (version == 1) return {ramp_of_channel(group, 0), ramp_of_channel(group, 1), ramp_of_channel(group, 2)};
  const Codebook codebook = listed_codebook(group);
  return {codebook, codebook, codebook};
}

Codebook opacity_codebook(const Value& group, std::uint64_t version) {
  if (version == 1) return ramp_of_channel(group, 3);
  Codebook codebook{};
  for (int code = 0; code < 256; ++code)
    codebook[code] = logit_of(version == 2 ? code / 255.0 : std::pow(double(code) / kOpaqueInVersion3, 2));
  return codebook;
}

Value array_of(const Vec3d& v) { return {v.x, v.y, v.z}; }

}  // namespace

Meta parse_meta(std::span<const std::byte> text) {
  const Value root = json::parse(text);
  if (json::find(root, "lodLevels") != nullptr)
    fail(Status::unsupported, "it lists a SOG's levels of detail; open the meta.json of one of its parts");
  Meta meta{.version = json::find(root, "version") != nullptr ? json::count(root, "version") : 1};
  if (meta.version < 1 || meta.version > kLatestVersion) {
    fail(Status::unsupported, "it is a SOG of version {}, and only 1 to {} can be read", meta.version,
         kLatestVersion);
  }
  if (meta.version > 1) meta.count = json::count(root, "count");
  read_group(root, "means", [&](const Value& group) {
    if (meta.version == 1) meta.count = json::as_count(item(group, "shape", 0), "shape");
    meta.means = {json::vector(group, "mins"), json::vector(group, "maxs")};
    read_files(group, {means_low, means_high}, meta);
  });
  read_group(root, "quats", [&](const Value& group) { read_files(group, {quats}, meta); });
  read_group(root, "scales", [&](const Value& group) {
    meta.log_scale = channel_codebooks(group, meta.version);
    read_files(group, {scales}, meta);
  });
  read_group(root, "sh0", [&](const Value& group) {
    meta.base_colour = channel_codebooks(group, meta.version);
    meta.opacity = opacity_codebook(group, meta.version);
    read_files(group, {sh0}, meta);
  });
  if (json::find(root, "shN") != nullptr) {
    read_group(root, "shN", [&](const Value& group) {
      meta.sh = meta.version == 1 ? ramp(json::number(group, "mins"), json::number(group, "maxs"))
                                  : listed_codebook(group);
      if (json::find(group, "bands") != nullptr) meta.sh_degree = json::count(group, "bands");
      if (json::find(group, "count") != nullptr) meta.entries = json::count(group, "count");
      read_files(group, {centroids, labels}, meta);
    });
  }
  const std::string model = json::find(root, "model") != nullptr ? lower_case(json::text(root, "model")) : "";
  meta.antialiased = model == "antialiased";
  meta.flat = model == "2dgs";
  if (json::find(root, "comments") != nullptr) meta.comments = texts(root, "comments");
  return meta;
}

std::vector<std::byte> format_meta(const Meta& meta) {
  const auto files = [&](auto... layers) { return Value::array({meta.files[layers]...}); };
  Value root{{"version", 2}, {"count", meta.count}};
  root["asset"]["generator"] = "Metrosplat";
  if (!meta.comments.empty()) root["comments"] = meta.comments;
  if (meta.antialiased) root["model"] = "antialiased";
  root["means"] = {{"mins", array_of(meta.means.min)},
                   {"maxs", array_of(meta.means.max)},
                   {"files", files(means_low, means_high)}};
  root["quats"]["files"] = files(quats);
  root["scales"] = {{"codebook", meta.log_scale[0]}, {"files", files(scales)}};
  root["sh0"] = {{"codebook", meta.base_colour[0]}, {"files", files(sh0)}};
  if (meta.sh_degree) {
    root["shN"] = {{"count", *meta.entries},
                   {"bands", *meta.sh_degree},
                   {"codebook", meta.sh},
                   {"files", files(centroids, labels)}};
  }
  std::string text;
  try {
    text = root.dump();
  } catch (const Value::type_error&) {
    fail(Status::argument, "its name, or its CRS, is not UTF-8, which JSON needs");
  }
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

}  // namespace msp::sog
