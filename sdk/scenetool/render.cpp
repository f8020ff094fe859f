#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "commands.h"
#include "console.h"
#include "inputs.h"
#include "interrupt.h"

namespace scenetool {
namespace {

namespace fs = std::filesystem;
using metrosplat::Error;
using metrosplat::Frame;

struct Shot {
  std::string name;
  msp_camera camera;
  std::string photo_file{};  // Empty if it has none.
};

std::vector<Shot> shots_of(const metrosplat::Capture& capture) {
  std::vector<Shot> shots(capture.info().photos);
  for (std::size_t photo = 0; photo < shots.size(); ++photo)
    shots[photo] = {capture.name(photo), capture.camera(photo), capture.path(photo)};
  return shots;
}

std::vector<Shot> list_shots(const RenderCommand& command, const metrosplat::Context& context,
                             const metrosplat::Scene& scene) {
  if (command.cameras) return shots_of({scene, {context, *command.cameras}});
  std::vector<Shot> shots;
  shots.reserve(command.orbit);
  const std::size_t digits = std::max<std::size_t>(std::to_string(command.orbit - 1).size(), 4);
  for (std::uint32_t index = 0; index < command.orbit; ++index) {
    shots.push_back(
        {fmt::format("orbit_{:0{}}", index, digits), scene.orbit_camera(double(index) / command.orbit)});
  }
  return shots;
}

Shot find_shot(const std::vector<Shot>& shots, const std::string& name, const std::string& capture) {
  const auto found = std::ranges::find(shots, name, &Shot::name);
  if (found == shots.end()) {
    throw Error(MSP_ERROR_IO,
                fmt::format("{} has no photo named {}; its first is {}", capture, name, shots.front().name));
  }
  return *found;
}

// Within the output folder, since a capture's names never lead upwards.
fs::path file_of(const Shot& shot, const char* extension) {
  return fs::path(shot.name).lexically_normal().replace_extension(extension);
}

void check_names(const std::vector<Shot>& shots, const RenderCommand& command) {
  std::map<fs::path, const Shot*> owners;
  const auto clash = [](const Shot& a, const Shot& b, const fs::path& file) {
    return Error(MSP_ERROR_UNSUPPORTED,
                 fmt::format("the photos {} and {} both need {}; draw them apart with --only", a.name, b.name,
                             file.string()));
  };
  const auto claim = [&](const Shot& shot, const char* extension) {
    const auto [owner, fresh] = owners.emplace(file_of(shot, extension), &shot);
    if (!fresh) throw clash(*owner->second, shot, owner->first);
  };
  for (const Shot& shot : shots) {
    claim(shot, ".png");
    check_not_replaced(shot.photo_file, command.output / file_of(shot, ".png"), "-o");
    if (command.depth) claim(shot, ".depth.png");
    if (command.normals) claim(shot, ".normal.png");
  }
  for (const auto& [file, shot] : owners) {
    for (fs::path folder = file.parent_path(); !folder.empty(); folder = folder.parent_path()) {
      if (owners.contains(folder)) throw clash(*owners[folder], *shot, folder);
    }
  }
}

// The least power of ten with which 16 bits reach ten times the median depth of the first view that sees
// anything. The scene's bounds are no guide: a few stray splats lie very far out.
double fitting_depth_unit(metrosplat::Renderer& renderer, const std::vector<Shot>& shots,
                          std::uint32_t downscale) {
  Frame frame(Frame::kDepth);
  for (const Shot& shot : shots) {
    renderer.render(metrosplat::downscaled(shot.camera, downscale), frame);
    std::vector<float> depths = frame.depth();
    std::erase(depths, 0.0F);
    if (depths.empty()) continue;
    std::ranges::sort(depths);
    // The dome of a sky may fill most of a view.
    const auto sky = std::ranges::upper_bound(depths, 30 * depths[depths.size() / 50]);
    const auto median = depths.begin() + (sky - depths.begin()) / 2;
    return std::pow(10.0, std::ceil(std::log10(10.0 * *median / 65535)));
  }
  return 1;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw Error(MSP_ERROR_IO, fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
}

// Each axis from -1 to 1 becomes a channel from 0 to 1.
void write_normals(const Frame& frame, const fs::path& file) {
  std::vector<float> levels = frame.normal();
  for (float& level : levels) level = (level + 1) / 2;
  const msp_frame image{sizeof(msp_frame), levels.size() / 3, levels.data()};
  const msp_status status = msp_frame_write_colour_png(&image, frame.width(), frame.height(), file.c_str());
  if (status != MSP_OK) throw Error(status, msp_last_error());
}

OrthoResult draw_map(const RenderCommand& command, const metrosplat::Context& context,
                     const metrosplat::Scene& scene) {
  const fs::path folder = command.output;
  make_folder(folder);
  msp_ortho_options options = command.ortho_options;
  options.pixel_size = *command.ortho;
  OrthoResult result{folder / "orthophoto.tif", folder / "height.tif"};
  result.info = context.write_orthophoto(scene, result.colour, result.heights, options);
  result.bytes_read = scene.info().bytes_read;
  return result;
}

}  // namespace

Result run(const RenderCommand& command, const metrosplat::Context& context, Console& console) {
  const metrosplat::Scene scene(context, command.scene);
  if (command.ortho) return draw_map(command, context, scene);
  const std::vector<Shot> all = list_shots(command, context, scene);
  const std::vector<Shot> shots =
      command.only ? std::vector{find_shot(all, *command.only, command.cameras.value_or(""))} : all;
  check_names(shots, command);

  metrosplat::Renderer renderer(context, scene);
  RenderResult result{.output = command.output, .depth_unit = command.depth_unit};
  // From all the views, so that a depth image is the same with --only and without.
  if (command.depth && !result.depth_unit)
    result.depth_unit = fitting_depth_unit(renderer, all, command.downscale);
  const Frame::Output depth = command.median ? Frame::kMedianDepth : Frame::kDepth;
  Frame frame(Frame::kColour | (command.depth ? depth : 0U) | (command.normals ? Frame::kNormal : 0U));
  const fs::path folder = command.output;
  for (const Shot& shot : shots) {
    if (interrupted()) {
      throw Error(MSP_ERROR_CANCELLED,
                  fmt::format("interrupted after {} of {} images", result.images, shots.size()));
    }
    const fs::path file = folder / file_of(shot, ".png");
    make_folder(file.parent_path());
    renderer.render(metrosplat::downscaled(shot.camera, command.downscale), frame, command.options);
    frame.write_colour_png(file);
    if (command.depth) frame.write_depth_png(folder / file_of(shot, ".depth.png"), *result.depth_unit, depth);
    if (command.normals) write_normals(frame, folder / file_of(shot, ".normal.png"));
    console.progress("drawing", ++result.images, shots.size());
  }
  result.bytes_read = scene.info().bytes_read;
  return result;
}

Result run(const PickCommand& command, const metrosplat::Context& context, Console& /*console*/) {
  const metrosplat::Scene scene(context, command.scene);
  const Shot shot = find_shot(shots_of({scene, {context, command.capture}}), command.name, command.capture);
  PickResult result{
      metrosplat::Renderer(context, scene).pick(shot.camera, command.column + 0.5, command.row + 0.5)};
  const msp_georeference georeference = scene.georeference();
  if (result.point.depth > 0 && georeference.crs != nullptr)
    result.place = metrosplat::locate(georeference, result.point.position);
  return result;
}

}  // namespace scenetool
