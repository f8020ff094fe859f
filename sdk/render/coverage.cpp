#include "render/coverage.h"

#include <algorithm>
#include <iterator>

namespace msp {

Coverage::Coverage(std::span<const TrainedView> views) : needed_(std::min<std::size_t>(2, views.size())) {
  for (const TrainedView& view : views) {
    const Camera& camera = view.camera;
    eyes_.push_back(std::make_shared<Eye>(Eye{camera.pose, camera.optics(), {camera, {camera.size}, 0}}));
  }
}

Coverage Coverage::within(const Box& box) const {
  Coverage part;
  part.needed_ = needed_;
  std::ranges::copy_if(eyes_, std::back_inserter(part.eyes_),
                       [&](const auto& eye) { return eye->sight.may_see({box}); });
  return part;
}

bool Coverage::covers(const Vec3d& point) const {
  std::size_t found = 0;
  for (auto eye = eyes_.begin(); eye != eyes_.end() && found < needed_; ++eye) {
    const Pose& pose = (*eye)->pose;
    if ((*eye)->optics.in_image(pose.rotation * (point - pose.position))) ++found;
  }
  return found == needed_;
}

}  // namespace msp
