#include "train/drive_points.h"

#include <unordered_set>

#include "scene/in_order.h"
#include "train/random.h"

namespace msp {
namespace {

constexpr double kMostStreetPoints = 4e6;
// In metres, as are all lengths here. No two points lie in one cube of this side.
constexpr double kCell = 0.08;
// Boxes are drawn tightly, and their floors take in some of the road.
constexpr double kBoxMargin = 0.15, kFloor = 0.08;
constexpr std::size_t kLeastActorPoints = 256;
constexpr std::uint32_t kColouringSide = 400;  // Pixels.
constexpr Rgba8 kGrey{128, 128, 128};

struct Found {
  SeedPoint point;
  std::size_t body = 0;
};

class Palette {
 public:
  Palette(const Photo& photo, std::span<const Actor> actors)
      : image_(load_photo(
            photo, 1 + (std::max(photo.camera.size.width, photo.camera.size.height) - 1) / kColouringSide)),
        camera_(photo.camera.resized({image_.width, image_.height})),
        optics_(camera_.optics()),
        actors_(actors) {}

  bool paint(Found& found) const {
    const Vec3d& own = found.point.position;
    const Vec3d point = found.body == 0 ? own : actors_[found.body - 1].track.at(camera_.time)(own);
    const auto at = optics_.in_image(camera_.pose.rotation * (point - camera_.pose.position));
    if (!at) return false;
    const Rgba8 colour = image_.pixels[std::size_t(at->v) * image_.width + std::size_t(at->u)];
    if (colour.a == 255) found.point.colour = colour;
    return colour.a == 255;
  }

 private:
  Image image_;
  Camera camera_;
  Optics optics_;
  std::span<const Actor> actors_;
};

// The boxes within reach of one sweep.
class Boxes {
 public:
  Boxes(std::span<const Actor> actors, const Sweep& sweep, const Lidar& lidar) : time_(sweep.time) {
    for (std::size_t body = 1; const Actor& actor : actors) {
      const Near near{body++, actor.size * 0.5, actor.track.at(time_), actor.track.velocity(time_)};
      if (actor.is_there(time_) &&
          length(near.pose.position - sweep.pose.position) < lidar.most_range + length(near.half))
        near_.push_back(near);
    }
  }

  Found sort(const TimedPoint& point) const {
    for (const auto& [body, half, pose, velocity] : near_) {
      const Vec3d apart = point.position - pose.position - velocity.linear * (point.time - time_);
      if (dot(apart, apart) > 2 * dot(half, half) + kBoxMargin) continue;
      const Vec3d own = advanced(pose, velocity, point.time - time_).to_body(point.position);
      if (max_element(max(own, own * -1.0) - half) < kBoxMargin && own.z > kFloor - half.z)
        return {{own, kGrey}, body};
    }
    return {{point.position, kGrey}};
  }

 private:
  struct Near {
    std::size_t body;
    Vec3d half;
    Rigid pose;
    Velocity velocity;
  };
  double time_;
  std::vector<Near> near_;
};

// A far point stands for more of a surface, so it is the likelier to be among the `most` that are kept.
std::vector<Found> sample_of(const Sweep& sweep, const Lidar& lidar, std::span<const Actor> actors,
                             double most) {
  const std::vector<LidarPoint> points = sweep.read();
  const auto range_of = [&](const LidarPoint& point) {
    return length(cast<double>(point.position) - lidar.eye);
  };
  double ranges = 0;
  for (const LidarPoint& point : points) ranges += range_of(point);
  const Boxes boxes(actors, sweep, lidar);
  std::mt19937_64 random = make_random(sweep.lidar, RandomUse::lidar_sample, sweep.frame);
  std::uniform_real_distribution<double> chance(0, ranges / most);
  std::vector<Found> sample;
  for (const LidarPoint& point : points) {
    const double range = range_of(point);
    if (range <= lidar.least_range || range >= lidar.most_range) continue;
    const Found found = boxes.sort(in_world(point, sweep, lidar));
    if (found.body != 0 || chance(random) < range) sample.push_back(found);
  }
  return sample;
}

std::uint64_t cell_of(const Found& found) {
  const Vec3d at = found.point.position * (1 / kCell);
  const std::array words{std::llround(at.x), std::llround(at.y), std::llround(at.z),
                         static_cast<long long>(found.body)};
  return XXH3_64bits(words.data(), sizeof(words));
}

void fill_sides(const Actor& actor, std::vector<SeedPoint>& points) {
  constexpr double kInset = 0.45;
  std::mt19937_64 random = make_random(0, RandomUse::lidar_sample, points.size());
  std::uniform_real_distribution<double> uniform(-1, 1);
  while (points.size() < kLeastActorPoints) {
    const Vec3d way{uniform(random), uniform(random), uniform(random)};
    points.push_back({way * actor.size * (kInset / max_element(max(way, way * -1.0))), kGrey});
  }
}

}  // namespace

DrivePoints points_of_drive(const Capture& capture, std::span<const Sweep> sweeps,
                            std::span<const Actor> actors, const Monitor& monitor) {
  std::vector<std::vector<const Photo*>> photos(capture.drive->frames.size());
  for (const Photo& photo : capture.photos) photos.at(photo.frame.value()).push_back(&photo);
  DrivePoints points{.actors = std::vector<std::vector<SeedPoint>>(actors.size())};
  std::unordered_set<std::uint64_t> cells;
  process_in_order(
      sweeps.size(), "reading sweeps", monitor,
      [&](std::uint64_t index) {
        const Sweep& sweep = sweeps[index];
        std::vector<Found> sample = sample_of(sweep, capture.drive->lidars[sweep.lidar], actors,
                                              kMostStreetPoints / double(sweeps.size()));
        std::span<Found> grey = sample;
        for (const Photo* photo : photos[sweep.frame]) {
          const Palette palette(*photo, actors);
          auto rest = grey.begin();
          for (Found& found : grey) {
            if (palette.paint(found)) std::swap(found, *rest++);
          }
          grey = {rest, grey.end()};
        }
        return sample;
      },
      [&](const std::vector<Found>& sample) {
        for (const Found& found : sample) {
          if (cells.insert(cell_of(found)).second)
            (found.body == 0 ? points.street : points.actors[found.body - 1]).push_back(found.point);
        }
      });
  for (std::size_t actor = 0; actor < actors.size(); ++actor) fill_sides(actors[actor], points.actors[actor]);
  return points;
}

}  // namespace msp
