#include "capture/layout.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/file.h"
#include "core/text.h"

namespace msp {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint32_t> number_after(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  return error == std::errc() && end == name.data() + name.size() ? std::optional(number) : std::nullopt;
}

// Nothing if it is not a folder that can be listed.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

// The entries named <prefix><number>, by rising number.
std::vector<fs::path> numbered_entries(const fs::path& folder, std::string_view prefix) {
  const auto number = [&](const fs::path& entry) { return number_after(prefix, entry.filename().native()); };
  std::vector<fs::path> entries = entries_of(folder);
  std::erase_if(entries, [&](const fs::path& entry) { return !number(entry); });
  std::ranges::stable_sort(entries, {}, number);
  return entries;
}

// A whole model before part of one, whose reading will name the missing file. Binary before text.
std::optional<ColmapModel> model_in(const fs::path& folder) {
  for (const int files_needed : {2, 1}) {
    for (const bool binary : {true, false}) {
      ColmapModel model{folder, binary};
      const int files = int(is_present(model.file("cameras"))) + int(is_present(model.file("images")));
      // On its own, images.txt is as likely to be someone's list of photos.
      if (files >= files_needed && (binary || is_present(model.file("cameras")))) return model;
    }
  }
  return std::nullopt;
}

std::vector<ColmapModel> models_under(const fs::path& root) {
  std::vector<fs::path> places{root, root / "sparse", root / "colmap/sparse", root / "dense/sparse"};
  for (const fs::path& workspace : numbered_entries(root / "dense", ""))
    places.push_back(workspace / "sparse");
  for (const fs::path& place : places) {
    if (const auto model = model_in(place)) return {*model};
    std::vector<ColmapModel> models;
    for (const fs::path& folder : numbered_entries(place, "")) {
      if (const auto model = model_in(folder)) models.push_back(*model);
    }
    if (!models.empty()) return models;
  }
  return {};
}

void refuse_if_other_format(const fs::path& file) {
  struct Format {
    const char *prefix, *extension, *name;
  };
  constexpr Format kFormats[] = {
      {"transforms", ".json", "transforms.json (nerfstudio, instant-ngp, Blender)"},
      {"reconstruction", ".json", "OpenSfM or OpenDroneMap"},
      {"opensfm", "", "OpenSfM or OpenDroneMap"},
      {"cameras", ".xml", "Metashape"},
      {"poses_bounds", ".npy", "LLFF"},
      {"calib_cam_to_cam", ".txt", "KITTI"},
      {"scene_dataset", ".json", "DGP"}};
  for (const Format& format : kFormats) {
    if (lower_case(file.filename().native()).starts_with(format.prefix) &&
        lower_case_extension(file) == format.extension) {
      fail(Status::unsupported, "{}: {} captures are not supported; give a COLMAP model", file.string(),
           format.name);
    }
  }
}

fs::path real_folder(const fs::path& folder) {
  std::error_code error;
  fs::path real = fs::canonical(folder, error);
  if (!error) fs::directory_iterator(real, error);
  if (error) fail(Status::io, "{}: cannot open the capture: {}", folder.string(), error.message());
  return real;
}

}  // namespace

bool is_present(const fs::path& path) {
  std::error_code error;
  return fs::status(path, error).type() != fs::file_type::not_found;
}

std::vector<ColmapModel> find_colmap_models(const fs::path& path) {
  if (path.empty()) fail(Status::argument, "the capture's path is empty");
  std::error_code error;
  if (fs::is_regular_file(path, error)) {
    const fs::path stem = path.stem(), extension = path.extension();
    if ((stem == "cameras" || stem == "images" || stem == "points3D") &&
        (extension == ".bin" || extension == ".txt")) {
      return {{real_folder(fs::absolute(path).parent_path()), extension == ".bin"}};
    }
    refuse_if_other_format(path);
    fail(Status::unsupported, "{}: not a capture; give the folder that holds a COLMAP model and its photos",
         path.string());
  }
  std::vector<ColmapModel> models = models_under(real_folder(path));
  if (!models.empty()) return models;
  for (const fs::path& entry : entries_of(path)) refuse_if_other_format(entry);
  fail(Status::unsupported,
       "{}: not a capture: there is no COLMAP model (cameras and images, as .bin or .txt) in it or in its "
       "sparse/0. Photos need poses, which `colmap automatic_reconstructor` computes",
       path.string());
}

fs::path find_photo_folder(const ColmapModel& model, std::span<const Photo> photos) {
  // Nearest first, and no higher than the workspace: above a dense one lie the photos before undistortion.
  std::vector<fs::path> roots{model.folder, model.folder.parent_path()};
  while (roots.back().filename() == "sparse" || roots.back().filename() == "colmap") {
    roots.push_back(roots.back().parent_path());
  }
  for (const fs::path& root : roots) {
    std::vector<fs::path> folders = numbered_entries(root, "images_");
    folders.insert(folders.begin(), root / "images");
    folders.push_back(root);
    for (const fs::path& folder : folders) {
      const auto is_there = [&](const Photo& photo) { return is_present(folder / photo.name); };
      if (std::ranges::any_of(photos, is_there)) return folder;
    }
  }
  fail(Status::io, "{}: none of its {} photos was found; looked for {}, among other places",
       model.file("images").string(), photos.size(),
       (roots.back() / "images" / photos.front().name).string());
}

}  // namespace msp
