#include "render/orthophoto.h"

#include <bit>
#include <functional>
#include <utility>

#include "core/parallel.h"
#include "render/coverage.h"
#include "render/map_frame.h"
#include "render/renderer.h"
#include "render/subject.h"
#include "scene/validity.h"

namespace msp {
namespace {

constexpr std::uint32_t kTileSide = GeoTiff::kTileSide, kSheetSide = 4 * kTileSide;
// A file's lists of tiles are held in memory, and for this many pixels they take 50 MB.
constexpr double kMaxPixels = 0x1p38;
// Training lets a background show through whatever has its colour, so a pixel with this much alpha is ground.
constexpr float kSolidAlpha = 0.25F;

// A scene in which some splats are transparent.
class Filtered final : public SceneSource {
 public:
  using Filter = std::function<bool(const Vec3d& centre)>;
  Filtered(const SceneSource& scene, Filter shows) : scene_(scene), shows_(std::move(shows)) {}

  const SceneSummary& summary() const override { return scene_.summary(); }
  std::optional<TrainingRecord> training() const override { return {}; }
  TileSummary tile(std::uint64_t index) const override { return scene_.tile(index); }
  std::uint64_t bytes_read() const override { return scene_.bytes_read(); }

  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser with_optimiser) const override {
    constexpr float kTransparent = -20;
    std::vector<Page> pages = scene_.read_tile(index, with_optimiser);
    for (Page& page : pages) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
        if (!shows_(page.splat(lane).position)) (*page.splats)[row::opacity][lane] = kTransparent;
      }
    }
    return pages;
  }

 private:
  const SceneSource& scene_;
  Filter shows_;
};

// The subject's, on the map, with room for its outermost splats.
Box map_box(const Subject& subject, const MapFrame& frame) {
  std::vector<Vec3d> points(subject.points.size());
  std::ranges::transform(subject.points, points.begin(),
                         [&](const Vec3d& point) { return frame.to_map(point); });
  if (!std::ranges::all_of(points, is_finite<double>))
    fail(Status::unsupported, "the scene reaches beyond what its CRS covers");
  const Box box = box_without_strays(std::move(points));
  const double margin =
      length(frame.to_map(subject.middle + Vec3d{3 * subject.sigma, 0, 0}) - frame.to_map(subject.middle));
  const Vec3d room{margin, margin, margin + 0.01 * length(box.size())};
  return {box.min - room, box.max + room};
}

// Pixels lie at whole multiples of their size, so that maps of one place line up.
Raster raster_over(const Box& box, double pixel, int code) {
  constexpr double kRounding = 1e-4;
  const auto below = [&](double edge) { return std::floor(edge / pixel + kRounding); };
  const auto above = [&](double edge) { return std::ceil(edge / pixel - kRounding); };
  const double width = std::max(above(box.max.x) - below(box.min.x), 1.0);
  const double height = std::max(above(box.max.y) - below(box.min.y), 1.0);
  if (!(std::max<double>(width, kTileSide) * std::max<double>(height, kTileSide) <= kMaxPixels)) {
    fail(Status::unsupported,
         "the map would be {:.4g} by {:.4g} pixels, and the limit is 2^38 in all; make them larger", width,
         height);
  }
  return {std::uint32_t(width),
          std::uint32_t(height),
          below(box.min.x) * pixel,
          above(box.max.y) * pixel,
          pixel,
          code};
}

// A square of the map. It has a camera of its own, since the Earth curves and a map's scale and north vary.
class Sheet {
 public:
  Sheet(const MapFrame& frame, const Raster& raster, double top, const Window& window)
      : top_(top), window_(window) {
    const double half_x = window.size.width / 2.0, half_y = window.size.height / 2.0;
    const Vec3d centre{raster.west + (window.left + half_x) * raster.pixel,
                       raster.north - (window.top + half_y) * raster.pixel, top};
    const double step = std::max(half_x, half_y) * raster.pixel;
    // In the scene, for a pixel's length along an axis of the map.
    const auto along = [&](const Vec3d& axis) {
      return (frame.to_scene(centre + axis * step) - frame.to_scene(centre - axis * step)) *
             (raster.pixel / (2 * step));
    };
    const Vec3d east = along({1, 0, 0}), south = along({0, -1, 0}), below = along({0, 0, -1});
    const Vec3d forward = normalised(below), down = normalised(cross(forward, east)),
                right = cross(down, forward);
    camera_ = {window.size,
               {1 / dot(east, right), 1 / dot(south, down), half_x, half_y, LensModel::orthographic},
               {{right, down, forward}, frame.to_scene(centre)}};
    height_per_depth_ = raster.pixel / length(below);
    bulge_ =
        (frame.to_map(camera_.pose.position + east * double{kSheetSide}).z - top) / (kSheetSide * kSheetSide);
    if (!camera_.lens.fault().empty() || !std::isfinite(bulge_))
      fail(Status::unsupported, "the map reaches beyond what its CRS covers");
  }

