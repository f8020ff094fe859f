#include "synth/output_folder.h"

#include <vector>

#include "capture/image_io.h"
#include "core/error.h"
#include "core/file.h"

namespace msp::synth {
namespace {

namespace fs = std::filesystem;

constexpr const char *kMarker = "metrosplat-synth.txt", *kStaging = ".metrosplat-synth";
constexpr const char *kPhotos = "images", *kModel = "sparse/0";

[[noreturn]] void fail_io(const fs::path& folder, const fs::filesystem_error& error) {
  fail(Status::io, "{}: cannot write a capture there: {}", folder.string(), error.code().message());
}

// A run that was killed leaves its staging folder, which does not count.
bool holds_anything(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename() != kStaging) return true;
  }
  return false;
}

}  // namespace

const PhotoFormat kPng{"png", write_png}, kJpeg{"jpg", write_jpeg};

std::string PhotoFormat::photo_name(std::size_t view) const {
  return fmt::format("view_{:05}.{}", view, extension);
}

OutputFolder::OutputFolder(fs::path folder, const PhotoFormat& format)
    : folder_(std::move(folder)), staging_(folder_ / kStaging), format_(format) {
  if (folder_.empty()) fail(Status::argument, "the path to write to is empty");
  try {
    is_new_ = fs::create_directories(folder_);
    if (holds_anything(folder_) && !fs::exists(folder_ / kMarker)) {
      fail(Status::argument, "{}: the folder holds other files; give a new or empty one", folder_.string());
    }
    fs::remove_all(staging_);
    fs::create_directories(photos());
    fs::create_directories(model());
  } catch (const fs::filesystem_error& error) {
    discard();
    fail_io(folder_, error);
  }
}

OutputFolder::~OutputFolder() { discard(); }

fs::path OutputFolder::photos() const { return staging_ / kPhotos; }

fs::path OutputFolder::model() const { return staging_ / kModel; }

void OutputFolder::commit(std::size_t views) {
  OutputFile marker(folder_ / kMarker);
  marker.write("A synthetic capture from Metrosplat. Making another in this folder replaces it.\n");
  marker.commit();
  try {
    for (const char* part : {kPhotos, kModel}) {
      fs::create_directories(folder_ / part);
      const std::vector<fs::path> files(fs::directory_iterator(staging_ / part), {});
      for (const fs::path& file : files) fs::rename(file, folder_ / part / file.filename());
    }
    for (const PhotoFormat& old : {kPng, kJpeg}) {
      std::size_t stale = old.write == format_.write ? views : 0;
      while (fs::remove(folder_ / kPhotos / old.photo_name(stale))) ++stale;
    }
  } catch (const fs::filesystem_error& error) {
    fail_io(folder_, error);
  }
}

void OutputFolder::discard() const {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  if (is_new_) fs::remove(folder_, ignored);  // Only if it is empty.
}

}  // namespace msp::synth
