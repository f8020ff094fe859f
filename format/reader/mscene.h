// A reader of .mscene files that follows ../SPEC.md and needs only FlatBuffers and zstd. It checks what it
// reads, so it is safe on untrusted files.
#pragma once

#include <array>
#include <cstdint>
#include <istream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "format/index_generated.h"
#include "format/training_generated.h"

namespace mscene {

namespace fb = msp::fb;

// What every call throws when it will not read a part. The other parts can still be read.
class Refusal : public std::runtime_error {
 public:
  enum Kind { corrupt, unsupported };  // The second is for what a later reader may understand.

  Refusal(Kind why, const std::string& message) : std::runtime_error(message), kind(why) {}

  Kind kind;
};

// A FlatBuffer that has been verified.
template <class Table>
struct Payload {
  std::vector<std::uint8_t> bytes;

  const Table* operator->() const { return flatbuffers::GetRoot<Table>(bytes.data()); }
  const Table& operator*() const { return *operator->(); }
};

using Point = std::array<double, 3>;

// A node of the tree: a tile at level 0, and else a group with children.
struct Entry {
  std::uint64_t first_tile = 0, tiles = 0, splats = 0;
  int level = 0;
  Point min{}, max{};  // Of the centres.
  double reach = 0, error = 0;
  std::uint32_t merged_splats = 0;
  std::optional<fb::ChunkRef> children, tile, merged, optimiser;
};

struct Page {
  std::uint64_t id = 0;
  std::uint32_t count = 0;
  Point origin{};
  float grain = 0;
};

using Rows = std::vector<std::vector<float>>;  // [row][splat]

struct Tile {
  int sh_degree = 0;
  std::vector<Page> pages;
  std::vector<Point> centres;  // In the world, for each splat.
  Rows rows;
};

// For one thread at a time.
class Reader {
 public:
  // Reads the first 16 KiB. The stream is binary, can seek, and outlives the reader.
  explicit Reader(std::istream& file);

  const Payload<fb::Root>& root() const { return root_; }
  const std::vector<Entry>& entries() const { return entries_; }
  // None at level 0.
  std::vector<Entry> children(const Entry& entry);
  // The entry's tile, or its merged tile, which may have no splats.
  Tile splats(const Entry& entry);

  // What training resumes from, if it is there. Only the shape of these two is checked, not their values.
  std::optional<Rows> optimiser(const Entry& entry);
  std::optional<Payload<fb::Training>> training();

 private:
  std::vector<std::uint8_t> read(std::uint64_t offset, std::uint64_t length);
  // Checks the chunk, and gives its payload to `use`. Refusals then name the chunk.
  template <class Table, class Use>
  auto with_chunk(const fb::ChunkRef& ref, const std::string& type, std::uint64_t number, const Use& use);

  std::istream& file_;
  std::uint64_t length_ = 0;
  Payload<fb::Root> root_;
  std::vector<Entry> entries_;
};

}  // namespace mscene
