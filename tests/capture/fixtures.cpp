#include "fixtures.h"

#include <fmt/format.h>
#include <turbojpeg.h>

#include <algorithm>
#include <random>

namespace msp::test {
namespace {

std::string big_endian(std::uint32_t n) { return {char(n >> 24), char(n >> 16), char(n >> 8), char(n)}; }

template <class... Fields>
std::string packed(const Fields&... fields) {
  return (std::string(reinterpret_cast<const char*>(&fields), sizeof(fields)) + ...);
}

std::string repeated(const std::string& text, std::uint64_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

// A zlib stream of one stored block.
std::string stored(const std::string& data) {
  std::uint32_t a = 1, b = 0;
  for (const unsigned char byte : data) {
    a = (a + byte) % 65521;
    b = (b + a) % 65521;
  }
  return "\x78\x01\x01" + packed(std::uint16_t(data.size()), std::uint16_t(~data.size())) + data +
         big_endian(b << 16 | a);
}

void write_binary(const Model& model, const std::filesystem::path& folder) {
  std::string bytes = packed(model.cameras.size());
  for (const auto& camera : model.cameras) {
    bytes += packed(camera.id, camera.model_id, camera.width, camera.height);
    for (const double parameter : camera.parameters) bytes += packed(parameter);
  }
  write_bytes(folder / "cameras.bin", bytes);

  bytes = packed(model.views.size());
  std::uint32_t id = 90;
  for (const auto& view : model.views) {
    bytes += packed(id--, view.pose, view.camera) + view.name + packed('\0', view.keypoints) +
             repeated(packed(1.5, 2.5, UINT64_MAX), view.keypoints);
  }
  write_bytes(folder / "images.bin", bytes);

  bytes = packed(model.points.size());
  for (const auto& point : model.points) {
    bytes += packed(std::uint64_t(id++), point.position, point.colour, 0.5, point.track) +
             repeated(packed(89, 1), point.track);
  }
  write_bytes(folder / "points3D.bin", bytes);
}

void write_text(const Model& model, const std::filesystem::path& folder) {
  std::string text = fmt::format("# Number of cameras: {}\n", model.cameras.size());
  for (const auto& camera : model.cameras) {
    text += fmt::format("{} {} {} {} {}\n", camera.id, camera.model, camera.width, camera.height,
                        fmt::join(camera.parameters, " "));
  }
  write_bytes(folder / "cameras.txt", text);

  text = fmt::format("# Two lines each\n# Number of images: {}, mean: 0.7\n", model.views.size());
  int id = 90;
  for (const auto& view : model.views) {
    text += fmt::format("{} {} {} {}\n{}\n", id--, fmt::join(view.pose, " "), view.camera, view.name,
                        repeated("1.5 2.5 -1 ", view.keypoints));
  }
  write_bytes(folder / "images.txt", text);

  text = fmt::format("# Number of points: {}, mean: 1\n", model.points.size());
  for (const auto& point : model.points) {
    text += fmt::format("{} {} {} 0.5{}\n", id++, fmt::join(point.position, " "),
                        fmt::join(point.colour, " "), repeated(" 89 1", point.track));
  }
  write_bytes(folder / "points3D.txt", text);
}

std::vector<double> numbers_of(const Camera& camera) {
  const auto& [m, p] = camera.pose;
  const auto& lens = camera.lens;
  return {double(camera.size.width),
          double(camera.size.height),
          lens.fx,
          lens.fy,
          lens.cx,
          lens.cy,
          m.x.x,
          m.x.y,
          m.x.z,
          m.y.x,
          m.y.y,
          m.y.z,
          m.z.x,
          m.z.y,
          m.z.z,
          p.x,
          p.y,
          p.z};
}

}  // namespace

std::string jpeg_bytes(const Image& image, const std::string& segment) {
  tjhandle encoder = tjInitCompress();
  unsigned char* data = nullptr;
  unsigned long size = 0;
  EXPECT_EQ(tjCompress2(encoder, reinterpret_cast<const unsigned char*>(image.pixels.data()),
                        int(image.width), 0, int(image.height), TJPF_RGBA, &data, &size, TJSAMP_444, 98, 0),
            0);
  std::string bytes(data, data + size);
  tjFree(data);
  tjDestroy(encoder);
  return bytes.insert(2, segment);
}

std::string png_chunk(const std::string& type, const std::string& data) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : type + data) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  }
  return big_endian(data.size()) + type + data + big_endian(~crc);
}

