#include <cmath>

#include "fixtures.h"

namespace msp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(CaptureLayout, UsualLayoutsOpenFromTheRootTheModelOrItsFiles) {
  const std::pair<const char*, const char*> layouts[] = {{"sparse/0", "images"},
                                                         {"sparse", "images"},
                                                         {"sparse/3", "images"},
                                                         {"colmap/sparse/0", "images"},
                                                         {"colmap/sparse", "colmap/images"},
                                                         {"dense/sparse", "dense/images"},
                                                         {"dense/0/sparse", "dense/0/images"},
                                                         {".", "images"},
                                                         {"sparse/0", "."}};
  for (const auto& [model, photos] : layouts) {
    SCOPED_TRACE(model);
    const TempFolder folder;
    const std::filesystem::path root = folder / "my café";
    Model().write(root / model);
    Model().write_photos(root / photos);
    for (const auto& path : {root, root / model, root / model / "", root / model / "images.bin"}) {
      expect_default_model(open(path).capture);
    }
  }
}

TEST(CaptureLayout, DenseModelNeverTakesTheDistortedPhotosAboveIt) {
  const TempFolder folder;
  Model().write(folder / "dense/sparse");
  Model().write_photos(folder / "images");
  expect_refused(folder.path(), Status::io, {"dense/images/b.jpg"});
}

TEST(CaptureLayout, BinaryWinsUnlessATextFileIsNamed) {
  const TempFolder folder;
  Model other;
  other.points.clear();
  other.write(folder / "sparse/0", false);
  Model().write_capture(folder.path());
  expect_default_model(open(folder.path()).capture);
  EXPECT_TRUE(open(folder / "sparse/0/cameras.txt").capture.points.empty());
}

TEST(CaptureLayout, LargestOfSeveralModelsIsUsed) {
  const TempFolder folder;
  Model fragment;
  fragment.views.pop_back();
  fragment.points.clear();
  fragment.write(folder / "sparse/0");
  Model().write_photos(folder / "images");
  Model().write(folder / "sparse/1", false);
  fragment.write(folder / "sparse/2");
  const auto [capture, warnings] = open(folder.path());
  expect_default_model(capture);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("sparse/1")));
  EXPECT_EQ(open(folder / "sparse/2").capture.photos.size(), 2U);
}

TEST(CaptureLayout, LargestPhotosAreUsedAndTheLensIsScaledToThem) {
  const TempFolder folder;
  Model().write(folder / "sparse/0");
  Model().write_photos(folder / "images_10", 10);
  Model().write_photos(folder / "images_3", 3);
  std::filesystem::create_directory(folder / "images");
  const auto [capture, warnings] = open(folder.path());
  EXPECT_TRUE(warnings.empty());
  const Camera& camera = capture.photos[0].camera;
  EXPECT_EQ(camera.size, (ImageSize{10, 8}));
  const auto [fx, fy, cx, cy, model, k] = camera.lens;
  EXPECT_THAT((std::array{fx, fy, cx, cy}),
              testing::Pointwise(testing::DoubleEq(), {12.5, 14.0, 17.5 * 10 / 32, 11.0 / 3}));
}

TEST(CaptureLayout, WhatIsNoCaptureIsRefusedWithTheReason) {
  const TempFolder folder;
  expect_refused("", Status::argument, {"empty"});
  expect_refused(folder / "absent", Status::io, {"absent", "No such file"});
  Model().write_photos(folder.path());
  expect_refused(folder.path(), Status::unsupported, {"no COLMAP model"});
  expect_refused(folder / "a.jpg", Status::unsupported, {"a.jpg", "not a capture"});
  write_bytes(folder / "poses_bounds.npy", "");
  expect_refused(folder.path(), Status::unsupported, {"LLFF", "not supported"});
  write_bytes(folder / "Cameras.XML", "<document/>");
  expect_refused(folder / "Cameras.XML", Status::unsupported, {"Metashape"});

  Model().write(folder / "sparse/0");
  EXPECT_NO_THROW(open(folder.path()));
  std::filesystem::remove(folder / "sparse/0/cameras.bin");
  expect_refused(folder.path(), Status::io, {"cameras.bin"});
}

