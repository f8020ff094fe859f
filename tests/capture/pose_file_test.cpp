// Each file here states, in its own conventions, one camera that was worked out by hand: at (-2, -3, -1),
// with its right along z, its down along x and its forward along y.
#include <nlohmann/json.hpp>
#include <numbers>

#include "fixtures.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pointwise;

constexpr Lens kLens{40, 42, 17.5, 11};

void expect_the_camera(const Photo& photo, const Lens& lens = kLens) {
  const auto& [m, p] = photo.camera.pose;
  const auto& [fx, fy, cx, cy, model, k] = photo.camera.lens;
  EXPECT_EQ(photo.camera.size, (ImageSize{32, 24}));
  EXPECT_EQ(model, lens.model);
  EXPECT_THAT(k, Pointwise(DoubleNear(1e-9), lens.k));
  EXPECT_THAT((std::array{fx, fy, cx, cy}),
              Pointwise(DoubleNear(1e-9), {lens.fx, lens.fy, lens.cx, lens.cy}));
  EXPECT_THAT((std::array{m.x.x, m.x.y, m.x.z, m.y.x, m.y.y, m.y.z, m.z.x, m.z.y, m.z.z, p.x, p.y, p.z}),
              Pointwise(DoubleNear(1e-9), {0, 0, 1, 1, 0, 0, 0, 1, 0, -2, -3, -1}));
}

std::vector<std::string> names_of(const Capture& capture) {
  std::vector<std::string> names(capture.photos.size());
  std::ranges::transform(capture.photos, names.begin(), &Photo::name);
  return names;
}

std::vector<std::vector<double>> point_rows(const Capture& capture) {
  std::vector<std::vector<double>> points;
  points.reserve(capture.points.size());
  for (const auto& [p, c] : capture.points)
    points.push_back({p.x, p.y, p.z, double(c.r), double(c.g), double(c.b)});
  return points;
}

class PoseFile : public testing::Test {
 protected:
  void add_photo(const std::string& name) const {
    write_bytes(root_ / name, jpeg_bytes(flat_image({32, 24}, {})));
  }
  fs::path write(const std::string& name, const std::string& text) const {
    write_bytes(root_ / name, text);
    return root_ / name;
  }

  TempFolder folder_;
  const fs::path root_ = folder_ / "my café";
};

class Transforms : public PoseFile {
 protected:
  Transforms() { add_photo("images/día 1.jpg"); }

  static json frame(const std::string& path) {
    return {{"file_path", path},
            {"transform_matrix", {{0, -1, 0, -2}, {0, 0, -1, -3}, {1, 0, 0, -1}, {0, 0, 0, 1}}}};
  }
  Opened opened() const { return open(write("transforms.json", file_.dump()).parent_path()); }

  // As instant-ngp's often do, it describes photos of twice the size.
  json file_{{"w", 64.0},
             {"h", 48},
             {"fl_x", 80},
             {"fl_y", 84},
             {"cx", 35},
             {"cy", 22},
             {"k1", 0},
             {"camera_angle_x", 2},
             {"camera_model", "OPENCV"},
             {"frames", {frame("./images/día 1.jpg")}}};
};

