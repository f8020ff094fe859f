#include "train/seeding.h"

#include <algorithm>
#include <queue>

#include "capture/neighbours.h"
#include "core/parallel.h"
#include "math/spherical_harmonics.h"
#include "math/ssim.h"
#include "scene/paging.h"
#include "scene/quantile.h"
#include "train/backdrop.h"
#include "train/random.h"
#include "train/recipe.h"
#include "train/slack.h"

namespace msp {
namespace {

// The share of the cap that seeds may take, and the share of that which guesses may take from real points.
constexpr double kMostSeeds = 0.5, kGuessShare = 0.25;
// The range of depths in a view that has no point, as multiples of the cameras' spread.
constexpr double kLeastGuess = 0.6, kMostGuess = 2.5;
// Gaps are sought in a grid with this many cells along a photo's longer side.
constexpr double kGapCells = 20;
constexpr double kLeastCellSide = 4;  // Pixels.
// A cell whose green spans no more levels than this, well away from all points, is often sky. Its seed goes
// far behind them, where it cannot come between another camera and the subject.
constexpr int kFeaturelessRange = 6, kOpenCells = 4;
constexpr double kOpenDepthFactor = 6;
// The sine of how far below level the sky can begin, for a high camera and a rough georeference.
constexpr double kHorizonDip = 0.1;
// Limits on a seed's sigma, as shares of its distance from the nearest camera.
constexpr double kLeastSigma = 1e-4, kMostSigma = 0.06;

// The root mean square distance of the cameras from their middle, or 1 if they all coincide.
double camera_spread(std::span<const TrainedView> views, const Vec3d& middle) {
  double sum = 0;
  for (const TrainedView& view : views) sum += std::pow(length(view.camera.pose.position - middle), 2);
  return sum > 0 ? std::sqrt(sum / double(views.size())) : 1;
}

// A coarse grid over a photo, with the depth of the furthest point that lands in each cell; 0 if none does.
struct DepthGrid {
  ImageSize cells;
  std::vector<double> depths;
};

DepthGrid furthest_depths(std::span<const PointInView> points, ImageSize size) {
  const double cell_side = std::max(kLeastCellSide, std::max(size.width, size.height) / kGapCells);
  const ImageSize cells{std::uint32_t(std::ceil(size.width / cell_side)),
                        std::uint32_t(std::ceil(size.height / cell_side))};
  std::vector<double> depths(std::size_t{cells.width} * cells.height);
  for (const PointInView& point : points) {
    double& depth =
        depths[std::size_t(point.y * cells.height) * cells.width + std::size_t(point.x * cells.width)];
    depth = std::max(depth, point.depth);
  }
  return {cells, std::move(depths)};
}

struct Gap {
  double depth = 0;  // Of the nearest cell that has a point; 0 if none has.
  int distance = 0;  // To that cell, in steps across and down.
};

std::vector<Gap> flood(const DepthGrid& grid) {
  std::vector<Gap> gaps(grid.depths.size());
  const std::size_t width = grid.cells.width;
  std::queue<std::size_t> front;
  for (std::size_t cell = 0; cell < gaps.size(); ++cell) {
    gaps[cell].depth = grid.depths[cell];
    if (gaps[cell].depth > 0) front.push(cell);
  }
  for (; !front.empty(); front.pop()) {
    const std::size_t cell = front.front(), x = cell % width;
    for (const std::size_t next :
         {x > 0 ? cell - 1 : cell, x + 1 < width ? cell + 1 : cell, cell - width, cell + width}) {
      if (next >= gaps.size() || gaps[next].depth > 0) continue;
      gaps[next] = {gaps[cell].depth, gaps[cell].distance + 1};
      front.push(next);
    }
  }
  return gaps;
}

bool is_featureless(const Image& photo, ImageSize cells, std::size_t column, std::size_t row) {
  int low = 255, high = 0;
  for (std::size_t y = row * photo.height / cells.height; y < (row + 1) * photo.height / cells.height; ++y) {
    for (std::size_t x = column * photo.width / cells.width; x < (column + 1) * photo.width / cells.width;
         ++x) {
      low = std::min<int>(low, photo.pixels[y * photo.width + x].g);
      high = std::max<int>(high, photo.pixels[y * photo.width + x].g);
    }
  }
  return high - low <= kFeaturelessRange;
}

// Sizes each seed by its distance from its neighbours, within limits that follow distance_to(its position).
std::vector<Placement> place_seeds(std::span<const SeedPoint> seeds,
                                   const std::function<double(const Vec3d&)>& distance_to) {
  std::vector<Vec3d> positions(seeds.size());
  std::ranges::transform(seeds, positions.begin(), &SeedPoint::position);
  const Neighbours other_seeds(positions);
  std::vector<Placement> placements(seeds.size());
  for_each_index("sizing seeds", seeds.size(), [&](std::size_t index) {
    const Vec3d& position = seeds[index].position;
    const double distance = distance_to(position);
    const double sigma = recipe::kSeedSize * other_seeds.nearest<4>(position).root_mean_square();
    placements[index] = {position,
                         float(std::log(std::clamp(sigma, kLeastSigma * distance, kMostSigma * distance)))};
  });
  return placements;
}

// Becomes pages a region at a time.
struct Seeds {
  std::vector<SeedPoint> points;
  std::vector<Placement> placements;
  std::vector<std::uint32_t> order;
  std::size_t first_of_sky = SIZE_MAX;
  std::uint64_t first_id = 0;
  std::uint32_t body = 0;
  Vec3d box;  // An actor's size.

