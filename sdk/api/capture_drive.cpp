#include "arguments.h"
#include "capture/driving/log.h"
#include "capture/driving/survey.h"
#include "handles.h"
#include "photo.h"

using namespace msp;
using namespace msp::api;

namespace {

Drive& drive_of(msp_capture_builder* builder) {
  std::optional<Drive>& drive = need(builder, "builder").capture.drive;
  if (!drive)
    fail(Status::argument, "the builder has no drive; call msp_capture_builder_start_drive() first");
  return *drive;
}

void check(const Drive& drive) {
  if (const std::string fault = drive.fault(); !fault.empty()) fail(Status::argument, "{}", fault);
}

// Checks it alone, which saves checking the whole drive each time.
template <class Part>
void add(msp_capture_builder* builder, std::vector<Part> Drive::* parts, const Part& part) {
  Drive alone{{0}, {{TrackKey{}}}};
  alone.*parts = {part};
  check(alone);
  (drive_of(builder).*parts).push_back(part);
}

Rigid load_rigid(const double* rotation, const double* position) {
  return {{load3(rotation), load3(rotation + 3), load3(rotation + 6)}, load3(position)};
}

Track read_track(const double* poses, std::uint64_t count, const char* name) {
  check_finite(poses, count, MSP_POSE_NUMBERS, name);
  Track track;
  for (std::uint64_t i = 0; i < count; ++i, poses += MSP_POSE_NUMBERS)
    track.keys.push_back({poses[0], load_rigid(poses + 1, poses + 10)});
  return track;
}

std::vector<double> read_numbers(const double* values, std::uint64_t count, const char* name) {
  check_finite(values, count, 1, name);
  return {values, values + count};
}

void check_moment(const Drive& drive, std::uint64_t frame, double time) {
  check_index(frame, drive.frames.size(), "frame");
  if (!std::isfinite(time)) fail(Status::argument, "time is {}", time);
}

Cloud read_points(const msp_sweep& sweep, const Lidar& lidar) {
  if (sweep.count > kMostSweepPoints)
    fail(Status::argument, "sweep->count is {}, and the limit is {}", sweep.count, kMostSweepPoints);
  check_finite(sweep.points, sweep.count, 4, "sweep->points");
  Cloud points(sweep.count);
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i] = {load3(sweep.points + 4 * i), sweep.points[4 * i + 3]};
    if (points[i].intensity < 0 || points[i].intensity > 1)
      fail(Status::argument, "the intensity of point {} is {}, not from 0 to 1", i, points[i].intensity);
    if (sweep.beams == nullptr) continue;
    check_index(sweep.beams[i], lidar.elevations.size(), "beam");
    points[i].beam = sweep.beams[i];
  }
  return points;
}

}  // namespace

msp_status msp_capture_builder_start_drive(msp_capture_builder* builder, const double* frame_times,
                                           uint64_t frames, const double* poses, uint64_t pose_count) {
  return guard([&] {
    Capture& capture = need(builder, "builder").capture;
    if (capture.drive || !capture.photos.empty())
      fail(Status::argument, "the builder already has a drive or photos");
    Drive drive{read_numbers(frame_times, frames, "frame_times"), read_track(poses, pose_count, "poses")};
    check(drive);
    capture.drive = std::move(drive);
  });
}

msp_status msp_capture_builder_mount_camera(msp_capture_builder* builder, const char* name,
                                            const msp_camera* camera) {
  return guard([&] {
    RigCamera own{read_path(name, "name"), read_camera(camera)};
    own.camera.velocity = {};
    add(builder, &Drive::cameras, own);
  });
}

msp_status msp_capture_builder_mount_lidar(msp_capture_builder* builder, const char* name,
                                           const msp_lidar* lidar) {
  return guard([&] {
    const auto own = read_struct<msp_lidar>(lidar, MSP_LIDAR_INIT, "lidar");
    add(builder, &Drive::lidars,
        Lidar{.name = read_path(name, "name"),
              .mount = load_rigid(own.rotation, own.position),
              .elevations = read_numbers(own.elevations, own.beams, "lidar->elevations"),
              .least_azimuth = own.azimuths[0],
              .most_azimuth = own.azimuths[1],
              .azimuth_step = own.azimuth_step,
              .period = own.period,
              .least_range = own.ranges[0],
              .most_range = own.ranges[1]});
  });
}

msp_status msp_capture_builder_add_frame_photo(msp_capture_builder* builder, uint64_t camera, uint64_t frame,
                                               double time, const msp_photo* photo) {
  return guard([&] {
    const Drive& drive = drive_of(builder);
    check_index(camera, drive.cameras.size(), "camera");
    check_moment(drive, frame, time);
    builder->capture.photos.push_back(with_pixels(photo_at(drive, camera, frame, time), photo));
  });
}

msp_status msp_capture_builder_add_sweep(msp_capture_builder* builder, uint64_t lidar, uint64_t frame,
                                         double time, const msp_sweep* sweep) {
  return guard([&] {
    const Drive& drive = drive_of(builder);
    const Lidar& own = item(drive.lidars, lidar, "lidar");
    check_moment(drive, frame, time);
    const auto points = std::make_shared<const Cloud>(
        read_points(read_struct<msp_sweep>(sweep, MSP_SWEEP_INIT, "sweep"), own));
    Sweep made = sweep_at(drive, lidar, frame, time);
    made.name = fmt::format("{}/{}", own.name, frame);
    made.point_count = points->size();
    made.read = [points] { return *points; };
    builder->capture.sweeps.push_back(std::move(made));
  });
}

msp_status msp_capture_builder_add_track(msp_capture_builder* builder, const msp_track* track) {
  return guard([&] {
    const auto own = read_struct<msp_track>(track, MSP_TRACK_INIT, "track");
    // The initialiser's stand for no limit.
    const auto limit = [](double time) { return abs(time) >= 1e300 ? time * HUGE_VAL : time; };
    add(builder, &Drive::actors,
        Actor{read_path(own.name, "track->name"), &need(own.kind, "track->kind"), load3(own.size),
              read_track(own.poses, own.pose_count, "track->poses"), limit(own.appears), limit(own.leaves)});
  });
}
