#include "interchange/intake.h"

#include <algorithm>

#include "scene/in_order.h"
#include "scene/validity.h"

namespace msp {
namespace {

constexpr const char* kStage = "reading splats";

bool is_invalid(const Splat& splat) {
  const Quat<float>& q = splat.rotation;
  // Half the range, so that rounding to a page's floats cannot take a centre out of it.
  return !is_in_range(splat.position * 2.0) || !is_finite(splat.log_scale) || !std::isfinite(splat.opacity) ||
         !std::isfinite(q.w) || !is_finite(Vec3f{q.x, q.y, q.z}) ||
         !std::ranges::all_of(splat.sh, is_finite<float>);
}

}  // namespace

Intake::Intake(std::string name, std::uint64_t expected, int sh_degree, const Workspace& workspace,
               const Monitor& monitor)
    : name_(std::move(name)), expected_(expected), monitor_(monitor), builder_(workspace, sh_degree) {}

void Intake::read(std::uint64_t count, const Decoder& decode) {
  const std::uint64_t end = seen_ + count;
  process_in_order((count + kBatch - 1) / kBatch, kStage, Monitor(),
                   [&](std::uint64_t batch) {
                     std::vector<Splat> splats(std::min(kBatch, count - batch * kBatch));
                     decode(batch * kBatch, splats);
                     std::erase_if(splats, is_invalid);
                     return splats;
                   },
                   [&](const std::vector<Splat>& splats) {
                     builder_.add(splats);
                     kept_ += splats.size();
                     seen_ = std::min(end, seen_ + kBatch);
                     monitor_.progress(kStage, seen_, std::max(expected_, end));
                   });
}

std::shared_ptr<const SceneSource> Intake::finish(SceneTraits traits) && {
  if (kept_ < seen_) {
    monitor_.warn(fmt::format("{}: dropped {} of {} splats, whose values are NaN or out of range", name_,
                              seen_ - kept_, seen_));
  }
  return std::move(builder_).finish(std::move(traits), monitor_);
}

int usable_sh_degree(int stored, const std::string& name, const Monitor& monitor) {
  if (stored > kMaxShDegree)
    monitor.warn(fmt::format("{}: its SH degree, {}, is cut to {}", name, stored, kMaxShDegree));
  return std::min(stored, kMaxShDegree);
}

void warn_of_opacity_above_one(std::uint64_t splats, const std::string& name, const Monitor& monitor) {
  if (splats > 0)
    monitor.warn(fmt::format("{}: the opacity of {} splats is above 1, and is cut to 1", name, splats));
}

}  // namespace msp
