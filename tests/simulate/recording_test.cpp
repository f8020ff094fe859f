// The logs that a simulation writes, as our own reader finds them.
#include "simulate/recording.h"

#include "capture/capture.h"
#include "simulate/lane.h"
#include "support/errors.h"
#include "support/files.h"

namespace msp::test::lane {
namespace {

namespace fs = std::filesystem;
using simulate::Simulation;

class Recording : public OnLane {
 protected:
  std::size_t files_under(const char* part) const {
    return std::ranges::count_if(fs::recursive_directory_iterator(folder_.path()), [&](const auto& entry) {
      return entry.is_regular_file() && entry.path().native().find(part) != std::string::npos;
    });
  }

  TempFolder folder_;
  fs::path log_ = folder_ / "log";
};
MSP_ON_EVERY_DEVICE(Recording);

TEST_P(Recording, OurReaderFindsThePhotosSweepsAndBoxes) {
  Simulation own =
      simulation(device(), R"({"ego": {"shift": [0, -1, 0]}, "actors": [{"name": "red", "remove": true}],
      "obstacles": [{"name": "crate", "shape": "box", "size": [1, 2, 2], "position": [10, 1, 0]}]})");
  const simulate::Recorded total = record(own, log_, {}, {});
  const Capture capture = open_capture(log_, {});
  ASSERT_EQ(capture.photos.size(), 4);
  ASSERT_EQ(capture.sweeps.size(), 4);
  EXPECT_EQ(total.images, 4);
  EXPECT_NEAR(total.drive_seconds, 0.4, 1e-9);
  const Drive read = capture.drive.value_or(Drive{});
  ASSERT_EQ(read.actors.size(), 2);
  EXPECT_EQ(read.actors[1].name, "crate");
  EXPECT_THAT(read.actors[1].track.at(0.2).position, IsAt(10, 1, 1, 1e-3));

  own.set_time(0.2);
  EXPECT_THAT(capture.photos[2].camera.pose.position, IsAt(2, -1, 1.5));
  EXPECT_EQ(load_photo(capture.photos[2], 1).pixels, shoot(own).photo);
  std::size_t on_wall = 0;
  for (const LidarPoint& point : capture.sweeps[2].read()) {
    if (point.beam != 0) continue;
    EXPECT_NEAR(in_world(point, capture.sweeps[2], read.lidars[0]).position.x, 30, 0.03);
    ++on_wall;
  }
  EXPECT_GT(on_wall, 50);
  EXPECT_EQ(files_under("/depth_"), 4);
  EXPECT_EQ(files_under("/instance"), 8);
}

TEST_P(Recording, OnlyTheWantedOutputsAreWritten) {
  Simulation own = simulation(
      device(), R"({"outputs": {"depth": false, "masks": false, "sweeps": false, "format": "jpeg"}})");
  record(own, log_, {}, {});
  EXPECT_EQ(files_under(".jpg"), 4);
  EXPECT_EQ(files_under(".png") + files_under(".bin"), 0);
  EXPECT_EQ(open_capture(log_, {}).photos.size(), 4);
}

TEST_P(Recording, EachVariantHasAFolderAndAScenarioThatRepeatsIt) {
  Simulation own =
      simulation(device(), R"({"variants": 3, "time": {"end": 0}, "weather": {"snow": {"rate": 2}},
      "obstacles": [{"shape": {"one_of": ["box", "cone"]}, "size": [1, 1, {"between": [1, 2]}], "position": [7, 0, 0]}]})");
  EXPECT_EQ(record(own, log_, {}, {}).frames, 3);
  EXPECT_EQ(own.variant(), 0);
  const auto photo_of = [&](const char* variant) {
    return load_photo(open_capture(log_ / variant, {}).photos.at(0), 1).pixels;
  };
  EXPECT_NE(photo_of("variant-0001"), photo_of("variant-0002"));
  EXPECT_EQ(photo_of("variant-0002"),
            shot_of(read_bytes(log_ / "variant-0002" / "resolved-scenario.json")).photo);

  std::string said;
  Simulation fewer = simulation(device(), R"({"variants": 2, "time": {"end": 0}})");
  record(fewer, log_, {}, Monitor([&](LogLevel, const std::string& message) { said += message; }, nullptr));
  EXPECT_THAT(said, testing::HasSubstr("variant-0002: it and any after it are of an earlier run"));
}

TEST_P(Recording, ACancelLeavesNoLogAndAFolderOfOtherFilesIsRefused) {
  Simulation own = simulation(device(), "{}");
  const Monitor cancelling({}, [](const char*, std::uint64_t done, std::uint64_t) { return done < 2; });
  EXPECT_TRUE(fails_with(Status::cancelled, "", [&] { record(own, log_, {}, cancelling); }));
  EXPECT_FALSE(fs::exists(log_));
  write_bytes(log_ / "notes.txt", "mine");
  EXPECT_TRUE(fails_with(Status::argument, "holds other files", [&] { record(own, log_, {}, {}); }));
  EXPECT_EQ(read_bytes(log_ / "notes.txt"), "mine");
}

}  // namespace
}  // namespace msp::test::lane
