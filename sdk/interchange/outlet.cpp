#include "interchange/outlet.h"

#include <algorithm>

#include "scene/georeference_check.h"
#include "scene/quantile.h"
#include "scene/sample.h"
#include "scene/validity.h"

namespace msp {
namespace {

// Rounding counts as a loss when it moves a splat by this share of its longest sigma, and as worth a warning
// when that happens to this share of the splats.
constexpr double kNoticeableShift = 0.1;
constexpr double kNoticeableShare = 0.01;

std::string refusal(const std::string& name) { return name + ": cannot save the scene"; }

}  // namespace

void check_export(const SceneSummary& summary, const Holds& holds, const std::string& name,
                  const Monitor& monitor) {
  const Appearance& appearance = summary.appearance;
  with_context(refusal(name), [&] {
    check_appearance(appearance);
    if (summary.georeference) check_georeference(*summary.georeference);
  });
  const auto warn_if = [&](bool lost, std::string_view what) {
    if (lost) monitor.warn(fmt::format("{}: the format has no place for {}", name, what));
  };
  warn_if(appearance.sh_degree > holds.sh_degree,
          fmt::format("SH above degree {}, and the scene's is {}", holds.sh_degree, appearance.sh_degree));
  warn_if(appearance.antialiased && !holds.antialiasing,
          "the anti-aliasing flag, so small splats will be drawn too strongly");
  warn_if(summary.georeference && !holds.georeference, "the georeference");
  warn_if(length(appearance.background) != 0 && !holds.background, "the background colour");
}

std::vector<Page> checked_pages(const SceneSource& scene, std::uint64_t tile, const std::string& name) {
  std::vector<Page> pages = scene.read_tile(tile, WithOptimiser::no);
  with_context(refusal(name), [&] {
    for (const Page& page : pages) check_splats(page, scene.summary().appearance.sh_degree);
  });
  return pages;
}

std::vector<Splat> checked_splats(const SceneSource& scene, std::uint64_t tile, const std::string& name) {
  return splats_of(checked_pages(scene, tile, name));
}

std::vector<Splat> splats_of(const std::vector<Page>& pages) {
  std::vector<Splat> splats;
  splats.reserve(pages.size() * kPageSize);
  for (const Page& page : pages) {
    for (std::uint32_t lane = 0; lane < page.record.count; ++lane) splats.push_back(page.splat(lane));
  }
  return splats;
}

Vec3d choose_origin(const SceneSource& scene, const std::string& name, const Monitor& monitor) {
  constexpr double kFar = 1e4;  // Where a float's step is 0.001.
  constexpr double kFarInSizes = 10;
  constexpr std::uint64_t kSampledTiles = 16;
  const SceneSummary& summary = scene.summary();
  if (summary.splats == 0 || max_element(max(summary.centres.max, summary.centres.min * -1.0)) < kFar)
    return {};
  std::vector<Vec3d> points = sample_centres(scene, kSampledTiles);
  std::erase_if(points, [](const Vec3d& point) { return !is_finite(point); });  // The save refuses them.
  if (points.empty()) return {};
  const Vec3d middle = quantile_of(points, 0.5);
  const double size = quantile_of(points, 0.5, [&](const Vec3d& point) { return length(point - middle); });
  if (length(middle) < std::max(kFar, kFarInSizes * size)) return {};
  const Vec3d origin{std::round(middle.x), std::round(middle.y), std::round(middle.z)};
  monitor.info(fmt::format("{}: positions are written about ({}, {}, {}), as the file says", name, origin.x,
                           origin.y, origin.z));
  return origin;
}

void Rounding::add(const Vec3d& exact, const Vec3d& stored, const Vec3f& log_scale) {
  const double shift = max_element(max(exact - stored, stored - exact));
  ++splats_;
  if (shift == 0) return;
  largest_shift_ = std::max(largest_shift_, shift);
  if (shift > kNoticeableShift * std::exp(max_element(log_scale))) ++noticeable_;
}

void Rounding::add(const Rounding& other) {
  splats_ += other.splats_;
  noticeable_ += other.noticeable_;
  largest_shift_ = std::max(largest_shift_, other.largest_shift_);
}

void Rounding::warn(const std::string& name, std::string_view cause, const Monitor& monitor) const {
  if (double(noticeable_) <= kNoticeableShare * double(splats_)) return;
  monitor.warn(
      fmt::format("{}: {}: {} of {} splats move noticeably, by up to {:.2g}; a .mscene keeps them in place",
                  name, cause, noticeable_, splats_, largest_shift_));
}

}  // namespace msp
