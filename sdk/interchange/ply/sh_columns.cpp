#include "interchange/ply/sh_columns.h"

#include <algorithm>

#include "core/error.h"
#include "interchange/intake.h"

namespace msp::ply {

ShColumns::ShColumns(const Element& element) {
  const auto stored = std::ranges::count_if(
      element.properties, [](const Property& property) { return property.name.starts_with("f_rest_"); });
  while (3 * (sh_coefficients(stored_degree_) - 1) != stored) {
    if (++stored_degree_ > kMaxStoredShDegree)
      fail(Status::unsupported, "it has {} f_rest properties, not 0, 9, 24, 45 or 72", stored);
  }
  for (int channel = 0; channel < 3; ++channel) {
    for (int k = 0; k < sh_coefficients(std::min(stored_degree_, kMaxShDegree)) - 1; ++k)
      columns_.push_back(require(element, fmt::format("f_rest_{}", channel * (stored / 3) + k)));
  }
}

std::size_t require(const Element& element, std::string_view property) {
  if (const auto index = element.find(property)) return *index;
  fail(Status::corrupt, "its splats lack the property {}", property);
}

}  // namespace msp::ply
