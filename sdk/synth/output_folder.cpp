#include "synth/output_folder.h"

#include <fmt/core.h>

#include <vector>

#include "capture/image_io.h"

namespace msp::synth {
namespace {

namespace fs = std::filesystem;

constexpr const char *kPhotos = "images", *kModel = "sparse/0";

}  // namespace

const PhotoFormat kPng{"png", write_png}, kJpeg{"jpg", write_jpeg};

std::string PhotoFormat::photo_name(std::size_t view) const {
  return fmt::format("view_{:05}.{}", view, extension);
}

OutputFolder::OutputFolder(fs::path folder, const PhotoFormat& format)
    : staged_(std::move(folder), "synth"), format_(format) {
  for (const char* part : {kPhotos, kModel}) staged_.make(part);
}

fs::path OutputFolder::photos() const { return staged_.staging() / kPhotos; }

fs::path OutputFolder::model() const { return staged_.staging() / kModel; }

void OutputFolder::commit(std::size_t views) {
  const fs::path& folder = staged_.folder();
  staged_.commit("A synthetic capture from Metrosplat. Making another in this folder replaces it.\n", [&] {
    for (const char* part : {kPhotos, kModel}) {
      fs::create_directories(folder / part);
      const std::vector<fs::path> files(fs::directory_iterator(staged_.staging() / part), {});
      for (const fs::path& file : files) fs::rename(file, folder / part / file.filename());
    }
    for (const PhotoFormat& old : {kPng, kJpeg}) {
      std::size_t stale = old.write == format_.write ? views : 0;
      while (fs::remove(folder / kPhotos / old.photo_name(stale))) ++stale;
    }
  });
}

}  // namespace msp::synth
