// The masks and depth maps that come with photos.
#include <nlohmann/json.hpp>

#include "capture/fixtures.h"

namespace msp::test {
namespace {

// Black on the left quarter.
std::string mask_bytes(ImageSize size, std::uint8_t white) {
  std::vector<std::uint8_t> levels(std::size_t{size.width} * size.height);
  for (std::size_t i = 0; i < levels.size(); ++i) levels[i] = i % size.width < size.width / 4 ? 0 : white;
  return png_bytes(size, kGrey, 8, levels);
}

std::size_t ignored_in(const Image& image) { return std::ranges::count_if(image.pixels, &Rgba8::is_ignored); }

TEST(Masks, AreFoundWhereEachToolPutsThemAtAnySizeAndRange) {
  for (const char* place :
       {"masks/a.jpg.png", "masks/a.png", "masks/a.PNG", "masks/a_mask.png", "images/a_mask.png"}) {
    for (const auto& [size, white] : {std::pair{ImageSize{32, 24}, 255}, {{16, 12}, 1}, {{64, 48}, 255}}) {
      const TempFolder folder;
      Model().write_capture(folder.path());
      write_bytes(folder / place, mask_bytes(size, white));
      const Capture capture = open(folder.path()).capture;
      const Image masked = load_photo(capture.photos.at(0), 1);
      EXPECT_EQ(ignored_in(masked), 8 * 24) << place;
      EXPECT_TRUE(masked.pixels[7].is_ignored() && !masked.pixels[8].is_ignored());
      EXPECT_EQ(ignored_in(load_photo(capture.photos.at(1), 1)), 0);
    }
  }
}

TEST(Masks, OfInstantNgpMarkWhatIsIgnored) {
  const TempFolder folder;
  Model().write_capture(folder.path());
  write_bytes(folder / "images/dynamic_mask_a.png", mask_bytes({32, 24}, 255));
  const Image masked = load_photo(open(folder.path()).capture.photos.at(0), 1);
  EXPECT_EQ(ignored_in(masked), 24 * 24);
  EXPECT_TRUE(!masked.pixels[7].is_ignored() && masked.pixels[8].is_ignored());
}

TEST(Masks, ShrinkToEveryPixelThatTheyTouchAndTintNoOther) {
  Image image = flat_image({12, 12}, {10, 20, 30});
  image.pixels[2 * 12 + 7] = kIgnoredPixel;
  for (const auto& [side, count] : {std::pair{6U, 1U}, {3, 1}, {5, 4}}) {
    const Image small = shrunk(image, {side, side});
    EXPECT_EQ(ignored_in(small), count) << side;
    EXPECT_EQ(std::ranges::count(small.pixels, Rgba8{10, 20, 30}), side * side - count) << side;
  }
}

class Listed : public testing::Test {
 protected:
  Photo photo_with(const nlohmann::json& in_frame,
                   const nlohmann::json& in_file = nlohmann::json::object()) const {
    nlohmann::json frame{{"file_path", "a.jpg"},
                         {"transform_matrix", {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};
    frame.update(in_frame);
    nlohmann::json file{{"fl_x", 30}, {"frames", {frame}}};
    file.update(in_file);
    write_bytes(folder_ / "a.jpg", jpeg_bytes(flat_image({32, 16}, {})));
    write_bytes(folder_ / "transforms.json", file.dump());
    return open(folder_.path()).capture.photos.at(0);
  }

  TempFolder folder_;
};

TEST_F(Listed, MasksApplyOrFailByName) {
  const Photo photo = photo_with({{"mask_path", "día\\m.png"}});
  expect_failure([&] { load_photo(photo, 1); }, Status::io, {"día/m.png"});
  write_bytes(folder_ / "día/m.png", mask_bytes({16, 32}, 255));
  expect_failure([&] { load_photo(photo, 1); }, Status::corrupt, {"día/m.png", "16x32", "32x16"});
  write_bytes(folder_ / "día/m.png", mask_bytes({32, 16}, 255));
  EXPECT_EQ(ignored_in(load_photo(photo, 2)), 4 * 8);
}

TEST_F(Listed, PhotosInAFolderFindMasksBesideItAndStrayOnesAreWarnedOf) {
  write_bytes(folder_ / "images/b.jpg", jpeg_bytes(flat_image({32, 16}, {})));
  write_bytes(folder_ / "masks/c.png", mask_bytes({32, 16}, 255));
  EXPECT_EQ(photo_with({{"file_path", "images/b.jpg"}}).mask, "");
  EXPECT_THAT(open(folder_.path()).warnings, testing::ElementsAre(testing::HasSubstr("such as b.jpg.png")));
  write_bytes(folder_ / "masks/b.png", mask_bytes({32, 16}, 255));
  EXPECT_EQ(photo_with({{"file_path", "images/b.jpg"}}).mask.filename(), "b.png");
}

TEST_F(Listed, DepthMapsTakeTheirToolsUnit) {
  write_bytes(folder_ / "d.png", png_bytes({2, 1}, kGrey, 16, {0x07, 0xD0, 0, 0}));
  using testing::ElementsAre;
  EXPECT_THAT(load_depths(photo_with({{"depth_file_path", "d.png"}})).depths, ElementsAre(2, 0));
  EXPECT_THAT(load_depths(photo_with({{"depth_path", "d.png"}}, {{"integer_depth_scale", 0.5}})).depths,
              ElementsAre(1000, 0));
  EXPECT_THAT(load_depths(photo_with({{"depth_path", "d.png"}})).depths, ElementsAre());
  write_bytes(folder_ / "d.png", mask_bytes({32, 16}, 255));
  for (const char* name : {"d.png", "a.jpg"}) {
    expect_failure([&] { load_depths(photo_with({{"depth_file_path", name}})); }, Status::unsupported,
                   {name, "16-bit grey PNG"});
  }
}

}  // namespace
}  // namespace msp::test