std::string png_bytes(ImageSize size, PngColour colour, int depth, const std::vector<std::uint8_t>& samples,
                      const std::string& chunks) {
  std::string rows;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (i % (samples.size() / size.height) == 0) rows += '\0';  // No filter.
    rows += char(samples[i]);
  }
  const std::string header =
      big_endian(size.width) + big_endian(size.height) + std::string{char(depth), char(colour), 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) + chunks + png_chunk("IDAT", stored(rows)) +
         png_chunk("IEND", "");
}

Image flat_image(ImageSize size, Rgba8 colour) {
  return {size.width, size.height, std::vector<Rgba8>(std::size_t(size.width) * size.height, colour)};
}

Image random_image(ImageSize size, unsigned seed) {
  std::mt19937 random(seed);
  Image image = flat_image(size, {});
  for (Rgba8& p : image.pixels) p = {std::uint8_t(random()), std::uint8_t(random()), std::uint8_t(random())};
  return image;
}

void Model::write(const std::filesystem::path& folder, bool binary) const {
  (binary ? write_binary : write_text)(*this, folder);
}

void Model::write_photos(const std::filesystem::path& folder, std::uint32_t downscale) const {
  for (const View& view : views) {
    const Calibration& camera = *std::ranges::find(cameras, view.camera, &Calibration::id);
    const ImageSize size{std::uint32_t(camera.width / downscale), std::uint32_t(camera.height / downscale)};
    write_bytes(folder / view.name, jpeg_bytes(flat_image(size, {200, 100, 50})));
  }
}

void Model::write_capture(const std::filesystem::path& folder, bool binary) const {
  write(folder / "sparse/0", binary);
  write_photos(folder / "images");
}

void expect_default_model(const Capture& capture) {
  std::vector<std::string> names;
  std::vector<std::vector<double>> cameras, points;
  for (const Photo& photo : capture.photos) {
    names.push_back(photo.name);
    cameras.push_back(numbers_of(photo.camera));
  }
  points.reserve(capture.points.size());
  for (const auto& [p, c] : capture.points) {
    points.push_back({p.x, p.y, p.z, double(c.r), double(c.g), double(c.b), double(c.a)});
  }
  EXPECT_EQ(names, (std::vector<std::string>{"a.jpg", "b.jpg", "día 1/a (2).jpg"}));
  // A half turn about y; no turn; and a third of a turn that takes x to y to z.
  const std::vector<std::vector<double>> expected_cameras{
      {32, 24, 40, 42, 17.5, 11, -1, 0, 0, 0, 1, 0, 0, 0, -1, -4, -5, 0.25},
      {32, 24, 40, 42, 17.5, 11, 1, 0, 0, 0, 1, 0, 0, 0, 1, -1, -2, -3},
      {12, 20, 30, 30, 6, 10, 0, 0, 1, 1, 0, 0, 0, 1, 0, -2, -3, -1}};
  EXPECT_EQ(cameras, expected_cameras);
  const std::vector<std::vector<double>> expected_points{{1.5, -2, 3, 10, 20, 30, 255},
                                                         {500000.125, 5000000.25, -1e-3, 255, 0, 7, 255}};
  EXPECT_EQ(points, expected_points);
  EXPECT_EQ(capture.camera_count, 2U);
}

Opened open(const std::filesystem::path& path) {
  Opened opened;
  const Monitor monitor([&](LogLevel, const std::string& message) { opened.warnings.push_back(message); },
                        {});
  opened.capture = open_capture(path, monitor);
  return opened;
}

void expect_failure(const std::function<void()>& job, Status status, const std::vector<std::string>& words) {
  try {
    job();
    ADD_FAILURE() << "no failure, where one was to mention " << testing::PrintToString(words);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    for (const std::string& word : words) EXPECT_THAT(error.what(), testing::HasSubstr(word));
  }
}

void expect_refused(const std::filesystem::path& capture, Status status,
                    const std::vector<std::string>& words) {
  expect_failure([&] { open(capture); }, status, words);
}

}  // namespace msp::test
