#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "core/image.h"

namespace msp::synth {

struct PhotoFormat {
  const char* extension;
  void (*write)(const std::filesystem::path& file, const Image& image);

  std::string photo_name(std::size_t view) const;
};
extern const PhotoFormat kPng, kJpeg;

// Gathers a synthetic capture in a hidden folder within `folder`, and moves it into place on commit(). Until
// then `folder` is left as it was. Refuses one that holds anything, unless that is an earlier synthetic
// capture; of that, only the model and the photos are replaced.
class OutputFolder {
 public:
  OutputFolder(std::filesystem::path folder, const PhotoFormat& format);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  std::filesystem::path photos() const;
  std::filesystem::path model() const;

  void commit(std::size_t views);

 private:
  void discard() const;

  std::filesystem::path folder_, staging_;
  PhotoFormat format_;
  bool is_new_ = false;
};

}  // namespace msp::synth