TEST_F(Transforms, GiveTheCameraFromTheFolderOrAFileOfAnyName) {
  for (const fs::path& path :
       {write("Transforms.JSON", file_.dump()).parent_path(), write("mine.json", file_.dump())}) {
    const auto [capture, warnings] = open(path);
    ASSERT_THAT(names_of(capture), ElementsAre("images/día 1.jpg"));
    expect_the_camera(capture.photos[0]);
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Transforms, GiveEachKindOfLens) {
  const json plain = file_;
  const auto expect_lens = [&](const json& fields, const Lens& lens) {
    SCOPED_TRACE(fields.dump());
    (file_ = plain).update(fields);
    expect_the_camera(opened().capture.photos.at(0), lens);
  };
  const auto with = [](LensModel model, const Lens::Coefficients& k) {
    return Lens{40, 42, 17.5, 11, model, k};
  };
  expect_lens({{"k1", 0.1}, {"k4", 0.4}, {"p2", 0.02}}, with(LensModel::brown, {0.1, 0, 0, 0.02, 0, 0.4}));
  expect_lens({{"distortion_params", {1, 2, 3, 4, 5, 6}}}, with(LensModel::brown, {1, 2, 5, 6, 3, 4}));
  expect_lens({{"camera_model", "full_opencv"}, {"k6", 0.1}},
              with(LensModel::opencv, {0, 0, 0, 0, 0, 0, 0, 0.1}));
  expect_lens({{"camera_model", "OPENCV_FISHEYE"}, {"k3", 0.1}}, with(LensModel::fisheye, {0, 0, 0, 0, 0.1}));
  expect_lens({{"is_fisheye", true}}, with(LensModel::fisheye, {}));
  expect_lens({{"camera_model", "ORTHOPHOTO"}}, with(LensModel::orthographic, {}));
  expect_lens({{"camera_model", "EQUIRECTANGULAR"}}, panorama({32, 24}));
  expect_lens({{"latlong", true}}, panorama({32, 24}));
  expect_lens({{"ftheta_p0", 0}, {"ftheta_p1", 0.05}, {"ftheta_p3", 1e-5}},
              {10, 10, 17.5, 11, LensModel::inverse_f_theta, {0, 0.08}});
}

TEST_F(Transforms, AreReadAsEditorsAndWindowsSaveThem) {
  file_["frames"][0]["file_path"] = "images\\día 1.jpg";
  expect_the_camera(
      open(write("transforms.json", "\xEF\xBB\xBF// By hand\r\n" + file_.dump(1, '\t') + "\r\n\r\n"))
          .capture.photos.at(0));
}

TEST_F(Transforms, LetAFrameOverrideTheLensAndScaleItsAxes) {
  file_["frames"][0].update({{"camera_angle_x", std::numbers::pi / 2},
                             {"cy", 20},
                             {"transform_matrix", {{0, -5, 0, -2}, {0, 0, -5, -3}, {5, 0, 0, -1}}}});
  expect_the_camera(opened().capture.photos.at(0), {16, 42, 17.5, 10});
}

TEST_F(Transforms, MayQuoteTheirNumbersAndGiveOnlyThePoseAtTheShuttersStart) {
  json& own = file_["frames"][0];
  own.update({{"k1", "-1.5e-2"}, {"p2", "0"}, {"transform_matrix_start", own["transform_matrix"]}});
  own.erase("transform_matrix");
  expect_the_camera(opened().capture.photos.at(0),
                    Lens{40, 42, 17.5, 11, LensModel::brown, {-0.015}}.simplified());
}

TEST_F(Transforms, FromBlenderGiveOnlyTheTrainingSplitAndTakeTheSizeFromThePhotos) {
  for (const std::string split : {"train", "test"}) {
    add_photo(split + "/r_0.png");
    write("transforms_" + split + ".json", json{{"camera_angle_x", 2 * std::atan(0.5)},
                                                {"frames", {frame("./" + split + "/r_0"), frame("./absent")}}}
                                               .dump());
  }
  const auto [capture, warnings] = open(root_);
  ASSERT_THAT(names_of(capture), ElementsAre("train/r_0.png"));
  expect_the_camera(capture.photos[0], {32, 32, 16, 12});
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("absent")));
  EXPECT_THAT(names_of(open(root_ / "transforms_test.json").capture), ElementsAre("test/r_0.png"));
}

TEST_F(Transforms, LeaveOutTheViewsThatTheySetAside) {
  add_photo("images/test.jpg");
  file_["frames"].push_back(frame("images/test.jpg"));
  file_["train_filenames"] = {"images/día 1.jpg"};
  const auto [capture, warnings] = opened();
  EXPECT_THAT(names_of(capture), ElementsAre("images/día 1.jpg"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("train_filenames")));
}

