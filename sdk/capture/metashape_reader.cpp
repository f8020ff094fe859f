#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "capture/reconstruction.h"
#include "capture/xml.h"
#include "core/text.h"
#include "interchange/ply/cursor.h"
#include "map/earth.h"
#include "scene/validity.h"

namespace msp {
namespace {

using Node = pugi::xml_node;

// `name` is for messages.
std::vector<double> numbers_in(const char* text, const char* name, std::size_t count) {
  std::vector<double> values;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const std::optional<double> value = ply::parse_number<double>(word);
    if (!value) fail(Status::corrupt, R"("{}" in its {} is not a number)", printable(word), name);
    values.push_back(*value);
  }
  if (values.size() != count)
    fail(Status::corrupt, "its {} has {} numbers, not {}", name, values.size(), count);
  return values;
}

std::vector<double> numbers_of(Node parent, const char* name, std::size_t count) {
  return numbers_in(parent.child_value(name), name, count);
}

double number_or(Node parent, const char* name, double absent) {
  return parent.child(name).empty() ? absent : numbers_of(parent, name, 1).front();
}

ImageSize read_resolution(Node resolution) {
  const auto side = [&](const char* name) {
    return numbers_in(resolution.attribute(name).value(), name, 1).front();
  };
  return stated_size(side("width"), side("height"));
}

Camera read_sensor(Node sensor) {
  const std::string type = sensor.attribute("type").as_string("frame"), name = lower_case(type);
  Node calibration = sensor.find_child_by_attribute("calibration", "class", "adjusted");
  if (calibration.empty()) calibration = sensor.child("calibration");
  const ImageSize size =
      read_resolution((calibration.child("resolution").empty() ? sensor : calibration).child("resolution"));
  if (name == "spherical") return {size, panorama(size)};
  if (name != "frame" && name != "fisheye" && name != "equidistant_fisheye") refuse_lens(type);
  if (calibration.empty()) fail(Status::corrupt, "it has no calibration");
  const auto or_zero = [&](const char* key) { return number_or(calibration, key, 0); };
  for (const char* key : {"p3", "p4"}) {
    if (or_zero(key) != 0) fail(Status::unsupported, "its lens has the term {}, which is not supported", key);
  }
  if (calibration.child("f").empty() && !calibration.child("fx").empty())
    fail(Status::unsupported,
         "its calibration has fx and fy, as old versions wrote; export it again with a newer one");
  const double f = numbers_of(calibration, "f", 1).front(), fx = f + or_zero("b1");
  // Its p1 and p2 are the other way about.
  const Lens lens{fx,
                  f,
                  size.width / 2.0 + or_zero("cx"),
                  size.height / 2.0 + or_zero("cy"),
                  name == "frame" ? LensModel::brown : LensModel::fisheye,
                  {or_zero("k1"), or_zero("k2"), or_zero("p2"), or_zero("p1"), or_zero("k3"), or_zero("k4"),
                   0, 0, or_zero("b2") / fx}};
  return {size, lens.simplified()};
}

// Of a component or a chunk, with no CRS. Parts that are absent change nothing.
Georeference read_similarity(Node transform) {
  Georeference result{.scale = number_or(transform, "scale", 1)};
  if (!transform.child("rotation").empty()) {
    const std::vector<double> m = numbers_of(transform, "rotation", 9);
    result.rotation = {{m[0], m[1], m[2]}, {m[3], m[4], m[5]}, {m[6], m[7], m[8]}};
  }
  if (!transform.child("translation").empty()) {
    const std::vector<double> t = numbers_of(transform, "translation", 3);
    result.translation = {t[0], t[1], t[2]};
  }
  if (!(result.scale > 0)) fail(Status::corrupt, "its scale is {}", result.scale);
  return result;
}

// The matrix takes a camera whose axes are right, down and forward to its component.
Pose read_pose(Node camera, const Georeference& to_world) {
  const std::vector<double> m = numbers_of(camera, "transform", 16);
  const auto column = [&](int index) {
    return to_world.rotation * Vec3d{m[index], m[4 + index], m[8 + index]};
  };
  return pose_from_axes({column(0), column(1), column(2)}, column(3) * to_world.scale + to_world.translation);
}

// The cameras that share a frame.
struct Component {
  Node chunk;
  std::string id;
  std::vector<Node> cameras;
};

// Counts in `unaligned` the cameras that are in none.
std::vector<Component> find_components(const pugi::xpath_node_set& chunks, std::size_t& unaligned) {
  std::vector<Component> components;
  for (const pugi::xpath_node& chunk : chunks) {
    std::map<std::string, std::vector<Node>> by_id;
    for (const pugi::xpath_node& found : chunk.node().select_nodes("cameras//camera")) {
      const Node camera = found.node();
      if (camera.child("transform").empty() || !camera.attribute("enabled").as_bool(true)) {
        ++unaligned;
      } else {
        by_id[camera.attribute("component_id").value()].push_back(camera);
      }
    }
    for (auto& [id, cameras] : by_id) components.push_back({chunk.node(), id, std::move(cameras)});
  }
  return components;
}

std::vector<Photo> read_photos(const Component& component) {
  const Node own =
      component.chunk.child("components").find_child_by_attribute("component", "id", component.id.c_str());
  const Georeference to_world = with_context("the transform to the world", [&] {
    return read_similarity((own.child("transform").empty() ? component.chunk : own).child("transform"));
  });
  std::map<std::string, Node> sensors;
  for (const Node sensor : component.chunk.child("sensors").children("sensor"))
    sensors.emplace(sensor.attribute("id").value(), sensor);

  std::vector<Photo> photos;
  for (const Node node : component.cameras) {
    const std::string label = node.attribute("label").value(), id = node.attribute("sensor_id").value();
    photos.push_back(with_context(fmt::format("camera \"{}\"", label), [&] {
      if (!sensors.contains(id)) fail(Status::corrupt, R"(its sensor, "{}", is not listed)", printable(id));
      Camera camera = with_context("sensor " + printable(id), [&] { return read_sensor(sensors.at(id)); });
      camera.pose = read_pose(node, to_world);
      return Photo{photo_name(label), camera};
    }));
  }
  return photos;
}

}  // namespace

Reconstruction read_metashape(const std::filesystem::path& file, const Monitor& monitor) {
  const pugi::xml_document document = read_xml(file);
  const pugi::xpath_node_set chunks = document.select_nodes("/document/chunk | /chunk");
  if (chunks.empty()) {
    fail(Status::unsupported, "it has no document/chunk, so it is not the cameras that Metashape exports");
  }
  std::size_t unaligned = 0;
  const std::vector<Component> components = find_components(chunks, unaligned);
  if (unaligned > 0) {
    monitor.warn(fmt::format("{}: {} of its cameras are not aligned or are disabled, so they are left out",
                             file.string(), unaligned));
  }
  if (components.empty()) return {file};
  const Component& largest =
      *std::ranges::max_element(components, {}, [](const Component& one) { return one.cameras.size(); });
  warn_of_fragments(file, components.size(), std::to_string(largest.cameras.size()), monitor);
  Reconstruction result{file, read_photos(largest)};
  // The world of a chunk that has been placed on the map is geocentric, whatever system it is shown in.
  constexpr double kMostHeight = 3e4;
  if (abs(from_geocentric(result.photos.front().camera.pose.position).height) < kMostHeight)
    result.georeference = {kGeocentricCrs};
  return result;
}

}  // namespace msp
