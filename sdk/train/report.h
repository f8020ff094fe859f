#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "core/file.h"
#include "train/evaluation.h"

namespace msp {

// A page of each scored view's photo, render and error, the worst first. It writes only files whose names
// begin with "report", and replaces none of them until it is finished.
class Report {
 public:
  // Makes the folder, and fails now if it cannot be written.
  explicit Report(const std::filesystem::path& folder);

  // `view` is its index in the evaluation. Colours are R G B, from 0 to 1.
  void add_view(std::size_t view, ImageSize size, std::span<const float> photo,
                std::span<const float> render);
  void finish(const Evaluation& evaluation);

 private:
  struct Picture {
    std::filesystem::path file;
    std::uint64_t offset, length;  // In `waiting_`.
  };

  std::filesystem::path folder_;
  OutputFile page_;
  // An OutputFile for each picture would run out of descriptors.
  ScratchFile waiting_;
  std::vector<Picture> pictures_;
};

}  // namespace msp
