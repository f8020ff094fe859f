// Shutters that take time, and actors.
#include "backend/on_device.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

class Motion : public OnDevice {};
MSP_ON_EVERY_DEVICE(Motion);

reference::View with_pose(reference::View view, const Pose& pose) {
  const auto triple = [](const Vec3d& v) { return reference::Triple{v.x, v.y, v.z}; };
  view.rotation = {triple(pose.rotation.x), triple(pose.rotation.y), triple(pose.rotation.z)};
  view.position = triple(pose.position);
  return view;
}

// Each pixel is the mean of still pictures from where the camera was while it was exposed.
std::vector<double> exposed(const Splats& splats, const reference::View& view, const Camera& camera) {
  constexpr int kInstants = 81, kSamples = 15;
  const auto [across, down, exposure] = camera.shutter;
  const double duration = camera.shutter.duration();
  std::vector<reference::Picture> stills;
  for (int instant = 0; instant < kInstants; ++instant) {
    const double time = duration * (instant / (kInstants - 1.0) - 0.5);
    stills.push_back(reference::render(
        splats, with_pose(view, Pose::of(advanced(camera.pose.rigid(), camera.velocity, time)))));
  }
  std::vector<double> colour;
  for (int pixel = 0; pixel < view.width * view.height; ++pixel) {
    const int column = pixel % view.width, row = pixel / view.width;
    const double middle =
        across * ((column + 0.5) / view.width - 0.5) + down * ((row + 0.5) / view.height - 0.5);
    for (int channel = 0; channel < 3; ++channel) {
      double sum = 0;
      for (int sample = 0; sample < kSamples; ++sample) {
        const double time = middle + exposure * ((sample + 0.5) / kSamples - 0.5);
        sum += stills[std::lround((time / duration + 0.5) * (kInstants - 1))].pixels[pixel].colour[channel];
      }
      colour.push_back(sum / kSamples);
    }
  }
  return colour;
}

double rms(std::span<const float> actual, std::span<const double> expected) {
  double squares = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) squares += std::pow(actual[i] - expected[i], 2);
  return std::sqrt(squares / double(actual.size()));
}

// Pitfall D1.
TEST_P(Motion, EachPixelShowsWhatPassedItWhileItWasExposed) {
  reference::View view = oblique_view(48, 36);
  view.sh_degree = 0;
  const Splats splats =
      scatter(view, {.count = 12, .depth = {4, 6}, .sigma = {1, 2.5}, .opacity = {0.2, 0.5}});
  Rig rig(device(), Purpose::rendering, splats);
  Camera camera = camera_of(view);
  const std::vector<float> still = rig.render(view).colour;
  camera.velocity = {Vec3d{20, 4, 2} * camera.pose.rotation, Vec3d{0.3, 1, 0.5} * camera.pose.rotation};
  for (const Shutter& shutter : {Shutter{.down = 0.04},
                                 {.down = -0.04},
                                 {.across = 0.04},
                                 {.across = -0.04},
                                 {.exposure = 0.025},
                                 {0, 0.03, 0.02}}) {
    camera.shutter = shutter;
    const std::vector<double> expected = exposed(splats, view, camera);
    EXPECT_LT(rms(rig.render(view, camera).colour, expected), 0.2 * rms(still, expected))
        << shutter.across << ", " << shutter.down << ", " << shutter.exposure;
  }
}

TEST_P(Motion, TheRoadBeneathTheCameraIsNotSmearedIntoView) {
  Splats road;
  for (int step = 0; step < 30; ++step) road.push_back({0, 1.6, 0.05 * step, -2.3, -5, -2.3, 4, 1});
  std::vector<float> alpha(64 * 36);
  const Camera driving{
      .size = {64, 36}, .lens = {45, 45, 32, 18}, .shutter = {0, 0.03, 0.01}, .velocity = {{0, 0, 20}}};
  Rig(device(), Purpose::rendering, road)
      .pipeline.render(driving, {.near_plane = 0.15F}, {.alpha = alpha.data()});
  EXPECT_EQ(std::ranges::max(alpha), 0);
}

class Actors : public OnDevice {
 protected:
  // The first half of the splats are the street's, and the rest those of body 1.
  Rig rig_with_actor(Purpose purpose) const {
    const Paging paging{.counts = {6}, .regions = {1}};
    std::vector<Page> pages = pages_of(splats_, paging);
    pages[1].record.body = 1;
    return {device(), roomy(purpose), pages, paging};
  }

