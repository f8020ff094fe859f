#include "train/toy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace msp::test {
namespace {

// Spreads points evenly over the unit sphere, from one end of the y axis to the other.
Vec3d on_sphere(int index, int count) {
  const double y = 1 - (2 * index + 1.0) / count, angle = 2 * std::numbers::pi * std::numbers::phi * index;
  return {std::sqrt(1 - y * y) * std::cos(angle), y, std::sqrt(1 - y * y) * std::sin(angle)};
}

std::uint8_t to_byte(double value) { return std::uint8_t(std::lround(255 * std::clamp(value, 0.0, 1.0))); }

Splats ball() {
  Random random(1);
  Splats splats(200);
  for (int index = 0; index < int(splats.size()); ++index) {
    reference::Splat& splat = splats[index];
    const Vec3d position = on_sphere(index, int(splats.size())) * random.in({0.85, 1});
    for (int axis = 0; axis < 3; ++axis) {
      splat[row::position + axis] = position[axis];
      splat[row::log_scale + axis] = std::log(random.in({0.08, 0.2}));
      splat[row::sh + axis] = position[axis] + random.in({-0.7, 0.7});
    }
    splat[row::opacity] = 2;
    for (int i = 0; i < 4; ++i) splat[row::rotation + i] = random.in({-1, 1});
  }
  return splats;
}

Capture make_capture() {
  constexpr int kPhotos = 24;
  const Splats splats = ball();
  Capture capture{.origin = "toy", .camera_count = 2};
  for (int index = 0; index < kPhotos; ++index) {
    reference::View view = index % 3 == 1 ? oblique_view(34, 44) : oblique_view(48, 36);
    view = turned_to(view, on_sphere(index + 4, kPhotos + 8) * 3.5, {0, 0, 0});
    view.background = {0, 0, 0};
    Image image{std::uint32_t(view.width), std::uint32_t(view.height)};
    for (const reference::Pixel& pixel : reference::render(splats, view).pixels) {
      image.pixels.push_back({to_byte(pixel.colour[0]), to_byte(pixel.colour[1]), to_byte(pixel.colour[2])});
    }
    capture.photos.push_back(
        {fmt::format("{:02}.png", index), camera_of(view), std::make_shared<Image>(image)});
  }
  for (std::size_t index = 0; index < splats.size(); index += 3) {
    const reference::Splat& splat = splats[index];
    capture.points.push_back({{splat[0], splat[1], splat[2]}, {128, 128, 128}});
  }
  return capture;
}

}  // namespace

Capture toy_capture() {
  static const Capture capture = make_capture();
  return capture;
}

Capture transformed(Capture capture, double scale, const Vec3d& shift) {
  for (Photo& photo : capture.photos) photo.camera.pose.position = photo.camera.pose.position * scale + shift;
  for (SeedPoint& point : capture.points) point.position = point.position * scale + shift;
  return capture;
}

TrainOptions toy_options() {
  return {.steps = 600, .max_splats = 600, .seed = 1, .holdout = kToyHoldout, .background = Vec3f{}};
}

double held_out_psnr(Trainer& trainer, const Capture& capture) {
  double sum = 0, count = 0;
  for (std::size_t index = 0; index < capture.photos.size(); index += kToyHoldout) {
    const Photo& photo = capture.photos[index];
    const reference::Photo truth = photo_of(load_photo(photo, 1));
    std::vector<float> colour(3 * truth.size());
    trainer.render(photo.camera, trainer.appearance(), {.colour = colour.data()});
    double squares = 0;
    for (std::size_t i = 0; i < colour.size(); ++i) squares += std::pow(colour[i] - truth[i / 3][i % 3], 2);
    sum -= 10 * std::log10(squares / double(colour.size()));
    ++count;
  }
  return sum / count;
}

std::vector<double> state_of(Trainer& trainer) {
  const auto checkpoint = trainer.snapshot(WithOptimiser::yes);
  std::vector<double> state;
  for (std::uint64_t tile = 0; tile < checkpoint->summary().tiles; ++tile) {
    for (const Page& page : checkpoint->read_tile(tile, WithOptimiser::yes)) {
      const auto& [low, high, max_log_scale] = page.record.bound;
      for (int axis = 0; axis < 3; ++axis)
        state.insert(state.end(), {page.record.origin[axis], low[axis], high[axis]});
      state.push_back(max_log_scale);
      for (const Row& lanes : *page.splats) state.insert(state.end(), lanes.begin(), lanes.end());
      for (const Row& lanes : *page.optimiser) state.insert(state.end(), lanes.begin(), lanes.end());
    }
  }
  return state;
}

std::unique_ptr<Trainer> ToyTraining::start(const SceneSource* checkpoint) const {
  return std::make_unique<Trainer>(device(), capture_, options_, Start{checkpoint}, Monitor());
}

std::unique_ptr<Trainer> ToyTraining::train(const SceneSource* checkpoint) const {
  std::unique_ptr<Trainer> trainer = start(checkpoint);
  trainer->run(UINT64_MAX, Monitor());
  return trainer;
}

void ToyTraining::expect_same_result(Trainer& a, Trainer& b) const {
  EXPECT_EQ(a.status().step, b.status().step);
  EXPECT_NEAR(held_out_psnr(a, toy_capture()), held_out_psnr(b, toy_capture()), 1.5);
  EXPECT_NEAR(double(a.status().splats) / double(b.status().splats), 1, 0.15);
  if (is_repeatable()) {
    EXPECT_TRUE(state_of(a) == state_of(b)) << "the checkpoints differ";
  }
}

}  // namespace msp::test
