#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "commands.h"
#include "console.h"
#include "interrupt.h"

namespace scenetool {
namespace {

namespace fs = std::filesystem;
using metrosplat::Error;
using metrosplat::Frame;

struct Shot {
  std::string name;
  msp_camera camera;
};

std::vector<Shot> list_shots(const RenderCommand& command, const metrosplat::Context& context,
                             const metrosplat::Scene& scene) {
  std::vector<Shot> shots;
  if (command.cameras) {
    const metrosplat::Capture capture(context, *command.cameras);
    for (std::uint64_t photo = 0; photo < capture.info().photos; ++photo) {
      shots.push_back({capture.name(photo), capture.camera(photo)});
    }
  }
  const std::size_t digits = std::max<std::size_t>(std::to_string(command.orbit - 1).size(), 4);
  for (std::uint32_t index = 0; index < command.orbit; ++index) {
    shots.push_back(
        {fmt::format("orbit_{:0{}}", index, digits), scene.orbit_camera(double(index) / command.orbit)});
  }
  return shots;
}

Shot find_shot(const std::vector<Shot>& shots, const RenderCommand& command) {
  const auto found = std::ranges::find(shots, *command.only, &Shot::name);
  if (found == shots.end()) {
    throw Error(MSP_ERROR_IO, fmt::format("{} has no photo named {}; its first is {}", *command.cameras,
                                          *command.only, shots.front().name));
  }
  return *found;
}

// Within the output folder, since a capture's names never lead upwards.
fs::path file_of(const Shot& shot, const char* extension) {
  return fs::path(shot.name).lexically_normal().replace_extension(extension);
}

void check_names(const std::vector<Shot>& shots, bool depth) {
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
    if (depth) claim(shot, ".depth.png");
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
    const auto median = depths.begin() + std::ssize(depths) / 2;
    std::ranges::nth_element(depths, median);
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
  const std::vector<Shot> shots = command.only ? std::vector{find_shot(all, command)} : all;
  check_names(shots, command.depth);

  metrosplat::Renderer renderer(context, scene);
  RenderResult result{.output = command.output, .depth_unit = command.depth_unit};
  // From all the views, so that a depth image is the same with --only and without.
  if (command.depth && !result.depth_unit)
    result.depth_unit = fitting_depth_unit(renderer, all, command.downscale);
  Frame frame(command.depth ? Frame::kColour | Frame::kDepth : Frame::kColour);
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
    if (command.depth) frame.write_depth_png(folder / file_of(shot, ".depth.png"), *result.depth_unit);
    console.progress("drawing", ++result.images, shots.size());
  }
  result.bytes_read = scene.info().bytes_read;
  return result;
}

}  // namespace scenetool
