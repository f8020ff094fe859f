#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "capture/driving/kitti.h"
#include "capture/driving/log.h"
#include "capture/xml.h"
#include "core/file.h"
#include "scene/validity.h"

namespace msp::kitti {
namespace {

using Node = pugi::xml_node;

// A box is drawn around its points, so it is of the time when the lidar faced it.
double time_facing(const Lidar& lidar, double frame_time, const Vec3d& place) {
  return frame_time + lidar.delay + lidar.time_at(std::atan2(place.y, place.x));
}

double number_of(Node parent, const char* name) {
  return numbers_of(parent.child_value(name), name, 1).front();
}

// Of the middle of the box, in the lidar's frame.
Rigid read_box(Node pose, double height) {
  return {rotation_of({0, 0, number_of(pose, "rz")}),
          {number_of(pose, "tx"), number_of(pose, "ty"), number_of(pose, "tz") + height / 2}};
}

Actor read_tracklet(Node item, const Drive& drive, const Lidar& lidar,
                    const std::map<std::uint64_t, std::size_t>& frames) {
  Actor actor{.kind = item.child_value("objectType"),
              .size = {number_of(item, "l"), number_of(item, "w"), number_of(item, "h")}};
  const double first = number_of(item, "first_frame");
  if (first < 0 || first > UINT32_MAX) fail(Status::corrupt, "its first_frame is {}", first);
  auto number = std::uint64_t(first);
  for (const Node pose : item.child("poses").children("item")) {
    const auto frame = frames.find(number++);
    if (frame == frames.end()) continue;
    const Rigid box = read_box(pose, actor.size.z);
    const double time = time_facing(lidar, drive.frames[frame->second], box.position);
    actor.track.keys.push_back({time, drive.ego.at(time) * lidar.mount * box});
  }
  return actor;
}

// The boxes of an actor from the first frame in which it is near to the last.
struct Tracklet {
  const Actor* actor = nullptr;
  std::size_t first_frame = 0;
  std::vector<Rigid> boxes;
};

Tracklet tracklet_of(const Actor& actor, const Drive& drive, const Lidar& lidar) {
  constexpr double kLeastReach = 100;
  const auto box_at = [&](double time) {
    return (drive.ego.at(time) * lidar.mount).inverse() * actor.track.at(time);
  };
  const auto is_near = [&](double time) {
    return actor.is_there(time) && length(box_at(time).position) <= std::max(kLeastReach, lidar.most_range);
  };
  const auto first = std::ranges::find_if(drive.frames, is_near);
  const auto end = std::find_if(drive.frames.rbegin(), std::reverse_iterator(first), is_near).base();
  Tracklet tracklet{&actor, std::size_t(first - drive.frames.begin())};
  for (const double time : std::span(first, end))
    tracklet.boxes.push_back(box_at(time_facing(lidar, time, box_at(time + lidar.delay).position)));
  return tracklet;
}

template <class Value>
void add(Node parent, const char* name, const Value& value) {
  parent.append_child(name).text() = fmt::format("{}", value).c_str();
}

// Boost's archives describe each class where it first occurs, and they occur in the order of their numbers.
class Archive {
 public:
  enum Class : std::uint8_t { tracklets, tracklet, poses, pose };

  Node add_object(Node parent, const char* name, Class kind) {
    Node node = parent.append_child(name);
    if (kind < described_) return node;
    node.append_attribute("class_id") = described_++;
    node.append_attribute("tracking_level") = 0;
    node.append_attribute("version") = version_of(kind);
    return node;
  }

  Node add_list(Node parent, const char* name, Class kind, std::size_t count) {
    const Node list = add_object(parent, name, kind);
    add(list, "count", count);
    add(list, "item_version", version_of(Class(kind + 1)));
    return list;
  }

 private:
  static int version_of(Class kind) { return kind == pose ? 2 : (kind == tracklet ? 1 : 0); }

  int described_ = 0;
};

void add_box(Node pose, const Rigid& box, double height) {
  constexpr double kLabelled = 2, kUnset = -1, kTruncationUnset = 99;
  const std::pair<const char*, double> fields[] = {{"tx", box.position.x},
                                                   {"ty", box.position.y},
                                                   {"tz", box.position.z - height / 2},
                                                   {"rx", 0},
                                                   {"ry", 0},
                                                   {"rz", std::atan2(box.rotation.y.x, box.rotation.x.x)},
                                                   {"state", kLabelled},
                                                   {"occlusion", kUnset},
                                                   {"occlusion_kf", 0},
                                                   {"truncation", kTruncationUnset}};
  for (const auto& [name, value] : fields) add(pose, name, value);
  for (const char* name :
       {"amt_occlusion", "amt_occlusion_kf", "amt_border_l", "amt_border_r", "amt_border_kf"})
    add(pose, name, kUnset);
}

void add_tracklet(Archive& archive, Node list, const Tracklet& tracklet) {
  const Actor& actor = *tracklet.actor;
  const Node item = archive.add_object(list, "item", Archive::tracklet);
  add(item, "objectType", actor.kind);
  add(item, "h", actor.size.z);
  add(item, "w", actor.size.y);
  add(item, "l", actor.size.x);
  add(item, "first_frame", tracklet.first_frame);
  const Node poses = archive.add_list(item, "poses", Archive::poses, tracklet.boxes.size());
  for (const Rigid& box : tracklet.boxes)
    add_box(archive.add_object(poses, "item", Archive::pose), box, actor.size.z);
  add(item, "finished", 1);
}

}  // namespace

std::vector<Actor> read_tracklets(const std::filesystem::path& file, const Drive& drive, const Lidar& lidar,
                                  const std::map<std::uint64_t, std::size_t>& frames) {
  return with_context(file.string(), [&] {
    const pugi::xml_document document = read_xml(file);
    const Node list = document.child("boost_serialization").child("tracklets");
    if (list.empty()) fail(Status::corrupt, "it has no boost_serialization/tracklets");
    std::vector<Actor> actors;
    std::size_t index = 0;
    for (const Node item : list.children("item")) {
      Actor actor = with_context(fmt::format("tracklet {}", index),
                                 [&] { return read_tracklet(item, drive, lidar, frames); });
      actor.name = fmt::format("{}_{}", actor.kind, index++);
      if (!actor.track.keys.empty()) actors.push_back(tidied(std::move(actor), drive.frames));
    }
    return actors;
  });
}

void write_tracklets(const std::filesystem::path& file, const Drive& drive) {
  const Lidar lidar = drive.lidars.empty() ? Lidar{} : drive.lidars.front();
  std::vector<Tracklet> tracklets;
  for (const Actor& actor : drive.actors) {
    if (Tracklet one = tracklet_of(actor, drive, lidar); !one.boxes.empty())
      tracklets.push_back(std::move(one));
  }
  pugi::xml_document document;
  Node root = document.append_child("boost_serialization");
  root.append_attribute("signature") = "serialization::archive";
  root.append_attribute("version") = 9;
  Archive archive;
  const Node list = archive.add_list(root, "tracklets", Archive::tracklets, tracklets.size());
  for (const Tracklet& tracklet : tracklets) add_tracklet(archive, list, tracklet);
  std::ostringstream text;
  text << R"(<?xml version="1.0" encoding="UTF-8" standalone="yes" ?>)"
       << "\n<!DOCTYPE boost_serialization>\n";
  document.save(text, "\t", pugi::format_indent | pugi::format_no_declaration);
  write_file(file, text.view());
}

}  // namespace msp::kitti
