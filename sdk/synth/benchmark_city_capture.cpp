#include "synth/benchmark_city_capture.h"

#include <algorithm>
#include <future>

#include "core/file.h"
#include "render/renderer.h"
#include "synth/survey.h"

namespace msp {
namespace {

constexpr ImageSize kFullSize{1920, 1080};
constexpr std::size_t kPointsPerTile = 10;
constexpr std::size_t kFramesInFlight = 4;

// Photos of one size, as 8-bit R G B. Thread-safe.
class Album {
 public:
  Album(const std::filesystem::path& folder, ImageSize size) : file_(folder), size_(size) {}

  std::size_t samples() const { return std::size_t{3} * size_.width * size_.height; }

  void write(std::size_t photo, std::span<const float> render) const {
    std::vector<std::uint8_t> bytes(render.size());
    std::ranges::transform(render, bytes.begin(), [](float value) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and lround() would not vectorise.
      return std::uint8_t(std::min(int((0.9F * value + 0.05F) * 255 + 0.5F), 255));
    });
    file_.write_at(photo * samples(), std::as_bytes(std::span(bytes)));
  }

  Image read(std::size_t photo) const {
    std::vector<std::uint8_t> bytes(samples());
    file_.read_at(photo * samples(), std::as_writable_bytes(std::span(bytes)));
    Image image{size_.width, size_.height, std::vector<Rgba8>(samples() / 3)};
    const std::uint8_t* next = bytes.data();
    for (Rgba8& pixel : image.pixels) {
      pixel = {next[0], next[1], next[2]};
      next += 3;
    }
    return image;
  }

 private:
  ScratchFile file_;
  ImageSize size_;
};

// Earlier frames are converted and written while the next is drawn.
void draw_photos(const BenchmarkCity& city, std::span<const Photo> photos, const Album& album,
                 const Device& device, const Monitor& monitor) {
  Renderer renderer(device, city);
  std::array<std::vector<float>, kFramesInFlight> frames;
  std::array<std::future<void>, kFramesInFlight> writes;
  for (std::size_t photo = 0; photo < photos.size(); ++photo) {
    monitor.progress("drawing photos", photo, photos.size());
    std::vector<float>& frame = frames[photo % kFramesInFlight];
    std::future<void>& write = writes[photo % kFramesInFlight];
    if (write.valid()) write.get();
    frame.resize(album.samples());
    renderer.render(photos[photo].camera, city.summary().appearance, {.colour = frame.data()});
    write = std::async(std::launch::async, &Album::write, &album, photo, std::span(frame));
  }
  for (std::future<void>& write : writes) {
    if (write.valid()) write.get();
  }
  monitor.progress("drawing photos", photos.size(), photos.size());
}

}  // namespace

Capture survey_benchmark_city(const BenchmarkCity& city, std::uint32_t downscale, const Device& device,
                              const Monitor& monitor) {
  const double side = city.summary().centres.size().x;
  synth::Random random(~city.seed());
  const std::vector<Camera> cameras =
      synth::survey_cameras(side, synth::survey_view_count(side), kFullSize, random);
  const auto album =
      std::make_shared<const Album>(device.budgets.spill_folder, downscaled(cameras[0], downscale).size);

  Capture capture{.origin = "the benchmark city"};
  for (std::size_t photo = 0; photo < cameras.size(); ++photo) {
    capture.photos.push_back({fmt::format("view_{:06}", photo), downscaled(cameras[photo], downscale),
                              std::function<Image()>([album, photo] { return album->read(photo); })});
  }
  for (std::uint64_t tile = 0; tile < city.summary().tiles; ++tile) {
    for (const Splat& splat : city.sample(tile, kPointsPerTile)) {
      capture.points.push_back({splat.position, {128, 128, 128}});
    }
  }
  draw_photos(city, capture.photos, *album, device, monitor);
  finish_capture(capture);
  return capture;
}

}  // namespace msp
