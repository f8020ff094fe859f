// Trains on the synthetic drive in several ways, and prints each run as a line of JSON.
//   drive_study DEVICE [KEY=VALUE...]
// `runs` is a list from full, no_actors, no_shutter, no_lidar and rough_tracks, and `pictures` is a folder
// for the truth and the scene, one above the other. The other keys are in apply().
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <sstream>

#include "capture/image_io.h"
#include "studio/drive_exam.h"
#include "train/evaluation.h"
#include "train/trainer.h"

namespace msp::test {
namespace {

constexpr double kSideStep = 3;

struct Plan {
  DriveOptions drive;
  TrainOptions training{.holdout = kDriveHoldout};
  std::string runs = "full,no_actors,no_shutter,rough_tracks";
  double roughness = 0.2;  // Metres.
  std::filesystem::path pictures;
};

void apply(const std::string& word, Plan& plan) {
  const std::string key = word.substr(0, word.find('=')), value = word.substr(word.find('=') + 1);
  const auto whole = [&] { return std::uint32_t(std::stoul(value)); };
  const std::map<std::string, std::function<void()>> setters{
      {"runs", [&] { plan.runs = value; }},
      {"pictures", [&] { plan.pictures = value; }},
      {"roughness", [&] { plan.roughness = std::stod(value); }},
      {"seed", [&] { plan.drive.seed = whole(); }},
      {"length", [&] { plan.drive.length = std::stod(value); }},
      {"rate", [&] { plan.drive.frame_rate = std::stod(value); }},
      {"cameras", [&] { plan.drive.cameras = whole(); }},
      {"width", [&] { plan.drive.size.width = whole(); }},
      {"height", [&] { plan.drive.size.height = whole(); }},
      {"beams", [&] { plan.drive.beams = whole(); }},
      {"azimuth_step", [&] { plan.drive.azimuth_degrees = std::stod(value); }},
      {"steps", [&] { plan.training.steps = whole(); }},
      {"max_splats", [&] { plan.training.max_splats = whole(); }},
      {"sh_degree", [&] { plan.training.sh_degree = int(whole()); }},
      {"antialiased", [&] { plan.training.antialiased = whole() != 0; }},
      {"sky", [&] { plan.training.sky = whole() != 0; }}};
  if (!setters.contains(key)) fail(Status::argument, "\"{}\" is not known", word);
  setters.at(key)();
}

using Exams = std::vector<std::pair<std::string, Exam>>;

Exams exams_of(const SyntheticDrive& synthetic, const Capture& capture) {
  const Exam lane = in_lane(capture);
  Exam aside = beside_lane(synthetic, lane, -kSideStep);
  std::ranges::move(beside_lane(synthetic, lane, kSideStep), std::back_inserter(aside));
  return {{"lane", lane},
          {"aside", aside},
          {"street_aside", on_seen_street(synthetic, capture, aside)},
          {"instant", without_shutters(synthetic, lane)},
          {"actors", on_moving_actors(synthetic, lane)},
          {"street", on_street(synthetic, lane)},
          {"removed", behind_moving_actors(synthetic, capture, lane)}};
}

// Of the frame in the middle. What does not count is dimmed in the truth.
void write_pictures(Examiner& examiner, const Exam& exam, const std::string& prefix) {
  std::vector<double> times;
  for (const Question& question : exam) times.push_back(question.camera.time);
  std::ranges::sort(times);
  for (const Question& question : exam) {
    if (question.camera.time != times[times.size() / 2]) continue;
    Image both = *question.truth;
    for (std::size_t i = 0; i < question.counts.size(); ++i) {
      Rgba8& pixel = both.pixels[i];
      if (!question.counts[i])
        pixel = {std::uint8_t(pixel.r / 2), std::uint8_t(pixel.g / 2), std::uint8_t(pixel.b / 2)};
    }
    std::ranges::copy(examiner.answer(question).pixels, std::back_inserter(both.pixels));
    both.height *= 2;
    write_png(fmt::format("{}_{}.png", prefix, question.name.substr(0, question.name.find('/'))), both);
  }
}

void study(const Device& device, const Plan& plan, const std::string& run, Capture capture,
           const Exams& exams) {
  const Drive truth = capture.drive.value();
  TrainOptions options = plan.training;
  if (run == "no_actors") {
    options.actors = false;
  } else if (run == "no_shutter") {
    options.shutter = false;
  } else if (run == "no_lidar") {
    options.lidar = false;
  } else if (run == "rough_tracks") {
    roughen_tracks(*capture.drive, plan.roughness);
  } else if (run != "full") {
    fail(Status::argument, "there is no run called \"{}\"", run);
  }
  std::optional<Trainer> trainer(std::in_place, device, capture, options, Start{}, Monitor());
  trainer->run(UINT64_MAX, Monitor());
  const TrainStatus status = trainer->status();
  const std::shared_ptr<const SceneSource> scene = trainer->snapshot(WithOptimiser::no);
  trainer.reset();

  const Evaluation scores = evaluate(device, *scene, capture, {}, Monitor());
  std::string line = fmt::format(
      R"({{"run":"{}","train_seconds":{:.2f},"steps":{},"splats":{},"psnr":{:.2f},"ssim":{:.4f},"range_error":{:.4f})",
      run, status.train_seconds, status.steps, status.splats, scores.mean.psnr, scores.mean.ssim,
      scores.lidar.median_range_error);
  Examiner examiner(device, *scene, truth);
  for (const auto& [name, exam] : exams) {
    line += fmt::format(R"(,"{}_psnr":{:.2f})", name, examiner.psnr(exam));
    if (!plan.pictures.empty())
      write_pictures(examiner, exam, plan.pictures / fmt::format("{}_{}", run, name));
  }
  double drift = 0;
  for (const auto& [time, pose] : truth.ego.keys)
    drift = std::max(drift, length(scene->drive()->ego.at(time).position - pose.position));
  line += fmt::format(R"(,"vehicle_error":{:.4f})", drift);
  if (options.actors.value_or(true)) {
    line += fmt::format(R"(,"track_error_before":{:.4f},"track_error_after":{:.4f})",
                        track_error(*capture.drive, truth), track_error(*scene->drive(), truth));
  }
  fmt::print("{}}}\n", line);
  std::fflush(stdout);
}

void study(const Device& device, const Plan& plan) {
  const auto start = std::chrono::steady_clock::now();
  const SyntheticDrive synthetic(plan.drive);
  const Capture capture = traced_capture(synthetic);
  const std::chrono::duration<double> tracing = std::chrono::steady_clock::now() - start;
  const Exams exams = exams_of(synthetic, capture);
  fmt::print(R"({{"photos":{},"actors":{},"trace_seconds":{:.2f})", capture.photos.size(),
             synthetic.drive().actors.size(), tracing.count());
  for (const auto& [name, exam] : exams) {
    std::size_t pixels = 0;
    for (const Question& one : exam)
      pixels += one.counts.empty() ? one.truth->pixels.size() : std::ranges::count(one.counts, true);
    fmt::print(R"(,"{}_pixels":{})", name, pixels);
  }
  fmt::print("}}\n");
  if (!plan.pictures.empty()) std::filesystem::create_directories(plan.pictures);
  std::istringstream runs(plan.runs);
  for (std::string run; std::getline(runs, run, ',');) study(device, plan, run, capture, exams);
}

}  // namespace
}  // namespace msp::test

int main(int argc, char** argv) try {
  if (argc < 2) msp::fail(msp::Status::argument, "usage: drive_study DEVICE [KEY=VALUE...]");
  msp::test::Plan plan;
  for (int index = 2; index < argc; ++index) msp::test::apply(argv[index], plan);
  msp::test::study(msp::choose_device(argv[1], msp::Monitor()), plan);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