  void draw(Renderer& renderer, Appearance appearance) {
    const std::size_t pixels = std::size_t{window_.size.width} * window_.size.height;
    colour_.resize(3 * pixels);
    for (std::vector<float>* plane : {&alpha_, &depth_, &median_depth_}) plane->resize(pixels);
    background_ = std::exchange(appearance.background, {});
    appearance.near_plane = 0;
    renderer.render(camera_, appearance,
                    {colour_.data(), alpha_.data(), depth_.data(), median_depth_.data()});
  }

  // Of what it has drawn.
  Box bounds() const {
    Box box;
    const double deepest = std::max(std::ranges::max(depth_), std::ranges::max(median_depth_));
    for (const double x : {-camera_.lens.cx, camera_.lens.cx}) {
      for (const double y : {-camera_.lens.cy, camera_.lens.cy}) {
        for (const double z : {0.0, deepest})
          box.include(camera_.point_at({{x / camera_.lens.fx, y / camera_.lens.fy, z}}, 0));
      }
    }
    return box;
  }

  void clear_beyond(const Coverage& coverage) {
    const std::size_t width = window_.size.width, height = window_.size.height;
    const Optics optics = camera_.optics();
    const auto point_at = [&](std::size_t x, std::size_t y) {
      return camera_.point_at(optics.ray(double(x) + 0.5, double(y) + 0.5).value_or(PixelRay{}),
                              depth_at(y * width + x));
    };
    for_each_index("trimming the map", height, [&](std::size_t y) {
      Box row;
      for (std::size_t x = 0; x < width; ++x) {
        if (alpha_[y * width + x] > 0) row.include(point_at(x, y));
      }
      const Coverage near = coverage.within(row);
      for (std::size_t x = 0; x < width; ++x) {
        if (float& alpha = alpha_[y * width + x]; alpha > 0 && !near.covers(point_at(x, y))) alpha = 0;
      }
    });
  }

  void write(GeoTiff& file) const {
    const std::uint32_t across = (window_.size.width - 1) / kTileSide + 1,
                        down = (window_.size.height - 1) / kTileSide + 1;
    std::vector<std::vector<std::byte>> packed(across * down);
    for_each_index("compressing the map", packed.size(), [&](std::size_t tile) {
      const std::uint32_t left = tile % across * kTileSide, top = tile / across * kTileSide;
      std::vector<std::uint32_t> pixels(kTileSide * kTileSide);
      for (std::uint32_t y = top; y < std::min(top + kTileSide, window_.size.height); ++y) {
        for (std::uint32_t x = left; x < std::min(left + kTileSide, window_.size.width); ++x)
          pixels[(y - top) * kTileSide + x - left] =
              file.pixel() == GeoTiff::Pixel::rgba8 ? colour_at(x, y) : height_at(x, y);
      }
      packed[tile] = file.pack(std::move(pixels));
    });
    for (std::uint32_t tile = 0; tile < packed.size(); ++tile)
      file.add_tile(window_.left / kTileSide + tile % across, window_.top / kTileSide + tile / across,
                    packed[tile]);
  }

 private:
  float depth_at(std::size_t at) const { return median_depth_[at] > 0 ? median_depth_[at] : depth_[at]; }

