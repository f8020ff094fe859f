#include "capture/colmap_run.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <sstream>

#include "capture/image_io.h"
#include "capture/layout.h"
#include "capture/program.h"
#include "core/file.h"

namespace msp {
namespace {

namespace fs = std::filesystem;

// Beyond this, matching every pair takes too long, so photos are matched with those near them by name.
constexpr std::size_t kMostForAllPairs = 300;
constexpr std::size_t kPhotosInBlock = 50;  // COLMAP's own, when it matches every pair.

// Found by their ends in a command's help, since their beginnings differ between versions. Without a GPU no
// display is needed. At the default of 3,200 pixels, each thread takes gigabytes.
constexpr std::pair<std::string_view, const char*> kSettings[] = {{".use_gpu", "0"},
                                                                  {".max_image_size", "1600"}};

struct Step {
  const char* stage;
  std::vector<std::string> arguments;
  std::string_view mark;  // What COLMAP prints for each of `total` pieces of work.
  std::size_t total;
};

[[noreturn]] void fail_to_write(const fs::path& path, int code) {
  fail(Status::io, "{}: cannot write it, which posing the photos needs: {}", path.string(),
       std::generic_category().message(code));
}

// A run's log, and a folder for its files that lasts as long as it does. A lock on the log keeps other runs
// out.
class Workspace {
 public:
  explicit Workspace(const fs::path& root)
      : folder_(root / ".metrosplat-colmap"), log_path_(root / "metrosplat-colmap.log") {
    std::error_code error;
    if (fs::is_symlink(log_path_, error)) fail_to_write(log_path_, ELOOP);
    log_.reset(std::fopen(log_path_.c_str(), "ae"));
    if (!log_) fail_to_write(log_path_, errno);
    if (::flock(fileno(log_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      fail(Status::io, "{}: another job is posing its photos; see {}", root.string(), log_name());
    if (::ftruncate(fileno(log_.get()), 0) != 0) fail_to_write(log_path_, errno);
    fs::remove_all(folder_, error);  // A killed run's.
    if (!fs::create_directories(folder_ / "sparse", error)) fail_to_write(folder_, error.value());
  }
  ~Workspace() {
    tidy_up([&] { fs::remove_all(folder_); });
  }

  fs::path operator/(const char* name) const { return folder_ / name; }
  std::string log_name() const { return log_path_.string(); }

  void log(std::string_view text) const {
    if (std::fwrite(text.data(), 1, text.size(), log_.get()) != text.size() || std::fflush(log_.get()) != 0)
      fail_to_write(log_path_, errno);
  }

 private:
  fs::path folder_, log_path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> log_{nullptr, std::fclose};
};

void run(const fs::path& colmap, Step step, const Workspace& work, const Monitor& monitor) {
  std::string help;
  run_program(colmap, {step.arguments.front(), "-h"}, [&](std::string_view piece) {
    help += piece;
    monitor.progress(step.stage, 0, step.total);
  });
  std::istringstream words(help);
  for (std::string word; words >> word;) {
    for (const auto& [end, value] : kSettings) {
      if (word.starts_with("--") && word.ends_with(end))
        step.arguments.insert(step.arguments.end(), {word, value});
    }
  }

  work.log(fmt::format("$ {} {}\n", colmap.string(), fmt::join(step.arguments, " ")));
  std::string unread;
  std::size_t begun = 0;
  const std::string failure = run_program(colmap, step.arguments, [&](std::string_view piece) {
    work.log(piece);
    unread += piece;
    for (auto at = unread.find(step.mark); at != unread.npos; at = unread.find(step.mark, at + 1)) ++begun;
    unread.erase(0, unread.size() - std::min(unread.size(), step.mark.size() - 1));
    monitor.progress(step.stage, std::clamp<std::size_t>(begun, 1, step.total) - 1, step.total);
  });
  if (failure.empty()) return monitor.progress(step.stage, step.total, step.total);
  fail(Status::unsupported, "COLMAP could not pose the photos: its {} {}; see {}", step.arguments.front(),
       failure, work.log_name());
}

// Otherwise COLMAP gives each photo that has no EXIF a focal length of its own, which bends the model.
bool has_one_size_to_a_folder(const BarePhotos& photos) {
  std::map<fs::path, ImageSize> sizes;
  return std::ranges::all_of(photos.names, [&](const fs::path& name) {
    const ImageSize size = read_image_size(photos.folder / name);
    return sizes.emplace(name.parent_path(), size).first->second == size;
  });
}

std::vector<Step> steps_for(const BarePhotos& photos, const Workspace& work) {
  const std::size_t count = photos.names.size(), blocks = (count + kPhotosInBlock - 1) / kPhotosInBlock;
  const fs::path database = work / "database.db";
  const bool all_pairs = count <= kMostForAllPairs;
  return {{"finding features with COLMAP",
           {"feature_extractor", "--database_path", database, "--image_path", photos.folder,
            "--image_list_path", work / "photos.txt", "--ImageReader.single_camera_per_folder",
            has_one_size_to_a_folder(photos) ? "1" : "0"},
           "Processed file [",
           count},
          {"matching photos with COLMAP",
           {all_pairs ? "exhaustive_matcher" : "sequential_matcher", "--database_path", database},
           all_pairs ? "ing block [" : "ing image [",
           all_pairs ? blocks * blocks : count},
          {"posing photos with COLMAP",
           {"mapper", "--database_path", database, "--image_path", photos.folder, "--output_path",
            work / "sparse"},
           "Registering image #",
           count}};
}

fs::path place_for_models(const fs::path& root) {
  for (fs::path place : {root / "sparse", root / "colmap/sparse"}) {
    std::error_code error;
    const fs::file_status status = fs::symlink_status(place, error);
    if (error == std::errc::no_such_file_or_directory ||
        (fs::is_directory(status) && fs::is_empty(place, error)))
      return place;
  }
  fail(Status::io, "{}: it holds no model, but is in the way of a new one; move it",
       (root / "sparse").string());
}

// In the largest model. Reads them all, so that a damaged one is never kept.
std::size_t count_posed(const Workspace& work, const Monitor& monitor) {
  std::size_t most = 0;
  try {
    for (const ColmapModel& model : find_colmap_models(work / "sparse")) {
      most = std::max(most, read_colmap_photos(model, monitor).size());
      read_colmap_points(model, monitor);
    }
  } catch (const Error& error) {
    fail(error.status(), "COLMAP's model cannot be read: {}; see {}", error.what(), work.log_name());
  }
  return most;
}

}  // namespace

void pose_with_colmap(const fs::path& root, const BarePhotos& photos, const Monitor& monitor) {
  const std::size_t count = photos.names.size();
  const std::optional<fs::path> colmap = find_program("colmap");
  if (!colmap) {
    fail(Status::unsupported,
         "{}: it has {} photos but no poses, and `colmap`, which would compute them, is not on the PATH. "
         "Install it (`sudo apt install colmap`, or see https://colmap.github.io/install.html) and try "
         "again. If the poses are in a file, give that",
         root.string(), count);
  }
  const fs::path place = place_for_models(root);
  const Workspace work(root);
  monitor.info(fmt::format(
      "{}: it has no poses, so {} will now pose its {} photos{}. That can take minutes or hours, and is done "
      "once: the model is kept in {}. The log is {}",
      root.string(), colmap->string(), count,
      count > kMostForAllPairs ? ", as a sequence in order of name" : "", place.string(), work.log_name()));
  write_file(work / "photos.txt", fmt::format("{}\n", fmt::join(photos.names, "\n")));
  for (const Step& step : steps_for(photos, work)) run(*colmap, step, work, monitor);

  const std::size_t posed = count_posed(work, monitor);
  if (posed == 0) {
    fail(Status::unsupported,
         "COLMAP could not pose the photos: they must be sharp, overlap and be taken from different places; "
         "see {}",
         work.log_name());
  }
  if (posed < count)
    monitor.warn(fmt::format("{}: COLMAP posed only {} of its {} photos; see {}", root.string(), posed, count,
                             work.log_name()));
  std::error_code error;
  fs::create_directories(place.parent_path(), error);
  fs::rename(work / "sparse", place, error);
  if (error) fail_to_write(place, error.value());
}

}  // namespace msp
