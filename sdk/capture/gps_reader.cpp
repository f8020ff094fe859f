#include <libexif/exif-data.h>
#include <libexif/exif-loader.h>

#include <algorithm>
#include <cmath>

#include "capture/gps.h"
#include "core/file.h"
#include "core/parallel.h"
#include "core/shared_progress.h"

namespace msp {
namespace {

using Exif = std::unique_ptr<ExifData, decltype(&exif_data_unref)>;

// Null if there is none.
Exif load_exif(const ByteSource& file) {
  constexpr std::uint64_t kPiece = 16 << 10;
  const std::unique_ptr<ExifLoader, decltype(&exif_loader_unref)> loader(exif_loader_new(),
                                                                         exif_loader_unref);
  for (std::uint64_t offset = 0; offset < file.size(); offset += kPiece) {
    std::vector<std::byte> piece = file.read(offset, std::min(kPiece, file.size() - offset));
    if (exif_loader_write(loader.get(), reinterpret_cast<unsigned char*>(piece.data()), piece.size()) == 0)
      break;
  }
  return {exif_loader_get_data(loader.get()), exif_data_unref};
}

// A tag's whole, sixtieths and so on, negated if the tag before it starts with one of `negatives`. NaN if it
// is absent.
double signed_value(ExifData& exif, int tag, std::initializer_list<unsigned char> negatives) {
  const ExifEntry* value = exif_content_get_entry(exif.ifd[EXIF_IFD_GPS], ExifTag(tag));
  const ExifEntry* sign = exif_content_get_entry(exif.ifd[EXIF_IFD_GPS], ExifTag(tag - 1));
  constexpr std::size_t kPartBytes = 8;
  if (value == nullptr || value->size < kPartBytes ||
      (value->format != EXIF_FORMAT_RATIONAL && value->format != EXIF_FORMAT_SRATIONAL)) {
    return NAN;
  }
  double sum = 0;
  for (std::size_t part = 0; part < std::min<std::size_t>(value->size / kPartBytes, 3); ++part) {
    const auto [above, below] =
        exif_get_rational(value->data + part * kPartBytes, exif_data_get_byte_order(&exif));
    if (part > 0 && above == 0) continue;  // Unused parts may be 0/0.
    if (below == 0) return NAN;
    sum += (value->format == EXIF_FORMAT_SRATIONAL ? double(std::int32_t(above)) : above) / below /
           std::pow(60, part);
  }
  return sign != nullptr && sign->size > 0 && std::ranges::count(negatives, sign->data[0]) > 0 ? -abs(sum)
                                                                                               : sum;
}

std::optional<Geodetic> read_fix(const std::filesystem::path& file) {
  const Exif exif = load_exif(*open_file(file));
  if (!exif) return {};
  // The ellipsoid, and since Exif 3.0 the sea.
  const std::initializer_list<unsigned char> below{1, 3};
  const Geodetic fix{signed_value(*exif, EXIF_TAG_GPS_LATITUDE, {'S'}),
                     signed_value(*exif, EXIF_TAG_GPS_LONGITUDE, {'W'}),
                     signed_value(*exif, EXIF_TAG_GPS_ALTITUDE, below)};
  // Receivers with no fix write zeros.
  const bool found =
      abs(fix.latitude) <= 90 && abs(fix.longitude) <= 180 && (fix.latitude != 0 || fix.longitude != 0);
  return found ? std::optional(fix) : std::nullopt;
}

}  // namespace

GpsFixes read_gps(const std::vector<Photo>& photos, const Monitor& monitor) {
  GpsFixes fixes(photos.size());
  SharedProgress progress(monitor, "reading GPS", photos.size());
  for_each_index("reading GPS", photos.size(), [&](std::size_t i) {
    if (const auto* file = std::get_if<std::filesystem::path>(&photos[i].source)) fixes[i] = read_fix(*file);
    progress.step();
  });
  return fixes;
}

}  // namespace msp
