// Bad input, full disks and signals: the cause is named, and no work is lost.
#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <map>
#include <thread>

#include "tool.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;

class Failures : public WithCapture {
 protected:
  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> files;
    for (const std::string& name : files_in(folder_.path())) files[name] = read_bytes(folder_ / name);
    return files;
  }

  // Each command must fail, name `culprit` and change no file.
  void expect_clean_failures(const std::vector<Arguments>& commands, const std::string& culprit) const {
    const auto before = contents();
    for (Arguments arguments : commands) {
      arguments.emplace_back("--json");
      const Outcome outcome = run(arguments);
      SCOPED_TRACE(testing::PrintToString(arguments));
      EXPECT_THAT(outcome, Exits(1, culprit));
      EXPECT_TRUE(outcome.json().is_object());
      EXPECT_TRUE(contents() == before);
    }
  }

  // Leaves a scene, a checkpoint, a PLY and a picture for later commands to spoil.
  void make_outputs() const {
    run_json(train({"--steps", "2", "--checkpoint", checkpoint_}));
    run_json({"convert", scene_, path("scene.ply")});
    write_bytes(folder_ / "out/orbit_0000.png", "an earlier picture");
  }

  // Starts a very long run, and returns once it has written a checkpoint.
  std::unique_ptr<Process> start_training(int error_descriptor = -1) const {
    auto process = std::make_unique<Process>(
        train({"--steps", "1G", "--checkpoint", checkpoint_, "--checkpoint-every", "0.2", "--json"}),
        error_descriptor);
    process->await_file(checkpoint_);
    return process;
  }

  const std::string checkpoint_ = path("checkpoint.mscene");
};

TEST_F(Failures, EveryCommandRefusesAMissingEmptyTruncatedOrForeignScene) {
  make_outputs();
  for (const std::string& source : {checkpoint_, path("scene.ply")}) {
    const std::string good = read_bytes(source);
    const std::string name = "bad" + fs::path(source).extension().string(), bad = folder_ / name;
    const std::vector<Arguments> commands{
        {"eval", bad, capture_, "--device", "cpu"},
        {"render", bad, "-o", path("out"), "--orbit", "1", "--device", "cpu"},
        {"convert", bad, scene_},
        {"convert", scene_, bad, path("scene.ply")},
        {"info", bad},
        {"verify", bad},
        train({"--resume", bad, "--checkpoint", checkpoint_})};
    expect_clean_failures(commands, name);
    for (const std::string& bytes :
         {std::string(), good.substr(0, 20), good.substr(0, good.size() / 2), std::string(5000, 'x')}) {
      write_bytes(bad, bytes);
      expect_clean_failures(commands, name);
    }
  }
}

TEST_F(Failures, AFlippedBitFailsEveryCommandThatReadsIt) {
  make_outputs();
  const std::string bad = path("bad.mscene");
  std::string bytes = read_bytes(scene_);
  bytes[bytes.size() / 2] ^= 4;
  write_bytes(bad, bytes);
  expect_clean_failures({{"eval", bad, capture_, "--device", "cpu"},
                         {"render", bad, "-o", path("out"), "--orbit", "1", "--device", "cpu"},
                         {"convert", bad, path("scene.ply")},
                         {"convert", bad, bad},
                         {"verify", bad}},
                        "bad.mscene");
  const nlohmann::json report = run({"verify", bad, "--json"}).json();
  EXPECT_EQ(report.at("ok"), false);
  EXPECT_EQ(report.at("damaged_tiles"), 1);
}

TEST_F(Failures, EveryCommandRefusesAMissingOrTruncatedCapture) {
  make_outputs();
  const std::vector<Arguments> decoding{train({"--steps", "2"}),
                                        {"eval", scene_, capture_, "--device", "cpu"}};
  std::vector<Arguments> all = decoding;
  all.push_back({"render", scene_, "-o", path("out"), "--cameras", capture_, "--device", "cpu"});
  all.push_back({"info", capture_});
  const auto truncated = [&](const fs::path& file, const std::vector<Arguments>& commands) {
    const std::string good = read_bytes(file);
    write_bytes(file, good.substr(0, good.size() / 2 + 1));
    expect_clean_failures(commands, file.filename());
    write_bytes(file, good);
  };
  for (const char* name : {"cameras.bin", "images.bin", "points3D.bin"}) {
    truncated(folder_ / "capture/sparse/0" / name, all);
  }
  truncated(folder_ / "capture/images/view_00000.png", decoding);
  fs::remove_all(capture_);
  expect_clean_failures(all, capture_);
}

