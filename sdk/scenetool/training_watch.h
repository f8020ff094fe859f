#pragma once

#include "console.h"
#include "metrosplat/metrosplat.hpp"

namespace scenetool {

// While it lives, the console's progress shows a trainer's model, memory and paging.
class TrainingWatch {
 public:
  // `go_on` is asked after every step.
  TrainingWatch(Console& console, metrosplat::Trainer& trainer, std::function<bool()> go_on);
  ~TrainingWatch() { console_.watch({}); }
  TrainingWatch(const TrainingWatch&) = delete;
  TrainingWatch& operator=(const TrainingWatch&) = delete;

 private:
  std::string describe_model();
  std::string describe_memory();

  Console& console_;
  metrosplat::Trainer& trainer_;
  // Rates are over the last second or more of training that has ended.
  msp_traffic sample_;
  double sample_seconds_;
  std::string rates_;
};

}  // namespace scenetool