  Splat splat(std::size_t index) const {
    const auto& [position, log_scale] = placements[index];
    const Rgba8 colour = points[index].colour;
    Splat splat{position,
                {log_scale, log_scale, log_scale},
                logit(index < first_of_sky ? recipe::kSeedOpacity : recipe::kSkyOpacity)};
    // Half a level above black, where the colour's clamp would stop its gradient.
    const auto coefficient = [](std::uint8_t level) { return base_coefficient((float(level) + 0.5F) / 256); };
    splat.sh[0] = {coefficient(colour.r), coefficient(colour.g), coefficient(colour.b)};
    return splat;
  }

  std::vector<Page> region(std::uint64_t index) const {
    std::vector<Page> pages;
    const std::size_t first = index * kPagesPerTile,
                      end = std::min(first + kPagesPerTile, pages_for(order.size()));
    for (std::size_t page = first; page < end; ++page) {
      PageRecord& record =
          pages.emplace_back(make_page(placements, order, page, std::bind_front(&Seeds::splat, this))).record;
      record.bound = with_slack(record.bound);
      record.id += first_id;
      record.body = body;
      if (body != 0) record.bound = held_to_box(record.bound, box);
    }
    return pages;
  }
};

Regions regions_of(const std::shared_ptr<Seeds>& seeds) {
  seeds->order = page_order(seeds->placements);
  return {(seeds->order.size() + kSplatsPerTile - 1) / kSplatsPerTile,
          std::bind_front(&Seeds::region, seeds)};
}

}  // namespace

Seeder::Seeder(const PointIndex& points, const TrainingRecord& run, const Vec3f& background, const Vec3d& up)
    : points_(points),
      run_(run),
      background_(background),
      up_(up),
      camera_middle_(middle_of(run.views)),
      camera_spread_(camera_spread(run.views, camera_middle_)),
      guesses_(run.views.size()),
      distances_(run.views.size()) {}

void Seeder::look_at(std::size_t view, const Image& photo, const DepthMap* measured) {
  const Camera camera = run_.views[view].camera.resized({photo.width, photo.height});
  const Optics optics = camera.optics();
  PointsInView seen = points_.in_view(camera);
  distances_[view] = seen.sample.empty() ? camera_spread_ : seen.depth_quantile(0.5);
  const DepthGrid grid = furthest_depths(seen.sample, camera.size);
  const std::vector<Gap> gaps = flood(grid);

  std::mt19937_64 random = make_random(run_.seed, RandomUse::seed_depth, view);
  std::uniform_real_distribution<double> uniform;
  for (std::size_t cell = 0; cell < gaps.size(); ++cell) {
    if (grid.depths[cell] > 0) continue;
    const std::size_t column = cell % grid.cells.width, row = cell / grid.cells.width;
    const double u = (double(column) + uniform(random)) / grid.cells.width * photo.width;
    const double v = (double(row) + uniform(random)) / grid.cells.height * photo.height;
    const Rgba8 colour = photo.pixels[std::min<std::size_t>(std::size_t(v), photo.height - 1) * photo.width +
                                      std::min<std::size_t>(std::size_t(u), photo.width - 1)];
    // A splat there could only become a fog of the background's colour.
    const std::optional<PixelRay> ray = optics.ray(u, v);
    if (colour.is_ignored() || shows_background(colour, background_) || !ray) continue;
    // With no point to go by, the subject is probably about as far away as the cameras are apart.
    double depth = gaps[cell].depth > 0
                       ? gaps[cell].depth
                       : camera_spread_ * kLeastGuess * std::pow(kMostGuess / kLeastGuess, uniform(random));
    if (gaps[cell].distance >= kOpenCells && is_featureless(photo, grid.cells, column, row))
      depth *= kOpenDepthFactor;
    const float known =
        measured != nullptr ? measured->depths[measured->index(u / photo.width, v / photo.height)] : 0;
    const Vec3d direction = normalised(ray->direction) * camera.pose.rotation;
    const bool may_be_sky = known == 0 && dot(direction, up_) > -kHorizonDip;
    guesses_[view].push_back(
        {{camera.point_at(*ray, known > 0 ? known : depth), colour}, may_be_sky ? direction : Vec3d{}});
  }
}

double Seeder::usual_distance() const { return quantile_of(distances_, 0.5); }

Regions Seeder::make_seeds(std::span<const Actor> actors,
                           std::span<const std::vector<SeedPoint>> actor_points) {
  const Stage stage("seeding");
  auto most = std::size_t(std::ceil(double(run_.max_splats) * kMostSeeds));
  double wanted = 0;
  for (const std::vector<SeedPoint>& points : actor_points) wanted += double(points.size());
  const double share = std::min(1.0, recipe::kActorSeeds * double(most) / wanted);
  std::mt19937_64 random = make_random(run_.seed, RandomUse::seed_choice, 1);
  std::vector<Regions> parts(1);
  std::uint64_t next_id = pages_for(most);
  for (std::uint32_t actor = 0; actor < actors.size(); ++actor) {
    const auto made =
        std::make_shared<Seeds>(Seeds{.first_id = next_id, .body = actor + 1, .box = actors[actor].size});
    const std::vector<SeedPoint>& points = actor_points[actor];
    std::ranges::sample(points, std::back_inserter(made->points),
                        std::ptrdiff_t(share * double(points.size())), random);
    if (made->points.empty()) continue;
    made->placements = place_seeds(made->points, [&](const Vec3d&) { return length(made->box); });
    most -= made->points.size();
    next_id += pages_for(made->points.size());
    parts.push_back(regions_of(made));
  }
  parts.front() = seed_world(most);
  return joined(std::move(parts));
}

Regions Seeder::seed_world(std::size_t most) {
  std::vector<Guess> guesses, kept;
  for (const std::vector<Guess>& more : guesses_) guesses.insert(guesses.end(), more.begin(), more.end());
  const Dome dome = run_.remedies.sky ? raise_dome(guesses, most / 2) : Dome{};
  most -= dome.seeds.size();
  const std::size_t kept_for_guesses = std::min(guesses.size(), std::size_t(double(most) * kGuessShare));
  std::mt19937_64 random = make_random(run_.seed, RandomUse::seed_choice, 0);
  std::vector<SeedPoint> seeds;
  std::ranges::sample(points_.points(), std::back_inserter(seeds), std::ptrdiff_t(most - kept_for_guesses),
                      random);
  std::ranges::sample(guesses, std::back_inserter(kept), std::ptrdiff_t(most - seeds.size()), random);
  std::ranges::transform(kept, std::back_inserter(seeds), &Guess::seed);
  if (seeds.empty() && dome.seeds.empty()) return {};

  const auto made = std::make_shared<Seeds>(std::move(seeds));
  made->first_of_sky = made->points.size();
  std::vector<Vec3d> eyes(run_.views.size());
  std::ranges::transform(run_.views, eyes.begin(),
                         [](const TrainedView& view) { return view.camera.pose.position; });
  const Neighbours cameras(eyes);
  const double least_distance = recipe::kNearPlane * usual_distance();
  if (!made->points.empty()) {
    made->placements = place_seeds(made->points, [&](const Vec3d& position) {
      return std::max(cameras.nearest<1>(position).root_mean_square(), least_distance);
    });
  }
  const double radius = recipe::kSkyDistance * (camera_spread_ + usual_distance());
  for (const auto& [direction, colour] : dome.seeds) {
    sky_colour_ =
        sky_colour_.value_or(Vec3f{}) + colour_over(colour, background_) * (1 / float(dome.seeds.size()));
    made->points.push_back({camera_middle_ + direction * radius, colour});
    made->placements.push_back(
        {made->points.back().position, float(std::log(recipe::kSeedSize * dome.spacing * radius))});
  }
  return regions_of(made);
}

std::uint64_t seeding_bytes(std::uint64_t points, const TrainingRecord& run) {
  // With their copies, places in an order and nodes of a tree.
  constexpr std::uint64_t kBytesPerPoint = 128, kBytesPerSeed = 128;
  const std::uint64_t most = points + run.views.size() * std::uint64_t(kGapCells * kGapCells);
  return kBytesPerPoint * most +
         kBytesPerSeed * std::min(most, std::uint64_t(double(run.max_splats) * kMostSeeds));
}

}  // namespace msp
