#include "studio/drive_exam.h"

#include <algorithm>
#include <numeric>

#include "capture/image_io.h"
#include "core/parallel.h"
#include "synth/random.h"
#include "synth/timed_rays.h"
#include "train/training_drive.h"

namespace msp::test {
namespace {

bool moves(const Actor& actor) { return actor.track.keys.size() > 1; }

std::vector<std::uint32_t> moving_bodies(const Drive& drive) {
  std::vector<std::uint32_t> bodies;
  for (std::uint32_t body = 1; body <= drive.actors.size(); ++body) {
    if (moves(drive.actors[body - 1])) bodies.push_back(body);
  }
  return bodies;
}

// counts(label, depth) picks the pixels.
template <class Counts>
Exam masked(const SyntheticDrive& synthetic, Exam exam, const Counts& counts) {
  for (Question& question : exam) {
    const auto [depths, labels] = synthetic.geometry(question.camera);
    for (std::size_t i = 0; i < labels.size(); ++i) question.counts.push_back(counts(labels[i], depths[i]));
  }
  return exam;
}

struct StreetPoint {
  std::size_t question = 0, pixel = 0;
  Vec3d position;
  bool was_seen = false;
};

void add_street_points(const SyntheticDrive& synthetic, const Exam& exam, std::size_t index,
                       std::vector<StreetPoint>& points) {
  const Question& question = exam[index];
  const auto [depths, labels] = synthetic.geometry(question.camera, question.without);
  const synth::TimedRays rays(question.camera);
  const std::size_t width = question.camera.size.width;
  for (std::size_t i = 0; i < depths.size(); ++i) {
    if ((!question.counts.empty() && !question.counts[i]) || labels[i] != 0 || depths[i] == 0) continue;
    const std::size_t row = i / width;
    const synth::TimedRay timed = rays.through(double(i % width) + 0.5, double(row) + 0.5).value();
    points.push_back({index, i, timed.ray.at(depths[i] / timed.depth_per_metre)});
  }
}

// It takes the photo at one instant, which moves what hides a point by a few centimetres at most.
void mark_seen(const SyntheticDrive& synthetic, Camera camera, std::vector<StreetPoint>& points) {
  camera.shutter = {};
  const SyntheticDrive::Geometry truth = synthetic.geometry(camera);
  const Optics optics = camera.optics();
  for_each_index("looking for points", points.size(), [&](std::size_t index) {
    StreetPoint& point = points[index];
    if (point.was_seen) return;
    const Vec3d own = camera.pose.rotation * (point.position - camera.pose.position);
    const auto sample = optics.in_image(own);
    if (!sample) return;
    const std::size_t pixel = std::size_t(sample->v) * camera.size.width + std::size_t(sample->u);
    point.was_seen = truth.labels.at(pixel) == 0 && abs(truth.depths[pixel] / own.z - 1) < 0.05;
  });
}

}  // namespace

Capture traced_capture(const SyntheticDrive& synthetic) {
  Capture capture = synthetic.capture();
  for_each_index("tracing photos", capture.photos.size(), [&](std::size_t index) {
    capture.photos[index].source = std::make_shared<const Image>(load_photo(capture.photos[index], 1));
  });
  for_each_index("tracing sweeps", capture.sweeps.size(), [&](std::size_t index) {
    Sweep& sweep = capture.sweeps[index];
    const auto points = std::make_shared<const std::vector<LidarPoint>>(sweep.read());
    sweep.point_count = points->size();
    sweep.read = [points] { return *points; };
  });
  return capture;
}

void roughen_tracks(Drive& drive, double metres) {
  synth::Random random(1);
  for (Actor& actor : drive.actors) {
    if (!moves(actor)) continue;
    for (TrackKey& key : actor.track.keys) {
      const Vec3d error{random.between(-metres, metres), random.between(-metres, metres), 0};
      const double yaw = random.between(-metres, metres) / 5;
      key.pose = {rotation_of({0, 0, yaw}) * key.pose.rotation, key.pose.position + error};
    }
  }
}

double track_error(const Drive& drive, const Drive& truth) {
  double squares = 0, count = 0;
  for (const std::uint32_t body : moving_bodies(truth)) {
    for (const auto& [time, pose] : truth.actors[body - 1].track.keys) {
      if (length(pose.position - truth.ego.at(time).position) > 40) continue;
      const Vec3d error = drive.actors.at(body - 1).track.at(time).position - pose.position;
      squares += dot(error, error);
      ++count;
    }
  }
  return sqrt(squares / count);
}

Exam in_lane(const Capture& traced) {
  Exam exam;
  for (std::size_t index = 0; index < traced.photos.size(); ++index) {
    const Photo& photo = traced.photos[index];
    if (is_held_out(traced, index, kDriveHoldout))
      exam.push_back(
          {photo.name, photo.camera, photo.sensor, std::get<std::shared_ptr<const Image>>(photo.source)});
  }
  return exam;
}

Exam beside_lane(const SyntheticDrive& synthetic, const Exam& lane, double metres) {
  const Drive& drive = synthetic.drive();
  Exam exam;
  for (Question question : lane) {
    Camera& camera = question.camera;
    const Vec3d shift = drive.ego.at(camera.time).rotation * Vec3d{0, metres, 0};
    camera.pose.position = camera.pose.position + shift;
    camera.velocity = camera.velocity.at(shift);
    const auto is_in_the_way = [&](const Sighting& seen) {
      const Vec3d &eye = seen.camera.pose.position, &size = drive.actors[seen.body - 1].size;
      return abs(eye.x) < size.x / 2 + 3 && abs(eye.y) < size.y / 2 + 1;
    };
    if (std::ranges::any_of(sightings(drive.actors, camera), is_in_the_way)) continue;
    question.truth = std::make_shared<const Image>(synthetic.photo(camera));
    exam.push_back(std::move(question));
  }
  return exam;
}

Exam without_shutters(const SyntheticDrive& synthetic, Exam lane) {
  for (Question& question : lane) {
    question.camera.shutter = {};
    question.truth = std::make_shared<const Image>(synthetic.photo(question.camera));
  }
  return lane;
}

Exam on_moving_actors(const SyntheticDrive& synthetic, Exam lane) {
  return masked(synthetic, std::move(lane), [&](std::uint16_t label, float /*depth*/) {
    return label != 0 && moves(synthetic.drive().actors[label - 1]);
  });
}

Exam on_street(const SyntheticDrive& synthetic, Exam lane) {
  return masked(synthetic, std::move(lane),
                [](std::uint16_t label, float depth) { return label == 0 && depth > 0; });
}

Exam on_seen_street(const SyntheticDrive& synthetic, const Capture& traced, Exam exam) {
  std::vector<StreetPoint> points;
  for (std::size_t index = 0; index < exam.size(); ++index) {
    add_street_points(synthetic, exam, index, points);
    exam[index].counts.assign(exam[index].truth->pixels.size(), false);
  }
  for (std::size_t index = 0; index < traced.photos.size(); ++index) {
    if (!is_held_out(traced, index, kDriveHoldout)) mark_seen(synthetic, traced.photos[index].camera, points);
  }
  for (const StreetPoint& point : points) exam[point.question].counts[point.pixel] = point.was_seen;
  return exam;
}

Exam behind_moving_actors(const SyntheticDrive& synthetic, const Capture& traced, Exam lane) {
  Exam exam = on_moving_actors(synthetic, std::move(lane));
  for (Question& question : exam) {
    question.without = moving_bodies(synthetic.drive());
    question.truth = std::make_shared<const Image>(synthetic.photo(question.camera, question.without));
  }
  return on_seen_street(synthetic, traced, std::move(exam));
}

Examiner::Examiner(const Device& device, const SceneSource& scene, const Drive& recorded)
    : scene_(scene),
      recorded_(recorded),
      renderer_(device, scene),
      ignores_shutter_(scene.training().value().ignores_shutter) {}

Image Examiner::answer(const Question& question) {
  Camera camera = as_refined(question.camera, question.sensor, recorded_, *scene_.drive());
  if (ignores_shutter_) camera.shutter = {};
  std::vector<Sighting> actors = sightings(scene_.drive()->actors, camera);
  std::erase_if(actors,
                [&](const Sighting& seen) { return std::ranges::count(question.without, seen.body) != 0; });
  std::vector<float> colour(3 * question.truth->pixels.size());
  renderer_.render(camera, scene_.summary().appearance, {.colour = colour.data(), .actors = actors});
  return image_of_levels(camera.size, [&](std::size_t index) { return colour[index]; });
}

double Examiner::psnr(const Exam& exam) {
  double squares = 0, count = 0, mean = 0;
  const auto take_psnr = [&] {
    return 10 * std::log10(255 * 255 * std::exchange(count, 0) / std::exchange(squares, 0));
  };
  for (const Question& question : exam) {
    const Image drawn = answer(question);
    for (std::size_t i = 0; i < drawn.pixels.size(); ++i) {
      if (!question.counts.empty() && !question.counts[i]) continue;
      const Rgba8 a = drawn.pixels[i], b = question.truth->pixels[i];
      const Vec3<int> error{a.r - b.r, a.g - b.g, a.b - b.b};
      squares += dot(error, error);
      count += 3;
    }
    if (question.counts.empty()) mean += take_psnr() / double(exam.size());
  }
  return count == 0 ? mean : take_psnr();
}

}  // namespace msp::test
