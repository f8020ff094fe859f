#include <algorithm>
#include <cstring>
#include <numbers>

#include "capture/driving/kitti.h"
#include "capture/driving/log.h"
#include "capture/driving/odometry.h"
#include "capture/layout.h"
#include "core/file.h"
#include "scene/quantile.h"
#include "scene/validity.h"

namespace msp {
namespace {

namespace fs = std::filesystem;
using namespace kitti;
using Stamps = std::map<std::uint64_t, Stamp>;

constexpr std::size_t kFloats = 4;

Files photos_of(const fs::path& camera) { return files_of(camera, {".png", ".jpg", ".jpeg"}); }

Photo with_file(Photo photo, const fs::path& file) {
  photo.name = (file.parent_path().parent_path().filename() / file.filename()).string();
  photo.source = file;
  return photo;
}

Sweep with_file(Sweep sweep, const fs::path& file, std::function<Cloud()> read) {
  sweep.name = file.string();
  sweep.point_count = count_float_points(file, kFloats);
  sweep.read = std::move(read);
  return sweep;
}

Cloud read_own_sweep(const fs::path& file, std::size_t beam_count) {
  Cloud points = read_float_points(file, kFloats);
  const fs::path list = file.parent_path().parent_path() / "beams" / file.filename();
  if (!is_present(list)) return cleaned(std::move(points));
  const auto source = open_file(list);
  if (source->size() != points.size() * sizeof(std::int16_t))
    fail(Status::corrupt, "{}: it does not have two bytes for each of {} points", list.string(),
         points.size());
  const std::vector<std::byte> bytes = source->read(0, source->size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::int16_t beam = 0;
    std::memcpy(&beam, &bytes[i * sizeof beam], sizeof beam);
    if (std::size_t(beam) < beam_count) points[i].beam = beam;
  }
  return cleaned(std::move(points));
}

Capture read_own_log(const fs::path& folder, const Monitor& monitor) {
  Rig rig = read_rig(folder / kRig);
  check_drive(rig.drive, folder / kRig);
  Capture capture{.georeference = std::move(rig.georeference), .drive = std::move(rig.drive)};
  const Drive& drive = *capture.drive;
  const auto of_frames = [&](Files files, const fs::path& sensor) {
    files.erase(files.lower_bound(drive.frames.size()), files.end());
    warn_of_gaps(sensor, files.size(), drive.frames.size(), monitor);
    return files;
  };
  for (std::size_t camera = 0; camera < drive.cameras.size(); ++camera) {
    const fs::path sensor = folder / camera_folder(kFirstColourCamera + camera);
    const double delay = drive.cameras[camera].camera.time;
    for (const auto& [frame, file] : of_frames(photos_of(sensor), sensor))
      capture.photos.push_back(with_file(photo_at(drive, camera, frame, drive.frames[frame] + delay), file));
  }
  for (std::size_t lidar = 0; lidar < drive.lidars.size(); ++lidar) {
    const fs::path sensor = folder / lidar_folder(lidar);
    const Lidar& own = drive.lidars[lidar];
    for (const auto& [frame, file] : of_frames(files_of(sensor, {".bin"}), sensor)) {
      capture.sweeps.push_back(
          with_file(sweep_at(drive, lidar, frame, drive.frames[frame] + own.delay), file,
                    [file = file, beams = own.elevations.size()] { return read_own_sweep(file, beams); }));
    }
  }
  return capture;
}

// The colour ones, or the grey ones if there are none.
std::vector<std::size_t> camera_numbers(const fs::path& folder) {
  constexpr std::size_t kMostCameras = 100;
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; number < kMostCameras; ++number) {
    if (!photos_of(folder / camera_folder(number)).empty()) numbers.push_back(number);
  }
  if (numbers.empty())
    fail(Status::io, "{}: there are no photos in its image_02/data or the like", folder.string());
  if (numbers.back() >= kFirstColourCamera)
    std::erase_if(numbers, [](std::size_t n) { return n < kFirstColourCamera; });
  return numbers;
}

// A log as KITTI publishes them. Each OXTS fix makes a frame.
class RawLog {
 public:
  RawLog(const fs::path& folder, const Monitor& monitor)
      : folder_(folder),
        monitor_(monitor),
        cameras_(camera_numbers(folder)),
        fixes_(files_of(folder / kPoses, {".txt"})) {}

  Capture read(bool aligns_sweeps) {
    Drive& drive = capture_.drive.emplace();
    const Calibration calibration = read_calibration(
        is_present(folder_ / kCameraCalibration) ? folder_ : folder_.parent_path(), cameras_);
    drive.cameras = calibration.cameras;
    const fs::path lidar_place = folder_ / lidar_folder(0),
                   first_camera = folder_ / drive.cameras.front().name;
    const Files sweeps = with_fixes(files_of(lidar_place, {".bin"}));
    find_frames(sweeps.empty() ? stamps_of(photos_of(first_camera), first_camera / kTimes)
                               : stamps_of(files_of(lidar_place, {".bin"}), lidar_place / kTimes));
    check_drive(drive, folder_);
    Lidar lidar{.name = "velodyne", .mount = calibration.lidar};
    if (!sweeps.empty()) lidar = add_lidar(std::move(lidar), sweeps);
    if (!sweeps.empty() && aligns_sweeps) align();
    for (std::size_t camera = 0; camera < drive.cameras.size(); ++camera) add_photos(camera);
    measure_delays(capture_);
    if (is_present(folder_ / kTracklets))
      drive.actors = read_tracklets(folder_ / kTracklets, drive, lidar, frames_);
    return std::move(capture_);
  }

