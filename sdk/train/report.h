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
  ~Report();
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;

  // `view` is its index in the evaluation. Colours are R G B, from 0 to 1.
  void add_view(std::size_t view, ImageSize size, std::span<const float> photo,
                std::span<const float> render);
  void finish(const Evaluation& evaluation);

 private:
  std::filesystem::path folder_;
  OutputFile page_;
  std::vector<std::filesystem::path> drafts_;
};

}  // namespace msp
