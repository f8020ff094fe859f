#include "simulate/recording.h"

#include <atomic>

#include "capture/drive_writer.h"
#include "core/error.h"
#include "core/file.h"
#include "core/parallel.h"

namespace msp::simulate {
namespace {

namespace fs = std::filesystem;

// What one sensor has rendered, while another thread encodes and writes it.
struct Slot {
  Image photo;
  std::vector<float> depths, labels;
  std::vector<LidarReturn> returns;
  Task writer;
};

template <class T>
T* sized(std::vector<T>& values, std::size_t count) {
  values.resize(count);
  return count > 0 ? values.data() : nullptr;
}

// Without the sensors that have no output.
Drive logged_drive(const Plan& plan) {
  Drive drive = plan.drive;
  if (!plan.outputs.need_cameras()) drive.cameras.clear();
  if (!plan.outputs.sweeps) drive.lidars.clear();
  return drive;
}

// Enough to keep every thread busy, within a share of the host's budget.
std::size_t slot_count(const Drive& drive, std::optional<std::uint64_t> host_bytes) {
  // With the encoders' own copies.
  constexpr std::uint64_t kBytesPerPixel = 24, kMostBytes = std::uint64_t{2} << 30, kShare = 8;
  std::uint64_t pixels = 1;
  for (const RigCamera& own : drive.cameras)
    pixels = std::max(pixels, std::uint64_t{own.camera.size.width} * own.camera.size.height);
  const std::uint64_t bytes = std::min(kMostBytes, host_bytes.value_or(UINT64_MAX) / kShare);
  return std::clamp<std::size_t>(bytes / (kBytesPerPixel * pixels), 1,
                                 2 * std::size_t(tbb::this_task_arena::max_concurrency()));
}

// Renders on the calling thread, and writes on others.
class Recorder {
 public:
  Recorder(Simulation& simulation, const fs::path& folder, std::optional<std::uint64_t> host_bytes)
      : simulation_(simulation),
        wanted_(simulation.plan().outputs),
        drive_(logged_drive(simulation.plan())),
        writer_(folder, drive_, simulation.scene().summary().georeference,
                wanted_.is_jpeg ? DriveWriter::PhotoFormat::jpeg : DriveWriter::PhotoFormat::png),
        slots_(slot_count(drive_, host_bytes)) {}

  void add_frame(std::size_t frame) {
    simulation_.set_time(drive_.frames[frame]);
    for (std::size_t camera = 0; camera < drive_.cameras.size(); ++camera) add_photo(camera, frame);
    for (std::size_t lidar = 0; lidar < drive_.lidars.size(); ++lidar) add_sweep(lidar, frame);
  }

  void finish(Recorded& total) {
    for (Slot& slot : slots_) slot.writer.finish();
    writer_.finish();
    total.frames += drive_.frames.size();
    total.images += wanted_.images ? drive_.frames.size() * drive_.cameras.size() : 0;
    total.sweeps += drive_.frames.size() * drive_.lidars.size();
    total.points += points_;
    total.drive_seconds += duration_of(drive_);
  }

 private:
  Slot& free_slot() {
    Slot& slot = slots_[started_++ % slots_.size()];
    in_stage("waiting to write", [&] { slot.writer.finish(); });
    return slot;
  }

  void add_photo(std::size_t camera, std::size_t frame) {
    Slot& slot = free_slot();
    const auto [width, height] = drive_.cameras[camera].camera.size;
    const std::size_t pixels = std::size_t{width} * height;
    slot.photo.width = width;
    slot.photo.height = height;
    simulation_.render_camera(camera, {sized(slot.photo.pixels, wanted_.images ? pixels : 0),
                                       sized(slot.depths, wanted_.depth ? pixels : 0),
                                       sized(slot.labels, wanted_.masks ? pixels : 0)});
    slot.writer.start("writing a log", [this, &slot, camera, frame] {
      if (wanted_.images) writer_.write_photo(camera, frame, slot.photo);
      if (wanted_.depth) writer_.write_depths(camera, frame, slot.depths);
      if (wanted_.masks)
        writer_.write_labels(camera, frame,
                             std::vector<std::uint16_t>(slot.labels.begin(), slot.labels.end()));
    });
  }

  void add_sweep(std::size_t lidar, std::size_t frame) {
    Slot& slot = free_slot();
    const std::size_t rays = simulation_.ray_count(lidar), beams = drive_.lidars[lidar].elevations.size();
    simulation_.render_lidar(lidar, {sized(slot.returns, rays), sized(slot.labels, rays)});
    slot.writer.start("writing a log", [this, &slot, lidar, frame, beams] {
      std::vector<LidarPoint> points;
      std::vector<std::uint16_t> labels;
      for (std::size_t ray = 0; ray < slot.returns.size(); ++ray) {
        const auto& [position, intensity] = slot.returns[ray];
        if (dot(position, position) == 0) continue;
        points.push_back({position, intensity, std::int32_t(ray % beams)});
        if (wanted_.masks) labels.push_back(std::uint16_t(slot.labels[ray]));
      }
      writer_.write_sweep(lidar, frame, points, labels);
      points_ += points.size();
    });
  }

  Simulation& simulation_;
  Outputs wanted_;
  Drive drive_;
  DriveWriter writer_;
  std::atomic<std::uint64_t> points_ = 0;
  std::size_t started_ = 0;
  std::vector<Slot> slots_;  // Last, since their tasks use the rest.
};

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

}  // namespace

double duration_of(const Drive& drive) {
  const auto count = double(drive.frames.size());
  return count > 1 ? (drive.frames.back() - drive.frames.front()) * count / (count - 1) : 0;
}

Recorded record(Simulation& simulation, const fs::path& folder, std::optional<std::uint64_t> host_bytes,
                const Monitor& monitor) {
  const std::uint64_t variants = simulation.scenario().variants(), first_variant = simulation.variant();
  // Planning them all now finds most faults before anything is written.
  std::uint64_t frames = 0;
  for (std::uint64_t variant = 0; variant < variants; ++variant) {
    monitor.progress("planning", variant, variants);
    frames += simulation.scenario().plan(simulation.recorded(), variant).drive.frames.size();
  }
  const auto variant_folder = [&](std::uint64_t variant) {
    return folder / fmt::format("variant-{:04}", variant);
  };
  if (std::error_code ignored; variants > 1 && fs::exists(variant_folder(variants), ignored))
    monitor.warn(variant_folder(variants).string() +
                 ": it and any after it are of an earlier run, and are left as they are");
  Recorded total;
  monitor.progress("simulating", 0, frames);
  for (std::uint64_t variant = 0; variant < variants; ++variant) {
    if (variant != simulation.variant()) simulation.set_variant(variant);
    const fs::path log = variants > 1 ? variant_folder(variant) : folder;
    Recorder recorder(simulation, log, host_bytes);
    for (std::size_t frame = 0; frame < simulation.plan().drive.frames.size(); ++frame) {
      recorder.add_frame(frame);
      monitor.progress("simulating", total.frames + frame + 1, frames);
    }
    recorder.finish(total);
    write_file(log / "resolved-scenario.json", simulation.plan().resolved);
    total.bytes += bytes_in(log);
  }
  simulation.set_variant(first_variant);
  return total;
}

}  // namespace msp::simulate
