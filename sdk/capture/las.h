// LAS 1.0 to 1.4, and LAZ. Errors leave the file to be named by the caller.
#pragma once

#include <array>
#include <optional>

#include "capture/point_cloud.h"
#include "map/crs.h"

namespace msp {

struct LasHeader {
  std::uint64_t points = 0, first_point = 0;
  std::uint16_t record_bytes = 0;
  std::uint8_t format = 0;
  bool compressed = false;
  Vec3d scale, offset;
  std::optional<StatedCrs> crs;
};

bool is_las(const ByteSource& source);
LasHeader read_las_header(const ByteSource& source);
// In the file's own coordinates, without the points that are withheld or classed as noise. `source` is a
// file.
void read_las_points(const ByteSource& source, const LasHeader& header, const PointSink& sink,
                     const Monitor& monitor);

// The rest is between the two readers.

struct LasRecord {
  Vec3<std::int32_t> position;
  std::array<std::uint16_t, 3> colour{};
  std::uint8_t classification = 0;
  bool withheld = false;
};
// Fills the span with the file's next records.
using LasRecordReader = std::function<void(std::span<LasRecord>)>;

// Fails if the library was built without LASzip.
LasRecordReader open_laz(const ByteSource& source, const LasHeader& header);

}  // namespace msp
