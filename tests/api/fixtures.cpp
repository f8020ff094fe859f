#include "fixtures.h"

#include <cmath>
#include <random>

namespace metrosplat::test {

msp_camera front_camera() {
  msp_camera camera = MSP_CAMERA_INIT;
  camera.width = 32;
  camera.height = 24;
  std::ranges::copy(std::array{40.0, 40.0, 16.5, 12.5}, camera.parameters);
  return camera;
}

Splats random_splats(std::size_t count, std::uint32_t sh_degree) {
  Splats splats(count, sh_degree);
  std::mt19937 random(count);
  std::uniform_real_distribution<float> unit(-1, 1);
  for (std::size_t i = 0; i < 3 * count; ++i) splats.positions[i] = unit(random) + (i % 3 == 2 ? 4.0F : 0.0F);
  for (float& value : splats.log_scales) value = unit(random) - 3;
  for (auto* values : {&splats.rotations, &splats.opacities, &splats.sh}) {
    for (float& value : *values) value = unit(random);
  }
  return splats;
}

Splats one_splat(float grey, float sigma, float opacity) {
  Splats splats(1, 0);
  splats.positions = {0, 0, 4};
  splats.log_scales.assign(3, std::log(sigma));
  splats.rotations = {1, 0, 0, 0};
  splats.opacities = {std::log(opacity / (1 - opacity))};
  splats.sh.assign(3, (grey - 0.5F) / 0.28209479F);
  return splats;
}

Capture tiny_capture(const Context& context, const std::filesystem::path& folder) {
  context.synth_object(folder, {sizeof(msp_synth_object_options), 0, 8, 48, 36});
  return {context, folder};
}

msp_train_options tiny_training(std::int64_t steps) {
  msp_train_options options = MSP_TRAIN_OPTIONS_INIT;
  options.steps = steps;
  options.max_splats = 1000;
  return options;
}

msp_status status_of(const std::function<void()>& body) {
  try {
    body();
    return MSP_OK;
  } catch (const Error& error) {
    return error.status();
  }
}

}  // namespace metrosplat::test
