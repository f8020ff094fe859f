#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace msp::synth {

// Gathers a synthetic capture in a hidden folder within `folder`, and moves it into place on commit(). Until
// then `folder` is left as it was. Refuses one that holds anything, unless that is an earlier synthetic
// capture; of that, only the model and the photos are replaced.
class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path folder);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  static std::string photo_name(std::size_t view);
  std::filesystem::path photos() const;
  std::filesystem::path model() const;

  void commit(std::size_t views);

 private:
  void discard() const;

  std::filesystem::path folder_, staging_;
  bool is_new_ = false;
};

}  // namespace msp::synth