TEST_F(Transforms, MayListPhotosOutsideTheirFolder) {
  add_photo("b.jpg");
  file_["frames"] = {frame("../images/día 1.jpg"), frame(root_ / "b.jpg")};
  EXPECT_THAT(names_of(open(write("poses/transforms.json", file_.dump())).capture),
              ElementsAre("b.jpg", "images/día 1.jpg"));
}

TEST_F(Transforms, NeverTakeAMaskForAMissingPhoto) {
  add_photo("images/b.jpg.png");
  file_["frames"].push_back(frame("images/b.jpg"));
  EXPECT_EQ(opened().capture.photos.size(), 1);
}

TEST_F(Transforms, TakeSeedsFromTheirPointCloudWhateverItsColoursType) {
  file_["ply_file_path"] = "cloud.ply";
  EXPECT_THAT(opened().warnings, ElementsAre(HasSubstr("cloud.ply")));
  const auto points = [&](const std::string& type, const std::string& colour) {
    std::string header =
        "ply\nformat ascii 1.0\nelement vertex 2\nproperty double x\nproperty double y\nproperty double z\n";
    for (const char* channel : {" red\n", " green\n", " blue\n"})
      header += type.empty() ? "" : "property " + type + channel;
    write("cloud.ply", header + "end_header\n500000.125 2 3 " + colour + "\nnan 0 0 " + colour + "\n");
    return point_rows(opened().capture);
  };
  const std::vector<std::vector<double>> expected{{500000.125, 2, 3, 255, 51, 0}};
  EXPECT_EQ(points("uchar", "255 51 0"), expected);
  EXPECT_EQ(points("ushort", "65535 13107 0"), expected);
  EXPECT_EQ(points("float", "1 0.2 0"), expected);
  EXPECT_THAT(points("", ""), ElementsAre(ElementsAre(500000.125, 2, 3, 128, 128, 128)));
}

TEST_F(Transforms, AreRefusedWithTheFileTheFrameAndTheCause) {
  const auto refused = [&](const char* pointer, const json& value, Status status, const std::string& cause) {
    json changed = file_;
    changed[json::json_pointer(pointer)] = value;
    expect_refused(write("transforms.json", changed.dump()), status,
                   {root_.filename() / "transforms.json", cause});
  };
  refused("/k5", 0.01, Status::unsupported, "FULL_OPENCV");
  refused("/frames/0/distortion_params", {0, 0.1}, Status::corrupt, "2 numbers, not 6");
  refused("/camera_model", "VR180_L", Status::unsupported, "VR180_L");
  refused("/camera_model", "FOV", Status::unsupported, "FOV");
  refused("/fl_x", "80", Status::corrupt, R"("fl_x" has the type string)");
  refused("/fl_x", -80, Status::corrupt, "focal length");
  refused("/w", 0, Status::corrupt, "0x48");
  refused("/frames", json::array(), Status::corrupt, "lists no photos");
  refused("/frames/0", 7, Status::corrupt, R"("file_path" is missing)");
  refused("/frames/0/transform_matrix/1", {0, 0}, Status::corrupt, "rows of 4");
  refused("/frames/0/transform_matrix/3", {-2, -3, -1, 1}, Status::corrupt, "transposed");
  refused("/frames/0/transform_matrix/2/0", -1, Status::corrupt, "right-handed");
  refused("/frames/0/file_path", "absent.jpg", Status::io, "absent.jpg");
  expect_refused(write("transforms.json", "{\n\"frames\": [NaN"), Status::corrupt,
                 {"transforms.json", "line 2"});
}

class OpenSfm : public PoseFile {
 protected:
  OpenSfm() { add_photo("images/día 1.jpg"); }

