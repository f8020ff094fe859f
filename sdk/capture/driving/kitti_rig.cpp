#include <algorithm>

#include "capture/driving/kitti.h"
#include "capture/reconstruction.h"
#include "core/file.h"
#include "core/text.h"
#include "interchange/json_fields.h"
#include "scene/validity.h"

namespace msp::kitti {
namespace {

using json::Value;
constexpr Value::value_t kArray = Value::value_t::array, kObject = Value::value_t::object;
constexpr int kVersion = 1;

Value to_value(const Vec3d& v) { return {v.x, v.y, v.z}; }
Value to_value(const Mat3d& m) { return {m.x.x, m.x.y, m.x.z, m.y.x, m.y.y, m.y.z, m.z.x, m.z.y, m.z.z}; }
Value to_value(const Rigid& pose) {
  return {{"rotation", to_value(pose.rotation)}, {"position", to_value(pose.position)}};
}

Value to_value(const Track& track) {
  Value keys = Value::array();
  for (const TrackKey& key : track.keys) keys.emplace_back(to_value(key.pose))["time"] = key.time;
  return keys;
}

Value to_value(const RigCamera& own) {
  const Camera& camera = own.camera;
  const Lens& lens = camera.lens;
  std::vector<double> parameters{lens.fx, lens.fy, lens.cx, lens.cy};
  const auto end = std::find_if(lens.k.rbegin(), lens.k.rend(), [](double k) { return k != 0; }).base();
  std::copy(lens.k.begin(), end, std::back_inserter(parameters));
  return {{"name", own.name},
          {"size", {camera.size.width, camera.size.height}},
          {"lens", name_of(lens.model)},
          {"parameters", parameters},
          {"mount", to_value(camera.pose.rigid())},
          {"delay", camera.time},
          {"readout", {camera.shutter.across, camera.shutter.down}},
          {"exposure", camera.shutter.exposure}};
}

Value to_value(const Lidar& lidar) {
  return {{"name", lidar.name},
          {"mount", to_value(lidar.mount)},
          {"delay", lidar.delay},
          {"eye", to_value(lidar.eye)},
          {"elevations", lidar.elevations},
          {"azimuths", {lidar.least_azimuth, lidar.most_azimuth}},
          {"azimuth_step", lidar.azimuth_step},
          {"period", lidar.period},
          {"ranges", {lidar.least_range, lidar.most_range}}};
}

Value to_value(const Actor& actor) {
  Value value{{"name", actor.name},
              {"kind", actor.kind},
              {"size", to_value(actor.size)},
              {"track", to_value(actor.track)}};
  if (std::isfinite(actor.appears)) value["appears"] = actor.appears;
  if (std::isfinite(actor.leaves)) value["leaves"] = actor.leaves;
  return value;
}

template <class Part>
Value to_value(const std::vector<Part>& parts) {
  Value values = Value::array();
  for (const Part& part : parts) values.push_back(to_value(part));
  return values;
}

std::vector<double> numbers(const Value& object, const char* key, std::size_t least = 0,
                            std::size_t most = SIZE_MAX) {
  std::vector<double> values = json::numbers(json::field(object, key, kArray), key);
  if (values.size() < least || values.size() > most) {
    fail(Status::corrupt, R"("{}" has {} numbers, not {})", key, values.size(),
         values.size() < least ? least : most);
  }
  return values;
}

Mat3d read_rotation(const Value& object) {
  const std::vector<double> m = numbers(object, "rotation", 9, 9);
  return {{m[0], m[1], m[2]}, {m[3], m[4], m[5]}, {m[6], m[7], m[8]}};
}

Rigid read_rigid(const Value& object) { return {read_rotation(object), json::vector(object, "position")}; }

TrackKey read_key(const Value& key) { return {json::number(key, "time"), read_rigid(key)}; }

template <class Part>
std::vector<Part> read_all(const Value& object, const char* key, Part (*read)(const Value&)) {
  std::vector<Part> parts;
  for (const Value& value : json::field(object, key, kArray))
    parts.push_back(with_context(fmt::format("{}[{}]", key, parts.size()), [&] { return read(value); }));
  return parts;
}

Lens read_lens(const Value& camera) {
  const std::string& name = json::text(camera, "lens");
  const std::vector<double> p = numbers(camera, "parameters", 4, 4 + Lens::Coefficients().size());
  for (std::uint32_t model = 0; model < kLensModels; ++model) {
    if (lower_case(name) != lower_case(name_of(LensModel(model)))) continue;
    Lens lens{p[0], p[1], p[2], p[3], LensModel(model)};
    std::copy(p.begin() + 4, p.end(), lens.k.begin());
    return lens;
  }
  refuse_lens(name);
}

RigCamera read_camera(const Value& value) {
  const std::vector<double> size = numbers(value, "size", 2, 2), readout = numbers(value, "readout", 2, 2);
  return {json::text(value, "name"),
          {stated_size(size[0], size[1]),
           read_lens(value),
           Pose::of(read_rigid(json::field(value, "mount", kObject))),
           json::number(value, "delay"),
           {readout[0], readout[1], json::number(value, "exposure")}}};
}

Lidar read_lidar(const Value& value) {
  const std::vector<double> azimuths = numbers(value, "azimuths", 2, 2),
                            ranges = numbers(value, "ranges", 2, 2);
  return {.name = json::text(value, "name"),
          .mount = read_rigid(json::field(value, "mount", kObject)),
          .delay = json::number(value, "delay"),
          .eye = json::vector(value, "eye"),
          .elevations = numbers(value, "elevations"),
          .least_azimuth = azimuths[0],
          .most_azimuth = azimuths[1],
          .azimuth_step = json::number(value, "azimuth_step"),
          .period = json::number(value, "period"),
          .least_range = ranges[0],
          .most_range = ranges[1]};
}

Actor read_actor(const Value& value) {
  return {json::text(value, "name"),
          json::text(value, "kind"),
          json::vector(value, "size"),
          {read_all(value, "track", read_key)},
          json::optional_number(value, "appears").value_or(-HUGE_VAL),
          json::optional_number(value, "leaves").value_or(HUGE_VAL)};
}

Georeference read_georeference(const Value& value) {
  Georeference result{json::text(value, "crs"), read_rotation(value), json::vector(value, "translation"),
                      json::number(value, "scale")};
  if (result.crs.empty() || result.crs.size() > kMaxCrsBytes || !is_rotation(result.rotation) ||
      result.scale <= 0)
    fail(Status::corrupt, R"("georeference" needs a CRS, a rotation and a positive scale)");
  return result;
}

}  // namespace

Rig read_rig(const std::filesystem::path& file) {
  return with_context(file.string(), [&] {
    const Value root = json::parse(read_pose_file(file));
    if (const std::uint64_t version = json::count(root, "version"); version > kVersion)
      fail(Status::version, "it is of version {}, which needs a later release", version);
    Rig rig{{numbers(root, "frames"),
             {read_all(root, "ego", read_key)},
             read_all(root, "cameras", read_camera),
             read_all(root, "lidars", read_lidar),
             read_all(root, "actors", read_actor)}};
    if (const Value* place = json::find(root, "georeference")) rig.georeference = read_georeference(*place);
    return rig;
  });
}

void write_rig(const std::filesystem::path& file, const Rig& rig) {
  const Drive& drive = rig.drive;
  Value root{{"version", kVersion},
             {"frames", drive.frames},
             {"ego", to_value(drive.ego)},
             {"cameras", to_value(drive.cameras)},
             {"lidars", to_value(drive.lidars)},
             {"actors", to_value(drive.actors)}};
  if (const std::optional<Georeference>& place = rig.georeference) {
    root["georeference"] = {{"crs", place->crs},
                            {"rotation", to_value(place->rotation)},
                            {"translation", to_value(place->translation)},
                            {"scale", place->scale}};
  }
  write_file(file, root.dump(1, '\t', false, Value::error_handler_t::replace) + '\n');
}

}  // namespace msp::kitti
