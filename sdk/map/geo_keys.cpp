#include "map/geo_keys.h"

#include <geo_normalize.h>
#include <geo_simpletags.h>
#include <geo_tiffp.h>
#include <geovalues.h>
#include <proj_experimental.h>

#include <algorithm>
#include <array>

#include "map/late_libraries.h"

namespace msp {
namespace {

// The directory is a header and then keys, all of this shape.
struct Key {
  std::uint16_t id, location, count, value;
};

// Those that are numbers, and lie within the tables.
std::vector<Key> sound_keys(const GeoKeys& keys) {
  std::vector<Key> sound;
  const std::vector<std::uint16_t>& words = keys.directory;
  for (std::size_t at = 4; at + 4 <= words.size() && at / 4 <= words[3]; at += 4) {
    const Key key{words[at], words[at + 1], words[at + 2], words[at + 3]};
    const bool in_numbers =
        key.location == GTIFF_DOUBLEPARAMS && key.value + key.count <= int(keys.numbers.size());
    if (key.id != 0 && ((key.location == 0 && key.count == 1) || in_numbers)) sound.push_back(key);
  }
  return sound;
}

// 0 if it is absent.
int code_of(const std::vector<Key>& keys, geokey_t id) {
  const auto key = std::ranges::find(keys, id, &Key::id);
  return key != keys.end() && key->location == 0 ? key->value : 0;
}

std::optional<double> metres_in(int unit) {
  if (unit == Linear_Meter) return 1;
  if (unit == Linear_Foot) return 0.3048;
  if (unit == Linear_Foot_US_Survey) return 1200.0 / 3937;
  return {};
}

std::optional<double> metres_in_vertical_crs(int code) {
  const ProjContext context;
  const ProjObject crs(MSP_PROJ(proj_create)(context.get(), fmt::format("EPSG:{}", code).c_str()),
                       MSP_PROJ(proj_destroy));
  if (!crs || MSP_PROJ(proj_get_type)(crs.get()) != PJ_TYPE_VERTICAL_CRS) return {};
  return context.axis_of(crs, 0).metres;
}

// libgeotiff's PROJ strings name only an ellipsoid, which can leave a place hundreds of metres off.
std::string on_datum(const std::string& projection, const GTIFDefn& system, const ProjContext& context) {
  // EPSG's older datums have the codes of their geographic systems, plus 2000.
  const int code =
      fits_geo_key(system.GCS) ? system.GCS : (system.Datum / 1000 == 6 ? system.Datum - 2000 : 0);
  const auto create = [&](const std::string& text) {
    return context.own(MSP_PROJ(proj_create)(context.get(), text.c_str()));
  };
  if (code == 0) return projection;
  const ProjObject whole = context.own(MSP_PROJ(proj_crs_alter_geodetic_crs)(
      context.get(), create(projection).get(), create(fmt::format("EPSG:{}", code)).get()));
  const char* wkt = MSP_PROJ(proj_as_wkt)(context.get(), whole.get(), PJ_WKT2_2019, nullptr);
  return wkt != nullptr ? wkt : projection;
}

void ignore_complaint(GTIF* /*reader*/, int /*level*/, const char* /*format*/, ...) {}

// A system that the keys spell out.
std::string spelled_out(const std::vector<Key>& keys, std::vector<double> numbers) {
  std::vector<Key> directory{{1, 1, 0, std::uint16_t(keys.size())}};
  directory.insert(directory.end(), keys.begin(), keys.end());
  numbers.push_back(0);  // The library takes a count of 0 for text.
  const ProjContext context;
  const std::unique_ptr<ST_TIFF, decltype(&ST_Destroy)> tags(MSP_GEOTIFF(ST_Create)(),
                                                             MSP_GEOTIFF(ST_Destroy));
  MSP_GEOTIFF(ST_SetKey)(tags.get(), GTIFF_GEOKEYDIRECTORY, int(4 * directory.size()), STT_SHORT,
                         directory.data());
  MSP_GEOTIFF(ST_SetKey)(tags.get(), GTIFF_DOUBLEPARAMS, int(numbers.size()), STT_DOUBLE, numbers.data());
  TIFFMethod methods{};
  MSP_GEOTIFF(GTIFSetSimpleTagsMethods)(&methods);
  const std::unique_ptr<GTIF, decltype(&GTIFFree)> reader(
      MSP_GEOTIFF(GTIFNewWithMethodsEx)(tags.get(), &methods, ignore_complaint, nullptr),
      MSP_GEOTIFF(GTIFFree));
  GTIFDefn system{};
  if (reader) MSP_GEOTIFF(GTIFAttachPROJContext)(reader.get(), context.get());
  if (!reader || MSP_GEOTIFF(GTIFGetDefn)(reader.get(), &system) == 0)
    fail(Status::corrupt, "its GeoTIFF keys are damaged");
  const std::unique_ptr<char, decltype(&GTIFFreeMemory)> text(MSP_GEOTIFF(GTIFGetProj4Defn)(&system),
                                                              MSP_GEOTIFF(GTIFFreeMemory));
  if (!text || !std::string_view(text.get()).starts_with("+proj"))
    fail(Status::unsupported, "its GeoTIFF keys give no projection that is known");
  return on_datum(tidy_crs(text.get()), system, context);
}

}  // namespace

std::optional<StatedCrs> read_geo_keys(const GeoKeys& keys) {
  const std::vector<Key> sound = sound_keys(keys);
  const auto code = [&](geokey_t id) { return code_of(sound, id); };
  StatedCrs crs{.height_unit = read_height_unit(keys)};
  if (code(GTModelTypeGeoKey) == ModelTypeGeocentric) {
    crs.definition = kGeocentricCrs;
  } else if (fits_geo_key(code(ProjectedCSTypeGeoKey))) {
    crs.definition = std::to_string(code(ProjectedCSTypeGeoKey));
    crs.unit = metres_in(code(ProjLinearUnitsGeoKey));
  } else if (code(ProjCoordTransGeoKey) != 0 || fits_geo_key(code(ProjectionGeoKey))) {
    crs.definition = spelled_out(sound, keys.numbers);
  } else if (code(GTModelTypeGeoKey) != ModelTypeProjected && fits_geo_key(code(GeographicTypeGeoKey))) {
    crs.definition = std::to_string(code(GeographicTypeGeoKey));
  } else {
    return {};
  }
  return crs;
}

std::optional<double> read_height_unit(const GeoKeys& keys) {
  const std::vector<Key> sound = sound_keys(keys);
  if (const auto stated = metres_in(code_of(sound, VerticalUnitsGeoKey))) return stated;
  const int system = code_of(sound, VerticalCSTypeGeoKey);
  return fits_geo_key(system) ? metres_in_vertical_crs(system) : std::nullopt;
}

std::vector<std::uint16_t> projected_geo_keys(int code) {
  std::vector<std::uint16_t> directory{1, 1, 0, 3};
  for (const auto [id, value] : {std::array<int, 2>{GTModelTypeGeoKey, ModelTypeProjected},
                                 {GTRasterTypeGeoKey, RasterPixelIsArea},
                                 {ProjectedCSTypeGeoKey, code}}) {
    directory.insert(directory.end(), {std::uint16_t(id), 0, 1, std::uint16_t(value)});
  }
  return directory;
}

}  // namespace msp
