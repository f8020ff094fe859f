#include <numeric>

#include "capture/image_io.h"
#include "fixtures.h"

namespace msp::test {
namespace {

using Pixels = std::vector<Rgba8>;

class ImageFile : public testing::Test {
 protected:
  Image decode(const std::string& bytes) const {
    std::filesystem::remove(file);  // Overwriting would wait for the disk.
    write_bytes(file, bytes);
    return decode_image(file);
  }
  void expect_undecodable(const std::string& bytes, Status status, const std::string& cause = {}) const {
    expect_failure([&] { decode(bytes); }, status, {"photo.data", cause});
  }

  TempFolder folder;
  std::filesystem::path file = folder / "photo.data";
};

TEST_F(ImageFile, ExifOrientationIsIgnored) {
  const char exif[] =
      "\xff\xe1\0\x22"
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
  Image image = flat_image({16, 8}, {0, 0, 255});
  for (std::size_t i = 0; i < image.pixels.size(); i += 16)
    std::fill_n(&image.pixels[i], 8, Rgba8{255, 0, 0});

  const Image decoded = decode(jpeg_bytes(image, {exif, sizeof(exif) - 1}));
  EXPECT_EQ(read_image_size(file), (ImageSize{16, 8}));
  ASSERT_EQ(decoded.width, 16U);
  for (std::size_t i = 0; i < image.pixels.size(); ++i) {
    EXPECT_NEAR(decoded.pixels[i].r, image.pixels[i].r, 2);
    EXPECT_NEAR(decoded.pixels[i].b, image.pixels[i].b, 2);
    EXPECT_EQ(decoded.pixels[i].a, 255);
  }
}

TEST_F(ImageFile, JpegSizeIsFoundBehindLongMetadata) {
  const std::string comment = "\xff\xfe\xff\xff" + std::string(0xffff - 2, 'x');
  write_bytes(file, jpeg_bytes(flat_image({9, 5}, {}), comment + comment + comment));
  EXPECT_EQ(read_image_size(file), (ImageSize{9, 5}));
}

TEST_F(ImageFile, BytesAfterAJpegAreIgnored) {
  const std::string bytes = jpeg_bytes(random_image({9, 5}, 1));
  EXPECT_EQ(decode(bytes + "a phone's motion clip").pixels, decode(bytes).pixels);
}

TEST_F(ImageFile, ZerosThatPhonesLeaveInAScanHeaderChangeNothing) {
  const std::string bytes = jpeg_bytes(random_image({9, 5}, 1));
  std::string zeroed = bytes;
  // The last coefficient of a scan of three components.
  char& last = zeroed.at(zeroed.find("\xff\xda") + 12);
  ASSERT_EQ(std::exchange(last, 0), 63);
  EXPECT_EQ(decode(zeroed).pixels, decode(bytes).pixels);
}

TEST_F(ImageFile, GreyPngsOfAnyDepthSpanTheFullRange) {
  const Pixels expected{{0, 0, 0}, {85, 85, 85}, {255, 255, 255}};
  EXPECT_EQ(decode(png_bytes({3, 1}, kGrey, 2, {0b00011100})).pixels, expected);
  EXPECT_EQ(decode(png_bytes({3, 1}, kGrey, 8, {0, 85, 255})).pixels, expected);
  EXPECT_EQ(decode(png_bytes({3, 1}, kGrey, 16, {0, 3, 85, 60, 255, 250})).pixels, expected);
}

TEST_F(ImageFile, SixteenBitColourKeepsItsChannelsAndRange) {
  EXPECT_EQ(decode(png_bytes({1, 1}, kRgb, 16, {255, 255, 128, 100, 1, 9})).pixels, (Pixels{{255, 128, 1}}));
}

TEST_F(ImageFile, EveryKindOfPngAlphaIsPremultiplied) {
  const Pixels expected{{51, 20, 0, 51}, {0, 0, 0, 0}};
  EXPECT_EQ(decode(png_bytes({2, 1}, kRgba, 8, {255, 100, 0, 51, 9, 9, 9, 0})).pixels, expected);
  EXPECT_EQ(
      decode(png_bytes({2, 1}, kRgba, 16, {255, 255, 100, 99, 0, 0, 51, 50, 9, 9, 9, 9, 9, 9, 0, 0})).pixels,
      expected);
  const std::string palette = png_chunk("PLTE", {9, 9, 9, char(255), 100, 0}) + png_chunk("tRNS", {0, 51});
  EXPECT_EQ(decode(png_bytes({2, 1}, kPalette, 8, {1, 0}, palette)).pixels, expected);
  EXPECT_EQ(decode(png_bytes({1, 1}, kGreyAlpha, 8, {100, 51})).pixels, (Pixels{{20, 20, 20, 51}}));
  EXPECT_EQ(decode(png_bytes({2, 1}, kGrey, 8, {7, 8}, png_chunk("tRNS", {0, 7}))).pixels,
            (Pixels{{0, 0, 0, 0}, {8, 8, 8, 255}}));
}

TEST_F(ImageFile, EveryTruncationIsAnError) {
  std::vector<std::uint8_t> samples(48);
  std::iota(samples.begin(), samples.end(), 0);
  for (const std::string& bytes :
       {jpeg_bytes(random_image({16, 16}, 2)), png_bytes({4, 4}, kRgb, 8, samples)}) {
    EXPECT_NO_THROW(decode(bytes));
    for (std::size_t length = 0; length < bytes.size(); ++length) {
      SCOPED_TRACE(length);
      expect_undecodable(bytes.substr(0, length), Status::corrupt, "truncated");
    }
  }
}

TEST_F(ImageFile, DamageAnywhereInAPngIsAnError) {
  const std::string bytes = png_bytes({2, 2}, kGrey, 8, {1, 2, 3, 4}, png_chunk("tRNS", {0, 1}));
  for (std::size_t i = 4; i < bytes.size(); ++i) {
    SCOPED_TRACE(i);
    std::string damaged = bytes;
    damaged[i] ^= 1;
    // The high bytes of the width and height, whose limit is checked before any checksum.
    const bool is_oversized = i == 16 || i == 17 || i == 20 || i == 21;
    expect_undecodable(damaged, is_oversized ? Status::unsupported : Status::corrupt);
  }
}

TEST_F(ImageFile, JpegWithAHoleIsAnError) {
  std::string bytes = jpeg_bytes(random_image({32, 32}, 3));
  expect_undecodable(bytes.erase(bytes.size() / 2, bytes.size() / 4), Status::corrupt, "damaged");
}

TEST_F(ImageFile, OtherFormatsAndOversizedImagesAreRefused) {
  expect_undecodable("GIF89a....", Status::unsupported, "not a JPEG or PNG");
  expect_undecodable(png_bytes({1000000, 1000000}, kRgb, 8, {}), Status::unsupported, "16384");
  expect_undecodable(jpeg_bytes(flat_image({1, 16385}, {})), Status::unsupported, "1x16385");
}

TEST_F(ImageFile, WrittenColourReadsBackExactly) {
  Image image = random_image({37, 11}, 4);
  write_png(file, image);
  EXPECT_EQ(decode_image(file).pixels, image.pixels);
  EXPECT_EQ(read_bytes(file)[25], kRgb);

  for (Rgba8& p : image.pixels) p.a = std::max({p.r, p.g, p.b});
  image.pixels[0] = {0, 0, 0, 0};
  write_png(file, image);
  EXPECT_EQ(decode_image(file).pixels, image.pixels);
}

TEST_F(ImageFile, SixteenBitGreyIsWrittenHighByteFirst) {
  const std::uint16_t grey[] = {0x0102, 0xfe00};
  write_png(file, {1, 2}, grey);
  EXPECT_EQ(read_bytes(file)[24], 16);
  EXPECT_EQ(decode_image(file).pixels, (Pixels{{1, 1, 1}, {254, 254, 254}}));
}

TEST_F(ImageFile, FailedWriteKeepsTheOldFile) {
  write_bytes(file, "old");
  const std::uint16_t grey[] = {1};
  expect_failure([&] { write_png(file, {2, 2}, grey); }, Status::argument, {"photo.data"});
  EXPECT_EQ(read_bytes(file), "old");
}

Photo photo_of(const Image& image) {
  return {"a", {{image.width, image.height}, Lens{50, 60, 3, 2}}, std::make_shared<const Image>(image)};
}

TEST(LoadPhoto, SizeIsRoundedAndTheLensFollowsEachAxis) {
  const Camera camera = downscaled({{10, 749}, Lens{100, 749, 5, 374.5}}, 4);
  EXPECT_EQ(camera.size, (ImageSize{3, 187}));
  EXPECT_DOUBLE_EQ(camera.lens.fx, 30);
  EXPECT_DOUBLE_EQ(camera.lens.cy, 93.5);
  EXPECT_EQ(downscaled(camera, UINT32_MAX).size, (ImageSize{1, 1}));
  expect_failure([&] { downscaled(camera, 0); }, Status::argument, {"downscale"});
}

// Enlarged by the output's size, the input falls into whole blocks.
TEST(LoadPhoto, ShrinkingEqualsBlockMeansOfTheEnlargedImage) {
  const Image image = random_image({23, 14}, 5);
  for (const std::uint32_t downscale : {1, 2, 3, 4, 9, 100}) {
    const Image small = load_photo(photo_of(image), downscale);
    ASSERT_EQ((ImageSize{small.width, small.height}), downscaled(photo_of(image).camera, downscale).size);
    std::vector<double> sums(small.pixels.size());
    for (std::uint32_t y = 0; y < image.height * small.height; ++y) {
      for (std::uint32_t x = 0; x < image.width * small.width; ++x) {
        const std::size_t input = y / small.height * image.width + x / small.width;
        sums[y / image.height * small.width + x / image.width] += image.pixels[input].g;
      }
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
      EXPECT_NEAR(small.pixels[i].g, sums[i] / image.pixels.size(), 0.5) << "downscale " << downscale;
      EXPECT_EQ(small.pixels[i].a, 255);
    }
  }
}

TEST(LoadPhoto, WholeFactorsGiveTheMeansOfSquaresWithHalvesRoundedUp) {
  Image image = random_image({12 * 19, 12}, 6);
  for (Rgba8& pixel : image.pixels) pixel.a = std::max({pixel.r, pixel.g, pixel.b});
  for (const std::uint32_t side : {2, 3, 4, 6}) {
    const Image small = load_photo(photo_of(image), side);
    for (const auto channel : {&Rgba8::r, &Rgba8::g, &Rgba8::b, &Rgba8::a}) {
      std::vector<double> sums(small.pixels.size());
      for (std::size_t i = 0; i < image.pixels.size(); ++i) {
        sums[i / image.width / side * small.width + i % image.width / side] += image.pixels[i].*channel;
      }
      for (std::size_t i = 0; i < sums.size(); ++i) {
        ASSERT_EQ(small.pixels[i].*channel, std::lround(sums[i] / (side * side))) << "side " << side;
      }
    }
  }
}

TEST_F(ImageFile, TransparentColourDoesNotBleedWhenShrunk) {
  write_bytes(file, png_bytes({2, 1}, kRgba, 8, {200, 0, 0, 255, 0, 255, 0, 0}));
  EXPECT_EQ(load_photo({"a", {{2, 1}}, file}, 2).pixels, (Pixels{{100, 0, 0, 128}}));
}

TEST_F(ImageFile, PhotoThatNoLongerFitsItsCameraIsAnError) {
  write_bytes(file, png_bytes({2, 1}, kGrey, 8, {1, 2}));
  expect_failure([&] { load_photo({"a", {{4, 4}}, file}, 2); }, Status::corrupt,
                 {"photo.data", "2x1", "4x4"});
}

}  // namespace
}  // namespace msp::test
