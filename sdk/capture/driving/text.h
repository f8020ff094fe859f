// The text of driving logs. Failures are Status::corrupt, and leave the file to be named by the caller.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace msp {

struct Line {
  std::size_t number = 0;  // From 0, counting blank ones.
  std::string text;        // Without the space around it.
};

// Those that are not blank.
std::vector<Line> lines_of(const std::filesystem::path& file);
// Finite numbers with space between them, at least `least` of them. `name` is for messages.
std::vector<double> numbers_of(std::string_view text, std::string_view name, std::size_t least);

// An instant, in two parts because one number cannot hold the nanoseconds of every date.
struct Stamp {
  std::int64_t seconds = 0;  // From the start of 1970.
  double fraction = 0;

  double operator-(const Stamp& earlier) const {
    return double(seconds - earlier.seconds) + (fraction - earlier.fraction);
  }
};

// As in "2011-09-26 14:14:10.911916288" or "2019-06-27T14:30:25.027Z".
Stamp parse_stamp(std::string_view text);
// The first of those forms, so many seconds after the start of 2000.
std::string stamp_text(double seconds);

}  // namespace msp
