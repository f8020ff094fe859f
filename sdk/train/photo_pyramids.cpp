#include "train/photo_pyramids.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "train/backdrop.h"

namespace msp {
namespace {

// The least longer side of a shrunk level, in pixels.
constexpr std::uint32_t kLeastSide = 100;

std::vector<Image> with_halves(Image photo) {
  std::vector<Image> levels;
  levels.push_back(std::move(photo));
  while (levels.size() < kPyramidLevels &&
         std::max(levels.back().width, levels.back().height) >= 2 * kLeastSide) {
    levels.push_back(shrunk(levels.back(), {(levels.back().width + 1) / 2, (levels.back().height + 1) / 2}));
  }
  return levels;
}

PhotoPyramid add_pyramid(std::vector<Image> levels, const Camera& camera, const Vec3f& background,
                         Backend& backend) {
  PhotoPyramid pyramid{.has_painted_background = has_painted_background(levels.back(), background)};
  for (std::size_t level = 0; level < levels.size(); ++level) {
    pyramid.levels[level].camera = camera.resized({levels[level].width, levels[level].height});
    pyramid.levels[level].photo = backend.add_photo(std::move(levels[level]));
  }
  std::fill(pyramid.levels.begin() + levels.size(), pyramid.levels.end(), pyramid.levels[levels.size() - 1]);
  return pyramid;
}

}  // namespace

std::vector<PhotoPyramid> load_pyramids(const Settings& settings, Backend& backend, Seeder* seeder,
                                        const Monitor& monitor) {
  const std::vector<const Photo*>& photos = settings.photos;
  const std::size_t batch_size = std::size_t{2} * tbb::this_task_arena::max_concurrency();
  std::vector<PhotoPyramid> pyramids;
  for (std::size_t first = 0; first < photos.size(); first += batch_size) {
    std::vector<std::vector<Image>> batch(std::min(batch_size, photos.size() - first));
    tbb::parallel_for(std::size_t{0}, batch.size(), [&](std::size_t index) {
      batch[index] = with_halves(load_photo(*photos[first + index], settings.run.downscale));
      if (seeder != nullptr) seeder->look_at(first + index, batch[index].front());
    });
    for (std::vector<Image>& levels : batch) {
      pyramids.push_back(add_pyramid(std::move(levels), photos[pyramids.size()]->camera,
                                     settings.appearance.background, backend));
    }
    monitor.progress("decoding photos", pyramids.size(), photos.size());
  }
  return pyramids;
}

}  // namespace msp
