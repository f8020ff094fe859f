#include "backend/pipeline.h"

#include <bit>
#include <utility>

#include "backend/effects.h"
#include "core/error.h"
#include "core/parallel.h"
#include "math/range.h"

namespace msp {
namespace {

Blending blending_for(Shows shows, const Frame* frame) {
  if (are_planes(shows)) return frame != nullptr ? Blending::median_plane : Blending::plane_cost;
  if (frame == nullptr) return Blending::for_training;
  const bool with_depth =
      frame->alpha != nullptr || frame->depth != nullptr || frame->median_depth != nullptr ||
      (frame->effects != nullptr && shows == Shows::colours && frame->effects->needs_depths());
  return with_depth ? Blending::with_depth : Blending::colour_alone;
}

// A splat on a panorama's seam shows at both ends, and a pass draws each splat once.
bool nears_own_seam(const Camera& camera, const Window& window) {
  return camera.lens.model == LensModel::equirectangular && window.size.width > 1 &&
         window.size.width / camera.lens.fx > 1.5 * std::numbers::pi;
}

// From a camera's axes to unit vectors in the world.
void normalise(float* vectors, ImageSize size, const Mat3f& rotation) {
  for_each_index("normalising", std::size_t{size.width} * size.height, [&](std::size_t pixel) {
    float* v = vectors + 3 * pixel;
    const Vec3f turned = Vec3f{v[0], v[1], v[2]} * rotation;
    const float norm = length(turned);
    for (int axis = 0; axis < 3; ++axis) v[axis] = norm > 0 ? turned[axis] / norm : 0;
  });
}

}  // namespace

void Pipeline::train(const TrainingStep& step) {
  waiting_.push_back({step, {step.camera.size}});
  work_until(capacity_.passes_in_flight - 1);
}

void Pipeline::drain() { work_until(0); }

void Pipeline::render(const Camera& camera, const Appearance& appearance, const Frame& frame) {
  const Stage stage("frame");
  drain();
  TrainingStep step{camera, appearance};
  if (frame.actors) step.actors.assign(frame.actors->begin(), frame.actors->end());
  const Frame bare{.area = frame.area, .uses_grain = frame.uses_grain, .rays = frame.rays};
  const auto draw_into = [&](Shows shows, auto Frame::* output, auto* memory) {
    Frame one = bare;
    one.*output = memory;
    if (memory != nullptr) draw(step, shows, one);
  };
  if (frame.rays.empty()) draw(step, Shows::colours, frame);
  for (const Shows shows : {Shows::ranges, Shows::echoes})
    draw_into(shows, &Frame::effects, frame.rays.empty() ? nullptr : frame.effects);
  draw_into(Shows::ranges, &Frame::ranges, frame.ranges);
  draw_into(Shows::echoes, &Frame::echoes, frame.echoes);
  draw_into(Shows::labels, &Frame::median_depth, frame.labels);
  draw_into(Shows::normals, &Frame::colour, frame.normal);
  if (frame.normal != nullptr)
    normalise(frame.normal, frame.area.value_or(Window{camera.size}).size, cast<float>(camera.pose.rotation));
}

void Pipeline::draw(TrainingStep step, Shows shows, const Frame& frame) {
  const Window area = frame.area.value_or(Window{step.camera.size});
  step.shows = shows;
  waiting_.push_back({std::move(step), area, &frame});
  drain();
}

Traffic Pipeline::traffic() const {
  Traffic traffic = cache_.traffic();
  traffic.split_views = split_views_;
  return traffic;
}

// After a failure the work that was not in flight is lost, and the model can still be read.
void Pipeline::work_until(std::size_t passes_in_flight) {
  try {
    while (!waiting_.empty() || count_.launched - count_.retired > passes_in_flight) {
      // A frame is read from the buffers that the next pass would overwrite.
      const std::size_t room =
          waiting_.empty() ? 0 : (waiting_.back().frame != nullptr ? 1 : capacity_.passes_in_flight);
      if (count_.launched - count_.retired < room) {
        launch_next();
      } else {
        retire_oldest();
      }
    }
  } catch (...) {
    waiting_.clear();
    throw;
  }
}

// All but its pages.
void Pipeline::describe(const Work& work, View& view) const {
  const TrainingStep& step = work.step;
  view.camera = step.camera;
  view.window = work.window;
  view.area = {step.camera.size};
  if (work.frame != nullptr) view.area = work.frame->area.value_or(view.area);
  view.shows = step.shows;
  view.uses_grain = work.frame != nullptr && work.frame->uses_grain;
  view.appearance = step.appearance;
  if (step.shows != Shows::colours)
    view.appearance.background = step.shows == Shows::echoes ? kNoEcho : Vec3f{};
  view.actors = step.actors;
  view.trains_on_rays = step.rays != nullptr;
  const std::span<const LidarRay> rays =
      step.rays ? *step.rays : (work.frame != nullptr ? work.frame->rays : std::span<const LidarRay>());
  const auto from_column = [&](std::uint32_t column) {
    return std::ranges::lower_bound(rays, column, {},
                                    [](const LidarRay& ray) { return std::uint32_t(ray.u); });
  };
  view.rays = {from_column(work.window.left), from_column(work.window.left + work.window.size.width)};
  view.first_ray = view.rays.data() - rays.data();
  view.photo = step.photo.get();
  view.number = step.view;
  view.depths = step.depths.get();
  view.finds_camera_gradient = step.finds_camera_gradient;
}

// Or else it changes what is next.
void Pipeline::launch_next() {
  const Work& work = waiting_.back();
  if (nears_own_seam(work.step.camera, work.window)) return halve_next(Cut::upright);
  cache_.table().pages_in_view(work.step.camera, work.window, work.step.appearance.near_plane, seen_,
                               work.step.actors);
  std::size_t seen_pages = 0, region_pages = 0;
  for (const auto& [region, pages, stance] : seen_) {
    seen_pages += std::popcount(pages);
    region_pages += cache_.table().pages(region).size();
  }
  if (tile_count(work.window.size) > capacity_.pass.tiles || seen_pages > capacity_.pass.pages ||
      region_pages > std::max(capacity_.device_pages, capacity_.host_pages)) {
    return split_next();
  }
  Pass& next = pass(count_.launched);
  describe(work, next.view);
  while (!cache_.fetch(seen_, count_, next.view)) {
    if (!retire_oldest()) return;
  }
  next.work = std::move(waiting_.back());
  waiting_.pop_back();
  submit(next);
  ++count_.launched;
  while (region_pages > capacity_.device_pages && count_.retired < count_.launched) retire_oldest();
}

// Across its longer side, but that a lidar's rays are found by their columns.
void Pipeline::split_next() {
  const Window& window = waiting_.back().window;
  const Shows shows = waiting_.back().step.shows;
  const bool is_upright =
      shows == Shows::ranges || shows == Shows::echoes || window.size.width > window.size.height;
  if ((is_upright ? window.size.width : window.size.height) == 1) {
    fail(Status::memory,
         "the splats that may be seen in pixel ({}, {}) of a view do not fit the device memory budget: raise "
         "it",
         window.left, window.top);
  }
  halve_next(is_upright ? Cut::upright : Cut::level);
  ++split_views_;
}

// Between tiles while it has several.
void Pipeline::halve_next(Cut cut) {
  Work first = waiting_.back();
  Window &lower = first.window, &upper = waiting_.back().window;
  const auto halve = [](std::uint32_t& lower_side, std::uint32_t& upper_start, std::uint32_t& upper_side) {
    const std::uint32_t unit = lower_side > kTileSide ? kTileSide : 1;
    lower_side = (lower_side + unit - 1) / unit / 2 * unit;
    upper_start += lower_side;
    upper_side -= lower_side;
  };
  if (cut == Cut::upright) {
    halve(lower.size.width, upper.left, upper.size.width);
  } else {
    halve(lower.size.height, upper.top, upper.size.height);
  }
  waiting_.push_back(std::move(first));
}

void Pipeline::submit(const Pass& pass) {
  const Blending blending = blending_for(pass.view.shows, pass.work.frame);
  in_stage("project", [&] { backend_.project(pass.view); });
  in_stage("bin", [&] { backend_.bin(); });
  in_stage("blend", [&] { backend_.blend(blending); });
  if (pass.work.frame == nullptr) {
    if (const std::optional<Retouch>& retouch = pass.work.step.retouch) {
      in_stage("retouch", [&] {
        backend_.retouch(plan_retouch(*retouch, pass.view.camera.size, pass.view.window.size));
      });
    }
    if (blending == Blending::for_training)
      in_stage("compare", [&] { backend_.compare(pass.work.step.ssim_share); });
    in_stage("blend backward", [&] { backend_.blend_backward(); });
    in_stage("update", [&] { backend_.update(pass.work.step.rates); });
  } else if (const Effects* effects = pass.work.frame->effects) {
    in_stage("effects", [&] { backend_.apply(*effects); });
  }
  backend_.submit();
}

// False if the passes in flight were dropped, and are waiting again.
bool Pipeline::retire_oldest() {
  // A back end that fails here has forgotten its passes, and so do we.
  const std::uint64_t oldest = std::exchange(count_.retired, count_.launched);
  const PassResult result = in_stage("waiting for a pass", [&] { return backend_.retire(); });
  if (result.outcome == PassResult::Outcome::done) {
    count_.retired = oldest + 1;
    const Work work = std::move(pass(oldest).work);
    if (work.frame != nullptr) {
      in_stage("reading a frame", [&] { backend_.read_frame(*work.frame); });
    } else {
      if (work.step.photo) loss_ = result.findings.loss;
      if (listener_) listener_(work.step, result);
    }
    return true;
  }
  for (std::uint64_t number = count_.launched; number > oldest; --number) {
    waiting_.push_back(std::move(pass(number - 1).work));
  }
  if (result.outcome == PassResult::Outcome::too_many_hits) split_next();
  return false;
}

}  // namespace msp
