#include "scene/mscene/drive.h"

#include <algorithm>

#include "core/text.h"
#include "format/drive_generated.h"
#include "scene/mscene/geometry.h"
#include "scene/mscene/training.h"
#include "scene/validity.h"

namespace msp::mscene {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using Keys = flatbuffers::Vector<const fb::Key*>;

constexpr std::size_t kMaxSensors = 1024, kMaxActors = 65535;

fb::Rigid stored_rigid(const Rigid& own) {
  return {stored(own.rotation.x), stored(own.rotation.y), stored(own.rotation.z), stored(own.position)};
}

Rigid loaded_rigid(const fb::Rigid& own) {
  return {{loaded(own.row_x()), loaded(own.row_y()), loaded(own.row_z())}, loaded(own.position())};
}

flatbuffers::Offset<Keys> store_track(Builder& builder, const Track& track) {
  std::vector<fb::Key> keys;
  keys.reserve(track.keys.size());
  for (const auto& [time, pose] : track.keys) keys.emplace_back(time, stored_rigid(pose));
  return builder.CreateVectorOfStructs(keys);
}

flatbuffers::Offset<fb::RigCamera> store_camera(Builder& builder, const RigCamera& own) {
  const Camera& camera = own.camera;
  return fb::CreateRigCamera(builder, store_view(builder, {own.name, camera}), camera.time,
                             camera.shutter.across, camera.shutter.down, camera.shutter.exposure,
                             camera.range);
}

flatbuffers::Offset<fb::Lidar> store_lidar(Builder& builder, const Lidar& own) {
  const fb::Rigid mount = stored_rigid(own.mount);
  const fb::Vec3d eye = stored(own.eye);
  return fb::CreateLidarDirect(builder, own.name.c_str(), &mount, own.delay, &eye, &own.elevations,
                               own.least_azimuth, own.most_azimuth, own.azimuth_step, own.period,
                               own.least_range, own.most_range);
}

flatbuffers::Offset<fb::Actor> store_actor(Builder& builder, const Actor& own, std::span<const Entry> tiles) {
  const auto name = builder.CreateString(own.name), kind = builder.CreateString(own.kind);
  const fb::Vec3d size = stored(own.size);
  const auto track = store_track(builder, own.track);
  return fb::CreateActor(builder, name, kind, &size, track, own.appears, own.leaves,
                         store_entries(builder, tiles));
}

// Tables can share a string or a vector, so these could add up to far more than the payload.
void check_size(const fb::Drive& table) {
  check_length(table.cameras()->size(), "cameras", kMaxSensors);
  check_length(table.lidars()->size(), "lidars", kMaxSensors);
  check_length(table.actors()->size(), "actors", kMaxActors);
  std::uint64_t bytes = 0;
  for (const fb::RigCamera* camera : *table.cameras()) bytes += camera->view()->name()->size();
  for (const fb::Lidar* lidar : *table.lidars())
    bytes += lidar->name()->size() + sizeof(double) * lidar->elevations()->size();
  for (const fb::Actor* actor : *table.actors())
    bytes += actor->name()->size() + actor->kind()->size() + sizeof(fb::Key) * actor->track()->size();
  if (bytes > kMaxPayloadBytes)
    fail(Status::corrupt, "its names, beams and tracks take {} bytes; the limit is {}", bytes,
         kMaxPayloadBytes);
}

Track load_track(const Keys& keys) {
  Track track;
  track.keys.reserve(keys.size());
  for (const fb::Key* key : keys) track.keys.push_back({key->time(), loaded_rigid(key->pose())});
  return track;
}

RigCamera load_rig_camera(const fb::RigCamera& table) {
  const std::string name = table.view()->name()->str();
  return with_context(fmt::format("camera \"{}\"", printable(name)), [&] {
    Camera camera = load_camera(*table.view());
    camera.time = table.delay();
    camera.shutter = {table.readout_across(), table.readout_down(), table.exposure()};
    camera.range = table.range();
    if (!(camera.range > 0)) fail(Status::corrupt, "its range is {}", camera.range);
    return RigCamera{name, camera};
  });
}

Lidar load_lidar(const fb::Lidar& table) {
  return {.name = table.name()->str(),
          .mount = loaded_rigid(*table.mount()),
          .delay = table.delay(),
          .eye = loaded(*table.eye()),
          .elevations = {table.elevations()->begin(), table.elevations()->end()},
          .least_azimuth = table.least_azimuth(),
          .most_azimuth = table.most_azimuth(),
          .azimuth_step = table.azimuth_step(),
          .period = table.period(),
          .least_range = table.least_range(),
          .most_range = table.most_range()};
}

Actor load_actor(const fb::Actor& table) {
  return {table.name()->str(),        table.kind()->str(), loaded(*table.size()),
          load_track(*table.track()), table.appears(),     table.leaves()};
}

std::vector<Entry> load_tiles(const fb::Actor& table) {
  return with_context(fmt::format("actor \"{}\"", printable(table.name()->str())), [&] {
    std::vector<Entry> tiles = load_entries(*table.tiles());
    if (std::ranges::any_of(tiles, [](const Entry& entry) { return !entry.tile; }))
      fail(Status::corrupt, "one of its entries is not a tile");
    return tiles;
  });
}

}  // namespace

Bytes encode_drive(const StoredDrive& own) {
  const Drive& drive = own.drive;
  Builder builder;
  const auto frames = builder.CreateVector(drive.frames);
  const auto ego = store_track(builder, drive.ego);
  const auto cameras = builder.CreateVector<flatbuffers::Offset<fb::RigCamera>>(
      drive.cameras.size(), [&](std::size_t i) { return store_camera(builder, drive.cameras[i]); });
  const auto lidars = builder.CreateVector<flatbuffers::Offset<fb::Lidar>>(
      drive.lidars.size(), [&](std::size_t i) { return store_lidar(builder, drive.lidars[i]); });
  const auto actors = builder.CreateVector<flatbuffers::Offset<fb::Actor>>(
      drive.actors.size(),
      [&](std::size_t i) { return store_actor(builder, drive.actors[i], own.tiles.at(i)); });
  return finish_payload(builder, fb::CreateDrive(builder, frames, ego, cameras, lidars, actors));
}

StoredDrive decode_drive(const Bytes& payload) {
  const auto& table = verified<fb::Drive>(payload);
  check_size(table);
  StoredDrive own{{{table.frames()->begin(), table.frames()->end()}, load_track(*table.ego())}};
  for (const fb::RigCamera* camera : *table.cameras()) own.drive.cameras.push_back(load_rig_camera(*camera));
  for (const fb::Lidar* lidar : *table.lidars()) own.drive.lidars.push_back(load_lidar(*lidar));
  for (const fb::Actor* actor : *table.actors()) {
    own.drive.actors.push_back(load_actor(*actor));
    own.tiles.push_back(load_tiles(*actor));
  }
  if (const std::string fault = own.drive.fault(); !fault.empty()) fail(Status::corrupt, "{}", fault);
  return own;
}

}  // namespace msp::mscene
