#include "train/photo_cache.h"

#include "core/stage.h"
#include "scene/in_order.h"

namespace msp {
namespace {

// The least longer side of a shrunk level, in pixels.
constexpr std::uint32_t kLeastSide = 100;

ImageSize next_level(ImageSize size) {
  if (std::max(size.width, size.height) < 2 * kLeastSide) return size;
  return {(size.width + 1) / 2, (size.height + 1) / 2};
}

std::uint64_t bytes_of(const PhotoCache::Decoded& photo) {
  std::uint64_t rays = 0;
  for (const SweepSchedule::Rays& sweep : photo.sweeps) rays += sweep->size();
  return photo.pixels.size() * sizeof(Rgba8) + rays * sizeof(LidarRay) +
         (photo.depths ? photo.depths->depths.size() * sizeof(float) : 0);
}

}  // namespace

Camera camera_at_level(Camera camera, int level) {
  ImageSize size = camera.size;
  for (; level > 0; --level) size = next_level(size);
  return camera.resized(size);
}

std::uint64_t pyramid_bytes(const Camera& camera, int last_level) {
  std::uint64_t bytes = 0;
  for (ImageSize size = camera.size; last_level >= 0; --last_level, size = next_level(size)) {
    bytes += std::uint64_t{size.width} * size.height * sizeof(Rgba8);
  }
  return bytes;
}

PhotoCache::PhotoCache(std::vector<Photo> photos, std::uint32_t downscale, const Capacity& capacity,
                       std::vector<SeedPoint> lidar, SweepSchedule sweeps)
    : photos_(std::move(photos)),
      measured_(std::move(lidar)),
      sweeps_(std::move(sweeps)),
      downscale_(downscale),
      budget_(capacity.photo_bytes),
      ahead_(capacity.photos_ahead),
      kept_(kPyramidLevels, std::vector<Pixels>(photos_.size())) {}

PhotoCache::~PhotoCache() {
  for (const auto& [photo, decoding] : decoding_) decoding->is_claimed.test_and_set();
  // Runs what no worker came for, which now does nothing, so that no task outlives the cache.
  if (decoders_.is_active()) decoders_.execute([this] { tasks_.wait(); });
}

void PhotoCache::check(std::span<const std::uint32_t> views, int first_level,
                       const std::function<void(std::size_t, const Decoded&)>& look, const Monitor& monitor) {
  std::uint64_t all_bytes = 0;
  for (const std::uint32_t view : views)
    all_bytes += pyramid_bytes(downscaled(photos_[view].camera, downscale_), first_level);
  const int finest = all_bytes <= budget_ ? 0 : first_level;
  std::uint32_t next = 0;
  process_in_order(
      views.size(), "decoding photos", monitor,
      [&](std::uint64_t index) {
        std::vector<Pixels> levels = decode(views[index], first_level);
        look(views[index], *levels.front());
        return levels;
      },
      [&](const std::vector<Pixels>& levels) {
        for (int level = finest; level <= first_level; ++level) keep({views[next], level}, levels[level]);
        ++next;
      },
      ahead_);
}

PhotoCache::Pixels PhotoCache::take(std::span<const PhotoLevel> coming) {
  const PhotoLevel first = coming.front();
  for (; std::ssize(kept_) > first.level + 1; kept_.pop_back()) {
    for (const Pixels& pixels : kept_.back()) kept_bytes_ -= pixels ? bytes_of(*pixels) : 0;
  }
  for (const PhotoLevel& photo : coming) {
    if (kept_[photo.level][photo.view] || decoding_.contains(photo)) continue;
    const auto decoding = std::make_shared<Decoding>(
        std::packaged_task<Pixels()>([this, photo] { return decode(photo.view, photo.level).back(); }));
    decoding_.emplace(photo, decoding);
    decoders_.enqueue(tasks_.defer([decoding] { decoding->run_if_unclaimed(); }));
  }
  if (const Pixels& kept = kept_[first.level][first.view]) return kept;
  Pixels pixels = in_stage("waiting for a photo", [&] {
    const std::shared_ptr<Decoding> decoding = std::move(decoding_.extract(first).mapped());
    decoding->run_if_unclaimed();
    return decoding->pixels.get();
  });
  keep(first, pixels);
  return pixels;
}

std::vector<PhotoCache::Pixels> PhotoCache::decode(std::size_t view, int last) const {
  const Stage stage("decoding a photo");
  const std::shared_ptr<const DepthMap> depths = measured_.of(photos_[view]);
  const std::vector<SweepSchedule::Rays> sweeps = sweeps_.read(view);
  std::vector<Pixels> levels{
      std::make_shared<Decoded>(load_photo(photos_[view], downscale_), depths, sweeps)};
  while (std::ssize(levels) <= last) {
    const Image& finer = *levels.back();
    levels.push_back(
        std::make_shared<Decoded>(shrunk(finer, next_level({finer.width, finer.height})), depths, sweeps));
  }
  return levels;
}

void PhotoCache::keep(const PhotoLevel& photo, const Pixels& pixels) {
  if (kept_bytes_ + bytes_of(*pixels) > budget_) return;
  kept_bytes_ += bytes_of(*pixels);
  kept_[photo.level][photo.view] = pixels;
}

}  // namespace msp
