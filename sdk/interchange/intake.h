#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scene/builder.h"

namespace msp {

// Makes a scene of the splats that a reader decodes. Those with a value that is not finite, or a centre out
// of range, are dropped, and one warning counts them.
class Intake {
 public:
  // Fills `splats`, which start as Splat{}, with those from index `first` on. Called on several threads.
  using Decoder = std::function<void(std::uint64_t first, std::span<Splat> splats)>;
  // A decoder's `first` is a multiple of this, and it gets this many splats unless they are the last.
  static constexpr std::uint64_t kBatch = 2048;

  // `name` is the file's, for the log. `expected` is how many splats will come in all, for progress.
  Intake(std::string name, std::uint64_t expected, int sh_degree, const Workspace& workspace,
         const Monitor& monitor);

  // Takes `count` more splats, whose indices start at 0 in each call. Memory holds a few batches at a time.
  void read(std::uint64_t count, const Decoder& decode);
  std::shared_ptr<const SceneSource> finish(SceneTraits traits) &&;

 private:
  std::string name_;
  std::uint64_t expected_, seen_ = 0, kept_ = 0;
  const Monitor& monitor_;
  SceneBuilder builder_;
};

// The highest degree that other programs write.
inline constexpr int kMaxStoredShDegree = 4;
// The degree that we keep of a file's, with a warning if that is less.
int usable_sh_degree(int stored, const std::string& name, const Monitor& monitor);
// If there are any such splats. logit_of() cuts their opacity to 1.
void warn_of_opacity_above_one(std::uint64_t splats, const std::string& name, const Monitor& monitor);

}  // namespace msp
