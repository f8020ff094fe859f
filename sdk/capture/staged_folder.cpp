#include "capture/staged_folder.h"

#include "core/error.h"
#include "core/file.h"

namespace msp {

namespace fs = std::filesystem;

StagedFolder::StagedFolder(fs::path folder, std::string_view kind)
    : folder_(std::move(folder)),
      staging_(folder_ / fmt::format(".metrosplat-{}", kind)),
      marker_(folder_ / fmt::format("metrosplat-{}.txt", kind)) {
  if (folder_.empty()) fail(Status::argument, "the path to write to is empty");
  attempt([&] {
    is_new_ = fs::create_directories(folder_);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      // A run that was killed leaves its staging folder, which does not count.
      if (entry.path().filename() != staging_.filename() && !fs::exists(marker_))
        fail(Status::argument, "{}: the folder holds other files; give a new or empty one", folder_.string());
    }
    fs::remove_all(staging_);
  });
}

StagedFolder::~StagedFolder() {
  tidy_up([&] {
    std::error_code ignored;
    fs::remove_all(staging_, ignored);
    if (is_new_) fs::remove(folder_, ignored);  // Only if it is empty.
  });
}

fs::path StagedFolder::make(const fs::path& part) const {
  attempt([&] { fs::create_directories(staging_ / part); });
  return staging_ / part;
}

void StagedFolder::commit(std::string_view note, const std::function<void()>& move) const {
  write_file(marker_, note);
  attempt(move);
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
}

void StagedFolder::attempt(const std::function<void()>& work) const {
  try {
    work();
  } catch (const fs::filesystem_error& error) {
    fail(Status::io, "{}: cannot write a capture there: {}", folder_.string(), error.code().message());
  }
}

}  // namespace msp
