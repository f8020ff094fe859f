#include "math/camera.h"

namespace msp {

Camera Camera::carried(const Rigid& body, const Velocity& of_body) const {
  Camera outer = *this;
  outer.pose = Pose::of(body * pose.rigid());
  const Velocity dragged = of_body.at(outer.pose.position - body.position);
  outer.velocity = {dragged.linear + body.rotation * velocity.linear,
                    dragged.angular + body.rotation * velocity.angular};
  return outer;
}

Camera Camera::within(const Rigid& body, const Velocity& of_body) const {
  Camera inner = *this;
  inner.pose = {pose.rotation * body.rotation, body.to_body(pose.position)};
  const Velocity dragged = of_body.at(pose.position - body.position);
  inner.velocity = {(velocity.linear - dragged.linear) * body.rotation,
                    (velocity.angular - dragged.angular) * body.rotation};
  return inner;
}

// The comparisons are written so that NaN fails them.
std::string Camera::timing_fault() const {
  constexpr double kMostShutter = 10, kMostSpeed = 1e6;
  if (!std::isfinite(time)) return "its time is not finite";
  if (!(shutter.exposure >= 0 && shutter.duration() <= kMostShutter))
    return "its exposure is negative, or that and its readout take more than 10 s";
  if (!(length(velocity.linear) + length(velocity.angular) <= kMostSpeed))
    return "its velocity is out of range";
  return {};
}

}  // namespace msp
