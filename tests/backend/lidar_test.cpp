#include <numbers>

#include "backend/on_device.h"
#include "backend/rig.h"
#include "math/range.h"
#include "scene/paging.h"

namespace msp::test {
namespace {

constexpr double kPi = std::numbers::pi, kHeight = 2, kRadius = 12;

class Lidars : public OnDevice {
 protected:
  static Lidar spinning(double least_azimuth = -kPi, double most_azimuth = kPi) {
    return {.elevations = {-0.4, -0.31, -0.2, -0.1, 0, 0.05},
            .least_azimuth = least_azimuth,
            .most_azimuth = most_azimuth,
            .azimuth_step = kPi / 90,
            .period = 0.1,
            .least_range = 0.5,
            .most_range = 50};
  }

  // A floor below the origin, within a round wall.
  static std::vector<Page> yard() {
    constexpr double kSpacing = 0.25, kTurn = 0.02;
    std::vector<Splat> splats;
    for (int row = 0; row * kSpacing < 2 * kRadius; ++row) {
      for (int column = 0; column * kSpacing < 2 * kRadius; ++column)
        splats.push_back({.position = {row * kSpacing - kRadius, column * kSpacing - kRadius, -kHeight},
                          .log_scale = {-1.6F, -1.6F, -8},
                          .opacity = 4,
                          .echo = {0.25F, 0}});
    }
    for (int post = 0; post * kTurn < 2 * kPi; ++post) {
      for (int course = 0; course * kSpacing < kHeight + 2; ++course) {
        const double angle = post * kTurn, z = course * kSpacing - kHeight;
        splats.push_back({.position = {kRadius * std::cos(angle), kRadius * std::sin(angle), z},
                          .log_scale = {-8, -1.6F, -1.6F},
                          .opacity = 4,
                          .rotation = {float(std::cos(angle / 2)), 0, 0, float(std::sin(angle / 2))},
                          .echo = {0.5F, 0.25F}});
      }
    }
    return make_pages(splats);
  }

  struct Sweep {
    std::vector<float> ranges;
    std::vector<Echo> echoes;
  };

  static Sweep swept(Rig& rig, const Lidar& lidar, const Velocity& velocity = {}) {
    const std::vector<LidarRay> rays = all_rays(lidar);
    Sweep sweep{std::vector<float>(rays.size(), -1), std::vector<Echo>(rays.size())};
    rig.pipeline.render(range_camera(lidar).carried({}, velocity), {.near_plane = 0.5},
                        {.rays = rays, .ranges = sweep.ranges.data(), .echoes = sweep.echoes.data()});
    return sweep;
  }
};
MSP_ON_EVERY_DEVICE(Lidars);

// Pitfall D2.
TEST_P(Lidars, EachRayMeasuresFromWhereTheLidarWasWhenItFired) {
  Rig rig(device(), roomy(Purpose::rendering), yard());
  for (const double period : {0.1, -0.1, 0.0}) {
    Lidar lidar = spinning();
    lidar.period = period;
    const Velocity turning{{20, 0, 0}, {0, 0, 0.8}};
    const Sweep sweep = swept(rig, lidar, turning);
    std::vector<double> errors;
    for (std::size_t index = 0; index < sweep.ranges.size(); ++index) {
      const std::size_t column = index / 6;
      const double azimuth = kPi - (double(column) + 0.5) * lidar.azimuth_step,
                   elevation = lidar.elevations[index % 6];
      const double time = -azimuth / (2 * kPi) * period, heading = azimuth + 0.8 * time;
      const double x = 25 * std::sin(0.8 * time), y = 25 * (1 - std::cos(0.8 * time)),
                   ahead = x * std::cos(heading) + y * std::sin(heading);
      const double to_wall =
          (std::sqrt(kRadius * kRadius - x * x - y * y + ahead * ahead) - ahead) / std::cos(elevation);
      const double to_floor = elevation < 0 ? -kHeight / std::sin(elevation) : HUGE_VAL;
      if (std::abs(to_wall - to_floor) < 3) continue;
      errors.push_back(std::abs(sweep.ranges[index] - std::min(to_wall, to_floor)));
      EXPECT_NEAR(sweep.echoes[index].strength, to_wall < to_floor ? 0.5 : 0.25, 0.02);
      EXPECT_NEAR(sweep.echoes[index].drop, to_wall < to_floor ? 0.25 : 0, 0.03);
    }
    std::ranges::sort(errors);
    EXPECT_LT(errors[errors.size() / 2], 0.015) << period;
    EXPECT_LT(errors.back(), 0.08) << period;
  }
}

// Pitfall D3.
TEST_P(Lidars, ASplatBehindIsHitFromBothSidesAndTwoHalvesMakeAWholeSweep) {
  Rig rig(device(), roomy(Purpose::rendering),
          make_pages(std::array{Splat{{-5, 0, 0}, {-6, -1, -1}, 4}, Splat{{60, 0, 0}, {1, 1, 1}, 4}}));
  const std::vector<float> whole = swept(rig, spinning()).ranges;
  EXPECT_NEAR(whole[4], 5, 0.01);
  EXPECT_NEAR(whole[whole.size() - 2], 5, 0.01);
  EXPECT_EQ(whole[whole.size() / 2 + 4], 0) << "it is out of range";
  std::vector<float> halves = swept(rig, spinning(0, kPi)).ranges;
  std::ranges::copy(swept(rig, spinning(-kPi, 0)).ranges, std::back_inserter(halves));
  ASSERT_EQ(halves.size(), whole.size());
  for (std::size_t index = 0; index < whole.size(); ++index)
    EXPECT_NEAR(halves[index], whole[index], 1e-3) << index;
}

// The blend of each plane's agreement, in doubles and with no tiles.
double range_loss(const Splats& splats, const Camera& camera, std::span<const LidarRay> rays) {
  using Projected = Projection<double, AnyLens<double>>;
  const auto lens = std::get<AnyLens<double>>(camera.optics().projector<double>({camera.size}));
  std::map<double, Projected> sorted;
  for (const reference::Splat& s : splats) {
    const Projected one({{s[0], s[1], s[2]}, {s[3], s[4], s[5]}, s[6], {s[7], s[8], s[9], s[10]}}, lens,
                        camera.pose.rotation, false);
    sorted.emplace(one.footprint().depth, one);
  }
  double loss = 0;
  for (const LidarRay& ray : rays) {
    double light = 1;
    for (const auto& [depth, splat] : sorted) {
      const Footprint<double>& f = splat.footprint();
      const double du = std::floor(ray.u) + 0.5 - f.u, dv = std::floor(ray.v) + 0.5 - f.v;
      const double alpha =
          std::exp2(f.log2_opacity - std::pow(f.a * du + f.b * dv, 2) - std::pow(f.c * dv, 2));
      if (alpha < 1 / 255.0 || ray.range == 0) continue;
      const double inverse = dot(splat.plane(), {1, ray.u - f.u, ray.v - f.v});
      const double error = (1 - inverse * ray.range) * ray.range / (0.1 + 0.01 * ray.range);
      loss -= light * alpha / (1 + std::hypot(error, 0.1));
      light *= 1 - alpha;
    }
  }
  return loss;
}

class LidarTraining : public Lidars {
 protected:
  LidarTraining() {
    Random random(3);
    for (int index = 0; index < 10; ++index) {
      splats_.push_back({random.in({7.5, 8.5}), random.in({-3, 3}), random.in({-2, 0}), -3,
                         random.in({-1.5, -0.3}), random.in({-1.5, -0.3}), random.in({-1, 2}), 1,
                         random.in({-0.2, 0.2}), random.in({-0.2, 0.2}), random.in({-0.2, 0.2})});
    }
    for (LidarRay& ray : rays_) {
      ray.u += float(random.in({-0.4, 0.4}));
      ray.range = random.in({0, 1}) < 0.2 ? 0 : float(8 / direction_of(camera_, ray).x);
      ray.intensity = 0.5F;
    }
  }

