#include "synth/solid_grid.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace msp::synth {

SolidGrid::SolidGrid(std::vector<Solid> solids, double side, double cell_side, int squares)
    : solids_(std::move(solids)),
      cells_across_(int(std::ceil(side / cell_side))),
      cells_along_(cells_across_ * squares),
      half_side_(side / 2),
      half_length_(half_side_ * squares),
      cell_side_(side / cells_across_),
      cells_per_unit_(1 / cell_side_),
      first_entries_(std::size_t(cells_across_) * cells_along_) {
  const auto for_each_entry = [&](const auto& visit) {
    for (std::uint32_t i = 0; i < solids_.size(); ++i) {
      const Vec3d half = std::visit([](const auto& shape) { return shape.half_extent(); }, solids_[i].shape);
      const Vec3d low = solids_[i].centre - half, high = solids_[i].centre + half;
      const Entry entry{std::nextafter(float(-low.y), HUGE_VALF), std::nextafter(float(-high.y), -HUGE_VALF),
                        i};
      for (int z = row_at(low.z); z <= row_at(high.z); ++z) {
        for (int x = column_at(low.x); x <= column_at(high.x); ++x) visit(z * cells_along_ + x, entry);
      }
    }
  };
  std::vector<std::uint32_t> lengths(first_entries_.size(), 1);
  for_each_entry([&](int cell, const Entry&) { ++lengths[cell]; });
  std::exclusive_scan(lengths.begin(), lengths.end(), first_entries_.begin(), 0U);
  entries_.assign(first_entries_.back() + lengths.back(), {-HUGE_VALF});
  for_each_entry([&](int cell, const Entry& entry) {
    Entry* place = &entries_[first_entries_[cell]];
    for (Entry carried = entry; carried.height > -HUGE_VALF; ++place) {
      if (carried.height > place->height) std::swap(carried, *place);
    }
    height_ = max<double>(height_, entry.height);
  });
}

int SolidGrid::column_at(double x) const {
  return std::clamp(int((x + half_length_) * cells_per_unit_), 0, cells_along_ - 1);
}

int SolidGrid::row_at(double z) const {
  return std::clamp(int((z + half_side_) * cells_per_unit_), 0, cells_across_ - 1);
}

// Offers visit() the solids that the ray may meet, cell by cell. It returns how far there is still to look.
template <class Visit>
MSP_HD void SolidGrid::walk(const Ray& ray, const Visit& visit) const {
  const auto& [origin, direction] = ray;
  const Vec3d inverse = reciprocal(direction);
  const Vec3d to_low = (Vec3d{-half_length_, -height_, -half_side_} - origin) * inverse;
  const Vec3d to_high = (Vec3d{half_length_, 0, half_side_} - origin) * inverse;
  const Vec3d exits = max(to_low, to_high);
  double from = max(max_element(min(to_low, to_high)), 0.0), end = min(min(exits.x, exits.y), exits.z);
  if (!(from < end)) return;

  const Vec3d start = ray.at(from);
  int x = column_at(start.x), z = row_at(start.z);
  const int step_x = inverse.x > 0 ? 1 : -1, step_z = inverse.z > 0 ? 1 : -1;
  double next_x = ((x + (step_x > 0)) * cell_side_ - half_length_ - origin.x) * inverse.x;
  double next_z = ((z + (step_z > 0)) * cell_side_ - half_side_ - origin.z) * inverse.z;
  const double across_x = cell_side_ * abs(inverse.x), across_z = cell_side_ * abs(inverse.z);
  for (;;) {
    const double to = min(min(next_x, next_z), end);
    const double lowest = -origin.y - direction.y * (direction.y > 0 ? to : from);
    const double highest = -origin.y - direction.y * (direction.y > 0 ? from : to);
    for (const Entry* entry = &entries_[first_entries_[z * cells_along_ + x]]; entry->height > lowest;
         ++entry) {
      if (entry->base > highest) continue;
      if (const auto hit = solids_[entry->solid].hit(ray, inverse); hit && hit->distance < end) {
        end = visit(*hit, entry->solid);
      }
    }
    if (to >= end) return;
    from = to;
    if (next_x < next_z) {
      x += step_x;
      next_x += across_x;
      if (x < 0 || x == cells_along_) return;
    } else {
      z += step_z;
      next_z += across_z;
      if (z < 0 || z == cells_across_) return;
    }
  }
}

std::optional<SolidGrid::Found> SolidGrid::first_hit(const Ray& ray) const {
  std::optional<Found> first;
  walk(ray, [&](const Hit& hit, std::uint32_t solid) {
    first = {hit, solid};
    return hit.distance;
  });
  return first;
}

bool SolidGrid::blocks(const Ray& ray) const {
  bool is_blocked = false;
  walk(ray, [&](const Hit&, std::uint32_t) {
    is_blocked = true;
    return 0.0;
  });
  return is_blocked;
}

}  // namespace msp::synth
