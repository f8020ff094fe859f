#include "synth/drive.h"

#include "core/parallel.h"
#include "synth/drive_rig.h"
#include "synth/street.h"

namespace msp {
namespace {

using synth::BusyStreet;
using synth::Contact;
using synth::TimedRay;

// Nothing comes back from glass or from very dark paint.
std::optional<float> intensity_of(const Contact& contact, const Vec3d& direction) {
  constexpr double kLeastAlbedo = 0.025;
  const double albedo = dot(contact.coat.colour, Vec3d{0.5, 0.3, 0.2});
  if (contact.coat.is_glass || albedo < kLeastAlbedo) return std::nullopt;
  return float(min(sqrt(albedo), 1.0) * (0.4 + 0.6 * abs(dot(contact.hit.normal, direction))));
}

// With a standard deviation of 1.5 cm.
std::vector<double> range_errors(std::size_t count, std::uint64_t seed) {
  constexpr double kHalfWidth = 0.0184;
  synth::Random random(seed);
  std::vector<double> errors(count);
  for (double& error : errors) error = random.between(-kHalfWidth, kHalfWidth);
  for (double& error : errors) error += random.between(-kHalfWidth, kHalfWidth);
  return errors;
}

}  // namespace

struct SyntheticDrive::State {
  State(const DriveOptions& options, synth::Random random)
      : drive(synth::rig_for(options)),
        road(random),
        street(road, options.length, random),
        cast(synth::cast_actors(road, drive.frames, random)),
        noise_seed(std::uint64_t{random.bits()} << 32) {
    drive.ego = synth::ego_track(road, drive.frames);
    drive.actors = cast.actors;
  }

  BusyStreet seen_by(const Camera& camera, Bodies without) const {
    return {street, cast, camera.time, camera.shutter.duration(), without};
  }

  Drive drive;
  synth::Road road;
  synth::Street street;
  synth::Cast cast;
  std::uint64_t noise_seed;
};

SyntheticDrive::SyntheticDrive(const DriveOptions& options)
    : state_(std::make_shared<const State>(options, synth::Random(options.seed))) {}

const Drive& SyntheticDrive::drive() const { return state_->drive; }

Image SyntheticDrive::photo(const Camera& camera, Bodies without) const {
  const BusyStreet street = state_->seen_by(camera, without);
  return synth::trace_timed_photo(
      camera, [&](const TimedRay& timed) { return street.colour_along(timed.ray, timed.time); });
}

SyntheticDrive::Geometry SyntheticDrive::geometry(const Camera& camera, Bodies without) const {
  const BusyStreet street = state_->seen_by(camera, without);
  const synth::TimedRays rays(camera);
  const std::size_t width = camera.size.width, pixels = width * camera.size.height;
  Geometry found{std::vector<float>(pixels), std::vector<std::uint16_t>(pixels)};
  for_each_index("tracing depths", camera.size.height, [&](std::size_t y) {
    for (std::size_t x = 0; x < width; ++x) {
      const std::optional<TimedRay> timed = rays.through(double(x) + 0.5, double(y) + 0.5);
      const std::optional<Contact> contact =
          timed ? street.first_contact(timed->ray, timed->time) : std::nullopt;
      if (!contact) continue;
      found.depths[y * width + x] = float(contact->hit.distance * timed->depth_per_metre);
      found.labels[y * width + x] = std::uint16_t(contact->body);
    }
  });
  return found;
}

SyntheticDrive::Returns SyntheticDrive::sweep(std::size_t frame) const {
  const Lidar& lidar = drive().lidars.front();
  const Camera seen = drive().lidar_camera(0, drive().frames.at(frame)), own = range_camera(lidar);
  const BusyStreet street = state_->seen_by(seen, {});
  const std::vector<LidarRay> rays = all_rays(lidar);
  const std::vector<double> errors = range_errors(rays.size(), state_->noise_seed + frame);
  const std::size_t beams = lidar.elevations.size();

  Returns all{std::vector<LidarPoint>(rays.size()), std::vector<std::uint16_t>(rays.size())};
  for_each_index("tracing a sweep", own.size.width, [&](std::size_t column) {
    const Vec3d facing = direction_of(own, rays[column * beams]);
    const double time = seen.time + lidar.time_at(std::atan2(facing.y, facing.x));
    const Rigid pose = drive().ego.at(time) * lidar.mount;
    for (std::size_t beam = 0, i = column * beams; beam < beams; ++beam, ++i) {
      const Vec3d direction = direction_of(own, rays[i]);
      const synth::Ray ray{pose(lidar.eye), pose.rotation * direction};
      const std::optional<Contact> contact = street.first_contact(ray, time);
      if (!contact) continue;
      const double range = contact->hit.distance + errors[i];
      const std::optional<float> intensity = intensity_of(*contact, ray.direction);
      if (!intensity || range <= lidar.least_range || range >= lidar.most_range) continue;
      all.points[i] = {cast<float>(lidar.eye + direction * range), *intensity, std::int32_t(beam)};
      all.labels[i] = std::uint16_t(contact->body);
    }
  });

  Returns kept;
  for (std::size_t i = 0; i < rays.size(); ++i) {
    if (all.points[i].beam == LidarPoint::kUnknownBeam) continue;
    kept.points.push_back(all.points[i]);
    kept.labels.push_back(all.labels[i]);
  }
  return kept;
}

Capture SyntheticDrive::capture() const {
  const Drive& own = drive();
  const Lidar& lidar = own.lidars.front();
  Capture capture{.origin = "the synthetic drive", .drive = own};
  for (std::uint32_t frame = 0; frame < own.frames.size(); ++frame) {
    const double time = own.frames[frame];
    for (std::uint32_t sensor = 0; sensor < own.cameras.size(); ++sensor) {
      const Camera camera = own.camera(sensor, time);
      capture.photos.push_back({.name = fmt::format("{}/{:010}", own.cameras[sensor].name, frame),
                                .camera = camera,
                                .source = [*this, camera] { return photo(camera); },
                                .frame = frame,
                                .sensor = sensor});
    }
    const Rigid vehicle = own.ego.at(time);
    capture.sweeps.push_back({.name = fmt::format("{}/{:010}", lidar.name, frame),
                              .frame = frame,
                              .time = time,
                              .pose = vehicle * lidar.mount,
                              .velocity = own.ego.velocity(time).at(vehicle.rotation * lidar.mount.position),
                              // The most that there can be: the count is not known until it is traced.
                              .point_count = range_camera(lidar).size.width * lidar.elevations.size(),
                              .read = [*this, frame] { return sweep(frame).points; }});
  }
  finish_capture(capture);
  return capture;
}

}  // namespace msp
