#include "capture/diagnosis.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "core/parallel.h"
#include "scene/bounds_tree.h"
#include "scene/paging.h"
#include "scene/quantile.h"

namespace msp {
namespace {

constexpr const char* kStage = "checking the capture";
constexpr std::size_t kFewPhotos = 8;
// Cameras are at one place within this share of the distance to the points: about a pixel of parallax.
constexpr double kLeastSpread = 1e-3;
// A stray is this many times as far from the middle as nine in ten of the cameras.
constexpr double kStrayFactor = 10;
// How many points are asked whether any photo shows them.
constexpr std::size_t kPolledPoints = 100;
// The size of the sample in which each photo should show a point.
constexpr std::size_t kLeastSample = 1 << 16, kSampleForPhoto = 8;
// The pages of it that are searched, in all. A photo still in doubt after its share is let off, or wide
// lenses, for which little is culled, would take quadratic time.
constexpr std::size_t kMostPages = 50000;

// At most `count`, evenly spaced in the list.
std::vector<Placement> sample_of(std::span<const SeedPoint> points, std::size_t count) {
  std::vector<Placement> sample(std::min(count, points.size()));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = {points[i * points.size() / sample.size()].position};
  return sample;
}

// A fisheye's corners often lie outside its circle, so it need reach only the nearer edges.
bool folds(const Camera& camera) {
  const Optics optics = camera.optics();
  const double x = camera.size.width / 2.0, y = camera.size.height / 2.0;
  double across = x - 0.5, down = y - 0.5;
  if (camera.lens.has_radial_depth()) (x > y ? across : down) = 0;
  return !optics.ray(x - across, y - down) || !optics.ray(x + across, y - down) ||
         !optics.ray(x - across, y + down) || !optics.ray(x + across, y + down);
}

class Diagnosis {
 public:
  Diagnosis(const Capture& capture, const Monitor& monitor)
      : capture_(capture),
        photos_(capture.photos),
        monitor_(monitor),
        polled_(sample_of(capture.points, kPolledPoints)) {}

  void run() const {
    if (photos_.size() < kFewPhotos)
      warn(fmt::format("it has only {} photo{}; a scene needs dozens to look right from new places",
                       photos_.size(), photos_.size() == 1 ? "" : "s"));
    const bool points_fit = !polled_.empty() && check_points();
    if (points_fit) check_blind_photos();
    if (photos_.size() > 1 && check_spread(points_fit)) check_twins();
    warn_of(
        "the principal point lies outside the image; unless it was cropped so, the calibration is for "
        "another size",
        [&](std::size_t i) {
          const ImageSize size = photos_[i].camera.size;
          const Lens& lens = photos_[i].camera.lens;
          return lens.cx < 0 || lens.cx > size.width || lens.cy < 0 || lens.cy > size.height;
        });
    warn_of(
        "the lens's distortion folds back inside the image, so its edges cannot be trained; check the "
        "calibration",
        [&](std::size_t i) { return folds(photos_[i].camera); });
  }

 private:
  void warn(const std::string& what) const {
    monitor_.warn(fmt::format("{}: {}", capture_.origin.empty() ? "the capture" : capture_.origin, what));
  }

  // Names the first of the photos for whose index the test holds, and counts the rest.
  template <class Test>
  void warn_of(const char* what, const Test& test) const {
    std::vector<std::uint8_t> holds(photos_.size());
    for_each_index(kStage, photos_.size(), [&](std::size_t i) { holds[i] = std::uint8_t(test(i)); });
    const auto count = std::ranges::count(holds, 1);
    if (count == 0) return;
    warn(fmt::format("photo \"{}\"{}: {}", photos_[std::ranges::find(holds, 1) - holds.begin()].name,
                     count > 1 ? fmt::format(" and {} more", count - 1) : "", what));
  }