  static Splats placed(std::span<const reference::Splat> own, const Vec3d& turn, const Vec3d& position) {
    Splats splats(own.begin(), own.end());
    for (reference::Splat& s : splats) {
      const Vec3d centre = rotation_of(turn) * Vec3d{s[0], s[1], s[2]} + position;
      const Vec3d whole = turn_of(rotation_of(turn) * rotation_matrix(Quat<double>{s[7], s[8], s[9], s[10]}));
      const Vec3d axis = normalised(whole) * std::sin(length(whole) / 2);
      std::ranges::copy(std::array{centre.x, centre.y, centre.z}, &s[row::position]);
      std::ranges::copy(std::array{std::cos(length(whole) / 2), axis.x, axis.y, axis.z}, &s[row::rotation]);
    }
    return splats;
  }

  const reference::View view_ = [] {
    reference::View view = oblique_view(40, 30);
    view.sh_degree = 0;
    return view;
  }();
  const Splats splats_ = scatter(view_, {.count = 12, .opacity = {0.6, 0.95}});
  const std::span<const reference::Splat> street_ = std::span(splats_).first(6),
                                          actor_ = std::span(splats_).last(6);
  const Camera camera_ = camera_of(view_);
};
MSP_ON_EVERY_DEVICE(Actors);

TEST_P(Actors, AndTheirClonesAreSortedWithTheStreetAndLabelled) {
  const Vec3d turn{0.05, -0.1, 0.08}, here{0.2, 0.1, -0.3}, there{-0.4, 0.2, 0.1};
  const std::array seen{Sighting{1, camera_.within({rotation_of(turn), here}), 7},
                        Sighting{1, camera_.within({{}, there}), 9}};
  const Splats street(street_.begin(), street_.end()), first = placed(actor_, turn, here),
                                                       second = placed(actor_, {}, there);
  const reference::Picture expected = reference::render(street + first + second, view_);
  const std::size_t pixels = expected.pixels.size();
  Rendering drawn{std::vector<float>(3 * pixels), std::vector<float>(pixels), std::vector<float>(pixels),
                  std::vector<float>(pixels)};
  std::vector<float> labels(pixels, -1);
  rig_with_actor(Purpose::rendering)
      .pipeline.render(camera_, appearance_of(view_),
                       {.colour = drawn.colour.data(),
                        .alpha = drawn.alpha.data(),
                        .depth = drawn.depth.data(),
                        .median_depth = drawn.median_depth.data(),
                        .labels = labels.data(),
                        .actors = seen});
  EXPECT_TRUE(matches(drawn, expected, view_.width));

  std::map<float, int> counts;
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    const auto has_median = [&](const reference::Splat& s) {
      return std::abs(dot(camera_.pose.rotation.z, Vec3d{s[0], s[1], s[2]} - camera_.pose.position) -
                      drawn.median_depth[pixel]) < 1e-5;
    };
    ASSERT_EQ(labels[pixel],
              std::ranges::any_of(first, has_median) ? 7 : (std::ranges::any_of(second, has_median) ? 9 : 0));
    ++counts[labels[pixel]];
  }
  EXPECT_EQ(counts.size(), 3);
}

TEST_P(Actors, GetTheGradientOfTheLossByTheirPose) {
  const Splats street(street_.begin(), street_.end());
  const Image image = photo_near(reference::render(splats_, view_), view_);
  Rig rig = rig_with_actor(Purpose::training);
  PassResult result;
  Pipeline pipeline(*rig.backend, rig.cache, roomy(Purpose::training),
                    [&](const TrainingStep&, const PassResult& found) { result = found; });
  TrainingStep step = step_for(view_, image, kGradientsOnly);
  step.actors = {{1, camera_}};
  pipeline.train(step);
  pipeline.drain();
  ASSERT_EQ(result.actors.size(), 1);
  for (int axis = 0; axis < 3; ++axis) {
    const auto loss = [&](double shift) {
      Vec3d move;
      move[axis] = -shift;
      return reference::loss(street + placed(actor_, {}, move), photo_of(image), view_, step.ssim_share);
    };
    EXPECT_NEAR(result.actors[0].shift[axis], (loss(1e-7) - loss(-1e-7)) / 2e-7,
                0.01 * length(result.actors[0].shift));
  }
}

}  // namespace
}  // namespace msp::test
