#include <spng.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "capture/codecs.h"
#include "capture/image_io.h"
#include "core/error.h"
#include "core/file.h"
#include "core/memory.h"

namespace msp {
namespace {

using Context = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

Context new_context(int flags) {
  Context context(spng_ctx_new(flags), spng_ctx_free);
  if (!context) throw std::bad_alloc();
  return context;
}

void check_read(int result, const ByteSource& file) {
  if (result == SPNG_EMEM) throw std::bad_alloc();
  if (result != SPNG_OK) {
    fail(Status::corrupt, "{}: truncated or damaged PNG image: {}", file.name(), spng_strerror(result));
  }
}

void encode(const std::filesystem::path& file, ImageSize size, spng_color_type colour_type,
            std::uint8_t bit_depth, std::span<const std::byte> samples) {
  const auto check = [&](int result) {
    if (result == SPNG_EMEM) throw std::bad_alloc();
    if (result != SPNG_OK)
      fail(Status::argument, "{}: cannot encode: {}", file.string(), spng_strerror(result));
  };
  const Context context = new_context(SPNG_CTX_ENCODER);
  spng_ihdr header{size.width, size.height, bit_depth, std::uint8_t(colour_type)};
  check(spng_set_ihdr(context.get(), &header));
  check(spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1));
  // The defaults take several times as long, for files that are little smaller.
  check(spng_set_option(context.get(), SPNG_IMG_COMPRESSION_LEVEL, 2));
  check(spng_set_option(context.get(), SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_UP));
  check(spng_encode_image(context.get(), samples.data(), samples.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE));

  std::size_t length = 0;
  int result = SPNG_OK;
  const std::unique_ptr<void, decltype(&std::free)> bytes(
      spng_get_png_buffer(context.get(), &length, &result), std::free);
  check(result);
  write_file(file, std::span(static_cast<const std::byte*>(bytes.get()), length));
}

std::uint8_t times_alpha(unsigned value, unsigned alpha) { return (value * alpha + 127) / 255; }

std::uint8_t over_alpha(unsigned value, unsigned alpha) {
  return alpha == 0 ? 0 : std::min(255U, (value * 255 + alpha / 2) / alpha);
}

spng_ihdr read_header(const ByteSource& file) {
  constexpr std::uint64_t kHeaderBytes = 33;  // The signature and the IHDR chunk.
  const std::vector<std::byte> start = file.read(0, kHeaderBytes);
  const Context context = new_context(0);
  check_read(spng_set_png_buffer(context.get(), start.data(), start.size()), file);
  spng_ihdr header{};
  check_read(spng_get_ihdr(context.get(), &header), file);
  return header;
}

void decode_samples(const ByteSource& file, spng_format format, std::span<std::byte> samples) {
  constexpr std::size_t kMaxMetadataBytes = 64 << 20;  // Once decompressed.
  const std::vector<std::byte> bytes = file.read(0, file.size());
  const Context context = new_context(0);
  check_read(spng_set_chunk_limits(context.get(), kMaxMetadataBytes, kMaxMetadataBytes), file);
  // By default a damaged transparency chunk would be dropped without a word.
  check_read(spng_set_crc_action(context.get(), SPNG_CRC_ERROR, SPNG_CRC_ERROR), file);
  check_read(spng_set_png_buffer(context.get(), bytes.data(), bytes.size()), file);
  const auto decode = [&] {
    return spng_decode_image(context.get(), samples.data(), samples.size(), format,
                             format == SPNG_FMT_PNG ? 0 : SPNG_DECODE_TRNS);
  };
  check_read(with_enough_memory(decode), file);
  // Reads on to the end, past the checksum of the last pixels.
  check_read(spng_decode_chunks(context.get()), file);
  // spng does not look at the checksum that ends the file.
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.rfind("IEND\xae\x42\x60\x82") == text.npos) check_read(SPNG_EOF, file);
}

}  // namespace

ImageSize png_size(const ByteSource& file) {
  const spng_ihdr header = read_header(file);
  return {header.width, header.height};
}

void decode_png(const ByteSource& file, Image& image) {
  decode_samples(file, SPNG_FMT_RGBA8, std::as_writable_bytes(std::span(image.pixels)));
  for (Rgba8& p : image.pixels) {
    if (p.a != 255) p = {times_alpha(p.r, p.a), times_alpha(p.g, p.a), times_alpha(p.b, p.a), p.a};
  }
}

std::vector<std::uint16_t> decode_grey_png(const std::filesystem::path& file, ImageSize size) {
  const auto source = open_file(file);
  const bool is_png = source->read(0, 1).front() == std::byte{0x89};
  const spng_ihdr header = is_png ? read_header(*source) : spng_ihdr{};
  if (header.bit_depth != 16 || header.color_type != SPNG_COLOR_TYPE_GRAYSCALE) {
    fail(Status::unsupported, "{}: a depth map must be a 16-bit grey PNG", source->name());
  }
  std::vector<std::uint16_t> levels(std::size_t{size.width} * size.height);
  decode_samples(*source, SPNG_FMT_PNG, std::as_writable_bytes(std::span(levels)));
  return levels;
}

void write_png(const std::filesystem::path& file, const Image& image) {
  const bool opaque = std::ranges::all_of(image.pixels, [](const Rgba8& p) { return p.a == 255; });
  std::vector<std::uint8_t> samples(image.pixels.size() * (opaque ? 3 : 4));
  std::uint8_t* sample = samples.data();
  for (const Rgba8& p : image.pixels) {
    for (const std::uint8_t value : {p.r, p.g, p.b}) *sample++ = opaque ? value : over_alpha(value, p.a);
    if (!opaque) *sample++ = p.a;
  }
  encode(file, {image.width, image.height},
         opaque ? SPNG_COLOR_TYPE_TRUECOLOR : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA, 8,
         std::as_bytes(std::span(samples)));
}

void write_png(const std::filesystem::path& file, ImageSize size, std::span<const std::uint16_t> grey) {
  encode(file, size, SPNG_COLOR_TYPE_GRAYSCALE, 16, std::as_bytes(grey));
}

}  // namespace msp
