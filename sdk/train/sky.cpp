#include "train/sky.h"

#include <algorithm>
#include <numbers>

#include "capture/neighbours.h"
#include "core/parallel.h"

namespace msp {
namespace {

// Over the whole sphere, which puts them 2 degrees apart.
constexpr std::size_t kMostDomeSeeds = 10000;
// How far the dome extends past the sky that was seen, in radians.
constexpr double kOverhang = 0.2;
// A guess is sky if it is within this many levels of the median of this many in like directions.
constexpr std::size_t kVoters = 9;
constexpr int kLikeLevels = 24;

class Directions {
 public:
  explicit Directions(const std::vector<Guess>& guesses)
      : guesses_(guesses), directions_(directions_of(guesses)) {}

  struct Consensus {
    Rgba8 colour;
    double nearest = 0;  // In radians.
  };

  Consensus about(const Vec3d& direction) const {
    const auto found = index_.nearest<kVoters>(direction);
    const auto median = [&](std::uint8_t Rgba8::* channel) {
      std::array<std::uint8_t, kVoters> levels{};
      for (std::size_t i = 0; i < found.count; ++i)
        levels[i] = guesses_[found.indices[i]].seed.colour.*channel;
      std::nth_element(levels.begin(), levels.begin() + found.count / 2, levels.begin() + found.count);
      return levels[found.count / 2];
    };
    return {{median(&Rgba8::r), median(&Rgba8::g), median(&Rgba8::b)}, std::sqrt(found.squares.front())};
  }

 private:
  static std::vector<Vec3d> directions_of(const std::vector<Guess>& guesses) {
    std::vector<Vec3d> directions(guesses.size());
    std::ranges::transform(guesses, directions.begin(), &Guess::direction);
    return directions;
  }

  const std::vector<Guess>& guesses_;
  std::vector<Vec3d> directions_;
  Neighbours index_{directions_};
};

// Moves them out of `guesses`.
std::vector<Guess> take_sky(std::vector<Guess>& guesses) {
  const Directions all(guesses);
  std::vector<std::uint8_t> is_sky(guesses.size());
  for_each_index("finding the sky", guesses.size(), [&](std::size_t index) {
    if (length(guesses[index].direction) == 0) return;
    const Rgba8 own = guesses[index].seed.colour, usual = all.about(guesses[index].direction).colour;
    is_sky[index] = std::uint8_t(std::max({std::abs(own.r - usual.r), std::abs(own.g - usual.g),
                                           std::abs(own.b - usual.b)}) <= kLikeLevels);
  });
  std::vector<Guess> sky, rest;
  for (std::size_t index = 0; index < guesses.size(); ++index)
    (is_sky[index] != 0 ? sky : rest).push_back(guesses[index]);
  guesses = std::move(rest);
  return sky;
}

}  // namespace

Dome raise_dome(std::vector<Guess>& guesses, std::size_t most_seeds) {
  if (guesses.empty() || most_seeds == 0) return {};
  const std::vector<Guess> sky = take_sky(guesses);
  if (sky.empty()) return {};
  const Directions seen(sky);
  const std::size_t count = std::min(most_seeds, kMostDomeSeeds);
  Dome dome{.spacing = std::sqrt(4 * std::numbers::pi / double(count))};
  for (std::size_t index = 0; index < count; ++index) {
    // A golden-angle spiral covers the sphere evenly.
    const double z = 1 - double(2 * index + 1) / double(count), across = std::sqrt(1 - z * z);
    const double angle = 2 * std::numbers::pi * std::numbers::phi * double(index);
    const Vec3d direction{across * std::cos(angle), across * std::sin(angle), z};
    const auto [colour, nearest] = seen.about(direction);
    if (nearest < kOverhang) dome.seeds.push_back({direction, colour});
  }
  return dome;
}

}  // namespace msp
