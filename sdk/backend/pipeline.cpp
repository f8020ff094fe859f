#include "backend/pipeline.h"

#include <utility>

namespace msp {

void Pipeline::train(const TrainingStep& step) {
  while (submitted_ - retired_ == passes_.size()) retire_oldest();
  Pass& next = pass(submitted_);
  next.step = step;
  cache_.look(step.camera, step.appearance, next.view);
  submit(next);
  ++submitted_;
}

void Pipeline::drain() {
  while (retired_ < submitted_) retire_oldest();
}

void Pipeline::render(const Camera& camera, const Appearance& appearance, const Frame& frame) {
  drain();
  cache_.look(camera, appearance, frame_view_);
  do {
    draw(frame_view_, Purpose::rendering);
    backend_.submit();
  } while (!backend_.retire());
  backend_.read_frame(frame);
}

void Pipeline::draw(const View& view, Purpose purpose) {
  backend_.project(view);
  backend_.bin();
  backend_.blend(purpose);
}

void Pipeline::submit(const Pass& pass) {
  draw(pass.view, Purpose::training);
  backend_.compare(pass.step.photo, pass.step.ssim_share);
  backend_.blend_backward();
  backend_.update(pass.step.rates);
  backend_.submit();
}

void Pipeline::retire_oldest() {
  // A back end that fails here has forgotten its passes. So do we, and the model can still be read.
  const std::uint64_t end = std::exchange(submitted_, retired_);
  if (const std::optional<float> loss = backend_.retire()) {
    loss_ = *loss;
    submitted_ = end;
    ++retired_;
  } else {
    for (; submitted_ < end; ++submitted_) submit(pass(submitted_));
  }
}

}  // namespace msp
