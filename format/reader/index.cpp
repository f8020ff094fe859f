// The root, and the tree below it.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "tables.h"

namespace mscene {
namespace {

constexpr std::uint32_t kMostEntries = 1024, kMostLevel = 32, kMostTileSplats = 8192;
constexpr std::uint64_t kMostTiles = std::uint64_t{1} << 32;

std::optional<fb::ChunkRef> optional_of(const fb::ChunkRef* ref) {
  return ref != nullptr ? std::optional(*ref) : std::nullopt;
}

bool is_length(double value) { return std::isfinite(value) && value >= 0; }
double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Entry decode_entry(const fb::Entry& table, std::uint64_t first_tile) {
  const Entry entry{.first_tile = first_tile,
                    .tiles = table.tiles(),
                    .splats = table.splats(),
                    .level = table.level(),
                    .min = point_of(table.centres()->min()),
                    .max = point_of(table.centres()->max()),
                    .reach = table.reach(),
                    .error = table.error(),
                    .merged_splats = table.merged_splats(),
                    .children = optional_of(table.children()),
                    .tile = optional_of(table.tile()),
                    .merged = optional_of(table.merged()),
                    .optimiser = optional_of(table.optimiser())};
  const bool is_tile = entry.tile.has_value();
  require(is_tile != entry.children.has_value(), "an entry must have either children or a tile");
  require(is_tile == (entry.level == 0) && table.level() <= kMostLevel, "an entry's level is out of range");
  require(entry.tiles >= 1 && entry.tiles <= (is_tile ? 1 : kMostTiles),
          "an entry's count of tiles is out of range");
  require(entry.splats >= entry.tiles && entry.splats <= entry.tiles * kMostTileSplats,
          "an entry's count of splats is out of range");
  require(within(entry.min) && within(entry.max) && in_order(entry.min, entry.max, entry.max),
          "an entry's box is inverted or out of range");
  require(is_length(entry.reach) && is_length(entry.error), "an entry's reach or error is out of range");
  require(entry.merged.has_value() == (entry.merged_splats > 0) && entry.merged_splats <= kMostTileSplats &&
              !(is_tile && entry.merged),
          "an entry's merged splats are out of range");
  return entry;
}

template <class Table>
std::vector<Entry> decode_entries(const Table& table, std::uint64_t first_tile) {
  require(table.entries()->size() <= kMostEntries, "it has too many entries");
  std::vector<Entry> entries;
  for (const fb::Entry* entry : *table.entries()) {
    entries.push_back(decode_entry(*entry, first_tile));
    first_tile += entries.back().tiles;
  }
  return entries;
}

bool is_rotation(const Point& x, const Point& y, const Point& z) {
  constexpr double kTolerance = 1e-3;
  const Point x_cross_y{x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]};
  return within({dot(x, x) - 1, dot(y, y) - 1, dot(z, z) - 1}, kTolerance) &&
         within({dot(x, y), dot(y, z), dot(z, x)}, kTolerance) && dot(x_cross_y, z) > 0;
}

bool is_control(unsigned char byte) { return byte < 0x20 || byte == 0x7F; }

void check_georeference(const fb::Georeference& place) {
  const std::string crs = place.crs()->str();
  require(!crs.empty() && crs.size() <= 4096 && std::ranges::none_of(crs, is_control),
          "the georeference's CRS is empty, too long or not text");
  require(is_rotation(point_of(*place.row_x()), point_of(*place.row_y()), point_of(*place.row_z())),
          "the georeference's matrix is not a rotation");
  require(
      within(point_of(*place.translation())) && place.scale() >= 1e-18 && place.scale() <= kMostCoordinate,
      "the georeference's translation or scale is out of range");
}

void check_attachment(const fb::Attachment& attachment) {
  require(attachment.type()->size() <= 16, "an attachment's type is too long");
  std::string type = attachment.type()->str();
  if (!attachment.essential() || type == "training") return;
  std::ranges::replace_if(type, is_control, '?');
  throw Refusal(Refusal::unsupported,
                "the scene needs its \"" + type + "\" chunk, which this reader does not know");
}

}  // namespace

std::vector<Entry> decode_root(const fb::Root& root) {
  require(root.attachments()->size() <= kMostEntries, "it has too many attachments");
  for (const fb::Attachment* attachment : *root.attachments()) check_attachment(*attachment);
  require(root.sh_degree() <= 3, "the SH degree is above 3");
  require(within(point_of(*root.background()), FLT_MAX) && is_length(root.near_plane()),
          "the background or the near plane is out of range");
  if (root.georeference() != nullptr) check_georeference(*root.georeference());
  return decode_entries(root, 0);
}

std::vector<Entry> decode_index(const fb::Index& index, const Entry& parent) {
  std::vector<Entry> children = decode_entries(index, parent.first_tile);
  std::uint64_t tiles = 0, splats = 0;
  for (const Entry& child : children) {
    require(child.level < parent.level, "an entry's level is not below its parent's");
    require(in_order(parent.min, child.min, parent.max) && in_order(parent.min, child.max, parent.max),
            "an entry lies outside its parent's box");
    tiles += child.tiles;
    splats += child.splats;
  }
  require(tiles == parent.tiles && splats == parent.splats, "its counts do not add up to its parent's");
  return children;
}

}  // namespace mscene
