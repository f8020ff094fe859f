#include "backend/street.h"

namespace msp::test::street {

reference::View view(int station) {
  reference::View result = oblique_view(48, 32);
  result.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  result.position = {4.0 * station, 0, 0};
  result.sh_degree = kMaxShDegree;
  return result;
}

Splats splats() {
  Splats all;
  for (int station = 0; station < kStations; ++station) {
    // So that no two stations share a depth.
    const double shift = 0.002 * station;
    all = all +
          scatter(view(station), {.count = 32, .depth = {2 + shift, 6 + shift}, .sigma = {0.7, 3}}, station);
  }
  return all;
}

Paging paging() { return {.counts = {3, 5}, .slack = 0.125F, .regions = {8, 5, 11}}; }

Capacity capacity(Tier lowest) {
  Capacity result = roomy(Purpose::training);
  if (lowest != Tier::device) result.device_pages = 72;
  if (lowest == Tier::disk) result.host_pages = std::size_t{3} * kPagesPerTile;
  return result;
}

std::vector<TrainingStep> steps(int count) {
  constexpr UpdateRates kRates{.position = 1e-4F,
                               .log_scale = 1e-3F,
                               .opacity = 1e-3F,
                               .rotation = 1e-3F,
                               .base_colour = 2e-3F,
                               .higher_sh = 2e-4F};
  Random random(1);
  std::vector<TrainingStep> result;
  int station = 0;
  for (int step = 0; step < count; ++step) {
    // Runs of neighbours keep many passes in flight, and jumps empty the device.
    station = step % 8 < 5 ? (station + 1) % kStations : int(random.in({0, kStations}));
    result.push_back(step_for(view(station), grey_photo(view(station), step % 3 == 0 ? 0 : 255), kRates));
  }
  return result;
}

void train(Rig& rig, std::span<const TrainingStep> steps) {
  for (std::size_t step = 0; step < steps.size(); ++step) {
    rig.cache.expect(step, steps[step].camera, steps[step].appearance.near_plane);
  }
  for (std::size_t step = 0; step < steps.size(); ++step) {
    rig.cache.begin_step(step);
    rig.pipeline.train(steps[step]);
  }
  rig.pipeline.drain();
}

}  // namespace msp::test::street
