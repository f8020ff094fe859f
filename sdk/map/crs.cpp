#include "map/crs.h"

#include <charconv>
#include <sstream>

#include "core/text.h"
#include "map/late_libraries.h"

namespace msp {
namespace {

constexpr std::string_view kEpsg = "EPSG:";
constexpr int kGeocentricCode = 4978;

// 0 unless all of the text is one.
int whole_number(std::string_view text) {
  int number = 0;
  const char* end = std::to_address(text.end());
  return std::from_chars(std::to_address(text.begin()), end, number).ptr == end ? number : 0;
}

}  // namespace

std::string tidy_crs(std::string_view text) {
  std::string line;
  std::istringstream words{std::string(text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text)};
  for (std::string word; words >> word;) line += line.empty() ? word : " " + word;
  if (whole_number(line) > 0) return std::string(kEpsg) + line;
  if (lower_case(line).starts_with("epsg:")) {
    std::erase(line, ' ');
    return line.replace(0, kEpsg.size(), kEpsg);
  }
  const bool is_operation = line.starts_with('+') && line.find("type=crs") == std::string::npos;
  return is_operation ? line + " +type=crs" : line;
}

// From the horizontal part to WGS 84: its geocentric metres for a geocentric system, or else its degrees.
struct Crs::Operation {
  ProjContext context;
  ProjObject object{nullptr, MSP_PROJ(proj_destroy)};

