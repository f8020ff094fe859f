#include "backend/pipeline.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/parallel.h"

namespace msp {
namespace {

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

// A view with too many hits is seldom the only one, and each drops every pass behind it. So the host then
// runs just far enough ahead to keep the device busy, and goes further as passes succeed.
std::size_t Pipeline::depth() const {
  constexpr std::uint64_t kLeastDepth = 2, kPassesToDeepen = 8;
  if (!passes_since_overflow_) return capacity_.passes_in_flight;
  return std::min(capacity_.passes_in_flight, kLeastDepth + *passes_since_overflow_ / kPassesToDeepen);
}

// After a failure the work that was not in flight is lost, and the model can still be read.
void Pipeline::work_until(std::size_t passes_in_flight) {
  try {
    while (!waiting_.empty() || count_.launched - count_.retired > passes_in_flight) {
      // A frame is read from the buffers that the next pass would overwrite.
      const std::size_t room = waiting_.empty() ? 0 : (waiting_.back().frame != nullptr ? 1 : depth());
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

// Or else it changes what is next.
void Pipeline::launch_next() {
  const Work& work = waiting_.back();
  if (const auto halves = halves_at_seam(work.step.camera, work.window)) return halve_next(*halves);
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
  describe(work.step, work.window, work.frame, next.view);
  while (!cache_.fetch(seen_, count_)) {
    if (!retire_oldest()) return;
  }
  cache_.list(seen_, next.view);
  next.work = std::move(waiting_.back());
  waiting_.pop_back();
  submit(next);
  ++count_.launched;
  while (region_pages > capacity_.device_pages && count_.retired < count_.launched) retire_oldest();
}

void Pipeline::split_next() {
  halve_next(split(waiting_.back().window, waiting_.back().step.shows));
  ++split_views_;
}

void Pipeline::halve_next(const Halves& halves) {
  Work first = waiting_.back();
  std::tie(first.window, waiting_.back().window) = halves;
  waiting_.push_back(std::move(first));
}

void Pipeline::submit(const Pass& pass) {
  in_stage("project", [&] { backend_.project(pass.view); });
  run_blending_stages(backend_, pass.work.step, pass.view, pass.work.frame);
  if (pass.work.frame == nullptr) in_stage("update", [&] { backend_.update(pass.work.step.rates); });
  backend_.submit();
}

// False if the passes in flight were dropped, and are waiting again.
bool Pipeline::retire_oldest() {
  // A back end that fails here has forgotten its passes, and so do we.
  const std::uint64_t oldest = std::exchange(count_.retired, count_.launched);
  const PassResult result = in_stage("waiting for a pass", [&] { return backend_.retire(); });
  if (result.outcome == PassResult::Outcome::done) {
    count_.retired = oldest + 1;
    if (passes_since_overflow_) ++*passes_since_overflow_;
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
  if (result.outcome == PassResult::Outcome::too_many_hits) {
    passes_since_overflow_ = 0;
    split_next();
  }
  return false;
}

}  // namespace msp
