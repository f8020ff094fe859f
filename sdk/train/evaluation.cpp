#include "train/evaluation.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "math/ssim.h"
#include "render/renderer.h"

namespace msp {
namespace {

constexpr std::uint32_t kDefaultHoldout = 8;
// Photos decoded at once.
constexpr std::size_t kBatch = 8;

using Photos = std::vector<const Photo*>;

Photos photos_to_score(const Capture& capture, const Evaluation& settings) {
  Photos photos;
  for (std::size_t index = 0; index < capture.photos.size(); ++index) {
    if (!is_held_out(index, settings.holdout)) continue;
    const Photo& photo = capture.photos[index];
    const ImageSize size = downscaled(photo.camera, settings.downscale).size;
    if (std::min(size.width, size.height) < kSsimWindow) {
      fail(Status::unsupported, "{}: {} is {}x{} at a downscale of {}, and SSIM needs {} pixels on each side",
           capture.origin, photo.name, size.width, size.height, settings.downscale, kSsimWindow);
    }
    photos.push_back(&photo);
  }
  return photos;
}

std::uint64_t count_trained(const Photos& photos, const TrainingRecord& record) {
  std::unordered_set<std::string_view> trained;
  for (const TrainedView& view : record.views) trained.insert(view.name);
  return std::ranges::count_if(photos, [&](const Photo* photo) { return trained.contains(photo->name); });
}

std::vector<float> over_background(const Image& photo, const Vec3f& background) {
  std::vector<float> values(3 * photo.pixels.size());
  float* value = values.data();
  for (const Rgba8 pixel : photo.pixels) {
    const Vec3<int> levels{pixel.r, pixel.g, pixel.b};
    for (int channel = 0; channel < 3; ++channel) {
      *value++ = min(photo_channel(levels[channel], pixel.a, background[channel]), 1.0F);
    }
  }
  return values;
}

Score score_view(Renderer& renderer, const Appearance& appearance, const Camera& camera, const Image& photo) {
  std::vector<float> colour(3 * photo.pixels.size());
  renderer.render(camera, appearance, {.colour = colour.data()});
  for (float& value : colour) value = clamp(value, 0.0F, 1.0F);
  return score_images(colour, over_background(photo, appearance.background), camera.size);
}

}  // namespace

Evaluation evaluate(const Device& device, const SceneSource& scene, const Capture& capture,
                    const EvaluateOptions& options, const Monitor& monitor) {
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

  Renderer renderer(device, scene, monitor);
  for (std::size_t first = 0; first < photos.size(); first += kBatch) {
    std::vector<Image> images(std::min(kBatch, photos.size() - first));
    tbb::parallel_for(std::size_t{0}, images.size(),
                      [&](std::size_t i) { images[i] = load_photo(*photos[first + i], result.downscale); });
    for (std::size_t i = 0; i < images.size(); ++i) {
      const Photo& photo = *photos[first + i];
      const Score score = score_view(renderer, scene.summary().appearance,
                                     downscaled(photo.camera, result.downscale), images[i]);
      result.views.push_back({photo.name, score});
      result.mean.psnr += score.psnr / double(photos.size());
      result.mean.ssim += score.ssim / double(photos.size());
      monitor.progress("scoring", result.views.size(), photos.size());
    }
  }
  return result;
}

}  // namespace msp