  // A third of a turn about (1, 1, 1).
  static constexpr double kTurn = 2 * std::numbers::pi / 3 * std::numbers::inv_sqrt3;
  json model_{{"cameras",
               {{"v2 dji",
                 {{"projection_type", "brown"},
                  {"width", 64},
                  {"height", 48},
                  {"focal_x", 1.25},
                  {"focal_y", 1.3125},
                  {"c_x", 1.5 / 32},
                  {"c_y", -1.0 / 32},
                  {"k1", 0}}}}},
              {"shots",
               {{"día 1.jpg",
                 {{"camera", "v2 dji"}, {"rotation", {kTurn, kTurn, kTurn}}, {"translation", {1, 2, 3}}}}}},
              {"points", {{"7", {{"coordinates", {1.5, -2, 3}}, {"color", {10.0, 19.6, 300}}}}}}};
};

TEST_F(OpenSfm, GivesTheCameraAndPointsOfItsLargestModel) {
  const json fragment{{"cameras", json::object()}, {"shots", json::object()}};
  write("reconstruction.json", json{fragment, model_}.dump());
  const auto [capture, warnings] = open(root_);
  ASSERT_THAT(names_of(capture), ElementsAre("día 1.jpg"));
  expect_the_camera(capture.photos[0]);
  EXPECT_THAT(point_rows(capture), ElementsAre(ElementsAre(1.5, -2, 3, 10, 20, 255)));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("2 separate models")));
}

TEST_F(OpenSfm, InAnOpenDroneMapProjectKeepsItsOwnFrame) {
  model_["cameras"]["v2 dji"] = {{"width", 32}, {"height", 24}, {"focal", 0.75}};
  write("opensfm/reconstruction.topocentric.json", json::array({model_}).dump());
  model_["shots"]["día 1.jpg"]["translation"][0] = 100;
  write("opensfm/reconstruction.json", json::array({model_}).dump());
  expect_the_camera(open(root_).capture.photos.at(0), {24, 24, 16, 12});
}

TEST_F(OpenSfm, GivesEachKindOfLens) {
  const auto expect_lens = [&](const json& fields, const Lens& lens) {
    model_["cameras"]["v2 dji"].update(fields);
    expect_the_camera(open(write("reconstruction.json", json::array({model_}).dump())).capture.photos.at(0),
                      lens);
  };
  expect_lens({{"k3", 0.3}, {"p1", 0.01}}, {40, 42, 17.5, 11, LensModel::brown, {0, 0, 0.01, 0, 0.3}});
  expect_lens({{"projection_type", "fisheye_opencv"}, {"p1", 0}, {"k4", 0.4}},
              {40, 42, 17.5, 11, LensModel::fisheye, {0, 0, 0, 0, 0.3, 0.4}});
  expect_lens({{"projection_type", "spherical"}}, panorama({32, 24}));
}

TEST_F(OpenSfm, UndistortedNeverTakesThePhotosAboveIt) {
  expect_refused(write("undistorted/reconstruction.json", json::array({model_}).dump()), Status::io,
                 {"undistorted/images/día 1.jpg"});
}

TEST_F(OpenSfm, IsRefusedWithTheFileAndTheCause) {
  const auto refused = [&](const char* pointer, const json& value, Status status, const std::string& cause) {
    json changed = json::array({model_});
    changed[json::json_pointer(pointer)] = value;
    expect_refused(write("reconstruction.json", changed.dump()), status, {"reconstruction.json", cause});
  };
  refused("/0/cameras/v2 dji/projection_type", "dual", Status::unsupported, "dual");
  refused("/0/shots/día 1.jpg/camera", "other", Status::corrupt, "other");
  refused("/0/shots/día 1.jpg/rotation", {1, 2}, Status::corrupt, "2 numbers");
  refused("/0/points/7/color", "red", Status::corrupt, "point 7");
  refused("", model_, Status::corrupt, "not an array");
  refused("", json::array(), Status::corrupt, "lists no photos");
}

