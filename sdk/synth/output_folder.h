#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "capture/staged_folder.h"
#include "core/image.h"

namespace msp::synth {

struct PhotoFormat {
  const char* extension;
  void (*write)(const std::filesystem::path& file, const Image& image);

  std::string photo_name(std::size_t view) const;
};
extern const PhotoFormat kPng, kJpeg;

// Gathers a synthetic capture, and moves it into place on commit(). Of an earlier one in the folder, only the
// model and the photos are replaced.
class OutputFolder {
 public:
  OutputFolder(std::filesystem::path folder, const PhotoFormat& format);

  std::filesystem::path photos() const;
  std::filesystem::path model() const;

  void commit(std::size_t views);

 private:
  StagedFolder staged_;
  PhotoFormat format_;
};

}  // namespace msp::synth
