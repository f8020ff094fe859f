// The concurrent use that the header allows. Each thread must get what a lone one does.
#include <tbb/task_group.h>

#include <future>
#include <latch>

#include "fixtures.h"

namespace metrosplat::test {
namespace {

using msp::test::read_bytes;

// `job` takes a name of its own for files.
template <class Job>
void expect_same_on_every_thread(const Job& job) {
  constexpr int kThreads = 6;
  std::latch start(kThreads);
  std::vector<std::future<decltype(job(""))>> results(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    results[thread] = std::async(std::launch::async, [&, thread] {
      start.arrive_and_wait();
      return job(std::to_string(thread));
    });
  }
  for (const auto& result : results) result.wait();
  const auto alone = job("alone");
  for (auto& result : results) EXPECT_TRUE(result.get() == alone);
}

TEST(Threads, ReadEditAndSaveOneFreshlyOpenedSceneAtOnce) {
  const Context context("cpu");
  const TempFolder folder;
  Scene(context, random_splats(20'000, 0).view()).save(folder / "scene.mscene");
  const Scene scene(context, folder / "scene.mscene");
  expect_same_on_every_thread([&](const std::string& name) {
    const msp_camera camera = scene.orbit_camera(0.25);
    const std::vector<std::uint64_t> tiles = scene.select_tiles(camera);
    msp_edit_options thinning = MSP_EDIT_OPTIONS_INIT;
    thinning.max_splats = 500;
    Scene(scene, thinning).save(folder / (name + ".ply"));
    return std::tuple(camera.position[0], tiles, scene.read_tile(1).positions,
                      read_bytes(folder / (name + ".ply")));
  });
}

TEST(Threads, TrainAndScoreOneCaptureAtOnceAndTheirCallbacksNeverOverlap) {
  std::atomic<int> inside = 0, overlaps = 0;
  msp_context_options options = MSP_CONTEXT_OPTIONS_INIT;
  options.device = "cpu";
  auto counters = std::tie(inside, overlaps);
  options.user_data = &counters;
  // Through the C API, since the wrapper has a lock of its own.
  options.progress = [](void* user_data, const char*, std::uint64_t, std::uint64_t) {
    auto& [running, overlapping] = *static_cast<decltype(counters)*>(user_data);
    overlapping += int(++running > 1);
    std::this_thread::yield();
    --running;
    return 0;
  };
  msp_context* shared = nullptr;
  ASSERT_EQ(msp_context_create(&options, &shared), MSP_OK);
  const Context context("cpu");
  const TempFolder folder;
  const Capture capture = tiny_capture(context, folder / "capture");
  const msp_train_options training = tiny_training(30);
  expect_same_on_every_thread([&](const std::string& name) {
    const std::string file = folder / (name + ".mscene");
    msp_trainer* trainer = nullptr;
    detail::check(msp_trainer_create(shared, capture.get(), &training, &trainer));
    detail::check(msp_trainer_run(trainer, MSP_ALL_STEPS));
    detail::check(msp_trainer_save(trainer, file.c_str(), nullptr));
    msp_trainer_release(trainer);
    return std::pair(read_bytes(file), Evaluation(context, Scene(context, file), capture).info().psnr);
  });
  msp_context_release(shared);
  EXPECT_EQ(overlaps, 0);
}

TEST(Threads, ATaskThatTheHostHasCancelledInTbbStillGetsWholeResults) {
  const Context context("cpu");
  const TempFolder folder;
  const Capture capture = tiny_capture(context, folder / "capture");
  const auto job = [&] {
    std::vector<std::string> files;
    const Scene scene(context, random_splats(20'000, 0).view());
    for (const char* name : {"a.mscene", "a.ply", "a.spz", "a.sog"}) {
      scene.save(folder / name);
      files.push_back(read_bytes(folder / name));
    }
    Trainer trainer(context, capture, tiny_training(10));
    trainer.run();
    trainer.save(folder / "b.mscene");
    return std::pair(files, Evaluation(context, Scene(context, folder / "b.mscene"), capture).info().psnr);
  };
  decltype(job()) when_cancelled;
  tbb::task_group hosts;
  hosts.run_and_wait([&] {
    hosts.cancel();
    when_cancelled = job();
  });
  EXPECT_TRUE(when_cancelled == job());
}

TEST(Threads, SaveToOnePathWhileOthersOpenIt) {
  const Context context("cpu");
  const TempFolder folder;
  const Scene scene(context, random_splats(300, 1).view());
  expect_same_on_every_thread([&](const std::string&) {
    std::uint64_t problems = 0;
    for (int round = 0; round < 10; ++round) {
      scene.save(folder / "shared.mscene");
      problems += Verification(context, folder / "shared.mscene").info().problems;
    }
    EXPECT_EQ(problems, 0);
    return read_bytes(folder / "shared.mscene");
  });
}

}  // namespace
}  // namespace metrosplat::test
