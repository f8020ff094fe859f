// Between splats and the bytes of SPZ's arrays. Axes are left as they are.
#pragma once

#include <span>
#include <string>

#include "interchange/outlet.h"
#include "interchange/spz/layout.h"

namespace msp::spz {

inline constexpr int kUsualFractionBits = 12;
// A byte b means a log scale of b / 16 - 10.
inline constexpr double kScaleSteps = 16, kLeastLogScale = -10,
                        kMostLogScale = kLeastLogScale + 255 / kScaleSteps;

// The usual number, unless the box needs fewer to fit, or is so small that it needs more. Fails as
// Status::unsupported if it reaches too far for any.
std::uint8_t choose_fraction_bits(const Box& centres);

// What packing has done to splats, beyond its usual rounding.
struct Losses {
  Rounding rounding;
  // Counts of splats.
  std::uint64_t splats = 0;
  std::uint64_t misplaced = 0;  // Moved by more than their longest sigma.
  std::uint64_t resized = 0;
  std::uint64_t recoloured = 0;

  void add(const Losses& other);
  void warn(const std::string& name, const Monitor& monitor) const;
};

// The splats are valid, and lie in the box that the header's fraction bits were chosen for.
Arrays pack(const Header& header, std::span<const Splat> splats, Losses& losses);

Splat unpack(const Header& header, const Arrays& arrays, std::size_t index);

}  // namespace msp::spz
