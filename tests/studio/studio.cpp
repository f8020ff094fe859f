#include "studio/studio.h"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "synth/object.h"
#include "synth/photograph.h"
#include "synth/ray_tracer.h"
#include "synth/still_life.h"
#include "train/evaluation.h"

namespace msp::test {
namespace {

using synth::Colour;
using synth::Ray;
using synth::Surface;

constexpr std::size_t kDistractors = 3;
constexpr double kDegree = std::numbers::pi / 180;

const synth::StillLife& still_life() {
  static synth::Random random(0);
  static const synth::StillLife world(random);
  return world;
}

// The still life as one photo finds it.
struct Moment final : synth::World {
  struct Distractor {
    Vec3d centre;
    synth::Ball ball;
    Colour colour;
  };

  Colour gain{1, 1, 1};
  std::vector<Distractor> distractors;
  bool has_sky = false;

  synth::Lighting lighting() const override {
    synth::Lighting light = still_life().lighting();
    for (Colour* source : {&light.sun, &light.above, &light.below}) *source = *source * gain;
    return light;
  }

  std::optional<Surface> first_surface(const Ray& ray) const override {
    std::optional<Surface> first = still_life().first_surface(ray);
    for (const auto& [centre, ball, colour] : distractors) {
      const auto hit = ball.hit({ray.origin - centre, ray.direction});
      if (hit && (!first || hit->distance < length(first->position - ray.origin))) {
        first = Surface{ray.at(hit->distance), hit->normal, {colour}};
      }
    }
    if (first || !has_sky) return first;
    const auto [x, y, z] = ray.direction;
    const double cloud = synth::rise(
        std::sin(9 * x + 3 * std::sin(7 * z)) + std::sin(13 * y + 2 * std::sin(11 * x)) - 0.5, 0.5);
    return Surface{
        ray.at(1e4), synth::kUp, {synth::mix(Colour{0.06, 0.14, 0.35}, Colour{0.5, 0.5, 0.5}, cloud)}};
  }