  std::uint32_t colour_at(std::size_t x, std::size_t y) const {
    const std::size_t at = y * window_.size.width + x;
    const auto level = [](float value) { return std::uint8_t(std::lrint(255 * clamp(value, 0.0F, 1.0F))); };
    const float cover = std::min(alpha_[at] / kSolidAlpha, 1.0F);
    if (level(cover) == 0) return 0;
    const auto plain = [&](int channel) {
      return level((colour_[3 * at + channel] + (cover - alpha_[at]) * background_[channel]) / cover);
    };
    return std::bit_cast<std::uint32_t>(std::array{plain(0), plain(1), plain(2), level(cover)});
  }

  std::uint32_t height_at(std::size_t x, std::size_t y) const {
    const std::size_t at = y * window_.size.width + x;
    const double u = double(x) + 0.5 - camera_.lens.cx, v = double(y) + 0.5 - camera_.lens.cy;
    const double height = top_ + bulge_ * (u * u + v * v) - depth_at(at) * height_per_depth_;
    return std::bit_cast<std::uint32_t>(alpha_[at] >= kSolidAlpha ? float(height) : GeoTiff::kNoHeight);
  }

  double top_;
  Window window_;
  Camera camera_;
  double height_per_depth_ = 1;
  // How far the camera's plane rises above `top_`, by the square of pixels from its centre.
  double bulge_ = 0;
  Vec3f background_;
  std::vector<float> colour_, alpha_, depth_, median_depth_;
};

}  // namespace

Raster write_orthophoto(const Device& device, const SceneSource& scene, const OrthoRequest& request,
                        const Monitor& monitor) {
  const Subject subject = find_subject(scene, monitor);
  const MapFrame frame(scene, subject.middle);
  if (frame.code() == 0) {
    const Vec3d up = frame.to_scene({0, 0, 1}) + Vec3d{};
    monitor.warn(
        fmt::format("the scene has no georeference, so it is mapped in its own units, with ({:.3g}, {:.3g}, "
                    "{:.3g}) as up",
                    up.x, up.y, up.z));
  }
  const Box box = map_box(subject, frame);
  const Raster raster = raster_over(request.bounds.value_or(box), request.pixel / frame.unit(), frame.code());
  if (request.bounds && !(is_at_most(request.bounds->min, {box.max.x, box.max.y, 0}) &&
                          is_at_most({box.min.x, box.min.y, 0}, request.bounds->max))) {
    monitor.warn(fmt::format("the bounds miss the scene, which lies over {:.10g},{:.10g},{:.10g},{:.10g}",
                             box.min.x, box.min.y, box.max.x, box.max.y));
  }
  monitor.info(fmt::format("drawing a map of {}x{} pixels, from a height of {:.5g}", raster.width,
                           raster.height, box.max.z));

  std::vector<std::unique_ptr<GeoTiff>> files;
  if (!request.colour.empty())
    files.push_back(std::make_unique<GeoTiff>(request.colour, raster, GeoTiff::Pixel::rgba8));
  if (!request.heights.empty())
    files.push_back(std::make_unique<GeoTiff>(request.heights, raster, GeoTiff::Pixel::height32));
  const Vec3d floor = frame.to_scene({box.centre().x, box.centre().y, box.min.z});
  const Vec3d up = frame.to_scene(box.centre()) - floor;
  const Filtered alone(scene, [&](const Vec3d& centre) {
    return length(centre - subject.middle) <= subject.radius && dot(centre - floor, up) >= 0;
  });
  Renderer renderer(device, alone);
  const Coverage coverage(scene.training().value_or(TrainingRecord{}).views);

  const std::uint64_t across = (raster.width - 1) / kSheetSide + 1,
                      sheets = across * ((raster.height - 1) / kSheetSide + 1);
  for (std::uint64_t index = 0; index < sheets; ++index) {
    const std::uint32_t left = index % across * kSheetSide, top = index / across * kSheetSide;
    const ImageSize size{std::min(kSheetSide, raster.width - left),
                         std::min(kSheetSide, raster.height - top)};
    Sheet sheet(frame, raster, box.max.z, {size, left, top});
    sheet.draw(renderer, scene.summary().appearance);
    sheet.clear_beyond(coverage.within(sheet.bounds()));
    for (const auto& file : files) sheet.write(*file);
    monitor.progress("drawing the map", index + 1, sheets);
  }
  for (const auto& file : files) file->finish();
  for (const auto& file : files) file->commit();
  return raster;
}

}  // namespace msp
