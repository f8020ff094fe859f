#include "map/geotiff.h"

#include <zlib.h>

#include <bit>
#include <new>
#include <string>

#include "map/geo_keys.h"

namespace msp {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kBigHeaderBytes = 16;
// More than a directory takes, but for its lists of tiles.
constexpr std::uint64_t kDirectoryBytes = 1024;

enum Tag : std::uint16_t {
  kWidth = 256,
  kHeight = 257,
  kBitsPerSample = 258,
  kCompression = 259,
  kPhotometric = 262,
  kSamplesPerPixel = 277,
  kPlanarConfiguration = 284,
  kPredictor = 317,
  kTileWidth = 322,
  kTileHeight = 323,
  kTileOffsets = 324,
  kTileLengths = 325,
  kExtraSamples = 338,
  kSampleFormat = 339,
  kPixelScale = 33550,
  kTiePoint = 33922,
  kGeoKeys = 34735,
  kGdalNoData = 42113,
};
using Shorts = std::vector<std::uint16_t>;
using Longs = std::vector<std::uint32_t>;

template <class T>
constexpr std::uint16_t kType = std::is_same_v<T, char>            ? 2
                                : std::is_same_v<T, std::uint16_t> ? 3
                                : std::is_same_v<T, std::uint32_t> ? 4
                                : std::is_same_v<T, double>        ? 12
                                                                   : 16;

std::string bytes_of(std::uint64_t value, std::size_t length) {
  return {reinterpret_cast<const char*>(&value), length};
}

// Appends an image's directory to a file, with the values that do not fit in it.
class Directory {
 public:
  Directory(OutputFile& file, bool big) : file_(file), big_(big), word_(big ? 8 : 4) {}

  // In the order of the tags.
  template <class Values>
  void add(Tag tag, const Values& values) {
    const std::span bytes = std::as_bytes(std::span(values));
    std::string field = bytes.size() > word_
                            ? bytes_of(append(bytes), word_)
                            : std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    field.resize(word_);
    entries_ += bytes_of(tag, 2) + bytes_of(kType<typename Values::value_type>, 2) +
                bytes_of(values.size(), word_) + field;
    ++count_;
  }

  // Also writes the file's header, which points to it.
  void write() {
    const std::string table = bytes_of(count_, big_ ? 8 : 2) + entries_ + bytes_of(0, word_);
    const std::string header = "II" + (big_ ? bytes_of(43, 2) + bytes_of(8, 4) : bytes_of(42, 2)) +
                               bytes_of(append(std::as_bytes(std::span(table))), word_);
    file_.write_at(0, std::as_bytes(std::span(header)));
  }

 private:
  std::uint64_t append(std::span<const std::byte> bytes) {
    const std::uint64_t offset = file_.size() + file_.size() % 2;
    file_.write_at(offset, bytes);
    return offset;
  }

  OutputFile& file_;
  bool big_;
  std::size_t word_;
  std::string entries_;
  std::uint64_t count_ = 0;
};

std::uint64_t tiles_along(std::uint64_t pixels) {
  return (pixels + GeoTiff::kTileSide - 1) / GeoTiff::kTileSide;
}

}  // namespace

GeoTiff::GeoTiff(const std::filesystem::path& path, const Raster& raster, Pixel pixel)
    : file_(path),
      raster_(raster),
      pixel_(pixel),
      offsets_(tiles_along(raster.width) * tiles_along(raster.height)),
      lengths_(offsets_.size()) {
  file_.write(std::string(kBigHeaderBytes, 0));
}

std::vector<std::byte> GeoTiff::pack(std::vector<std::uint32_t> pixels) const {
  // TIFF's horizontal predictor: each sample less the one to its left.
  auto* bytes = reinterpret_cast<Bytef*>(pixels.data());
  for (std::size_t i = pixels.size() - 1; i > 0; --i) {
    if (i % kTileSide == 0) continue;
    if (pixel_ == Pixel::height32) {
      pixels[i] -= pixels[i - 1];
    } else {
      for (std::size_t at = 4 * i; at < 4 * i + 4; ++at) bytes[at] -= bytes[at - 4];
    }
  }
  uLongf length = compressBound(4 * pixels.size());
  std::vector<std::byte> packed(length);
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &length, bytes, 4 * pixels.size(), Z_BEST_SPEED) !=
      Z_OK)
    throw std::bad_alloc();
  packed.resize(length);
  return packed;
}

void GeoTiff::add_tile(std::uint32_t column, std::uint32_t row, std::span<const std::byte> packed) {
  const std::uint64_t tile = row * tiles_along(raster_.width) + column;
  offsets_.at(tile) = file_.size();
  lengths_[tile] = packed.size();
  file_.write(packed);
}

void GeoTiff::finish(std::uint64_t most_classic_bytes) {
  constexpr std::uint16_t kDeflate = 8, kGrey = 1, kRgb = 2, kInterleaved = 1, kHorizontal = 2,
                          kPlainAlpha = 2, kFloat = 3;
  const bool big = file_.size() + 8 * offsets_.size() + kDirectoryBytes > most_classic_bytes;
  const bool colour = pixel_ == Pixel::rgba8;
  const Shorts bits = colour ? Shorts{8, 8, 8, 8} : Shorts{32};
  Directory directory(file_, big);
  directory.add(kWidth, Longs{raster_.width});
  directory.add(kHeight, Longs{raster_.height});
  directory.add(kBitsPerSample, bits);
  directory.add(kCompression, Shorts{kDeflate});
  directory.add(kPhotometric, Shorts{colour ? kRgb : kGrey});
  directory.add(kSamplesPerPixel, Shorts{std::uint16_t(bits.size())});
  directory.add(kPlanarConfiguration, Shorts{kInterleaved});
  directory.add(kPredictor, Shorts{kHorizontal});
  directory.add(kTileWidth, Longs{kTileSide});
  directory.add(kTileHeight, Longs{kTileSide});
  big ? directory.add(kTileOffsets, offsets_)
      : directory.add(kTileOffsets, Longs(offsets_.begin(), offsets_.end()));
  directory.add(kTileLengths, lengths_);
  colour ? directory.add(kExtraSamples, Shorts{kPlainAlpha}) : directory.add(kSampleFormat, Shorts{kFloat});
  directory.add(kPixelScale, std::vector<double>{raster_.pixel, raster_.pixel, 0});
  directory.add(kTiePoint, std::vector<double>{0, 0, 0, raster_.west, raster_.north, 0});
  if (raster_.code != 0) directory.add(kGeoKeys, projected_geo_keys(raster_.code));
  if (!colour) directory.add(kGdalNoData, std::to_string(int(kNoHeight)) + '\0');
  directory.write();
}

}  // namespace msp
