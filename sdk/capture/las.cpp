#include "capture/las.h"

#include <algorithm>
#include <cstring>

#include "core/text.h"
#include "map/geo_keys.h"
#include "scene/validity.h"

namespace msp {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::uint64_t kHeaderBytes = 227, kHeaderBytes14 = 375, kMaxRecordBytes = 1 << 20;
constexpr std::uint32_t kMaxRecords = 1 << 16;
constexpr std::uint8_t kFirstExtendedFormat = 6, kLowNoise = 7, kHighNoise = 18;

// Of each point format. Those without colour have it at 0.
struct Layout {
  std::uint16_t bytes, colour;
};
constexpr std::array<Layout, 11> kLayouts{{{20, 0},
                                           {28, 0},
                                           {26, 20},
                                           {34, 28},
                                           {57, 0},
                                           {63, 28},
                                           {30, 0},
                                           {36, 30},
                                           {38, 30},
                                           {59, 0},
                                           {67, 30}}};

template <class T>
T field(const Bytes& bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

template <class T>
std::vector<T> array_in(const Bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = field<T>(bytes, i * sizeof(T));
  return values;
}

// Up to the first zero.
std::string text_in(std::span<const std::byte> bytes) {
  const auto* text = reinterpret_cast<const char*>(bytes.data());
  return {text, std::find(text, text + bytes.size(), '\0')};
}

Bytes read_part(const ByteSource& source, std::uint64_t offset, std::uint64_t length, const char* part) {
  if (offset > source.size() || length > source.size() - offset)
    fail(Status::corrupt, "truncated: it ends within its {}", part);
  return source.read(offset, length);
}

struct Records {
  std::string wkt;
  GeoKeys keys;
  Bytes codec;  // LASzip's.
};

// Goes through a list of variable-length records, whose lengths are of type Length.
template <class Length>
void find_records(const ByteSource& source, std::uint64_t offset, std::uint32_t count, Records& found) {
  if (count > kMaxRecords)
    fail(Status::unsupported, "it lists {} records, and the limit is {}", count, kMaxRecords);
  for (std::uint32_t index = 0; index < count; ++index) {
    const Bytes head = read_part(source, offset, 52 + sizeof(Length), "records");
    const std::uint64_t length = std::min<std::uint64_t>(field<Length>(head, 20), source.size());
    offset += head.size();
    const std::string user = text_in(std::span(head).subspan(2, 16));
    if ((user == "LASF_Projection" || user == "laszip encoded") && length <= kMaxRecordBytes) {
      const Bytes content = read_part(source, offset, length, "records");
      const auto id = field<std::uint16_t>(head, 18);
      if (id == 2112) found.wkt = tidy_crs(text_in(content));
      if (id == 22204) found.codec = content;
      if (id == 34735) found.keys.directory = array_in<std::uint16_t>(content);
      if (id == 34736) found.keys.numbers = array_in<double>(content);
    }
    offset += length;
  }
}

std::optional<StatedCrs> crs_of(const Records& records) {
  const std::string wkt = lower_case(records.wkt);
  if (wkt.starts_with("local_cs") || wkt.starts_with("engcrs")) return {};
  if (wkt.find('[') == std::string::npos) return read_geo_keys(records.keys);
  return StatedCrs{.definition = records.wkt, .height_unit = read_height_unit(records.keys)};
}

// LASzip trusts its list of a point's items, each a type, a size and a version.
void check_codec(const Bytes& codec) {
  constexpr std::size_t kFirstItem = 34, kItemBytes = 6;
  bool sound =
      codec.size() > kFirstItem && codec.size() == kFirstItem + kItemBytes * field<std::uint16_t>(codec, 32);
  for (std::size_t at = kFirstItem; sound && at < codec.size(); at += kItemBytes)
    sound = field<std::uint16_t>(codec, at + 4) != 0;
  if (!sound)
    fail(Status::corrupt, "damaged LAZ: its record of how it is compressed is missing or not valid");
}

// LASzip allocates for whatever count of chunks it finds. Each starts with a whole point, which bounds them.
void check_chunk_count(const ByteSource& source, const LasHeader& header) {
  const auto offset_at = [&](std::uint64_t at) {
    return field<std::uint64_t>(read_part(source, at, 8, "points"), 0);
  };
  std::uint64_t table = offset_at(header.first_point);
  if (table == UINT64_MAX) table = offset_at(source.size() - 8);  // As a writer that cannot seek leaves it.
  if (table > source.size() - 8) return;                          // LASzip manages without one.
  const auto chunks = field<std::uint32_t>(source.read(table, 8), 4);
  if (chunks > source.size() / header.record_bytes)
    fail(Status::corrupt, "damaged LAZ: it claims {} chunks", chunks);
}

LasRecordReader open_plain(const ByteSource& source, const LasHeader& header) {
  return [&source, &header, offset = header.first_point](std::span<LasRecord> records) mutable {
    const Bytes bytes = source.read(offset, records.size() * header.record_bytes);
    offset += bytes.size();
    const bool extended = header.format >= kFirstExtendedFormat;
    const std::size_t colour = kLayouts[header.format].colour;
    for (std::size_t at = 0; LasRecord& record : records) {
      const auto flags = field<std::uint8_t>(bytes, at + 15);
      record.position = field<Vec3<std::int32_t>>(bytes, at);
      if (colour != 0) record.colour = field<std::array<std::uint16_t, 3>>(bytes, at + colour);
      record.classification = extended ? field<std::uint8_t>(bytes, at + 16) : flags & 0x1f;
      record.withheld = (flags & (extended ? 0x04 : 0x80)) != 0;
      at += header.record_bytes;
    }
  };
}

}  // namespace

bool is_las(const ByteSource& source) { return source.size() >= 4 && text_in(source.read(0, 4)) == "LASF"; }

LasHeader read_las_header(const ByteSource& source) {
  Bytes bytes = read_part(source, 0, kHeaderBytes, "header");
  const int major = field<std::uint8_t>(bytes, 24), minor = field<std::uint8_t>(bytes, 25);
  if (major != 1 || minor > 4)
    fail(Status::unsupported, "it is LAS {}.{}, and only 1.0 to 1.4 are read", major, minor);
  const auto format = field<std::uint8_t>(bytes, 104);
  LasHeader header{.points = field<std::uint32_t>(bytes, 107),
                   .first_point = field<std::uint32_t>(bytes, 96),
                   .record_bytes = field<std::uint16_t>(bytes, 105),
                   .format = std::uint8_t(format & 0x3f),
                   .compressed = (format & 0xc0) != 0,
                   .scale = field<Vec3d>(bytes, 131),
                   .offset = field<Vec3d>(bytes, 155)};
  Records records;
  find_records<std::uint16_t>(source, field<std::uint16_t>(bytes, 94), field<std::uint32_t>(bytes, 100),
                              records);
  if (minor == 4) {
    bytes = read_part(source, 0, kHeaderBytes14, "header");
    header.points = std::max(header.points, field<std::uint64_t>(bytes, 247));
    find_records<std::uint64_t>(source, field<std::uint64_t>(bytes, 235), field<std::uint32_t>(bytes, 243),
                                records);
  }
  if (header.format >= kLayouts.size())
    fail(Status::unsupported, "its point format, {}, is not known", header.format);
  if (header.record_bytes < kLayouts[header.format].bytes)
    fail(Status::corrupt, "its points have {} bytes, too few for format {}", header.record_bytes,
         header.format);
  if (!is_in_range(header.scale) || !is_in_range(header.offset) ||
      header.scale.x * header.scale.y * header.scale.z == 0)
    fail(Status::corrupt, "its scales or offsets are out of range");
  if (header.first_point > source.size() ||
      (!header.compressed && header.points > (source.size() - header.first_point) / header.record_bytes)) {
    fail(Status::corrupt, "truncated: its header lists {} points, but it has only {} bytes", header.points,
         source.size());
  }
  if (header.compressed) {
    check_codec(records.codec);
    check_chunk_count(source, header);
  }
  header.crs = crs_of(records);
  return header;
}

void read_las_points(const ByteSource& source, const LasHeader& header, const PointSink& sink,
                     const Monitor& monitor) {
  const LasRecordReader read = header.compressed ? open_laz(source, header) : open_plain(source, header);
  const std::uint64_t batch = kPointsPerBatch / (1 + header.record_bytes / 256);
  std::vector<LasRecord> records;
  std::vector<SeedPoint> points;
  // Colour should fill 16 bits, but some writers leave it at 8, and some at zero.
  std::uint16_t brightest = 0;
  for (std::uint64_t done = 0; done < header.points; done += records.size()) {
    records.resize(std::min(batch, header.points - done));
    read(records);
    for (const LasRecord& record : records) brightest = std::max(brightest, std::ranges::max(record.colour));
    const auto channel = [&](std::uint16_t level) {
      return brightest == 0 ? kNoColour : std::uint8_t(brightest > 255 ? level >> 8 : level);
    };
    points.clear();
    for (const auto& [position, colour, classification, withheld] : records) {
      if (withheld || classification == kLowNoise || classification == kHighNoise) continue;
      points.push_back({cast<double>(position) * header.scale + header.offset,
                        {channel(colour[0]), channel(colour[1]), channel(colour[2])}});
    }
    sink(points);
    monitor.progress(kReadingPoints, done + records.size(), header.points);
  }
}

}  // namespace msp
