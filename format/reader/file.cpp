// The file's header, and its chunks.
#include <zstd.h>

#include <algorithm>

#include "tables.h"
#include "xxh64.h"

namespace mscene {
namespace {

using Bytes = std::vector<std::uint8_t>;
using u64 = std::uint64_t;

constexpr u64 kHeaderBytes = 56;  // Of the file, and of a chunk.
constexpr u64 kHeadBytes = 16384, kMostPayloadBytes = 64 << 20, kMostChunkBytes = 65 << 20;

bool has_text(const Bytes& bytes, std::size_t offset, const std::string& text) {
  return std::memcmp(&bytes[offset], text.data(), text.size()) == 0;
}

// Both kinds of header give the checksum of all that follows it.
bool checksum_holds(const Bytes& bytes) {
  return number_at<u64>(bytes, 8) == xxh64(std::span(bytes).subspan(16));
}

Bytes unpack(const Bytes& chunk, u64 checksum, std::string type, u64 number) {
  require(has_text(chunk, 0, "MSPCHUNK"), "there is no chunk there");
  require(checksum_holds(chunk), "its checksum does not hold");
  require(number_at<u64>(chunk, 8) == checksum, "it is not the chunk that was referred to");
  type.resize(16);
  require(has_text(chunk, 16, type) && number_at<u64>(chunk, 32) == number, "it has another type or number");
  const auto frame = std::span(chunk).subspan(kHeaderBytes);
  require(number_at<u64>(chunk, 40) == frame.size() &&
              ZSTD_findFrameCompressedSize(frame.data(), frame.size()) == frame.size(),
          "it does not hold exactly one frame");
  require(number_at<u64>(chunk, 48) <= kMostPayloadBytes, "its payload is over the limit");
  Bytes payload(number_at<u64>(chunk, 48));
  require(ZSTD_decompress(payload.data(), payload.size(), frame.data(), frame.size()) == payload.size(),
          "its frame does not give the stated length");
  return payload;
}

}  // namespace

Bytes Reader::read(u64 offset, u64 length) {
  require(length <= length_ && offset <= length_ - length, "it lies past the end of the file");
  Bytes bytes(length);
  file_.clear();
  file_.seekg(std::streamoff(offset)).read(reinterpret_cast<char*>(bytes.data()), std::streamsize(length));
  require(file_.good(), "the file could not be read");
  return bytes;
}

template <class Table, class Use>
auto Reader::with_chunk(const fb::ChunkRef& ref, const std::string& type, u64 number, const Use& use) {
  try {
    require(ref.length() >= kHeaderBytes && ref.length() <= kMostChunkBytes, "its length is out of range");
    Payload<Table> payload{unpack(read(ref.offset(), ref.length()), ref.checksum(), type, number)};
    require(flatbuffers::Verifier(payload.bytes.data(), payload.bytes.size()).template VerifyBuffer<Table>(),
            "its FlatBuffer does not fit the schema");
    return use(payload);
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.kind, type + " chunk " + std::to_string(number) + ": " + refusal.what());
  }
}

Reader::Reader(std::istream& file) : file_(file) {
  const std::streamoff size = file.seekg(0, std::ios::end).tellg();
  require(size >= 0, "the file could not be read");
  length_ = size;
  require(length_ >= kHeaderBytes, "the file is too short for a header");
  const Bytes header = read(0, kHeaderBytes);
  require(has_text(header, 0, "\x89MSCENE\n"), "it is not an .mscene file");
  require(checksum_holds(header), "the header's checksum does not hold");
  if (const auto version = number_at<u64>(header, 16); version != 1)
    throw Refusal(Refusal::unsupported, "it has format version " + std::to_string(version));
  require(number_at<u64>(header, 24) <= length_, "the file is truncated");
  length_ = number_at<u64>(header, 24);
  const fb::ChunkRef ref(number_at<u64>(header, 32), number_at<u64>(header, 40), number_at<u64>(header, 48));
  require(ref.offset() <= kHeadBytes && ref.length() <= kHeadBytes - ref.offset(),
          "the root does not lie in the first 16 KiB");
  root_ = with_chunk<fb::Root>(ref, "root", 0, [&](Payload<fb::Root>& root) {
    entries_ = decode_root(*root);
    return std::move(root);
  });
}

std::vector<Entry> Reader::children(const Entry& entry) {
  if (!entry.children) return {};
  return with_chunk<fb::Index>(*entry.children, "index", entry.first_tile,
                               [&](const auto& index) { return decode_index(*index, entry); });
}

Tile Reader::splats(const Entry& entry) {
  const std::optional<fb::ChunkRef>& ref = entry.tile ? entry.tile : entry.merged;
  if (!ref) return {};
  return with_chunk<fb::Tile>(*ref, entry.tile ? "tile" : "merged", entry.first_tile, [&](const auto& tile) {
    return decode_tile(*tile, entry, root_->sh_degree());
  });
}

std::optional<Rows> Reader::optimiser(const Entry& entry) {
  if (!root_->checkpoint() || !entry.tile) return {};
  require(entry.optimiser.has_value(), "a tile of a checkpoint has no optimiser chunk");
  return with_chunk<fb::Optimiser>(*entry.optimiser, "optimiser", entry.first_tile,
                                   [&](const auto& state) { return decode_optimiser(*state, entry); });
}

std::optional<Payload<fb::Training>> Reader::training() {
  for (const fb::Attachment* attachment : *root_->attachments()) {
    if (attachment->type()->str() == "training")
      return with_chunk<fb::Training>(*attachment->chunk(), "training", 0,
                                      [](auto& all) { return std::move(all); });
  }
  return {};
}

}  // namespace mscene
