#include "backend/scenes.h"

#include <algorithm>
#include <cmath>

namespace msp::test {
namespace {

// A parameter's index in the reference is also its row in a page.
static_assert(reference::kPosition == row::position && reference::kLogScale == row::log_scale &&
              reference::kOpacity == row::opacity && reference::kRotation == row::rotation &&
              reference::kSh == row::sh);

Vec3d vector_of(const double* values) { return {values[0], values[1], values[2]}; }
reference::Triple triple_of(const Vec3d& v) { return {v.x, v.y, v.z}; }

}  // namespace

double half_spacing(double value) { return std::ldexp(1.0, std::max(std::ilogb(value), -14) - 10); }

double nearest_half(double value) {
  return std::nearbyint(value / half_spacing(value)) * half_spacing(value);
}

reference::View turned_to(reference::View view, const Vec3d& eye, const Vec3d& target) {
  const Mat3d rotation = Pose::look_at(eye, target, {0.1, -1, 0.2}).rotation;
  view.rotation = {triple_of(rotation.x), triple_of(rotation.y), triple_of(rotation.z)};
  view.position = triple_of(eye);
  return view;
}

reference::View oblique_view(int width, int height) {
  const double focal = std::max({width, height, 8});
  return turned_to({.width = width,
                    .height = height,
                    .fx = focal,
                    .fy = 1.1 * focal,
                    .cx = width / 2.0,
                    .cy = height / 2.0,
                    .background = {0.125, 0.5, 0.875},
                    .near_plane = 0.25},
                   {2, -1.5, -3}, {0, 0, 0});
}

Splats scatter(const reference::View& view, const Scatter& shape, std::uint64_t seed) {
  Random random(seed);
  const Pose pose = camera_of(view).pose;
  Splats splats(shape.count);
  for (int index = 0; index < shape.count; ++index) {
    reference::Splat& splat = splats[index];
    const double depth = std::lerp(shape.depth.low, shape.depth.high, (index + 0.5) / shape.count);
    const Vec3d ray{(random.in(shape.u) * view.width - view.cx) / view.fx,
                    (random.in(shape.v) * view.height - view.cy) / view.fy, 1};
    const Vec3d position = pose.position + ray * depth * pose.rotation;
    for (int axis = 0; axis < 3; ++axis) {
      splat[row::position + axis] = position[axis];
      splat[row::log_scale + axis] = std::log(random.in(shape.sigma) * std::abs(depth) / view.fx);
      splat[row::sh + axis] = random.in({-2, 2});
    }
    const double opacity = random.in(shape.opacity);
    splat[row::opacity] = std::log(opacity / (1 - opacity));
    for (int i = 0; i < 4; ++i) splat[row::rotation + i] = random.in({-1, 1});
    for (int r = row::count(0); r < row::count(kMaxShDegree); ++r)
      splat[r] = nearest_half(random.in({-0.3, 0.3}));
    std::swap(splat, splats[std::size_t(random.in({0, index + 1.0}))]);
  }
  return splats;
}

Splats without_close_calls(Splats splats, const reference::View& view) {
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const auto close_calls = reference::render(splats, view).close_calls;
    if (close_calls.empty()) return splats;
    for (const std::size_t index : close_calls) splats[index][row::opacity] += 0.01;
  }
  throw std::runtime_error("the scene has too many close calls");
}

Image photo_near(const reference::Picture& picture, const reference::View& view) {
  Random random(2);
  Image photo{std::uint32_t(view.width), std::uint32_t(view.height)};
  for (const reference::Pixel& pixel : picture.pixels) {
    const double alpha = std::round(std::min(random.in({150, 350}), 255.0));
    const auto channel = [&](int c) {
      const double match = 255 * pixel.colour[c] - (255 - alpha) * view.background[c];
      double value = 0;
      do {
        value = std::round(std::clamp(0.7 * match + random.in({0, 50}), 0.0, alpha));
      } while (std::abs(value - match) < 0.5);
      return std::uint8_t(value);
    };
    photo.pixels.push_back({channel(0), channel(1), channel(2), std::uint8_t(alpha)});
  }
  return photo;
}

Image grey_photo(const reference::View& view, std::uint8_t grey) {
  return {std::uint32_t(view.width), std::uint32_t(view.height),
          std::vector(std::size_t(view.width) * view.height, Rgba8{grey, grey, grey})};
}

Camera camera_of(const reference::View& view) {
  const auto& [right, down, forward] = view.rotation;
  return {{std::uint32_t(view.width), std::uint32_t(view.height)},
          Lens{view.fx, view.fy, view.cx, view.cy},
          {{vector_of(right.data()), vector_of(down.data()), vector_of(forward.data())},
           vector_of(view.position.data())}};
}

Appearance appearance_of(const reference::View& view) {
  return {view.sh_degree, view.antialiased, cast<float>(vector_of(view.background.data())),
          float(view.near_plane)};
}

reference::Photo photo_of(const Image& image) {
  reference::Photo photo;
  for (const Rgba8& p : image.pixels) photo.push_back({p.r / 255.0, p.g / 255.0, p.b / 255.0, p.a / 255.0});
  return photo;
}

Splats splats_of(const std::vector<Page>& pages) {
  Splats splats;
  for (const Page& page : pages) {
    for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
      reference::Splat& splat = splats.emplace_back();
      for (std::size_t r = 0; r < splat.size(); ++r) splat[r] = (*page.splats)[r][lane];
      for (int axis = 0; axis < 3; ++axis) splat[row::position + axis] += page.record.origin[axis];
    }
  }
  return splats;
}

std::vector<Page> pages_of(const Splats& splats, const Paging& paging) {
  std::vector<Page> pages;
  for (std::size_t first = 0; first < splats.size(); first += pages.back().record.count) {
    const std::size_t count = paging.counts[pages.size() % paging.counts.size()];
    Page page{{.id = pages.size(), .count = std::uint32_t(std::min(count, splats.size() - first))}};
    PageRecord& record = page.record;
    for (int axis = 0; axis < 3; ++axis)
      record.origin[axis] = std::round(splats[first][row::position + axis]);
    for (std::uint32_t lane = 0; lane < record.count; ++lane) {
      reference::Splat splat = splats[first + lane];
      for (int axis = 0; axis < 3; ++axis) splat[row::position + axis] -= record.origin[axis];
      for (std::size_t r = 0; r < splat.size(); ++r) (*page.splats)[r][lane] = float(splat[r]);
    }
    const PageBound tight = page.tight_bound();
    const Vec3f slack{paging.slack, paging.slack, paging.slack};
    record.bound = {tight.min - slack, tight.max + slack, tight.max_log_scale + paging.slack};
    pages.push_back(std::move(page));
  }
  return pages;
}

}  // namespace msp::test
