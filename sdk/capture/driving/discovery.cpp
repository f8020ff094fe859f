#include <algorithm>

#include "capture/driving/kitti.h"
#include "capture/driving/log.h"
#include "capture/layout.h"
#include "core/file.h"
#include "core/text.h"

namespace msp {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_named(const fs::path& file, std::string_view start, std::string_view extension) {
  return lower_case(file.filename().native()).starts_with(start) && lower_case_extension(file) == extension;
}

bool is_dgp_index(const fs::path& file) {
  return is_named(file, "scene_dataset", ".json") || is_named(file, "ddad", ".json");
}

bool is_dgp_scene(const fs::path& file) {
  return is_named(file, "scene", ".json") && !is_dgp_index(file) &&
         is_folder(file.parent_path() / "calibration");
}

bool has_nuscenes_tables(const fs::path& folder) { return is_present(folder / "sample_data.json"); }

void collect(const fs::path& folder, int levels_below, std::vector<DriveLog>& logs) {
  if (is_folder(folder / kitti::kPoses)) return logs.push_back({folder, folder, read_kitti});
  if (has_nuscenes_tables(folder)) return logs.push_back({folder, folder.parent_path(), read_nuscenes});
  // Which saves listing a folder of photos.
  if (levels_below == 0 && !is_folder(folder / "calibration")) return;
  for (const fs::path& entry : entries_of(folder)) {
    if (is_dgp_scene(entry)) {
      logs.push_back({entry, folder, read_dgp});
    } else if (levels_below > 0 && !entry.filename().native().starts_with('.') && is_folder(entry)) {
      collect(entry, levels_below - 1, logs);
    }
  }
}

}  // namespace

std::optional<DriveLog> find_drive_log(const fs::path& path) {
  constexpr int kMostLevels = 2;
  const fs::path parent = path.parent_path();
  if (!is_present(path)) {
    if (!has_nuscenes_tables(parent)) return {};
    return DriveLog{path, parent.parent_path(), read_nuscenes};
  }
  if (is_dgp_scene(path)) return DriveLog{path, parent, read_dgp};
  const bool is_part = is_named(path, "calib_", ".txt") || is_dgp_index(path) ||
                       path.filename() == kitti::kRig || path.filename() == kitti::kTracklets ||
                       has_nuscenes_tables(parent);
  std::vector<DriveLog> logs;
  if (is_folder(path) || is_part) collect(is_folder(path) ? path : parent, kMostLevels, logs);
  if (logs.size() > 1) {
    fail(Status::unsupported, "{}: it has {} driving logs; give one of them, such as {}", path.string(),
         logs.size(), logs.front().path.string());
  }
  return logs.empty() ? std::nullopt : std::optional(logs.front());
}

}  // namespace msp
