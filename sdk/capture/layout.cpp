#include "capture/layout.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "capture/colmap_run.h"
#include "core/file.h"
#include "core/text.h"

namespace msp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtensions[] = {".png", ".jpg", ".jpeg", ".PNG", ".JPG", ".JPEG"};
constexpr std::size_t kLeastBarePhotos = 3;

bool has_photo_extension(const fs::path& path) {
  return std::ranges::count(kExtensions, lower_case_extension(path)) > 0;
}

std::optional<std::uint32_t> number_after(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  return error == std::errc() && end == name.data() + name.size() ? std::optional(number) : std::nullopt;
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

// By its name alone. JSON that is not named as OpenSfM's is taken for transforms, which have many names.
std::optional<PoseFile> as_pose_file(const fs::path& file) {
  const std::string extension = lower_case_extension(file);
  if (extension == ".xml") return PoseFile{file, read_metashape};
  if (extension != ".json") return {};
  const bool is_opensfm = lower_case(file.filename().native()).starts_with("reconstruction");
  return PoseFile{file, is_opensfm ? read_opensfm : read_transforms};
}

std::optional<PoseFile> pose_file_under(const fs::path& root) {
  // Of Blender's splits, only the one for training. OpenDroneMap keeps OpenSfM's own frame as "topocentric".
  constexpr std::string_view kNames[] = {"transforms.json", "transforms_train.json",
                                         "reconstruction.topocentric.json", "reconstruction.json",
                                         "cameras.xml"};
  for (const fs::path& folder : {root, root / "opensfm"}) {
    const std::vector<fs::path> entries = entries_of(folder);
    for (const std::string_view name : kNames) {
      const auto found = std::ranges::find(
          entries, name, [](const fs::path& entry) { return lower_case(entry.filename().native()); });
      if (found != entries.end()) return as_pose_file(*found);
    }
  }
  return {};
}

void refuse_if_llff(const fs::path& file) {
  if (lower_case(file.filename().native()).starts_with("poses_bounds") &&
      lower_case_extension(file) == ".npy")
    fail(Status::unsupported, "{}: LLFF captures are not supported", file.string());
}

// Nearest first, and no higher than the workspace: above a dense one lie the photos before undistortion.
std::vector<fs::path> usual_photo_folders(const fs::path& pose_folder) {
  std::vector<fs::path> roots{pose_folder}, folders;
  if (pose_folder.filename() != "undistorted") roots.push_back(pose_folder.parent_path());
  while (roots.back().filename() == "sparse" || roots.back().filename() == "colmap") {
    roots.push_back(roots.back().parent_path());
  }
  for (const fs::path& root : roots) {
    folders.push_back(root / "images");
    std::ranges::copy(numbered_entries(root, "images_"), std::back_inserter(folders));
    folders.push_back(root);
  }
  return folders;
}

bool is_mask(const fs::path& file) {
  constexpr std::string_view kEnding = "_mask";
  const std::string stem = file.stem();
  return has_photo_extension(stem) || stem.starts_with("dynamic_mask_") ||
         (stem.ends_with(kEnding) &&
          find_photo(file.parent_path() / stem.substr(0, stem.size() - kEnding.size())));
}

// Leaves out hidden files and masks.
void list_photos(const fs::path& folder, int levels_below, BarePhotos& photos) {
  for (const fs::path& entry : entries_of(folder)) {
    std::error_code ignored;
    if (entry.filename().native().starts_with('.')) continue;
    if (fs::is_directory(entry, ignored)) {
      if (levels_below > 0) list_photos(entry, levels_below - 1, photos);
    } else if (has_photo_extension(entry) && !is_mask(entry)) {
      photos.names.push_back(entry.lexically_relative(photos.folder));
    }
  }
}

// Only `images` is searched in depth, so that a folder given by mistake is not taken for one huge capture.
BarePhotos bare_photos_in(const fs::path& root) {
  constexpr int kMostLevels = 4;
  BarePhotos photos{root / "images"};
  list_photos(photos.folder, kMostLevels, photos);
  if (photos.names.empty()) list_photos(photos.folder = root, 0, photos);
  return photos;
}

// Posing them again would take long, and give another frame.
void refuse_if_photos_of_capture(const fs::path& folder) {
  const std::string name = folder.filename();
  const fs::path parent = folder.parent_path();
  if ((name == "images" || number_after("images_", name)) &&
      (!find_colmap_models(parent).empty() || pose_file_under(parent))) {
    fail(Status::unsupported, "{}: not a capture, but the photos of one; give {}", folder.string(),
         parent.string());
  }
}

fs::path real_folder(const fs::path& folder) {
  std::error_code error;
  fs::path real = fs::canonical(folder, error);
  if (!error) entries_of(real, error);
  if (error) fail(Status::io, "{}: cannot open the capture: {}", folder.string(), error.message());
  return real;
}

}  // namespace