  TrainingStep step(Shows shows, const UpdateRates& rates) const {
    return {.camera = camera_,
            .rates = rates,
            .rays = std::make_shared<std::vector<LidarRay>>(rays_),
            .shows = shows};
  }

  const Lidar lidar_ = spinning(-0.6, 0.6);
  const Camera camera_ = range_camera(lidar_);
  std::vector<LidarRay> rays_ = all_rays(lidar_);
  Splats splats_;
};
MSP_ON_EVERY_DEVICE(LidarTraining);

TEST_P(LidarTraining, GradientsByRangesMatchFiniteDifferences) {
  Splats expected(splats_.size());
  for (std::size_t splat = 0; splat < splats_.size(); ++splat) {
    for (int r = 0; r < row::sh; ++r) {
      Splats above = splats_, below = splats_;
      above[splat][r] += 1e-7;
      below[splat][r] -= 1e-7;
      expected[splat][r] = (range_loss(above, camera_, rays_) - range_loss(below, camera_, rays_)) / 2e-7;
    }
  }
  Rig rig(device(), Purpose::training, splats_);
  rig.pipeline.train(step(Shows::ranges, kGradientsOnly));
  EXPECT_TRUE(matches(rig.first_moments(), expected, 1e-2));
}

TEST_P(LidarTraining, EchoesLearnTheMeanIntensityAndTheShareOfDropsAndMoveNothing) {
  splats_ = {{8, 0, 0, -3, 4, 4, 9, 1}};
  Rig rig(device(), Purpose::training, splats_);
  for (int round = 0; round < 20; ++round)
    rig.pipeline.train(step(Shows::echoes, {.position = 1, .echo = 0.5F}));
  const Splat learnt = rig.pages().at(0).splat(0);
  const double dropped = double(std::ranges::count(rays_, 0, &LidarRay::range)) / double(rays_.size());
  EXPECT_NEAR(learnt.echo[1], dropped, 0.02);
  EXPECT_NEAR(learnt.echo[0], 0.5 * (1 - dropped), 0.01);
  EXPECT_EQ(learnt.position.x, 8);
}

}  // namespace
}  // namespace msp::test
