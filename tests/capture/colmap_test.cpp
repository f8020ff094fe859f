#include "capture/colmap.h"

#include <cmath>
#include <random>

#include "fixtures.h"
#include "math/quaternion.h"

namespace msp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kStems[] = {"cameras", "images", "points3D"};

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// The parameter is whether the model is binary.
class Colmap : public testing::TestWithParam<bool> {
 protected:
  Colmap() { Model().write_capture(folder.path(), GetParam()); }
  void expect_model_refused(const Model& model, Status status, const std::vector<std::string>& words) const {
    model.write(folder / "sparse/0", GetParam());
    expect_refused(folder.path(), status, words);
  }

  TempFolder folder;
};
INSTANTIATE_TEST_SUITE_P(, Colmap, testing::Bool(),
                         [](const auto& test) { return test.param ? "Binary" : "Text"; });

// The model has blank keypoint lines, a name with a folder, spaces and UTF-8, and cameras of two shapes.
TEST_P(Colmap, EveryPhotoGetsItsOwnNamePoseAndCamera) {
  const auto [capture, warnings] = open(folder.path());
  expect_default_model(capture);
  EXPECT_TRUE(warnings.empty());
  EXPECT_EQ(load_photo(capture.photos[0], 2).width, 16U);
  EXPECT_EQ(load_photo(capture.photos[2], 2).width, 6U);
}

TEST_P(Colmap, WindowsNamesAreFound) {
  Model model;
  model.views[1].name = ".\\día 1\\a (2).jpg";
  model.write(folder / "sparse/0", GetParam());
  expect_default_model(open(folder.path()).capture);
}

TEST_P(Colmap, AnUnknownCameraModelIsRefusedByName) {
  Model model;
  model.cameras[0] = {7, 99, "number_99", 32, 24, {40, 16, 12, 0.1}};
  expect_model_refused(model, Status::unsupported, {"99, which is not known"});
}

TEST_P(Colmap, NonsenseIsRefusedWithItsCause) {
  const std::pair<void (*)(Model&), const char*> faults[] = {
      {[](Model& m) { m.cameras[0].parameters[1] = 0; }, "focal length"},
      {[](Model& m) { m.cameras[0].parameters[0] = 1e300; }, "focal length"},
      {[](Model& m) { m.cameras[1].parameters[2] = NAN; }, "principal point"},
      {[](Model& m) { m.cameras[0].width = 0; }, "width"},
      {[](Model& m) { m.cameras[0].height = (1ULL << 32) + 24; }, "height"},
      {[](Model& m) { m.cameras[1].id = 7; }, "second camera"},
      {[](Model& m) { m.views[0].pose[0] = 0; }, "quaternion"},
      {[](Model& m) { m.views[0].pose[2] = NAN; }, "rotation"},
      {[](Model& m) { m.views[0].pose[5] = INFINITY; }, "translation"},
      {[](Model& m) { m.views[0].pose[5] = 1e200; }, "position"},
      {[](Model& m) { m.views[0].camera = 3; }, "camera 3"},
      {[](Model& m) { m.views[0].name = "a.jpg"; }, "two photos"},
      {[](Model& m) { m.views[0].name = "../images/b.jpg"; }, "relative path"},
      {[](Model& m) { m.views.clear(); }, "no photos"},
      {[](Model& m) { m.points[1].position[2] = NAN; }, "position"}};
  for (const auto& [spoil, cause] : faults) {
    Model model;
    spoil(model);
    expect_model_refused(model, Status::corrupt, {folder.path().filename(), cause});
  }
}

TEST_P(Colmap, PointsAreOptional) {
  Model model;
  model.points.clear();
  model.write(folder / "sparse/0", GetParam());
  EXPECT_TRUE(open(folder.path()).capture.points.empty());

  std::filesystem::remove(ColmapModel{folder / "sparse/0", GetParam()}.file("points3D"));
  const auto [capture, warnings] = open(folder.path());
  EXPECT_EQ(capture.photos.size(), 3U);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("points3D")));
}

TEST_P(Colmap, FilesLargerThanTheBufferAreReadWhole) {
  Model model;
  model.views[1].keypoints = 100000;
  for (int i = 0; i < 50000; ++i) model.points.push_back({{i / 7.0, 0, 0}, {}, std::uint64_t(i % 5)});
  model.write(folder / "sparse/0", GetParam());
  const Capture capture = open(folder.path()).capture;
  EXPECT_EQ(capture.photos.size(), 3U);
  EXPECT_TRUE(std::ranges::equal(capture.points, model.points,
                                 [](const SeedPoint& read, const Model::Point& written) {
                                   return read.position.x == written.position[0];
                                 }));
}

TEST_P(Colmap, RandomDamageGivesACaptureOrAnError) {
  std::mt19937 random(1);
  int refusals = 0;
  for (const char* stem : kStems) {
    const auto file = ColmapModel{folder / "sparse/0", GetParam()}.file(stem);
    const std::string bytes = read_bytes(file);
    for (int trial = 0; trial < 200; ++trial) {
      std::string damaged = bytes;
      const std::size_t at = random() % bytes.size();
      damaged[at] = char(random());
      write_bytes(file, damaged);
      try {
        EXPECT_FALSE(open(folder.path()).capture.photos.empty());
      } catch (const Error&) {
        ++refusals;
      }
    }
    write_bytes(file, bytes);
  }
  EXPECT_GT(refusals, 100);
}

