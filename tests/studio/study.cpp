// Trains on the studio's captures, and prints each run as a line of JSON. tests/benchmark.sh calls it.
//   study DEVICE RUN...    where RUN is a list such as "poses,+poses", "lens=3" or "lidar,views=16"
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "studio/studio.h"

namespace msp::test {
namespace {

// In the order of Flaw.
constexpr std::array<std::string_view, 8> kFlaws{"none",   "exposure", "poses", "distractors",
                                                 "masked", "sky",      "depth", "lidar"};

void apply(const std::string& word, Shoot& shoot, TrainOptions& options) {
  const std::string key = word.substr(0, word.find('='));
  const auto number = [&] { return std::uint32_t(std::stoul(word.substr(key.size() + 1))); };
  if (const auto* flaw = std::ranges::find(kFlaws, word); flaw != kFlaws.end()) {
    shoot.flaw = Flaw(flaw - kFlaws.begin());
  } else if (word == "+exposure") {
    options.exposure = true;
  } else if (word == "+poses") {
    options.refine_poses = true;
  } else if (word == "+robust") {
    options.robust = true;
  } else if (word == "+sky") {
    options.sky = true;
  } else if (key == "lens" && number() < kLensModels) {
    shoot.lens = LensModel(number());
  } else if (key == "views") {
    shoot.views = number();
  } else if (key == "width") {
    shoot.size = {number(), number() * 3 / 4};
  } else if (key == "steps") {
    options.steps = number();
  } else if (key == "splats") {
    options.max_splats = number();
  } else if (key == "seed") {
    options.seed = number();
  } else {
    fail(Status::argument, "\"{}\" is not known", word);
  }
}

void study(const Device& device, const std::string& run) {
  Shoot shoot;
  // The default for the pinhole's photos, so that a larger image gets no more.
  TrainOptions options{.max_splats = 120'000, .holdout = kStudioHoldout};
  std::istringstream words(run);
  for (std::string word; std::getline(words, word, ',');) apply(word, shoot, options);
  const Capture capture = photograph(shoot);
  Trainer trainer(device, capture, options, {}, Monitor());
  trainer.run(UINT64_MAX, Monitor());
  const auto [psnr, ssim, depth_error, floaters, tint] = mark(device, trainer, capture);
  fmt::print(
      R"({{"run":"{}","train_seconds":{:.2f},"psnr":{:.2f},"ssim":{:.4f},"depth_error":{:.4f},"floaters":{:.4f},)"
      R"("tint":[{:.3f},{:.3f},{:.3f}]}})"
      "\n",
      run, trainer.status().train_seconds, psnr, ssim, depth_error, floaters, tint.x, tint.y, tint.z);
  std::fflush(stdout);
}

}  // namespace
}  // namespace msp::test

int main(int argc, char** argv) try {
  if (argc < 3) msp::fail(msp::Status::argument, "usage: study DEVICE RUN...");
  const msp::Device device = msp::choose_device(argv[1], msp::Monitor());
  for (int index = 2; index < argc; ++index) msp::test::study(device, argv[index]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