class Metashape : public PoseFile {
 protected:
  Metashape() { add_photo("images/día 1.5.JPG"); }

  fs::path changed(const std::string& from, const std::string& to) const {
    std::string text = kFile;
    return write("cameras.xml", text.replace(text.find(from), from.size(), to));
  }

  // The component is turned a quarter about z, doubled and moved.
  static constexpr const char* kFile = R"(<?xml version="1.0" encoding="UTF-8"?>
<document version="2.0.0"><chunk>
  <sensors><sensor id="3" type="frame">
    <resolution width="64" height="48"/>
    <calibration class="initial"><f>50</f></calibration>
    <calibration class="adjusted"><f>84</f><cx>3</cx><cy>-2</cy><b1>-4</b1><k1>0</k1></calibration>
  </sensor></sensors>
  <components><component id="1"><transform>
    <rotation>0 -1 0 1 0 0 0 0 1</rotation><translation>0 1 -2</translation><scale>2</scale>
  </transform></component></components>
  <cameras>
    <camera label="stray" sensor_id="3" component_id="0" enabled="false"><transform>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</transform></camera>
    <camera label="blurred" sensor_id="3"/>
    <group><camera label="día 1.5" sensor_id="3" component_id="1">
      <transform>0 0 1 -2.0e+00
                 0 -1 0 1  1 0 0 0.5  0 0 0 1</transform>
    </camera></group>
  </cameras>
</chunk></document>)";
};

TEST_F(Metashape, GivesTheAlignedCamerasInTheWorldAndFindsTheirExtensions) {
  write("Cameras.XML", kFile);
  const auto [capture, warnings] = open(root_);
  ASSERT_THAT(names_of(capture), ElementsAre("día 1.5.JPG"));
  expect_the_camera(capture.photos[0]);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("2 of its cameras")));
}

TEST_F(Metashape, GivesEachKindOfLens) {
  const auto expect_lens = [&](const char* from, const char* to, const Lens& lens) {
    expect_the_camera(open(changed(from, to)).capture.photos.at(0), lens);
  };
  expect_lens("<k1>0", "<k4>0.4</k4><p1>0.01</p1><b2>0.8</b2><k1>0.1",
              {40, 42, 17.5, 11, LensModel::brown, {0.1, 0, 0, 0.01, 0, 0.4, 0, 0, 0.01}});
  expect_lens("\"frame\"", "\"fisheye\"", {40, 42, 17.5, 11, LensModel::fisheye});
  expect_lens("\"frame\"", "\"spherical\"", panorama({32, 24}));
}

TEST_F(Metashape, NeverMixesComponents) {
  add_photo("images/stray.jpg");
  const auto [capture, warnings] = open(changed(R"( enabled="false")", ""));
  EXPECT_EQ(capture.photos.size(), 1);
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("2 separate models")));
}

TEST_F(Metashape, IsRefusedWithTheFileAndTheCause) {
  const auto refused = [&](const char* from, const char* to, Status status, const std::string& cause) {
    expect_refused(changed(from, to), status, {"cameras.xml", cause});
  };
  refused("<k1>0", "<p3>0.1</p3><k1>0", Status::unsupported, "p3");
  refused("\"frame\"", "\"rpc\"", Status::unsupported, "rpc");
  refused("<f>84</f>", "<fx>84</fx>", Status::unsupported, "old versions");
  refused("<f>84", "<f>84,5", Status::corrupt, R"("84,5" in its f)");
  refused("0.5  0 0 0 1", "0.5", Status::corrupt, "12 numbers, not 16");
  refused("sensor id=\"3\"", "sensor id=\"4\"", Status::corrupt, "is not listed");
  refused("<scale>2", "<scale>0", Status::corrupt, "scale is 0");
  refused("</chunk>", "", Status::corrupt, "not XML");
}

}  // namespace
}  // namespace msp::test
