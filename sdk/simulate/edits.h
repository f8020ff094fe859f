// The parts of a scenario. Each changes a plan that starts as the recorded drive.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "simulate/field.h"
#include "simulate/plan.h"

namespace msp::simulate {

inline constexpr std::size_t kMostEdits = 1000;
inline constexpr double kUsualShadow = 0.6;

void edit_cameras(const Field& edits, const Drive& recorded, Plan& plan);
void edit_lidars(const Field& edits, const Drive& recorded, Plan& plan);
void edit_actors(const Field& edits, const Drive& recorded, Plan& plan);
// `folder` is where relative paths start.
void add_obstacles(const Field& obstacles, const Drive& recorded, const std::filesystem::path& folder,
                   Plan& plan);
Weather read_weather(const Field& weather);
Relighting read_sun(const Field& sun);

template <class Part>
bool has_name(const std::vector<Part>& parts, const std::string& name) {
  return std::ranges::find(parts, name, &Part::name) != parts.end();
}

// `stem`, with a number if that is taken.
inline std::string free_name(const std::vector<Actor>& actors, const std::string& stem) {
  std::string name = stem;
  for (int number = 2; has_name(actors, name); ++number) name = fmt::format("{}-{}", stem, number);
  return name;
}

template <class Part>
std::size_t find_named(const Field& field, const std::vector<Part>& parts, const char* noun) {
  constexpr std::size_t kMostListed = 12;
  const std::string name = field.text();
  const auto found = std::ranges::find(parts, name, &Part::name);
  if (found != parts.end()) return std::size_t(found - parts.begin());
  std::string known;
  for (std::size_t index = 0; index < std::min(parts.size(), kMostListed); ++index)
    known += (index > 0 ? ", " : "") + printable(parts[index].name);
  if (parts.size() > kMostListed) known += fmt::format(" and {} more", parts.size() - kMostListed);
  field.refuse(fmt::format("no {} is named \"{}\"; the drive has {}", noun, printable(name),
                           parts.empty() ? "none" : known));
}

}  // namespace msp::simulate
