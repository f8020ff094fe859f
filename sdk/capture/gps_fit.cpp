#include <random>

#include "capture/eigen.h"
#include "capture/gps.h"
#include "scene/quantile.h"

namespace msp {
namespace {

// Three leave next to nothing over to judge a fit by.
constexpr std::size_t kLeastFixes = 4;
// A fix is wild if it is further off than this many times the median, and than any receiver's own noise.
constexpr double kWildInMedians = 4, kNoiseMetres = 2;
// How many times the rms the cameras must spread, along their longest axis and across it.
constexpr double kLeastLength = 3, kLeastWidth = 2;

struct Pair {
  Vec3d camera, fix;
  const Photo* photo = nullptr;
};
using Pairs = std::vector<Pair>;

Eigen::Matrix3Xd columns(const Pairs& pairs, Vec3d Pair::* member) {
  Eigen::Matrix3Xd points(3, pairs.size());
  for (Eigen::Index i = 0; i < points.cols(); ++i) points.col(i) = to_eigen(pairs[i].*member);
  return points;
}

// Not finite if the cameras, or the fixes, are all in one place.
Georeference least_squares(const Pairs& pairs) {
  const Eigen::Matrix4d m = Eigen::umeyama(columns(pairs, &Pair::camera), columns(pairs, &Pair::fix));
  const double scale = m.col(0).norm();
  return {kGeocentricCrs, matrix_of(m.topLeftCorner<3, 3>() / scale), vector_of(m.topRightCorner<3, 1>()),
          scale};
}

double miss(const Georeference& fit, const Pair& pair) {
  const double metres = length(fit.to_map(pair.camera) - pair.fix);
  return std::isnan(metres) ? HUGE_VAL : metres;
}

double median_miss(const Georeference& fit, const Pairs& pairs) {
  return quantile_of(pairs, 0.5, [&](const Pair& pair) { return miss(fit, pair); });
}

// The fit with the least median miss, among that of all the pairs and those of small samples.
Georeference first_guess(const Pairs& pairs) {
  constexpr int kSamples = 100;
  Georeference best = least_squares(pairs);
  double least = median_miss(best, pairs);
  std::mt19937 random;
  Pairs sample(kLeastFixes);
  for (int round = 0; round < kSamples; ++round) {
    std::sample(pairs.begin(), pairs.end(), sample.begin(), sample.size(), random);
    const Georeference fit = least_squares(sample);
    if (const double median = median_miss(fit, pairs); median < least) {
      least = median;
      best = fit;
    }
  }
  return best;
}

// Why the fit is not to be trusted, or nothing.
std::string fault(const Georeference& fit, const Pairs& pairs, double rms) {
  // No receiver is better, however well a few fixes happen to fit.
  constexpr double kLeastRms = 0.01;
  const Eigen::Vector3d spread =
      principal_axes(columns(pairs, &Pair::camera)).eigenvalues().cwiseMax(0).cwiseSqrt() * fit.scale;
  if (!std::isfinite(rms) || spread[2] < kLeastLength * kLeastRms)
    return "the photos were taken from one place";
  if (spread[2] < kLeastLength * rms) {
    return fmt::format("the cameras miss them by {:.2f} m rms, and spread over only {:.2f} m", rms,
                       spread[2]);
  }
  if (spread[1] < kLeastWidth * std::max(rms, kLeastRms))
    return "the cameras lie along one line, about which the scene could turn";
  return {};
}

}  // namespace

void fit_to_gps(Capture& capture, const GpsFixes& fixes, const Monitor& monitor) {
  if (std::ranges::none_of(fixes, &std::optional<Geodetic>::has_value)) return;
  const auto give_up = [&](const std::string& why) {
    monitor.warn(fmt::format("{}: its GPS positions give no georeference: {}", capture.origin, why));
  };
  Pairs pairs;
  for (std::size_t i = 0; i < fixes.size(); ++i) {
    const Photo& photo = capture.photos[i];
    if (fixes[i] && std::isfinite(fixes[i]->height))
      pairs.push_back({photo.camera.pose.position, to_geocentric(*fixes[i]), &photo});
  }
  if (pairs.size() < kLeastFixes) {
    give_up(fmt::format("{} photos need one with a height, and {} have", kLeastFixes, pairs.size()));
    return;
  }

  Georeference fit = first_guess(pairs);
  Pairs tame, wild;
  for (int round = 0; round < 3; ++round) {
    const double limit = std::max(kWildInMedians * median_miss(fit, pairs), kNoiseMetres);
    tame.clear();
    wild.clear();
    for (const Pair& pair : pairs) (miss(fit, pair) <= limit ? tame : wild).push_back(pair);
    fit = least_squares(tame);
  }
  double squares = 0;
  for (const Pair& pair : tame) squares += miss(fit, pair) * miss(fit, pair);
  const double rms = std::sqrt(squares / double(tame.size()));
  if (const std::string why = tame.size() < kLeastFixes ? "too few of them agree" : fault(fit, tame, rms);
      !why.empty()) {
    give_up(why);
    return;
  }
  if (!wild.empty()) {
    const Pair& worst =
        *std::ranges::max_element(wild, {}, [&](const Pair& pair) { return miss(fit, pair); });
    monitor.warn(
        fmt::format("{}: ignoring {} of {} GPS positions that are far from their cameras, such as that of "
                    "{}, by {:.1f} m",
                    capture.origin, wild.size(), pairs.size(), worst.photo->name, miss(fit, worst)));
  }
  capture.georeference = fit;
  capture.gps = {tame.size(), rms};
}

}  // namespace msp
