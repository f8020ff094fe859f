#include "scene/mscene/chunk.h"

#include <xxhash.h>
#define ZSTD_STATIC_LINKING_ONLY  // For the names of parameters. It declares no function that is used here.
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <optional>

namespace msp::mscene {
namespace {

static_assert(std::endian::native == std::endian::little, "headers are copied as they lie in memory");

using Magic = std::array<char, 8>;
using Type = std::array<char, 16>;
constexpr Magic kFileMagic{'\x89', 'M', 'S', 'C', 'E', 'N', 'E', '\n'};
constexpr Magic kChunkMagic{'M', 'S', 'P', 'C', 'H', 'U', 'N', 'K'};
constexpr std::uint64_t kVersion = 1;
// Higher levels take several times as long, and find little more in the low bytes of floats.
constexpr int kZstdLevel = 1;
// A shorter one does not pay for its own code.
constexpr std::size_t kLeastPlaneBytes = 1024;
// A frame can be a little larger than what it holds.
constexpr std::uint64_t kMaxChunkBytes = kMaxPayloadBytes + (1 << 20);

// Both headers start with a magic and the checksum of all that follows it.
constexpr std::size_t kChecksummedFrom = 16;

struct StoredFileHeader {
  Magic magic = kFileMagic;
  std::uint64_t checksum = 0;
  std::uint64_t version = kVersion;
  FileHeader fields;
};
static_assert(sizeof(StoredFileHeader) == kFileHeaderBytes);

struct ChunkHeader {
  Magic magic = kChunkMagic;
  std::uint64_t checksum = 0;
  Type type{};
  std::uint64_t number = 0, frame_length = 0, payload_length = 0;
};
static_assert(sizeof(ChunkHeader) == kChunkHeaderBytes);

std::uint64_t checksum(std::span<const std::byte> bytes) {
  return XXH64(bytes.data() + kChecksummedFrom, bytes.size() - kChecksummedFrom, 0);
}

// Puts the header, with the checksum filled in, at the start of `bytes`.
template <class Header>
std::uint64_t seal(Header header, Bytes& bytes) {
  std::memcpy(bytes.data(), &header, sizeof header);
  header.checksum = checksum(bytes);
  std::memcpy(bytes.data(), &header, sizeof header);
  return header.checksum;
}

Type padded(std::string_view name) {
  Type type{};
  name.copy(type.data(), type.size());
  return type;
}

enum class Matches : bool { none, long_ones };

// Each plane is a block, and so has a Huffman code of its own. Short matches in rounded values are chance,
// and cost more bits and time than they save. Returns the length, or an error of zstd's.
std::size_t compress_planes(std::span<std::byte> frame, std::span<const std::byte> payload,
                            std::size_t plane_bytes, Matches matches) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  // The lowest levels use no Huffman codes without this parameter, which another release of zstd may lack.
  const bool always_codes =
      ZSTD_isError(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable)) == 0;
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel,
                         matches == Matches::none && always_codes ? ZSTD_minCLevel() : kZstdLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_hashLog, ZSTD_HASHLOG_MIN);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), payload.size());
  ZSTD_outBuffer out{frame.data(), frame.size(), 0};
  // The planes end the payload.
  for (ZSTD_inBuffer in{payload.data(), 0, 0}; in.size < payload.size();) {
    in.size += (payload.size() - in.size - 1) % plane_bytes + 1;
    const std::size_t left =
        ZSTD_compressStream2(context.get(), &out, &in, in.size < payload.size() ? ZSTD_e_flush : ZSTD_e_end);
    if (ZSTD_isError(left) != 0) return left;
    if (left != 0) fail(Status::internal, "a compressed chunk is larger than its bound");
  }
  return out.pos;
}

// Huffman codes alone decode half as fast again, so matches have to earn their place.
std::size_t compress_planes(std::span<std::byte> frame, std::span<const std::byte> payload,
                            std::size_t plane_bytes) {
  constexpr double kLeastSaving = 0.03;
  const std::size_t without = compress_planes(frame, payload, plane_bytes, Matches::none);
  const std::size_t with = compress_planes(frame, payload, plane_bytes, Matches::long_ones);
  if (ZSTD_isError(without) != 0) return without;
  if (ZSTD_isError(with) != 0 || double(with) < (1 - kLeastSaving) * double(without)) return with;
  return compress_planes(frame, payload, plane_bytes, Matches::none);
}

// Reads a file from end to end, in search of chunks.
class ChunkSearch {
 public:
  explicit ChunkSearch(const ByteSource& source) : source_(source) {}

  std::optional<FoundChunk> chunk_at(std::uint64_t offset) {
    ChunkHeader header;
    std::memcpy(static_cast<void*>(&header), read(offset, sizeof header).data(), sizeof header);
    if (header.magic != kChunkMagic ||
        header.frame_length > std::min(kMaxChunkBytes, source_.size() - offset) - sizeof header)
      return {};
    const ChunkRef ref{offset, sizeof header + header.frame_length, header.checksum};
    if (checksum(read(offset, ref.length)) != ref.checksum) return {};
    return FoundChunk{{header.type.begin(), std::ranges::find(header.type, 0)}, header.number, ref};
  }

  // The file's size if there is none.
  std::uint64_t next_magic(std::uint64_t offset) {
    constexpr std::uint64_t kLeastWindow = 256, kMostWindow = 1 << 20;
    for (std::uint64_t window = kLeastWindow; source_.size() - offset >= kChunkMagic.size();
         window = std::min(2 * window, kMostWindow)) {
      const Bytes bytes = read(offset, std::min(window, source_.size() - offset));
      const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      if (const std::size_t at = text.find({kChunkMagic.data(), kChunkMagic.size()}); at != text.npos)
        return offset + at;
      offset += bytes.size() - (kChunkMagic.size() - 1);
    }
    return source_.size();
  }