TEST_F(Failures, AnOutputThatCannotBeWrittenIsRefusedBeforeTraining) {
  make_outputs();
  // A billion steps would never end.
  expect_clean_failures(
      {{"train", capture_, "-o", path("absent/a.mscene"), "--steps", "1G", "--device", "cpu"},
       train({"--steps", "1G", "--checkpoint", path("absent/a.mscene")}),
       {"convert", scene_, path("absent/a.ply")}},
      "absent/a.");
  expect_clean_failures({{"train", capture_, "-o", path("a.obj"), "--steps", "1G", "--device", "cpu"}},
                        "a.obj");
  expect_clean_failures({{"render", scene_, "-o", scene_, "--orbit", "1", "--device", "cpu"}},
                        "scene.mscene");
  expect_clean_failures({train({"--resume", scene_})}, "scene.mscene is not a checkpoint");
}

// Files written by child processes fail to grow past this size, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

Outcome run_with_room_for(rlim_t bytes, const Arguments& arguments) {
  const FileSizeLimit limit(bytes);
  return run(arguments);
}

TEST_F(Failures, NoOutputIsWrittenOverAnInput) {
  run_json(train({"--steps", "2", "--checkpoint", checkpoint_}));
  const std::string cloud = path("cloud.ply"), poses = path("transforms.json");
  run_json({"convert", scene_, cloud});
  run_json({"render", scene_, "--orbit", "1", "-o", folder_.path(), "--device", "cpu"});
  write_bytes(poses, R"({"fl_x": 50, "frames": [{"file_path": "orbit_0000.png",
      "transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 5]]}]})");
  const auto before = contents();
  for (const Arguments& command :
       std::vector<Arguments>{{"train", capture_, "--lidar", cloud, "-o", cloud},
                              {"train", capture_, "--resume", checkpoint_, "-o", checkpoint_},
                              {"render", scene_, "--cameras", poses, "-o", folder_.path()},
                              {"eval", scene_, poses, "--trace", poses}}) {
    EXPECT_THAT(run(command), Exits(2, "would write over")) << command[2];
  }
  EXPECT_TRUE(contents() == before);
}

TEST_F(Failures, AFullDiskLeavesTheEarlierFiles) {
  make_outputs();
  const auto before = contents();
  EXPECT_THAT(run_with_room_for(4096, train({"--steps", "3"})), Exits(1, "scene.mscene"));
  EXPECT_THAT(run_with_room_for(4096, train({"--steps", "3", "--checkpoint", checkpoint_})),
              Exits(1, "without a new checkpoint"));
  EXPECT_THAT(run_with_room_for(4096, {"convert", scene_, path("scene.ply")}), Exits(1, "scene.ply"));
  EXPECT_TRUE(contents() == before);
}

TEST_F(Failures, ACheckpointThatDoesNotFitCostsNeitherTheRunNorTheScene) {
  run_json(train({"--steps", "2", "--sh-degree", "0", "--checkpoint", checkpoint_}));
  const Outcome outcome = run_with_room_for(
      fs::file_size(scene_) * 3 / 2,
      train({"--steps", "3", "--sh-degree", "0", "--checkpoint", checkpoint_, "--checkpoint-every", "1e-9"}));
  EXPECT_THAT(outcome, Exits(1, "warning: training goes on"));
  EXPECT_EQ(run_json({"info", scene_}).at("training").at("steps"), 3);
  EXPECT_EQ(run_json({"info", checkpoint_}).at("training").at("steps"), 2);
}

TEST_F(Failures, CtrlCAndSigtermSaveTheWorkAndResumeCarriesOn) {
  for (const int signal : {SIGINT, SIGTERM}) {
    fs::remove(checkpoint_);
    const auto process = start_training();
    // An impatient user.
    while (process->running()) {
      process->signal(signal);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    const Outcome outcome = process->wait();
    ASSERT_THAT(outcome, Exits(1, "--resume"));
    EXPECT_EQ(outcome.json().at("interrupted"), true);
    const int steps = outcome.json().at("steps");
    EXPECT_EQ(run_json({"info", scene_}).at("training").at("steps"), steps);
    EXPECT_EQ(run_json({"info", checkpoint_}).at("training").at("steps"), steps);

    const Arguments resume =
        train({"--resume", checkpoint_, "--checkpoint", checkpoint_, "--steps", std::to_string(steps + 5)});
    EXPECT_EQ(run_json(resume).at("steps"), steps + 5);
    EXPECT_EQ(run_json({"verify", checkpoint_}).at("ok"), true);
  }
}

TEST_F(Failures, AKilledRunLeavesACheckpointToResume) {
  start_training().reset();
  const int steps = run_json({"info", checkpoint_}).at("training").at("steps");
  EXPECT_GT(steps, 0);
  EXPECT_EQ(run_json(train({"--resume", checkpoint_, "--steps", std::to_string(steps + 1)})).at("steps"),
            steps + 1);
}

TEST_F(Failures, TheWorkIsSavedWhenNothingReadsStandardError) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  close(ends[0]);
  const auto process = start_training(ends[1]);
  close(ends[1]);
  process->signal(SIGINT);
  EXPECT_EQ(process->wait().status, 1);
  EXPECT_EQ(run_json({"verify", scene_}).at("ok"), true);
}

}  // namespace
}  // namespace msp::test
