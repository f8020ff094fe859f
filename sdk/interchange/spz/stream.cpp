#include "interchange/spz/stream.h"

#include <cstring>

#include "core/error.h"
#include "core/parallel.h"
#include "interchange/spz/packing.h"

namespace msp::spz {
namespace {

constexpr std::uint32_t kAxesExtension = 0xadbe0003, kGeoreferenceExtension = 0x4e530001;
constexpr std::uint64_t kSlabSplats = 32 * Intake::kBatch;

template <class T>
std::span<std::byte> bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

bool is_gzip(const ByteRange& range) {
  return range.length >= 2 && range.read_at<std::uint16_t>(0) == 0x8b1f;
}

bool states_axes(const ExtensionHeader& extension) {
  return extension.type == kAxesExtension && extension.length == sizeof(std::uint32_t);
}

}  // namespace

Header read_header(const ByteRange& range) {
  // The reference library's limit, which gzip cannot reach.
  constexpr std::uint64_t kMostSplatsInAByte = 1024 / 9;
  Header header{.magic = 0};
  const bool is_wrapped = is_gzip(range);
  if (is_wrapped) {
    GzipDecompressor(range).read(bytes_of(header));
  } else if (range.length >= sizeof header) {
    header = range.read_at<Header>(0);
  }
  if (header.magic != kMagic) fail(Status::corrupt, "it is not an SPZ file");
  if (header.version > kZstdVersion)
    fail(Status::version, "it is SPZ version {}, and 1 to {} can be read", header.version, kZstdVersion);
  if (header.version == 0 || is_wrapped != (header.version < kZstdVersion))
    fail(Status::corrupt, "it is not compressed as SPZ version {} is", header.version);
  if (header.sh_degree > kMaxStoredShDegree)
    fail(Status::corrupt, "its SH degree is {}, not 0 to {}", header.sh_degree, kMaxStoredShDegree);
  if (header.version > 1 && header.fraction_bits > 31)
    fail(Status::corrupt, "its positions have {} fraction bits", header.fraction_bits);
  if (header.count > range.length * kMostSplatsInAByte)
    fail(Status::corrupt, "its header lists {} splats, too many for {} bytes", header.count, range.length);
  return header;
}

Stream::Stream(const ByteRange& range, const Monitor& monitor) : header_(read_header(range)) {
  if (header_.version < kZstdVersion) {
    open_gzip(range, monitor);
  } else {
    open_zstd(range);
  }
}

// The only way to an array's start is through all before it. Going on to the end also tests the checksum.
void Stream::open_gzip(const ByteRange& range, const Monitor& monitor) {
  GzipDecompressor scout(range);
  scout.skip(sizeof header_);
  std::uint64_t done = 0, total = 0;
  for (int array = 0; array < kArrayCount; ++array) total += header_.length(array);
  for (int array = 0; array < header_.filled_arrays(); ++array) {
    arrays_[array] = std::make_unique<GzipDecompressor>(scout);
    for (std::uint64_t first = 0; first < header_.count; first += kSlabSplats) {
      const std::uint64_t bytes = std::min(kSlabSplats, header_.count - first) * header_.width(array);
      scout.skip(bytes);
      monitor.progress("checking", done += bytes, total);
    }
  }
  if ((header_.flags & kHasExtensions) == 0) {
    if (std::byte more{}; !scout.try_read(bytes_of(more))) return;
    for (std::vector<std::byte> rest(kSlabSplats); scout.try_read(rest);)
      monitor.progress("checking", done, total);
    monitor.warn(fmt::format("{}: ignoring data after the {} splats that its header lists",
                             range.source->name(), header_.count));
  }
  for (ExtensionHeader extension; scout.try_read(bytes_of(extension));) {
    if (extension.type == kGeoreferenceExtension) has_georeference_ = true;
    if (states_axes(extension)) {
      scout.read(bytes_of(stated_axes_.emplace()));
    } else {
      scout.skip(extension.length);
    }
  }
}

void Stream::open_zstd(const ByteRange& range) {
  const std::uint64_t table = range.read_at<ZstdHeader>(0).table_offset;
  if (table < sizeof(ZstdHeader)) fail(Status::corrupt, "its table of streams lies within its header");
  if (header_.streams != header_.filled_arrays())
    fail(Status::corrupt, "it has {} streams, not {}", header_.streams, header_.filled_arrays());
  const ByteRange preamble = range.part(0, table);
  for (std::uint64_t offset = sizeof(ZstdHeader); (header_.flags & kHasExtensions) != 0 && offset < table;) {
    const auto extension = preamble.read_at<ExtensionHeader>(offset);
    const ByteRange payload = preamble.part(offset + sizeof extension, extension.length);
    if (extension.type == kGeoreferenceExtension) has_georeference_ = true;
    if (states_axes(extension)) stated_axes_ = payload.read_at<std::uint32_t>(0);
    offset += sizeof extension + extension.length;
  }
  std::uint64_t offset = table + header_.streams * sizeof(TableRow);
  for (int array = 0; array < header_.streams; ++array) {
    const auto row = range.read_at<TableRow>(table + array * sizeof(TableRow));
    if (row.length != header_.length(array)) {
      fail(Status::corrupt, "stream {} has {} bytes, and {} splats need {}", array, row.length, header_.count,
           header_.length(array));
    }
    arrays_[array] = zstd_decompressor(range.part(offset, row.stored_length));
    offset += row.stored_length;
  }
}

void Stream::feed(Intake& intake, const std::function<void(std::span<Splat>)>& place) && {
  Arrays slab;
  for (std::uint64_t done = 0; done < header_.count; done += kSlabSplats) {
    const std::uint64_t count = std::min(kSlabSplats, header_.count - done);
    for_each_index("decompressing", header_.filled_arrays(), [&](std::size_t array) {
      slab[array].resize(count * header_.width(int(array)));
      arrays_[array]->read(std::as_writable_bytes(std::span(slab[array])));
    });
    intake.read(count, [&](std::uint64_t first, std::span<Splat> splats) {
      for (Splat& splat : splats) splat = unpack(header_, slab, first++);
      place(splats);
    });
  }
  for (int array = 0; header_.version == kZstdVersion && array < header_.streams; ++array) {
    if (std::byte more{}; arrays_[array]->try_read(bytes_of(more)))
      fail(Status::corrupt, "stream {} holds more than its table says", array);
  }
}

}  // namespace msp::spz
