#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <memory>

#include "capture/codecs.h"
#include "capture/image_io.h"
#include "core/error.h"
#include "core/file.h"

namespace msp {
namespace {

using Handle = std::unique_ptr<void, decltype(&tjDestroy)>;

Handle owned(tjhandle handle) {
  if (handle == nullptr) throw std::bad_alloc();
  return {handle, tjDestroy};
}

const unsigned char* data_of(const std::vector<std::byte>& bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

[[noreturn]] void fail_damaged(const ByteSource& file, const char* cause) {
  fail(Status::corrupt, "{}: truncated or damaged JPEG image: {}", file.name(), cause);
}

// Some phones leave zeros in the last three bytes of a sequential scan's header. They mean nothing there, but
// libjpeg would warn, and a warning must stay an error.
void mend_scan_header(std::span<std::byte> bytes) {
  constexpr int kMarker = 0xFF, kBaselineFrame = 0xC0, kExtendedFrame = 0xC1, kScan = 0xDA;
  constexpr std::array kAllCoefficients{std::byte{0}, std::byte{63}, std::byte{0}};
  const auto at = [&](std::size_t place) { return std::to_integer<std::size_t>(bytes[place]); };
  bool is_sequential = false;
  for (std::size_t start = 2; start + 4 <= bytes.size() && at(start) == kMarker;) {
    const std::size_t kind = at(start + 1), end = start + 2 + (at(start + 2) << 8 | at(start + 3));
    is_sequential = is_sequential || kind == kBaselineFrame || kind == kExtendedFrame;
    if (kind == kScan) {
      if (is_sequential && end <= bytes.size())
        std::ranges::copy(kAllCoefficients, &bytes[end - kAllCoefficients.size()]);
      return;
    }
    start = end;
  }
}

}  // namespace

ImageSize jpeg_size(const ByteSource& file) {
  // Metadata of any length comes before the size, so read more until the header is whole.
  for (std::uint64_t length = 16 << 10;; length *= 8) {
    const std::vector<std::byte> start = file.read(0, std::min(length, file.size()));
    const Handle decoder = owned(tjInitDecompress());
    int width = 0, height = 0, subsampling = 0, colour_space = 0;
    // An unusual chroma subsampling fails here, yet gives the size and decodes.
    const int status = tjDecompressHeader3(decoder.get(), data_of(start), start.size(), &width, &height,
                                           &subsampling, &colour_space);
    if (colour_space == TJCS_CMYK || colour_space == TJCS_YCCK) {
      fail(Status::unsupported, "{}: CMYK JPEG images are not supported; save it as RGB", file.name());
    }
    if (width > 0 && height > 0) return {std::uint32_t(width), std::uint32_t(height)};
    if (start.size() == file.size()) {
      fail_damaged(file, status != 0 ? tjGetErrorStr2(decoder.get()) : "it holds no picture");
    }
  }
}

void decode_jpeg(const ByteSource& file, Image& image) {
  std::vector<std::byte> bytes = file.read(0, file.size());
  mend_scan_header(bytes);
  const Handle decoder = owned(tjInitDecompress());
  // To libjpeg, missing or garbled data is only a warning, after which it makes pixels up.
  constexpr int kFlags = TJFLAG_ACCURATEDCT | TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS;
  if (tjDecompress2(decoder.get(), data_of(bytes), bytes.size(),
                    reinterpret_cast<unsigned char*>(image.pixels.data()), int(image.width), 0,
                    int(image.height), TJPF_RGBA, kFlags) != 0) {
    fail_damaged(file, tjGetErrorStr2(decoder.get()));
  }
}

std::vector<std::byte> encode_jpeg(const std::filesystem::path& file, const Image& image) {
  constexpr int kQuality = 95;
  const Handle encoder = owned(tjInitCompress());
  unsigned char* data = nullptr;
  unsigned long length = 0;
  const int status = tjCompress2(encoder.get(), reinterpret_cast<const unsigned char*>(image.pixels.data()),
                                 int(image.width), 0, int(image.height), TJPF_RGBA, &data, &length,
                                 TJSAMP_444, kQuality, TJFLAG_ACCURATEDCT);
  const std::unique_ptr<unsigned char, decltype(&tjFree)> bytes(data, tjFree);
  if (status != 0)
    fail(Status::argument, "{}: cannot encode: {}", file.string(), tjGetErrorStr2(encoder.get()));
  const auto encoded = std::as_bytes(std::span(bytes.get(), length));
  return {encoded.begin(), encoded.end()};
}

void write_jpeg(const std::filesystem::path& file, const Image& image) {
  write_file(file, encode_jpeg(file, image));
}

}  // namespace msp
