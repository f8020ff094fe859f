#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "map/earth.h"

namespace msp {

// A coordinate reference system as a file states it.
struct StatedCrs {
  std::string definition;
  // Metres in a unit, where the file overrides the definition.
  std::optional<double> unit, height_unit;
};

// An authority's code, WKT or a PROJ string as a person may give it, on one line and as PROJ takes it. A
// bare number is an EPSG code.
std::string tidy_crs(std::string_view text);

// Converts between a coordinate reference system and WGS 84. Eastings and longitudes come first. Heights
// change their unit and never their datum, since GPS receivers seldom say which they use. Not thread-safe.
class Crs {
 public:
  enum class Kind : std::uint8_t { geographic, geocentric, projected };

  // Loads PROJ, unless it is WGS 84's geocentric system or one of its UTM zones. Fails as
  // Status::unsupported.
  explicit Crs(const StatedCrs& stated);
  ~Crs();

  Kind kind() const { return kind_; }
  // EPSG's, of the horizontal part, or 0.
  int code() const { return code_; }
  // Metres in a horizontal unit, unless it is geographic.
  double unit() const { return unit_; }
  double height_unit() const { return height_unit_; }
  bool is_left_handed() const { return is_left_handed_; }

  // Results are not finite where the system does not reach.
  Geodetic to_geodetic(const Vec3d& point) const;
  Vec3d from_geodetic(const Geodetic& place) const;

 private:
  struct Operation;
  void ask_proj(const std::string& definition);

  Kind kind_ = Kind::projected;
  int code_ = 0;
  bool is_left_handed_ = false;
  double unit_ = 1, height_unit_ = 1;
  double stretch_ = 1;  // From the file's horizontal unit to the definition's.
  std::unique_ptr<Operation> operation_;
};

// Of a frame whose coordinates are those of the system, which must be geocentric or projected, right-handed
// and in one unit.
Georeference in_crs(std::string_view definition);

// The same frame in another system. Projections bend, so it is exact only at `about`, a point of the frame:
// the Earth curves away from a map by 8 cm at 1 km. Fails as Status::unsupported.
Georeference in_other_crs(const Georeference& georeference, const std::string& crs, const Vec3d& about);

// The unit vector that points up at a point of the frame, to within a fifth of a degree.
Vec3d up_at(const Georeference& georeference, const Vec3d& point);

}  // namespace msp