TEST(CapturePhotos, MissingOnesAreNamedAndLeftOutUntilNoneIsLeft) {
  const TempFolder folder;
  Model().write_capture(folder.path());
  std::filesystem::remove(folder / "images/b.jpg");
  const auto [capture, warnings] = open(folder.path());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("b.jpg")));
  ASSERT_EQ(capture.photos.size(), 2U);
  EXPECT_EQ(capture.photos[1].camera.pose.position.x, -2);

  std::filesystem::remove_all(folder / "images");
  expect_refused(folder.path(), Status::io, {"none of its 3 photos"});
}

TEST(CapturePhotos, DamagedHeaderIsAnError) {
  const TempFolder folder;
  Model().write_capture(folder.path());
  std::filesystem::resize_file(folder / "images/b.jpg", 50);
  expect_refused(folder.path(), Status::corrupt, {"b.jpg"});
}

TEST(CapturePhotos, OneThatWasTurnedGivesAWarning) {
  const TempFolder folder;
  Model().write_capture(folder.path());
  write_bytes(folder / "images/b.jpg", jpeg_bytes(flat_image({24, 32}, {})));
  EXPECT_THAT(open(folder.path()).warnings, ElementsAre(HasSubstr("b.jpg: it is 24x32")));
}

TEST(CapturePhotos, OpeningCanBeCancelled) {
  const TempFolder folder;
  Model().write_capture(folder.path());
  const Monitor monitor({}, [](const char*, std::uint64_t, std::uint64_t) { return false; });
  expect_failure([&] { open_capture(folder.path(), monitor); }, Status::cancelled, {"cancelled"});
}

Capture host_capture() {
  const Photo photo{"b", {{4, 3}, Lens{5, 5, 2, 1.5}}, std::make_shared<const Image>(flat_image({4, 3}, {}))};
  Capture capture{"", {photo, photo, photo}, {{}}};
  capture.photos[1].name = "a/c";
  capture.photos[1].camera.lens = Lens{6, 5, 2, 1.5};
  capture.photos[2].name = "B";
  capture.photos[2].camera.pose.rotation = {{0.7071, 0.7071, 0}, {-0.7071, 0.7071, 0}, {0, 0, 1}};
  return capture;
}

TEST(HostCapture, IsSortedAndItsCalibrationsCounted) {
  Capture capture = host_capture();
  finish_capture(capture);
  EXPECT_EQ(capture.photos[0].name, "B");
  EXPECT_EQ(capture.photos[1].name, "a/c");
  EXPECT_EQ(capture.photos[1].camera.lens.fx, 6);
  EXPECT_EQ(capture.camera_count, 2U);
}

TEST(HostCapture, FaultsAreNamed) {
  const std::pair<void (*)(Capture&), const char*> faults[] = {
      {[](Capture& c) { c.photos.clear(); }, "no photos"},
      {[](Capture& c) { c.photos[2].name = "b"; }, "two photos are named \"b\""},
      {[](Capture& c) { c.photos[0].name = ""; }, "name"},
      {[](Capture& c) { c.photos[0].name = "/b"; }, "name"},
      {[](Capture& c) { c.photos[0].name = "a/../../b"; }, "name"},
      {[](Capture& c) { c.photos[0].camera.size.width = 0; }, "size"},
      {[](Capture& c) { c.photos[0].camera.size = {3, 4}; }, "3x4 pixels"},
      {[](Capture& c) { c.photos[0].source = std::shared_ptr<const Image>(); }, "pixels"},
      {[](Capture& c) { c.photos[0].camera.lens = Lens{-5, 5, 2, 2}; }, "focal length"},
      {[](Capture& c) { c.photos[0].camera.lens = Lens{5, 5, 2, NAN}; }, "principal point"},
      {[](Capture& c) { c.photos[0].camera.pose.rotation.z.z = -1; }, "right-handed"},
      {[](Capture& c) { c.photos[0].camera.pose.rotation.x.y = 0.01; }, "orthonormal"},
      {[](Capture& c) { c.photos[0].camera.pose.rotation.z.x = NAN; }, "finite"},
      {[](Capture& c) { c.photos[0].camera.pose.position.y = NAN; }, "photo \"b\": its position"},
      {[](Capture& c) { c.points[0].position.x = INFINITY; }, "point at index 0"}};
  for (const auto& [spoil, cause] : faults) {
    Capture capture = host_capture();
    spoil(capture);
    expect_failure([&] { finish_capture(capture); }, Status::argument, {cause});
  }
}

}  // namespace
}  // namespace msp::test