  Vec3d apply(PJ_DIRECTION direction, const Vec3d& point) const {
    const PJ_XYZ to =
        MSP_PROJ(proj_trans)(object.get(), direction, {.v = {point.x, point.y, point.z, HUGE_VAL}}).xyz;
    return {to.x, to.y, to.z};
  }
};

Crs::Crs(const StatedCrs& stated) {
  const std::string definition = tidy_crs(stated.definition);
  if (definition.starts_with(kEpsg)) code_ = whole_number(definition.substr(kEpsg.size()));
  if (code_ == kGeocentricCode) {
    kind_ = Kind::geocentric;
  } else if (!is_utm(code_)) {
    try {
      ask_proj(definition);
    } catch (const Error& error) {
      fail(error.status(), "cannot use the CRS \"{}\": {}", printable(definition), error.what());
    }
  }
  if (stated.unit && kind_ == Kind::projected) {
    stretch_ = *stated.unit / unit_;
    unit_ = height_unit_ = *stated.unit;
  }
  height_unit_ = stated.height_unit.value_or(height_unit_);
}

Crs::~Crs() = default;

void Crs::ask_proj(const std::string& definition) {
  // PROJ would take any other word for a part of some system's name.
  if (definition.find_first_of(":[=") == std::string::npos)
    fail(Status::unsupported, "it is not a code such as EPSG:32615, WKT or a PROJ string");
  operation_ = std::make_unique<Operation>();
  PJ_CONTEXT* context = operation_->context.get();
  const auto owned = [&](PJ* object) { return operation_->context.own(object); };
  const auto type = [](const ProjObject& crs) { return MSP_PROJ(proj_get_type)(crs.get()); };
  // Without the datum shift that may be bound to it.
  const auto bare = [&](const ProjObject& crs) {
    return owned(type(crs) == PJ_TYPE_BOUND_CRS ? MSP_PROJ(proj_get_source_crs)(context, crs.get())
                                                : MSP_PROJ(proj_clone)(context, crs.get()));
  };
  const auto unit_of = [&](const ProjObject& crs) {
    return operation_->context.axis_of(bare(crs), 0).metres;
  };

  ProjObject horizontal = owned(MSP_PROJ(proj_create)(context, definition.c_str()));
  std::optional<double> height_unit;
  if (const ProjObject whole = bare(horizontal); type(whole) == PJ_TYPE_COMPOUND_CRS) {
    horizontal = owned(MSP_PROJ(proj_crs_get_sub_crs)(context, whole.get(), 0));
    height_unit = unit_of(owned(MSP_PROJ(proj_crs_get_sub_crs)(context, whole.get(), 1)));
  }
  const ProjObject own = bare(horizontal);
  if (type(own) == PJ_TYPE_GEOCENTRIC_CRS) {
    kind_ = Kind::geocentric;
  } else if (type(own) == PJ_TYPE_GEOGRAPHIC_2D_CRS || type(own) == PJ_TYPE_GEOGRAPHIC_3D_CRS) {
    kind_ = Kind::geographic;
  } else if (type(own) != PJ_TYPE_PROJECTED_CRS) {
    fail(Status::unsupported, "it is not projected, geographic or geocentric");
  }
  if (kind_ != Kind::geographic) unit_ = unit_of(own);
  height_unit_ = height_unit.value_or(unit_);
  // PROJ puts eastings before northings, and leaves other directions in their order.
  const std::string axes =
      operation_->context.axis_of(own, 0).direction + " " + operation_->context.axis_of(own, 1).direction;
  is_left_handed_ = axes == "south west" || axes == "west north" || axes == "east south";
  const char* authority = MSP_PROJ(proj_get_id_auth_name)(own.get(), 0);
  code_ = authority != nullptr && lower_case(authority) == "epsg"
              ? whole_number(MSP_PROJ(proj_get_id_code)(own.get(), 0))
              : 0;

  const ProjObject wgs84 =
      owned(MSP_PROJ(proj_create)(context, kind_ == Kind::geocentric ? kGeocentricCrs : "EPSG:4326"));
  const ProjObject operation = owned(
      MSP_PROJ(proj_create_crs_to_crs_from_pj)(context, horizontal.get(), wgs84.get(), nullptr, nullptr));
  operation_->object = owned(MSP_PROJ(proj_normalize_for_visualization)(context, operation.get()));
}

Geodetic Crs::to_geodetic(const Vec3d& point) const {
  if (kind_ == Kind::geocentric)
    return from_geocentric(operation_ ? operation_->apply(PJ_FWD, point) : point);
  const Vec3d own = point * Vec3d{stretch_, stretch_, height_unit_};
  if (!operation_) return from_utm(code_, own);
  const Vec3d degrees = operation_->apply(PJ_FWD, {own.x, own.y, 0});
  return {degrees.y, degrees.x, own.z};
}

Vec3d Crs::from_geodetic(const Geodetic& place) const {
  if (kind_ == Kind::geocentric)
    return operation_ ? operation_->apply(PJ_INV, to_geocentric(place)) : to_geocentric(place);
  const Vec3d own =
      operation_ ? operation_->apply(PJ_INV, {place.longitude, place.latitude, 0}) : to_utm(code_, place);
  return {own.x / stretch_, own.y / stretch_, place.height / height_unit_};
}

Georeference in_crs(std::string_view definition) {
  const std::string crs = tidy_crs(definition);
  if (crs.size() > kMaxCrsBytes)
    fail(Status::unsupported, "the CRS has {} bytes, and the limit is {}", crs.size(), kMaxCrsBytes);
  const auto refuse = [&](const char* cause) {
    fail(Status::unsupported, "the CRS \"{}\" {}", printable(crs), cause);
  };
  const Crs system({crs});
  if (system.kind() == Crs::Kind::geographic)
    refuse("is in degrees, and poses need a projected or geocentric one");
  // The two kinds of foot pass for one unit.
  if (abs(system.height_unit() / system.unit() - 1) > 1e-4)
    refuse("has heights in another unit than eastings, which would stretch the scene");
  if (system.is_left_handed()) refuse("is left-handed, which would mirror the scene");
  return {crs};
}

Georeference in_other_crs(const Georeference& georeference, const std::string& crs, const Vec3d& about) {
  const Crs from({georeference.crs}), to({crs});
  if (from.kind() == Crs::Kind::geographic || to.kind() == Crs::Kind::geographic)
    fail(Status::unsupported, "a CRS is in degrees");
  const auto convert = [&](const Vec3d& point) { return to.from_geodetic(from.to_geodetic(point)); };
  const Vec3d middle = georeference.to_map(about);
  const auto along = [&](const Vec3d& step) {
    return (convert(middle + step) - convert(middle - step)) * 0.5;
  };
  // A projection scales lengths on the ground and not heights, so level steps give the scale.
  const Vec3d up = up_at({georeference.crs}, middle);
  const Vec3d a = normalised(cross(abs(up.z) < 0.5 ? Vec3d{0, 0, 1} : Vec3d{0, 1, 0}, up)), b = cross(up, a);
  const Vec3d new_a = along(a), normal = cross(new_a, along(b));
  const Mat3d before{a, b, up},
      after{normalised(new_a), normalised(cross(normal, new_a)), normalised(normal)};
  const auto row = [&](int i) {
    return Vec3d{after.x[i], after.y[i], after.z[i]} * before * georeference.rotation;
  };
  Georeference result{crs, {row(0), row(1), row(2)}, {}, georeference.scale * std::sqrt(length(normal))};
  result.translation = convert(middle) - result.to_map(about);
  if (!std::isfinite(length(result.translation)))
    fail(Status::unsupported, "the place is beyond what a CRS covers");
  return result;
}

Vec3d up_at(const Georeference& georeference, const Vec3d& point) {
  const bool is_geocentric = Crs({georeference.crs}).kind() == Crs::Kind::geocentric;
  return (is_geocentric ? normalised(georeference.to_map(point)) : Vec3d{0, 0, 1}) * georeference.rotation;
}

}  // namespace msp
