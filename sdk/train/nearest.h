#pragma once

#include <algorithm>
#include <functional>

namespace msp {

// The index of the item whose time is nearest. There is at least one, and their times rise.
template <class Items, class TimeOf = std::identity>
std::size_t nearest_of(const Items& items, double time, const TimeOf& time_of = {}) {
  const auto after = std::ranges::lower_bound(items, time, {}, time_of);
  const bool is_before =
      after == items.end() || (after != items.begin() && time - time_of(after[-1]) < time_of(*after) - time);
  return std::size_t(after - items.begin()) - std::size_t(is_before);
}

}  // namespace msp
