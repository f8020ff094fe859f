#include "train/seeding.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <nanoflann.hpp>
#include <numeric>
#include <queue>

#include "math/spherical_harmonics.h"
#include "scene/paging.h"
#include "train/maintenance.h"
#include "train/random.h"
#include "train/recipe.h"

namespace msp {
namespace {

// No more points than this are projected into each view to find its gaps.
constexpr std::size_t kMostProbes = 30000;
// The share of the cap that seeds may take.
constexpr double kMostSeeds = 0.5;
// Limits on a seed's sigma, as shares of the usual distance.
constexpr double kLeastSigma = 1e-4, kMostSigma = 0.05;

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ptrdiff_t(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The root mean square distance of the cameras from their centroid, or 1 if they all coincide.
double camera_spread(std::span<const TrainedView> views) {
  const Vec3d first = views.front().camera.pose.position;
  Vec3d mean;
  double mean_square = 0;
  for (const TrainedView& view : views) {
    const Vec3d offset = view.camera.pose.position - first;
    mean = mean + offset * (1 / double(views.size()));
    mean_square += dot(offset, offset) / double(views.size());
  }
  const double variance = mean_square - dot(mean, mean);
  return variance > 0 ? std::sqrt(variance) : 1;
}

// A coarse grid over a photo, with the depth of the furthest point that lands in each cell; 0 if none does.
struct DepthGrid {
  ImageSize cells;
  std::vector<double> depths;
  std::vector<double> all_depths;
};

template <class LensModel>
DepthGrid probe(std::span<const SeedPoint> points, const Camera& camera, const LensModel& lens) {
  const double cell_side = std::max(camera.size.width, camera.size.height) / double(recipe().gap_cells);
  DepthGrid grid{{std::uint32_t(std::ceil(camera.size.width / cell_side)),
                  std::uint32_t(std::ceil(camera.size.height / cell_side))}};
  grid.depths.resize(std::size_t{grid.cells.width} * grid.cells.height);
  const auto projector = lens.template projector<double>(camera.size);
  for (std::size_t index = 0; index < points.size(); index += 1 + points.size() / kMostProbes) {
    const LensSample<double> at =
        projector.project(camera.pose.rotation * (points[index].position - camera.pose.position));
    const double x = at.u / camera.size.width, y = at.v / camera.size.height;
    if (!(at.depth > 0 && x >= 0 && x < 1 && y >= 0 && y < 1)) continue;
    double& depth = grid.depths[std::size_t(y * grid.cells.height) * grid.cells.width +
                                std::size_t(x * grid.cells.width)];
    depth = std::max(depth, at.depth);
    grid.all_depths.push_back(at.depth);
  }
  return grid;
}

// Gives each empty cell the depth of the nearest one that has a point.
std::vector<double> flood(const DepthGrid& grid) {
  std::vector<double> depths = grid.depths;
  const std::size_t width = grid.cells.width;
  std::queue<std::size_t> front;
  for (std::size_t cell = 0; cell < depths.size(); ++cell) {
    if (depths[cell] > 0) front.push(cell);
  }
  for (; !front.empty(); front.pop()) {
    const std::size_t cell = front.front(), x = cell % width;
    for (const std::size_t next :
         {x > 0 ? cell - 1 : cell, x + 1 < width ? cell + 1 : cell, cell - width, cell + width}) {
      if (next >= depths.size() || depths[next] > 0) continue;
      depths[next] = depths[cell];
      front.push(next);
    }
  }
  return depths;
}

// What nanoflann needs of a point set.
struct Cloud {
  std::span<const SeedPoint> points;

  std::size_t kdtree_get_point_count() const { return points.size(); }
  double kdtree_get_pt(std::size_t index, std::size_t axis) const {
    return points[index].position[int(axis)];
  }
  template <class Bounds>
  bool kdtree_get_bbox(Bounds& /*bounds*/) const {
    return false;
  }
};
using CloudTree = nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, 3>;

// The root mean square distance to the three nearest other points; infinite if there is none.
double spacing(const CloudTree& tree, const Vec3d& point) {
  const std::array<double, 3> query{point.x, point.y, point.z};
  std::array<std::uint32_t, 4> indices{};
  std::array<double, 4> squares{};
  const std::size_t found = tree.knnSearch(query.data(), indices.size(), indices.data(), squares.data());
  return found < 2
             ? HUGE_VAL
             : std::sqrt(std::accumulate(squares.begin(), squares.begin() + found, 0.0) / double(found - 1));
}

}  // namespace

Seeder::Seeder(std::span<const SeedPoint> points, const TrainingRecord& run)
    : points_(points),
      run_(run),
      camera_spread_(camera_spread(run.views)),
      gap_points_(run.views.size()),
      distances_(run.views.size()) {}

void Seeder::look_at(std::size_t view, const Image& photo) {
  const Camera camera = run_.views[view].camera.resized({photo.width, photo.height});
  std::mt19937_64 random = make_random(run_.seed, RandomUse::seed_depth, view);
  std::uniform_real_distribution<double> uniform;
  std::visit(
      [&](const auto& lens) {
        const DepthGrid grid = probe(points_, camera, lens);
        const std::vector<double> depths = flood(grid);
        distances_[view] = grid.all_depths.empty() ? camera_spread_ : median(grid.all_depths);
        for (std::size_t cell = 0; cell < depths.size(); ++cell) {
          if (grid.depths[cell] > 0) continue;
          const std::size_t column = cell % grid.cells.width, row = cell / grid.cells.width;
          const double u = (double(column) + uniform(random)) / grid.cells.width * photo.width;
          const double v = (double(row) + uniform(random)) / grid.cells.height * photo.height;
          const Rgba8 colour =
              photo.pixels[std::min<std::size_t>(std::size_t(v), photo.height - 1) * photo.width +
                           std::min<std::size_t>(std::size_t(u), photo.width - 1)];
          if (colour.a == 0) continue;
          // With no point to go by, the subject is probably about as far away as the cameras are apart.
          const double depth =
              depths[cell] > 0 ? depths[cell] : camera_spread_ * std::exp2(2 * uniform(random) - 0.7);
          gap_points_[view].push_back(
              {camera.pose.position + lens.unproject(u, v, depth) * camera.pose.rotation, colour});
        }
      },
      camera.lens);
}

double Seeder::usual_distance() const { return median(distances_); }

std::vector<Page> Seeder::make_seed_pages() const {
  std::vector<SeedPoint> seeds(points_.begin(), points_.end());
  if (recipe().gap_cells > 1)
    for (const std::vector<SeedPoint>& more : gap_points_)
      seeds.insert(seeds.end(), more.begin(), more.end());
  const auto most = std::size_t(std::ceil(double(run_.max_splats) * kMostSeeds));
  if (seeds.size() > most) {
    std::vector<SeedPoint> chosen;
    std::ranges::sample(seeds, std::back_inserter(chosen), std::ptrdiff_t(most),
                        make_random(run_.seed, RandomUse::seed_choice, 0));
    seeds = std::move(chosen);
  }
  if (seeds.empty()) return {};

  const Cloud cloud{seeds};
  const CloudTree tree(3, cloud);
  const double distance = usual_distance();
  std::vector<Placement> placements(seeds.size());
  tbb::parallel_for(std::size_t{0}, seeds.size(), [&](std::size_t index) {
    const double sigma = recipe().seed_size * spacing(tree, seeds[index].position);
    placements[index] = {seeds[index].position,
                         float(std::log(std::clamp(sigma, kLeastSigma * distance, kMostSigma * distance)))};
  });
  std::vector<Page> pages = make_pages(placements, [&](std::size_t index) {
    const auto& [position, log_scale] = placements[index];
    const Rgba8 colour = seeds[index].colour;
    Splat splat{position, {log_scale, log_scale, log_scale}, logit(recipe().seed_opacity)};
    // Half a level above black, where the colour's clamp would stop its gradient.
    const auto coefficient = [](std::uint8_t level) { return base_coefficient((float(level) + 0.5F) / 256); };
    splat.sh[0] = {coefficient(colour.r), coefficient(colour.g), coefficient(colour.b)};
    return splat;
  });
  for (Page& page : pages) page.record.bound = with_slack(page.record.bound);
  return pages;
}

}  // namespace msp