TEST(ColmapBinary, EveryWrongLengthIsAnError) {
  const TempFolder folder;
  Model().write_capture(folder.path());
  for (const char* stem : kStems) {
    const auto file = ColmapModel{folder / "sparse/0"}.file(stem);
    const std::string bytes = read_bytes(file);
    for (std::size_t length = 0; length < bytes.size(); ++length) {
      write_bytes(file, bytes.substr(0, length));
      expect_refused(folder.path(), Status::corrupt, {file.filename(), "truncated"});
    }
    write_bytes(file, bytes + "x");
    expect_refused(folder.path(), Status::corrupt, {file.filename(), "follow the last record"});
    write_bytes(file, std::string(8, '\xff') + bytes.substr(8));
    expect_refused(folder.path(), Status::corrupt, {file.filename(), "truncated"});
    write_bytes(file, bytes);
  }
}

// A text file has no end mark, so a cut may leave a valid model; but never a different one without a word.
TEST(ColmapText, NoTruncationAfterTheHeadingGoesUnnoticed) {
  const TempFolder folder;
  Model().write_capture(folder.path(), false);
  for (const char* stem : kStems) {
    const auto file = ColmapModel{folder / "sparse/0", false}.file(stem);
    const std::string text = read_bytes(file);
    for (std::size_t length = text.find(": ") + 3; length < text.size(); ++length) {
      SCOPED_TRACE(text.substr(0, length));
      write_bytes(file, text.substr(0, length));
      try {
        const auto [capture, warnings] = open(folder.path());
        if (warnings.empty()) expect_default_model(capture);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr(file.filename()));
      }
    }
    write_bytes(file, text);
  }
}

TEST(ColmapText, FilesAsEditorsSaveThemReadTheSame) {
  const std::pair<const char*, const char*> edits[] = {
      {"\n", "\r\n"},       {"\n", "\r"},   {"\n", "\n\n"},     {"\n\n", "\n"},     {"\n", " \t\n  "},
      {"\n", "\n# note\n"}, {"0 ", "0\t "}, {" 32 ", " 32.0 "}, {" 40 ", " +4e1 "}, {"PINHOLE", "pinhole"}};
  for (const auto& [from, to] : edits) {
    SCOPED_TRACE(testing::PrintToString(to));
    const TempFolder folder;
    Model().write_capture(folder.path(), false);
    for (const char* stem : kStems) {
      const auto file = ColmapModel{folder / "sparse/0", false}.file(stem);
      write_bytes(file, "\xef\xbb\xbf" + replaced(read_bytes(file), from, to));
    }
    expect_default_model(open(folder.path()).capture);
  }
}

TEST(ColmapText, MalformedLinesAreNamed) {
  const TempFolder folder;
  Model().write_capture(folder.path(), false);
  const std::pair<std::string, const char*> faults[] = {
      {"7 PINHOLE 32 24 40,5 42 17 11", "decimal points"},
      {"7 PINHOLE 32 24 40 42 17", "ends before"},
      {"7 PINHOLE 32 24 40 42 17 11 0.1", "follows the last"},
      {"7 PINHOLE 32.5 24 40 42 17 11", "whole number"},
      {{'7', 0, ' ', 0}, "UTF-16"}};
  for (const auto& [line, cause] : faults) {
    write_bytes(folder / "sparse/0/cameras.txt", "# Cameras\r\n" + line + "\r\n");
    expect_refused(folder.path(), Status::corrupt, {"cameras.txt: line 2", cause});
  }
}

TEST(ColmapText, FewerRecordsThanTheHeadingSaysGiveAWarning) {
  const TempFolder folder;
  Model().write_capture(folder.path(), false);
  write_bytes(folder / "sparse/0/points3D.txt", "# Number of points: 2\n1 0 0 0 1 2 3 -1\n");
  EXPECT_THAT(open(folder.path()).warnings,
              ElementsAre(AllOf(HasSubstr("points3D.txt"), HasSubstr("cut short"))));
}

TEST(ColmapWriter, ModelReadsBackWithAnyRotation) {
  const TempFolder folder;
  Model().write_capture(folder.path());
  const Capture capture = open(folder.path()).capture;
  write_colmap_model(folder / "sparse/0", capture.photos, capture.points);
  expect_default_model(open(folder.path()).capture);

  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  std::vector<Photo> photos(100, capture.photos[0]);
  for (Photo& photo : photos) {
    photo.camera.pose.rotation =
        rotation_matrix(Quat<double>{normal(random), normal(random), normal(random), normal(random)});
  }
  write_colmap_model(folder.path(), photos, {});
  const std::vector<Photo> read = read_colmap_photos({folder.path()}, {});
  ASSERT_EQ(read.size(), photos.size());
  for (std::size_t i = 0; i < read.size(); ++i) {
    const Pose &a = read[i].camera.pose, &b = photos[i].camera.pose;
    EXPECT_LT(length(a.rotation.x - b.rotation.x) + length(a.rotation.y - b.rotation.y) +
                  length(a.position - b.position),
              1e-12);
  }
}

TEST(RealCapture, PlushHasItsKnownContents) {
  MSP_SKIP_WITHOUT_DATA("plush");
  const auto [capture, warnings] = open(real_data("plush"));
  EXPECT_TRUE(warnings.empty());
  EXPECT_EQ(capture.points.size(), 25784U);
  EXPECT_EQ(capture.camera_count, 1U);
  ASSERT_EQ(capture.photos.size(), 97U);
  EXPECT_EQ(load_photo(capture.photos[0], 1).pixels.size(), 800U * 600);
}

TEST(RealCapture, DistortedCapturesKeepTheirCoefficients) {
  MSP_SKIP_WITHOUT_DATA("brighton");
  MSP_SKIP_WITHOUT_DATA("fox");
  EXPECT_EQ(open(real_data("brighton")).capture.photos.at(0).camera.lens.model, LensModel::opencv);
  EXPECT_EQ(open(real_data("fox")).capture.photos.at(0).camera.lens.k[0], 0.0578421);
}

}  // namespace
}  // namespace msp::test
