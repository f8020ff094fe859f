#pragma once

#include <memory>
#include <span>
#include <vector>

#include "scene/extent.h"
#include "scene/training_record.h"

namespace msp {

// Where a scene's photos overlap. Elsewhere its splats are the ends of long ones, and mean nothing.
class Coverage {
 public:
  // With no views, it covers everything.
  explicit Coverage(std::span<const TrainedView> views);

  // The same for points within this box, and quicker.
  Coverage within(const Box& box) const;
  // Whether the point lies in two photos, or in the only one. What hides it is not heeded.
  bool covers(const Vec3d& point) const;

 private:
  struct Eye {
    Pose pose;
    Optics optics;
    Sight sight;
  };

  Coverage() = default;

  std::size_t needed_ = 0;
  std::vector<std::shared_ptr<const Eye>> eyes_;
};

}  // namespace msp
