#include "train/evaluation.h"

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "math/ssim.h"
#include "render/renderer.h"
#include "scene/in_order.h"
#include "train/camera_tones.h"
#include "train/report.h"
#include "train/training_drive.h"

namespace msp {
namespace {

constexpr std::uint32_t kDefaultHoldout = 8;
constexpr std::uint64_t kPhotosDecodedAhead = 8;

using Photos = std::vector<const Photo*>;

Photos photos_to_score(const Capture& capture, const Evaluation& settings) {
  Photos photos;
  for (std::size_t index = 0; index < capture.photos.size(); ++index) {
    if (!is_held_out(capture, index, settings.holdout)) continue;
    const Photo& photo = capture.photos[index];
    const ImageSize size = downscaled(photo.camera, settings.downscale).size;
    if (std::min(size.width, size.height) < kSsimWindow) {
      fail(Status::unsupported, "{}: {} is {}x{} at a downscale of {}, and SSIM needs {} pixels on each side",
           capture.origin, photo.name, size.width, size.height, settings.downscale, kSsimWindow);
    }
    photos.push_back(&photo);
  }
  if (photos.empty())
    fail(Status::argument, "{}: holdout {} keeps out none of its frames", capture.origin, settings.holdout);
  return photos;
}

std::uint64_t count_trained(const Photos& photos, const TrainingRecord& record) {
  const auto trained = record.view_names();
  return std::ranges::count_if(photos, [&](const Photo* photo) { return trained.contains(photo->name); });
}

// Clamps `colour` in place. Leaves in `expected` what it was compared with.
Score score_view(std::span<float> colour, const Image& photo, const Vec3f& background,
                 std::vector<float>& expected) {
  expected.resize(colour.size());
  for_each_index("unpacking a photo", photo.height, [&](std::size_t row) {
    for (std::size_t i = row * photo.width; i < (row + 1) * photo.width; ++i) {
      const Rgba8 pixel = photo.pixels[i];
      const Vec3f seen = colour_over(pixel, background);
      for (int channel = 0; channel < 3; ++channel) {
        colour[3 * i + channel] = pixel.is_ignored() ? 0 : clamp(colour[3 * i + channel], 0.0F, 1.0F);
        expected[3 * i + channel] = pixel.is_ignored() ? 0 : min(seen[channel], 1.0F);
      }
    }
  });
  const Score whole = score_images(colour, expected, {photo.width, photo.height});
  // Ignored pixels match, so the errors are those of the rest.
  const double kept =
      1 - double(std::ranges::count_if(photo.pixels, &Rgba8::is_ignored)) / double(photo.pixels.size());
  if (kept == 1 || whole.psnr == kMaxPsnr) return whole;
  return {whole.psnr + 10 * std::log10(kept), std::max(1 - (1 - whole.ssim) / kept, -1.0)};
}

// While one view is rendered, the one before it is scored and the next photos are decoded.
std::vector<ViewScore> score_views(Renderer& renderer, const CameraTones& tones, const Appearance& appearance,
                                   const Photos& photos, std::uint32_t downscale,
                                   std::optional<Report>& report, const Monitor& monitor) {
  std::vector<ViewScore> views;
  std::vector<float> rendering, rendered, expected;
  Task scoring;
  process_in_order(
      photos.size(), "scoring", monitor,
      [&](std::uint64_t index) { return std::pair(photos[index], load_photo(*photos[index], downscale)); },
      [&](std::pair<const Photo*, Image> decoded) {
        if (is_all_ignored(decoded.second))
          return monitor.warn(decoded.first->name + ": its mask is all black, so it is not scored");
        rendering.resize(3 * decoded.second.pixels.size());
        renderer.render(downscaled(decoded.first->camera, downscale), appearance,
                        {.colour = rendering.data()});
        tones.apply(*decoded.first, rendering);
        scoring.finish();
        rendered.swap(rendering);
        scoring.start("scoring a view", [&, photo = decoded.first, image = std::move(decoded.second)] {
          views.push_back({photo->name, score_view(rendered, image, appearance.background, expected)});
          if (report) report->add_view(views.size() - 1, {image.width, image.height}, expected, rendered);
        });
      },
      kPhotosDecodedAhead);
  scoring.finish();
  return views;
}

}  // namespace

Evaluation evaluate(const Device& device, const SceneSource& scene, const Capture& recorded,
                    const EvaluateOptions& options, const Monitor& monitor) {
  const Capture capture = refined_by(scene, recorded);
  const TrainingRecord record = scene.training().value_or(TrainingRecord{});
  Evaluation result{
      .downscale = options.downscale.value_or(record.downscale),
      .holdout = options.holdout.value_or(record.holdout != 0 ? record.holdout : kDefaultHoldout)};
  if (!options.downscale && result.downscale != 1) {
    monitor.info(fmt::format("scoring at a downscale of {}, as the scene was trained", result.downscale));
  }
  const Photos photos = photos_to_score(capture, result);
  result.trained_views = count_trained(photos, record);
  if (record.views.empty()) {
    monitor.info("the scene has no training record, so the scored photos are assumed to have been held out");
  } else if (result.trained_views != 0) {
    monitor.warn(fmt::format("{} of the {} scored photos were trained on, so the scores flatter the scene",
                             result.trained_views, photos.size()));
  }

  std::optional<Report> report;
  if (options.report_folder) report.emplace(*options.report_folder);
  Renderer renderer(device, scene);
  result.lidar = score_sweeps(renderer, scene.summary().appearance, capture, result.holdout, monitor);
  result.views = score_views(renderer, CameraTones(capture, record), scene.summary().appearance, photos,
                             result.downscale, report, monitor);
  if (result.views.empty()) fail(Status::corrupt, "{}: the masks leave nothing to score", capture.origin);
  for (const ViewScore& view : result.views) {
    result.mean.psnr += view.score.psnr / double(result.views.size());
    result.mean.ssim += view.score.ssim / double(result.views.size());
  }
  if (report) report->finish(result);
  return result;
}

}  // namespace msp
