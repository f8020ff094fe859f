#include "fuzz/target.h"

#include <algorithm>

#include "fuzz/messages.h"

namespace msp::fuzz {
namespace {

namespace fs = std::filesystem;

const std::string kSeeds = "tests/fuzz/seeds/", kFrozen = "tests/releases/1.0/",
                  kConforming = "format/conformance/files/";

const std::vector<Target> kTargets{
    {"mscene",
     {kConforming + "exact.mscene", kConforming + "compact.mscene", kConforming + "levels.mscene",
      kConforming + "checkpoint.mscene", kConforming + "drive.mscene", kConforming + "georeferenced.mscene"},
     {".mscene"},
     use_mscene},
    {"checkpoint",
     {kFrozen + "checkpoint.mscene", kFrozen + "drive-checkpoint.mscene", kFrozen + "object",
      kFrozen + "drive"},
     {".mscene"},
     use_checkpoint},
    {"ply", {kSeeds + "ply"}, {".ply", ".splat"}, use_scene},
    {"spz", {kSeeds + "spz"}, {".spz"}, use_scene},
    {"sog", {kSeeds + "sog"}, {".sog", ".json", ".webp"}, use_scene},
    {"gltf", {kSeeds + "gltf"}, {".glb", ".gltf", ".bin"}, use_scene},
    {"colmap", {kSeeds + "colmap", kFrozen + "object"}, {".txt", ".bin"}, use_capture},
    {"poses",
     {kSeeds + "transforms", kSeeds + "opensfm", kSeeds + "metashape"},
     {".json", ".xml", ".ply"},
     use_capture},
    {"photo", {kSeeds + "transforms"}, {".jpg", ".png"}, use_photo},
    {"lidar", {kSeeds + "lidar", kSeeds + "opensfm"}, {".las", ".ply"}, use_lidar},
    {"kitti", {kSeeds + "kitti", kFrozen + "drive"}, {".txt", ".json", ".xml", ".bin"}, use_capture},
    {"dgp", {kSeeds + "dgp"}, {".json", ".npz"}, use_capture},
    {"nuscenes", {kSeeds + "nuscenes"}, {".json", ".bin"}, use_capture},
    {"scenario", {kSeeds + "scenario", kFrozen + "drive.mscene"}, {".json"}, use_scenario},
    {"http", {kSeeds + "http"}, {".http"}, use_replies},
    {"launcher", {kSeeds + "launcher"}, {".txt"}, use_variables},
};

msp_context_options small_budget() {
  msp_context_options options = MSP_CONTEXT_OPTIONS_INIT;
  options.device = "cpu";
  options.host_memory = 200 << 20;
  return options;
}

}  // namespace

std::span<const Target> targets() { return kTargets; }

Testbed::Testbed(const Target& target) : target_(target), context_(small_budget()) {
  for (const fs::path source : target.sources)
    fs::copy(MSP_ROOT / source, folder_ / source.filename(), fs::copy_options::recursive);
  for (const fs::path& file : fs::recursive_directory_iterator(folder_.path())) {
    if (fs::is_regular_file(file) && std::ranges::count(target.extensions, file.extension().string()) > 0)
      add_parts(file, file.lexically_relative(folder_.path()), parts_);
  }
}

std::vector<std::string> Testbed::seeds() const {
  std::vector<std::string> inputs;
  for (const auto& [name, part] : parts_) inputs.push_back(name + '\n' + part.seed);
  return inputs;
}

bool Testbed::run(std::string_view input, bool is_thorough) const {
  const std::string_view name = input.substr(0, input.find('\n'));
  const auto found = parts_.find(name);
  if (found == parts_.end() || name == input) return false;
  const Part& part = found->second;
  test::write_bytes(part.file, part.wrap(input.substr(name.size() + 1)));
  target_.use({context_, folder_.path(), part.file, output_.path(),
               is_thorough || std::hash<std::string_view>()(input) % 4 == 0});
  test::write_bytes(part.file, parts_.find(name.substr(0, name.find('#')))->second.seed);
  return true;
}

}  // namespace msp::fuzz
