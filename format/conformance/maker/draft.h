// The parts of a file, which start out sound and which a case may then spoil. They follow ../../SPEC.md, and
// share no code with any reader or with the SDK's writer.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "format/tile_generated.h"

namespace conformance {

namespace fb = msp::fb;

using Bytes = std::vector<std::uint8_t>;
using Point = std::array<double, 3>;
using Rows = std::vector<std::vector<float>>;  // [row][splat]

inline constexpr const char *kCorrupt = "corrupt", *kUnsupported = "unsupported";

struct Reference {
  std::uint64_t offset = 0, length = 0, checksum = 0;
};

// What is done to a chunk as it is written, and what readers must then say.
struct Fate {
  const char* refusal = nullptr;
  const char* fault = nullptr;  // In words.
  std::function<void(Bytes&)> payload, before_checksum, after_checksum;
  std::function<void(Reference&)> reference;
};

struct Page {
  std::uint32_t count = 1;
  Point origin{};
  float step = 0;
  std::uint64_t id = 0;  // The writer numbers those that are left at 0.
  std::array<float, 3> min{}, max{};
  float max_log_scale = 0, grain = 0;
};

struct Tile {
  std::vector<Page> pages;
  int sh_degree = 0, encoding = 0;
  std::vector<fb::Quantiser> quantisers;
  Bytes planes;
  Rows values;  // What they stand for.
  Bytes echo_planes;
  Rows echoes;

  std::vector<Point> centres() const;
};

// An entry, and all below it.
struct Node {
  std::uint64_t tiles = 0, splats = 0;
  Point min{}, max{};
  int level = 0;
  double reach = 0, error = 0;
  std::uint32_t merged_splats = 0;
  std::optional<Tile> tile, merged;
  std::vector<Node> children;
  Rows optimiser;
  Fate splats_fate, index_fate;
};

struct Attachment {
  std::string type;
  bool essential = false;
};

struct Georeference {
  std::string crs;
  std::array<Point, 3> rotation{};
  Point translation{};
  double scale = 1;
};

struct File {
  std::string about;
  std::vector<Node> entries;
  int sh_degree = 0;
  bool antialiased = false, checkpoint = false;
  std::array<float, 3> background{};
  float near_plane = 0;
  std::optional<Georeference> georeference;
  std::vector<Attachment> attachments;
  bool has_later_fields = false;  // At the ends of tables.
  std::uint64_t version = 1, root_offset = 56;
  std::function<void(Bytes&)> finally;
  const char* refusal = nullptr;  // Of the whole file.
  std::vector<Node> actor;        // The tiles of the second of the two actors in a "drive" attachment.
};

// Values are arbitrary, and the same on every run.
Rows arbitrary_rows(std::size_t rows, std::size_t splats);
Bytes exact_planes(const Rows& rows);
Tile exact_tile(int sh_degree, std::vector<Page> pages);
// The row of opacity has `opacity` as its quantiser.
Tile compact_tile(int sh_degree, std::vector<Page> pages, const fb::Quantiser& opacity = {0.0625F, -128, 1});

Node leaf(Tile tile);
Node group(std::vector<Node> children, std::optional<Tile> merged = {});

// Writes NAME.mscene and NAME.json, unless the first is there.
void write(const std::filesystem::path& folder, const std::string& name, const File& file);

}  // namespace conformance
