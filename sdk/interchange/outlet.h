// What the writers of other formats share. `name` is that of the file being written, for messages.
#pragma once

#include <string>
#include <vector>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// What a format has a place for.
struct Holds {
  int sh_degree = kMaxShDegree;
  bool antialiasing = false;
  bool georeference = false;
  bool background = false;
};

// Fails if the scene's appearance or georeference is invalid, and warns of each thing that will be lost.
void check_export(const SceneSummary& summary, const Holds& holds, const std::string& name,
                  const Monitor& monitor);

// Of one tile, failing if a value is invalid.
std::vector<Page> checked_pages(const SceneSource& scene, std::uint64_t tile, const std::string& name);
std::vector<Splat> checked_splats(const SceneSource& scene, std::uint64_t tile, const std::string& name);
std::vector<Splat> splats_of(const std::vector<Page>& pages);

// What to subtract from positions, for a format that can record it. Zero, unless most of the scene is far
// from there, both for a float and for its own size.
Vec3d choose_origin(const SceneSource& scene, const std::string& name, const Monitor& monitor);

// How far a format's precision moves the splats' centres.
class Rounding {
 public:
  void add(const Vec3d& exact, const Vec3d& stored, const Vec3f& log_scale);
  void add(const Rounding& other);
  // If it is enough to be seen. `cause` is a clause such as "the scene is too large for 16 bits".
  void warn(const std::string& name, std::string_view cause, const Monitor& monitor) const;

 private:
  std::uint64_t splats_ = 0, noticeable_ = 0;
  double largest_shift_ = 0;
};

inline constexpr std::string_view kTooFarForFloats = "the scene reaches too far from the origin for floats";

}  // namespace msp
