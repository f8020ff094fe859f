#include "capture/drive_writer.h"

#include <algorithm>

#include "capture/driving/kitti.h"
#include "capture/image_io.h"
#include "capture/layout.h"
#include "capture/staged_folder.h"
#include "core/file.h"

namespace msp {

namespace fs = std::filesystem;

namespace {

using namespace kitti;

constexpr std::string_view kDriveEnding = "_drive_0001_sync";

Drive checked(Drive drive) {
  if (const std::string fault = drive.fault(); !fault.empty()) fail(Status::argument, "the drive: {}", fault);
  return drive;
}

void check_count(std::size_t count, std::size_t needed, const char* noun) {
  if (count != needed) fail(Status::argument, "there are {} {}, where {} are needed", count, noun, needed);
}

}  // namespace

struct DriveWriter::State {
  Rig rig;
  PhotoFormat format;
  StagedFolder staged;
  fs::path name = drive_folder(staged.folder()).filename();

  fs::path file(const fs::path& part, std::size_t frame, std::string_view extension) const {
    if (frame >= rig.drive.frames.size()) fail(Status::argument, "the drive has no frame {}", frame);
    return staged.make(name / part) / file_name(frame, extension);
  }

  fs::path image_file(const char* kind, std::size_t camera, std::size_t frame,
                      std::string_view extension) const {
    return file(fs::path(camera_folder(kFirstColourCamera + camera, kind)) / "data", frame, extension);
  }

  ImageSize size_for(std::size_t camera, std::size_t pixels) const {
    if (camera >= rig.drive.cameras.size()) fail(Status::argument, "the drive has no camera {}", camera);
    const ImageSize size = rig.drive.cameras[camera].camera.size;
    check_count(pixels, std::size_t{size.width} * size.height, "pixels");
    return size;
  }

  void write_times(const std::string& sensor, const char* list, double delay) const {
    // From noon, so that a sweep which starts before the first frame does so on the same day.
    constexpr double kNoon = 12 * 3600;
    std::string text;
    for (const double time : rig.drive.frames) text += stamp_text(kNoon + time + delay) + '\n';
    write_file(staged.make(name / sensor) / list, text);
  }

  void write_all_times() const {
    const Drive& drive = rig.drive;
    write_times(kPoses, kTimes, 0);
    for (std::size_t camera = 0; camera < drive.cameras.size(); ++camera)
      write_times(camera_folder(kFirstColourCamera + camera), kTimes, drive.cameras[camera].camera.time);
    for (std::size_t index = 0; index < drive.lidars.size(); ++index) {
      const Lidar& lidar = drive.lidars[index];
      const double forward = lidar.delay + lidar.time_at(0), half = abs(lidar.period) / 2;
      write_times(lidar_folder(index), kTimes, forward);
      write_times(lidar_folder(index), kStarts, forward - half);
      write_times(lidar_folder(index), kEnds, forward + half);
    }
  }

  // An earlier drive goes to the staging folder, to be removed with it.
  void move_into_place() const {
    const fs::path &folder = staged.folder(), earlier = staged.make("earlier");
    for (const fs::path& entry : entries_of(folder)) {
      if (entry.native().ends_with(kDriveEnding) && is_present(entry / kRig))
        fs::rename(entry, earlier / entry.filename());
    }
    for (const fs::path& part :
         {name, fs::path(kCameraCalibration), fs::path(kImuToLidar), fs::path(kLidarToCamera)})
      fs::rename(staged.staging() / part, folder / part);
  }
};

fs::path DriveWriter::drive_folder(const fs::path& folder) {
  std::error_code ignored;
  // KITTI's tools take the start of a drive's name, which is a date in its own logs, for that of the folder
  // above.
  const fs::path date = (fs::absolute(folder, ignored) / "").lexically_normal().parent_path().filename();
  const std::string& name = date.native();
  return folder /
         (name.substr(std::min(name.find_first_not_of('.'), name.size())) + std::string(kDriveEnding));
}

DriveWriter::DriveWriter(const fs::path& folder, Drive drive, const std::optional<Georeference>& georeference,
                         PhotoFormat format)
    : state_(new State{{checked(std::move(drive)), georeference}, format, {folder, "drive"}}) {
  state_->staged.make(state_->name);
}

DriveWriter::~DriveWriter() = default;

void DriveWriter::write_photo(std::size_t camera, std::size_t frame, const Image& photo) const {
  check_count(photo.width, state_->size_for(camera, photo.pixels.size()).width, "columns");
  if (state_->format == PhotoFormat::png) {
    write_png(state_->image_file("image", camera, frame, ".png"), photo);
  } else {
    write_jpeg(state_->image_file("image", camera, frame, ".jpg"), photo);
  }
}

void DriveWriter::write_depths(std::size_t camera, std::size_t frame, std::span<const float> depths) const {
  constexpr float kLevelsPerMetre = 256;
  const ImageSize size = state_->size_for(camera, depths.size());
  std::vector<std::uint16_t> levels(depths.size());
  std::ranges::transform(depths, levels.begin(), [](float depth) {
    const float level = depth * kLevelsPerMetre + 0.5F;
    return std::uint16_t(level >= 0 && level <= UINT16_MAX ? level : 0);
  });
  write_png(state_->image_file("depth", camera, frame, ".png"), size, levels);
}

void DriveWriter::write_labels(std::size_t camera, std::size_t frame,
                               std::span<const std::uint16_t> labels) const {
  const ImageSize size = state_->size_for(camera, labels.size());
  write_png(state_->image_file("instance", camera, frame, ".png"), size, labels);
}

void DriveWriter::write_sweep(std::size_t lidar, std::size_t frame, std::span<const LidarPoint> points,
                              std::span<const std::uint16_t> labels) const {
  if (lidar >= state_->rig.drive.lidars.size()) fail(Status::argument, "the drive has no lidar {}", lidar);
  if (!labels.empty()) check_count(labels.size(), points.size(), "labels");
  std::vector<std::array<float, 4>> values(points.size());
  std::vector<std::int16_t> beams(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto& [position, intensity, beam] = points[i];
    values[i] = {position.x, position.y, position.z, intensity};
    beams[i] = std::int16_t(beam);
  }
  const auto write = [&](const char* part, const auto& items) {
    write_file(state_->file(fs::path(lidar_folder(lidar)) / part, frame, ".bin"),
               std::as_bytes(std::span(items)));
  };
  write("data", values);
  write("beams", beams);
  if (!labels.empty()) write("instances", labels);
}

void DriveWriter::finish() {
  const State& state = *state_;
  const Drive& drive = state.rig.drive;
  const fs::path folder = state.staged.staging() / state.name;
  write_calibration(state.staged.staging(), drive);
  write_oxts(state.staged.make(state.name / kPoses / "data"), drive, state.rig.georeference);
  state.write_all_times();
  write_tracklets(folder / kTracklets, drive);
  write_rig(folder / kRig, state.rig);
  state.staged.commit("A driving log from Metrosplat. Writing another to this folder replaces it.\n",
                      [&] { state.move_into_place(); });
}

}  // namespace msp
