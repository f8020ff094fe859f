// A scenario file. docs/simulation.md describes it, and format/scenario.schema.json is its schema.
#pragma once

#include <functional>

#include "simulate/plan.h"

namespace msp::simulate {

// Faults are Status::corrupt, and name the file, the field and the cause.
class Scenario {
 public:
  static Scenario open(const std::filesystem::path& file);
  // `name` is for messages. Relative paths in the text start at `folder`.
  Scenario(std::string text, std::string name, std::filesystem::path folder);

  const std::string& name() const { return name_; }
  std::uint64_t variants() const { return variants_; }
  // It reads no other file.
  Plan plan(const Drive& recorded, std::uint64_t variant) const;

 private:
  std::string text_, name_;
  std::filesystem::path folder_;
  std::uint64_t seed_ = 0, variants_ = 1;
};

// Puts `place` before the message of a failure, unless that is a cancel.
void blaming(const std::string& place, const std::function<void()>& body);

}  // namespace msp::simulate