 private:
  Files with_fixes(Files files) const {
    std::erase_if(files, [&](const auto& file) { return !fixes_.contains(file.first); });
    return files;
  }

  // A frame's time is that of the leading sensor. Its fix was taken a little apart from that, and by how much
  // changes from frame to frame, so the track keeps the fixes' own times.
  void find_frames(const Stamps& lead) {
    const Stamps stamps = stamps_of(fixes_, folder_ / kPoses / kTimes);
    std::vector<double> lags;
    for (const auto& [number, stamp] : stamps) {
      if (lead.contains(number)) lags.push_back(stamp - lead.at(number));
    }
    if (lags.empty())
      fail(Status::corrupt, "{}: it has no pose for any frame", (folder_ / kPoses / "data").string());
    const double lag = quantile_of(lags, 0.5);
    Drive& drive = *capture_.drive;
    for (const auto& [number, stamp] : stamps) {
      const Stamp own = lead.contains(number) ? lead.at(number) : Stamp{stamp.seconds, stamp.fraction - lag};
      if (frames_.empty()) origin_ = own;
      frames_[number] = drive.frames.size();
      drive.frames.push_back(own - origin_);
    }
    Journey journey = read_oxts(fixes_, stamps, origin_);
    drive.ego = std::move(journey.ego);
    capture_.georeference = std::move(journey.georeference);
  }

  void add_photos(std::size_t camera) {
    const Drive& drive = *capture_.drive;
    const fs::path sensor = folder_ / drive.cameras[camera].name;
    const Files all = photos_of(sensor), files = with_fixes(all);
    const Stamps stamps = stamps_of(all, sensor / kTimes);
    warn_of_gaps(sensor, files.size(), frames_.size(), monitor_);
    if (camera == 0) warn_of_gaps(folder_ / kPoses, files.size(), all.size(), monitor_);
    for (const auto& [number, file] : files)
      capture_.photos.push_back(
          with_file(photo_at(drive, camera, frames_.at(number), stamps.at(number) - origin_), file));
  }

  // From the lists of when sweeps start and end. Without them, it turns once a frame.
  double period_of(const fs::path& sensor) const {
    constexpr double kUsualPeriod = 0.1;
    const std::vector<double>& frames = capture_.drive->frames;
    if (!is_present(sensor / kStarts) || !is_present(sensor / kEnds))
      return frames.size() > 1 ? frames.back() / double(frames_.rbegin()->first - frames_.begin()->first)
                               : kUsualPeriod;
    const Files files = files_of(sensor, {".bin"});
    const Stamps ends = stamps_of(files, sensor / kEnds);
    return quantile_of(stamps_of(files, sensor / kStarts), 0.5,
                       [&](const auto& start) { return ends.at(start.first) - start.second; });
  }

  Lidar add_lidar(Lidar lidar, const Files& files) {
    const fs::path sensor = folder_ / lidar_folder(0);
    warn_of_gaps(sensor, files.size(), frames_.size(), monitor_);
    std::vector<Cloud> sample = sample_sweeps(files.size(), [&](std::size_t index) {
      return cleaned(read_float_points(std::next(files.begin(), std::ptrdiff_t(index))->second, kFloats));
    });
    const auto cones = std::make_shared<const std::vector<Cone>>(find_cones(sample));
    for (const Cone& cone : *cones) lidar.eye.z += cone.height / double(cones->size());
    for (Cloud& sweep : sample) sweep = with_beams(std::move(sweep), *cones);
    lidar = with_context(sensor.string(), [&] { return surveyed(lidar, sample); });
    lidar.period = period_of(sensor);
    // A frame's time is when it faces forward.
    lidar.delay = -lidar.middle_azimuth() / (2 * std::numbers::pi) * lidar.period;
    Drive& drive = *capture_.drive;
    drive.lidars = {lidar};
    check_drive(drive, sensor);
    for (const auto& [number, file] : files) {
      const std::size_t frame = frames_.at(number);
      capture_.sweeps.push_back(with_file(
          sweep_at(drive, 0, frame, drive.frames[frame] + lidar.delay), file,
          [file = file, cones] { return with_beams(cleaned(read_float_points(file, kFloats)), *cones); }));
    }
    return lidar;
  }

  // The receiver's attitude can be most of a degree off, which parts the sweeps of one street by decimetres.
  void align() {
    Drive& drive = *capture_.drive;
    std::optional<AlignedTrack> aligned = align_sweeps(drive, capture_.sweeps, monitor_);
    if (!aligned) return;
    monitor_.info(fmt::format("{}: corrected its poses, so that its sweeps agree to {:.1f} cm and not {:.1f}",
                              folder_.string(), 100 * aligned->miss_after, 100 * aligned->miss_before));
    drive.ego = std::move(aligned->ego);
    for (Sweep& sweep : capture_.sweeps) {
      const Sweep placed = sweep_at(drive, sweep.lidar, sweep.frame, sweep.time);
      sweep.pose = placed.pose;
      sweep.velocity = placed.velocity;
    }
  }

  const fs::path& folder_;
  const Monitor& monitor_;
  std::vector<std::size_t> cameras_;
  Files fixes_;
  std::map<std::uint64_t, std::size_t> frames_;  // By the numbers of their files.
  Stamp origin_;
  Capture capture_;
};

}  // namespace

Capture read_kitti(const fs::path& folder, const CaptureOptions& options, const Monitor& monitor) {
  return is_present(folder / kRig) ? read_own_log(folder, monitor)
                                   : RawLog(folder, monitor).read(options.align_lidar);
}

}  // namespace msp