 private:
  // Accidents never come near this, but false headers that each claim the rest of the file would.
  Bytes read(std::uint64_t offset, std::uint64_t length) {
    constexpr std::uint64_t kMostPasses = 64;
    bytes_read_ += length;
    if (bytes_read_ / kMostPasses > source_.size()) fail(Status::corrupt, "it is full of false chunks");
    return source_.read(offset, length);
  }

  const ByteSource& source_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace

Bytes pack_file_header(const FileHeader& header) {
  Bytes bytes(kFileHeaderBytes);
  seal(StoredFileHeader{.fields = header}, bytes);
  return bytes;
}

FileHeader unpack_file_header(std::span<const std::byte> head, std::uint64_t file_size) {
  if (head.empty()) fail(Status::corrupt, "the file is empty");
  StoredFileHeader header;
  std::memcpy(static_cast<void*>(&header), head.data(), std::min(head.size(), sizeof header));
  if (header.magic != kFileMagic) fail(Status::corrupt, "not a .mscene file: it does not start as one");
  if (head.size() < sizeof header) fail(Status::corrupt, "truncated: it ends within its header");
  if (header.checksum != checksum(head.first(sizeof header))) {
    fail(Status::corrupt, "the header is damaged: its checksum does not match");
  }
  if (header.version != kVersion) {
    fail(Status::version, "it has format version {}, and this release reads version {}", header.version,
         kVersion);
  }
  if (file_size < header.fields.file_length) {
    fail(Status::corrupt, "truncated: it has {} of {} bytes", file_size, header.fields.file_length);
  }
  return header.fields;
}

Chunk pack_chunk(std::string_view type, std::uint64_t number, std::span<const std::byte> payload,
                 std::size_t plane_bytes) {
  if (payload.size() > kMaxPayloadBytes) {
    fail(Status::unsupported, "the {} chunk would hold {} bytes; the limit is {}", type, payload.size(),
         kMaxPayloadBytes);
  }
  Chunk chunk{Bytes(kChunkHeaderBytes + ZSTD_compressBound(payload.size()) + payload.size() / 64)};
  const std::span frame = std::span(chunk.bytes).subspan(kChunkHeaderBytes);
  const std::size_t length =
      plane_bytes >= kLeastPlaneBytes
          ? compress_planes(frame, payload, plane_bytes)
          : ZSTD_compress(frame.data(), frame.size(), payload.data(), payload.size(), kZstdLevel);
  if (ZSTD_isError(length) != 0) fail(Status::memory, "cannot compress: {}", ZSTD_getErrorName(length));
  chunk.bytes.resize(kChunkHeaderBytes + length);
  chunk.checksum = seal(
      ChunkHeader{
          .type = padded(type), .number = number, .frame_length = length, .payload_length = payload.size()},
      chunk.bytes);
  return chunk;
}

Bytes read_chunk(const ByteSource& source, std::uint64_t end, const ChunkRef& ref, std::string_view type,
                 std::uint64_t number) {
  if (ref.length <= kChunkHeaderBytes || ref.length > kMaxChunkBytes) {
    fail(Status::corrupt, "its length, {} bytes, is outside the limits of a chunk", ref.length);
  }
  if (ref.offset > end || ref.length > end - ref.offset) {
    fail(Status::corrupt, "its {} bytes at offset {} are out of bounds", ref.length, ref.offset);
  }
  const Bytes bytes = source.read(ref.offset, ref.length);
  ChunkHeader header;
  std::memcpy(static_cast<void*>(&header), bytes.data(), sizeof header);
  if (header.magic != kChunkMagic || header.checksum != ref.checksum || checksum(bytes) != ref.checksum) {
    fail(Status::corrupt, "damaged: the {} bytes at offset {} do not match their checksum", ref.length,
         ref.offset);
  }
  const std::span frame = std::span(bytes).subspan(kChunkHeaderBytes);
  if (header.type != padded(type) || header.number != number || header.frame_length != frame.size()) {
    fail(Status::corrupt, "the index points to another chunk, at offset {}", ref.offset);
  }
  if (header.payload_length > kMaxPayloadBytes) {
    fail(Status::corrupt, "it claims to hold {} bytes; the limit is {}", header.payload_length,
         kMaxPayloadBytes);
  }
  if (ZSTD_findFrameCompressedSize(frame.data(), frame.size()) != frame.size())
    fail(Status::corrupt, "it does not decompress as one frame");
  Bytes payload(header.payload_length);
  const std::size_t length = ZSTD_decompress(payload.data(), payload.size(), frame.data(), frame.size());
  if (ZSTD_getErrorCode(length) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  if (length != payload.size())
    fail(Status::corrupt, "it does not decompress to the {} bytes that it claims", payload.size());
  return payload;
}

std::vector<FoundChunk> find_chunks(const ByteSource& source, const Monitor& monitor) {
  ChunkSearch search(source);
  std::vector<FoundChunk> chunks;
  for (std::uint64_t offset = 0; source.size() - offset > kChunkHeaderBytes;) {
    monitor.progress("finding chunks", offset, source.size());
    if (std::optional<FoundChunk> chunk = search.chunk_at(offset)) {
      offset += chunks.emplace_back(*std::move(chunk)).ref.length;
    } else {
      offset = search.next_magic(offset + 1);
    }
  }
  return chunks;
}

}  // namespace msp::mscene