  // Each check that returns false has warned of something that would make the next one warn too.
  bool check_spread(bool points_fit) const {
    std::vector<double> values(photos_.size());
    Vec3d middle;
    for (int axis = 0; axis < 3; ++axis) {
      std::ranges::transform(photos_, values.begin(),
                             [&](const Photo& photo) { return photo.camera.pose.position[axis]; });
      middle[axis] = quantile_of(values, 0.5);
    }
    std::ranges::transform(photos_, values.begin(),
                           [&](const Photo& photo) { return length(photo.camera.pose.position - middle); });
    std::vector<double> depths(polled_.size());
    std::ranges::transform(polled_, depths.begin(),
                           [&](const Placement& point) { return length(point.position - middle); });
    // Without points that fit there is no scale, and only rounding is allowed for.
    const double least = points_fit ? kLeastSpread * quantile_of(depths, 0.5) : 1e-12 * length(middle);
    if (std::ranges::max(values) <= least) {
      warn("all its photos were taken from one place, so they say nothing of depth");
      return false;
    }
    const double usual = quantile_of(values, 0.9);
    if (photos_.size() >= kFewPhotos && usual > least)
      warn_of("taken far from all the rest; the pose may be wrong",
              [&](std::size_t i) { return values[i] > kStrayFactor * usual; });
    return true;
  }

  void check_twins() const {
    const auto key = [&](std::size_t i) {
      const auto& [turn, place] = photos_[i].camera.pose;
      return std::array{place.x,  place.y,  place.z,  turn.x.x, turn.x.y,
                        turn.x.z, turn.z.x, turn.z.y, turn.z.z};
    };
    std::vector<std::size_t> order(photos_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, key);
    std::vector<bool> is_twin(order.size());
    for (std::size_t i = 1; i < order.size(); ++i) {
      // Crops of one photo share its pose.
      if (key(order[i - 1]) == key(order[i]) &&
          photos_[order[i - 1]].camera.lens == photos_[order[i]].camera.lens)
        is_twin[order[i - 1]] = is_twin[order[i]] = true;
    }
    warn_of("they repeat a pose exactly; they may be copies, or never have been posed",
            [&](std::size_t i) { return is_twin[i]; });
  }

  // The share of the points that some photo shows, with the cameras' axes multiplied by `signs`.
  double share_shown(const Vec3d& signs) const {
    std::vector<std::atomic<bool>> shown(polled_.size());
    for_each_index(kStage, photos_.size(), [&](std::size_t i) {
      const Camera& camera = photos_[i].camera;
      const Optics optics = camera.optics();
      for (std::size_t point = 0; point < polled_.size(); ++point) {
        if (shown[point]) continue;
        const Vec3d in_camera = camera.pose.rotation * (polled_[point].position - camera.pose.position);
        if (optics.in_image(in_camera * signs)) shown[point] = true;
      }
    });
    return double(std::count(shown.begin(), shown.end(), true)) / double(shown.size());
  }

  bool check_points() const {
    if (share_shown({1, 1, 1}) >= 0.5) return true;
    warn(share_shown({1, -1, -1}) >= 0.5 ? "most of its points are behind the cameras; the poses may have "
                                           "OpenGL's axes for OpenCV's, or the reverse"
                                         : "most of its points are outside every photo; they may be in "
                                           "another frame than the poses, or the poses inverted");
    return false;
  }

  void check_blind_photos() const {
    const std::vector<Placement> sample =
        sample_of(capture_.points, std::max(kLeastSample, kSampleForPhoto * photos_.size()));
    const std::vector<std::uint32_t> order = page_order(sample);
    std::vector<Extent> extents(pages_for(order.size()));
    for (std::size_t i = 0; i < order.size(); ++i)
      extents[i / kPageSize].centres.include(sample[order[i]].position);
    const BoundsTree pages(extents);
    warn_of("few or none of the points are in view; the pose may be wrong", [&](std::size_t i) {
      const Camera& camera = photos_[i].camera;
      const Optics optics = camera.optics();
      const Sight sight(camera, {camera.size}, 0);
      const auto is_shown = [&](std::uint32_t point) {
        return optics.in_image(camera.pose.rotation * (sample[point].position - camera.pose.position))
            .has_value();
      };
      bool is_blind = true;
      std::size_t tries = 0;
      pages.for_each([&](const Extent& extent) { return is_blind && sight.may_see(extent); },
                     [&](std::uint32_t page) {
                       is_blind = ++tries <= 1 + kMostPages / photos_.size() &&
                                  std::ranges::none_of(page_members(order, page), is_shown);
                     });
      return is_blind;
    });
  }

  const Capture& capture_;
  std::span<const Photo> photos_;
  const Monitor& monitor_;
  std::vector<Placement> polled_;
};

}  // namespace

void diagnose(const Capture& capture, const Monitor& monitor) {
  const Stage stage(kStage);
  Diagnosis(capture, monitor).run();
}

}  // namespace msp