  bool blocks(const Ray& ray) const override { return still_life().blocks(ray); }
};

Vec3d within_cube(synth::Random& random) {
  return {random.between(-1, 1), random.between(-1, 1), random.between(-1, 1)};
}

// About the world's axes.
Pose turned(const Pose& pose, const Vec3d& turn) {
  const Mat3d by = rotation_matrix(Quat<double>{2, turn.x, turn.y, turn.z});
  return {{by * pose.rotation.x, by * pose.rotation.y, by * pose.rotation.z}, pose.position};
}

Camera through(const Shoot& shoot, Camera camera, synth::Random& random) {
  using enum LensModel;
  const LensModel model = shoot.lens;
  const std::uint32_t side = shoot.padded_side != 0 ? shoot.padded_side : 5 * camera.size.width / 2;
  const double f = camera.lens.fx;
  const auto widened = [&](const Lens::Coefficients& k, double degrees_off) {
    return Camera{{side, side},
                  {f, f, side / 2.0, side / 2.0, model, k},
                  turned(camera.pose, within_cube(random) * (degrees_off * kDegree))};
  };
  camera.lens.model = model;
  switch (model) {
    case pinhole:
      return shoot.padded_side != 0 ? widened({}, 0) : camera;
    case opencv:
    case brown:
      camera.lens.k = {-0.2, 0.1, 0.005, -0.004, 0.02};
      return camera;
    case fisheye:
    case fisheye624:
      return widened({-0.02, 0.003, 0.001, -0.0005}, 25);
    case fov:
      return widened({1}, 20);
    case division:
      return widened({-0.25}, 20);
    case eucm:
      return widened({0.6, 1.1}, 25);
    case f_theta:
    case inverse_f_theta:
      return widened({0.02, -0.03, 0.005}, 25);
    case equirectangular: {
      const auto half = std::uint32_t(std::numbers::pi * f);
      const Pose level = Pose::look_at({}, within_cube(random) * Vec3d{1, 0, 1}, synth::kUp);
      return {{2 * half, half}, panorama({2 * half, half}), {level.rotation, camera.pose.position}};
    }
    case orthographic:
      break;
  }
  camera.lens.fx = camera.lens.fy = f / length(camera.pose.position);
  return camera;
}

// Calls visit(index of the pixel, its ray).
template <class Visit>
void for_each_ray(const Camera& camera, const Visit& visit) {
  const synth::CameraRays rays(camera);
  for (std::size_t y = 0; y < camera.size.height; ++y) {
    for (std::size_t x = 0; x < camera.size.width; ++x) {
      visit(y * camera.size.width + x, rays.through(double(x) + 0.5, double(y) + 0.5));
    }
  }
}

// For a pinhole.
DepthMap true_depths(const Camera& camera) {
  DepthMap map{camera.size.width, camera.size.height,
               std::vector<float>(std::size_t{camera.size.width} * camera.size.height)};
  for_each_ray(camera, [&](std::size_t pixel, const Ray& ray) {
    const auto surface = still_life().first_surface(ray);
    if (surface) map.depths[pixel] = float(dot(surface->position - ray.origin, camera.pose.rotation.z));
  });
  return map;
}

// In opposite pairs, so that they sum to nothing.
std::vector<Vec3d> balanced_vectors(std::size_t count, synth::Random& random) {
  std::vector<Vec3d> vectors(count);
  for (std::size_t index = 0; index + 1 < count; index += 2) {
    vectors[index] = within_cube(random);
    vectors[index + 1] = vectors[index] * -1.0;
  }
  for (std::size_t index = 1; index < count; ++index)
    std::swap(vectors[index], vectors[random.bits() % (index + 1)]);
  return vectors;
}

// Unit vectors that sum to nothing, both in the world and along the cameras' own axes.
void balance_turns(std::vector<Vec3d>& turns, const std::vector<Mat3d>& axes) {
  const double share = 1 / double(turns.size());
  for (int round = 0; round < 100; ++round) {
    Vec3d in_world, in_camera;
    for (std::size_t index = 0; index < turns.size(); ++index) {
      in_world = in_world + turns[index] * share;
      in_camera = in_camera + axes[index] * turns[index] * share;
    }
    for (std::size_t index = 0; index < turns.size(); ++index) {
      turns[index] = normalised(turns[index] - (in_world + in_camera * axes[index]) * 0.5);
    }
  }
}

Photo take(Flaw flaw, const Camera& camera, const Vec3d& error, synth::Random& random) {
  Moment moment;
  moment.has_sky = flaw == Flaw::sky;
  if (flaw == Flaw::exposure) {
    moment.gain = {std::exp2(error.x + error.y / 4), std::exp2(error.x), std::exp2(error.x + error.z / 4)};
  }
  while ((flaw == Flaw::distractors || flaw == Flaw::masked_distractors) &&
         moment.distractors.size() < kDistractors) {
    const Colour colour = (within_cube(random) + Vec3d{1, 1, 1}) * 0.5;
    moment.distractors.push_back({within_cube(random) * Vec3d{1.5, 0.5, 1.5} + synth::kUp * 0.7,
                                  {random.between(0.15, 0.4)},
                                  colour * colour});
  }
  Image image = synth::trace_photo(moment, camera);
  if (flaw == Flaw::masked_distractors) {
    for_each_ray(camera, [&](std::size_t pixel, const Ray& ray) {
      for (const auto& [centre, ball, colour] : moment.distractors) {
        if (synth::Ball{1.1 * ball.radius}.hit({ray.origin - centre, ray.direction}))
          image.pixels[pixel] = kIgnoredPixel;
      }
    });
  }
  Photo photo{"", camera, std::make_shared<const Image>(std::move(image))};
  if (flaw == Flaw::poses) photo.camera.pose = turned(camera.pose, error * (0.5 * kDegree));
  if (flaw == Flaw::depth_maps) photo.depths = std::make_shared<const DepthMap>(true_depths(camera));
  return photo;
}

}  // namespace

Capture photograph(const Shoot& shoot) {
  synth::Random random(1);
  const std::vector<Camera> cameras = cameras_around({.views = shoot.views, .size = shoot.size}, random);
  const std::size_t rays = std::size_t{shoot.size.width} * shoot.size.height * shoot.views / 700;
  Capture capture{.origin = "the studio",
                  .points = synth::scatter_points(still_life(), cameras, rays, random)};
  std::vector<Mat3d> axes;
  for (std::size_t index = 0; index < cameras.size(); ++index) {
    if (!is_held_out(index, kStudioHoldout)) axes.push_back(cameras[index].pose.rotation);
  }
  std::vector<Vec3d> errors = balanced_vectors(axes.size(), random);
  if (shoot.flaw == Flaw::poses) balance_turns(errors, axes);
  auto error = errors.begin();
  const bool is_parallel = shoot.lens == LensModel::orthographic;
  for (std::size_t index = 0; index < cameras.size(); ++index) {
    if (is_held_out(index, kStudioHoldout)) {
      capture.photos.push_back(take(shoot.flaw == Flaw::sky ? Flaw::sky : Flaw::none,
                                    through(is_parallel ? shoot : Shoot{}, cameras[index], random), {},
                                    random));
    } else {
      capture.photos.push_back(take(shoot.flaw, through(shoot, cameras[index], random), *error++, random));
    }
    capture.photos.back().name = fmt::format("{:05}", index);
  }
  if (shoot.flaw == Flaw::lidar) {
    // A scanner of its own, which shares no view with the photos, and sees no colour.
    capture.lidar =
        synth::scatter_points(still_life(), cameras_around({.views = 23}, random), 400'000, random);
    for (SeedPoint& point : capture.lidar) point.colour = {128, 128, 128};
  }
  finish_capture(capture);
  return capture;
}

Marks mark(const Device& device, Trainer& trainer, const Capture& capture) {
  const Score score = evaluate(device, *trainer.snapshot(WithOptimiser::no), capture, {}, Monitor()).mean;
  Marks marks{score.psnr, score.ssim};
  std::vector<float> errors;
  double clear = 0;
  Vec3d drawn, seen;
  for (std::size_t index = 0; index < capture.photos.size(); index += kStudioHoldout) {
    const Camera& camera = capture.photos[index].camera;
    const std::vector<float> truth = true_depths(camera).depths;
    const Image photo = load_photo(capture.photos[index], 1);
    std::vector<float> depths(truth.size()), colours(3 * truth.size());
    trainer.render(camera, trainer.appearance(), {.colour = colours.data(), .median_depth = depths.data()});
    for_each_ray(camera, [&](std::size_t i, const Ray& ray) {
      drawn = drawn + Vec3d{colours[3 * i], colours[3 * i + 1], colours[3 * i + 2]};
      seen = seen + cast<double>(colour_over(photo.pixels[i], {}));
      if (truth[i] > 0) {
        errors.push_back(std::abs(depths[i] / truth[i] - 1));
      } else if (!synth::Drum{1.75, 1.75, 0.8}.hit({ray.origin - synth::kUp * 0.6, ray.direction})) {
        marks.floaters += double(depths[i] > 0 && depths[i] < 20 * length(ray.origin));
        ++clear;
      }
    });
  }
  std::ranges::sort(errors);
  marks.depth_error = errors[errors.size() / 2];
  marks.floaters /= clear;
  marks.tint = drawn * synth::reciprocal(seen);
  return marks;
}

}  // namespace msp::test