bool is_present(const fs::path& path) {
  std::error_code error;
  return fs::status(path, error).type() != fs::file_type::not_found;
}

std::vector<ColmapModel> find_colmap_models(const fs::path& root) {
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

Poses find_poses(const fs::path& path, bool runs_colmap, const Monitor& monitor) {
  if (path.empty()) fail(Status::argument, "the capture's path is empty");
  std::error_code error;
  if (fs::is_regular_file(path, error)) {
    const fs::path folder = real_folder(fs::absolute(path).parent_path());
    const fs::path stem = path.stem(), extension = path.extension();
    if ((stem == "cameras" || stem == "images" || stem == "points3D" || stem == "rigs" || stem == "frames") &&
        (extension == ".bin" || extension == ".txt")) {
      return std::vector<ColmapModel>{{folder, extension == ".bin"}};
    }
    refuse_if_llff(path);
    if (const auto log = find_drive_log(folder / path.filename())) return *log;
    if (const auto file = as_pose_file(folder / path.filename())) return *file;
    fail(Status::unsupported, "{}: not a capture; give the folder that holds the poses and their photos",
         path.string());
  }
  // A scene of nuScenes is named as if it lay among the tables.
  if (const auto log =
          is_present(path) ? std::nullopt : find_drive_log(fs::weakly_canonical(fs::absolute(path), error)))
    return *log;
  const fs::path root = real_folder(path);
  if (std::vector<ColmapModel> models = find_colmap_models(root); !models.empty()) return models;
  if (const auto file = pose_file_under(root)) return *file;
  if (const auto log = find_drive_log(root)) return *log;
  for (const fs::path& entry : entries_of(path)) refuse_if_llff(entry);
  refuse_if_photos_of_capture(root);
  if (const BarePhotos photos = bare_photos_in(root); photos.names.size() >= kLeastBarePhotos) {
    if (!runs_colmap) {
      fail(Status::unsupported,
           "{}: it has {} photos but no poses; training on it finds them first, with COLMAP", path.string(),
           photos.names.size());
    }
    pose_with_colmap(root, photos, monitor);
    return find_colmap_models(root);
  }
  fail(Status::unsupported,
       "{}: not a capture: there is no COLMAP model (cameras and images, as .bin or .txt) in it or in its "
       "sparse/0, no transforms.json, reconstruction.json or cameras.xml, and no driving log. If the poses "
       "are in a file of "
       "another name, give that. To be posed with COLMAP, it needs {} or more JPEG or PNG photos, in it or "
       "in its images",
       path.string(), kLeastBarePhotos);
}

std::optional<fs::path> find_photo(const fs::path& path) {
  const auto is_file = [](const fs::path& candidate) {
    std::error_code ignored;
    return is_present(candidate) && !fs::is_directory(candidate, ignored);
  };
  if (is_file(path)) return path;
  // Or the mask of a missing photo, a.jpg.png, would be taken for it.
  if (has_photo_extension(path)) return {};
  for (const std::string_view extension : kExtensions) {
    if (fs::path longer = fs::path(path).concat(extension); is_file(longer)) return longer;
  }
  return {};
}

fs::path find_photo_folder(const Reconstruction& poses) {
  std::vector<fs::path> folders{poses.photo_folder};
  if (poses.photo_folder.empty()) folders = usual_photo_folders(poses.listing.parent_path());
  for (const fs::path& folder : folders) {
    const auto is_there = [&](const Photo& photo) { return find_photo(folder / photo.name).has_value(); };
    if (std::ranges::any_of(poses.photos, is_there)) return folder;
  }
  const auto likeliest = std::find_if(folders.rbegin(), folders.rend() - 1,
                                      [](const fs::path& folder) { return folder.filename() == "images"; });
  fail(Status::io, "{}: none of its {} photos was found; looked for {}, among other places",
       poses.listing.string(), poses.photos.size(), (*likeliest / poses.photos.front().name).string());
}

}  // namespace msp
