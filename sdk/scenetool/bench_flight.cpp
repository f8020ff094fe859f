// Saves the benchmark city, and flies through the file from an overview down into a street.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "commands.h"
#include "console.h"
#include "interrupt.h"
#include "scratch_folder.h"
#include "usage.h"

namespace scenetool {
namespace {

using metrosplat::Context;
using metrosplat::Scene;

constexpr std::uint64_t kDecodedTiles = 200;
// The city's, in metres. A street runs along each edge of a block.
constexpr double kBlock = 50, kEyeHeight = 2;
constexpr double kShareDescending = 0.7, kBlocksDriven = 4, kGlanceRadians = 1;

// Down a line at 45 degrees from where all of the city is in view, each stretch taking the same share of the
// height, and then along a street while looking from side to side. `share` is from 0 to 1, and up is -y.
msp_camera camera_at(double share, const msp_scene_info& city, std::uint32_t downscale) {
  const double side = city.bounds_max[0] - city.bounds_min[0];
  const double descent = std::min(share / kShareDescending, 1.0);
  const double drive = std::max(share - kShareDescending, 0.0) / (1 - kShareDescending);
  const double height = side * std::pow(kEyeHeight / side, descent);
  const double pitch = std::numbers::pi / 4 * (1 - std::pow(descent, 4));
  const double heading = kGlanceRadians * std::sin(2 * std::numbers::pi * drive);
  const double sin_pitch = std::sin(pitch), cos_pitch = std::cos(pitch), sin_heading = std::sin(heading),
               cos_heading = std::cos(heading);
  const msp_camera camera{
      .struct_size = sizeof camera,
      .width = 1920,
      .height = 1080,
      .lens = MSP_LENS_PINHOLE,
      .parameters = {2300, 2300, 960, 540},
      .rotation = {cos_heading, 0, -sin_heading, -sin_pitch * sin_heading, cos_pitch,
                   -sin_pitch * cos_heading, cos_pitch * sin_heading, sin_pitch, cos_pitch * cos_heading},
      .position = {city.bounds_min[0] + kBlock * std::round(side / kBlock / 2), -height,
                   std::min(kBlocksDriven * kBlock, side / 2) * drive - height}};
  return metrosplat::downscaled(camera, downscale);
}

// On this thread, the second time that they are read, so that the disk is not timed.
double decoded_splats_per_second(const Scene& scene) {
  const std::uint64_t tiles = std::min(scene.info().tiles, kDecodedTiles);
  const auto read_all = [&] {
    const Stopwatch timed;
    std::uint64_t splats = 0;
    for (std::uint64_t tile = 0; tile < tiles; ++tile) {
      msp_splats no_arrays = MSP_SPLATS_INIT;
      splats += no_arrays.count = scene.tile(tile).splats;
      scene.read_tile(tile, no_arrays);
    }
    return double(splats) / timed.seconds();
  };
  read_all();
  return read_all();
}

void fly(const BenchFlightCommand& command, const Context& context, const Scene& scene,
         BenchFlightResult& result) {
  const msp_scene_info city = scene.info();
  metrosplat::Renderer renderer(context, scene);
  metrosplat::Frame no_outputs(0);
  msp_render_options options = command.options;
  options.streaming = 1;
  const auto draw = [&](double share) {
    if (interrupted()) throw metrosplat::Error(MSP_ERROR_CANCELLED, "interrupted while drawing");
    renderer.render(camera_at(share, city, command.city.downscale), no_outputs, options);
    const msp_renderer_info info = renderer.info();
    if (info.failed_reads > 0) {
      throw metrosplat::Error(MSP_ERROR_IO,
                              "a tile of " + command.saved_city.value_or("the city") + " could not be read");
    }
    return info;
  };

  const Stopwatch opening;
  while (draw(0).has_holes != 0) {
  }
  result.first_picture_bytes = scene.info().bytes_read;
  result.first_picture_ms = 1000 * opening.seconds();
  while (draw(0).pending_reads != 0) {
  }
  result.overview_bytes = scene.info().bytes_read;
  result.overview_ms = 1000 * opening.seconds();

  std::vector<double> times;
  const Stopwatch flight;
  for (double now = 0; now < command.seconds;) {
    const msp_renderer_info info = draw(now / command.seconds);
    const double before = std::exchange(now, flight.seconds());
    times.push_back(1000 * (now - before));
    result.frames_with_holes += info.has_holes;
    result.incomplete_frames += std::uint64_t(info.pending_reads != 0);
    result.limited_frames += info.limited;
    result.most_splats_drawn = std::max(result.most_splats_drawn, info.splats);
  }
  result.frames = times.size();
  result.frames_per_second = double(times.size()) / flight.seconds();
  std::ranges::sort(times);
  result.p99_ms = times[times.size() * 99 / 100];
  result.worst_ms = times.back();
  result.bytes_read = scene.info().bytes_read;
  result.peak_device_bytes = renderer.info().peak_device_bytes;
}

}  // namespace

Result run(const BenchFlightCommand& command, const Context& context, Console&) {
  std::optional<ScratchFolder> scratch;
  const std::string file = command.saved_city.value_or(
      command.output.empty() ? (scratch.emplace() / "city.mscene").string() : command.output);
  BenchFlightResult result{.device = context.device().id};
  if (!command.saved_city) {
    const Stopwatch saving;
    Scene(context, command.city).save(file, command.saving);
    result.save_seconds = saving.seconds();
  }
  const Scene scene(context, file);
  result.scene = scene.info();
  fly(command, context, scene, result);
  result.decoded_splats_per_second = decoded_splats_per_second(scene);
  result.peak_host_bytes = peak_host_bytes();
  return result;
}

}  // namespace scenetool
