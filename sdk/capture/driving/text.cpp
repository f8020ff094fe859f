#include "capture/driving/text.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "capture/reconstruction.h"
#include "core/text.h"
#include "interchange/ply/cursor.h"

namespace msp {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view kSpace = " \t\r\n";

// Takes from the text what follows any space, up to one of `ends`.
std::string_view take(std::string_view& text, std::string_view ends) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  const std::string_view part = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(part.size());
  return part.substr(0, part.find_last_not_of(kSpace) + 1);
}

}  // namespace

std::vector<Line> lines_of(const std::filesystem::path& file) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const std::vector<std::byte> bytes = read_pose_file(file);
  std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.find('\0') != text.npos) fail(Status::corrupt, "it is not text in UTF-8");
  const char line_end = text.find('\n') != text.npos ? '\n' : '\r';
  std::vector<Line> lines;
  std::string_view::iterator counted = text.begin();
  std::size_t number = 0;
  for (std::string_view line; !(line = take(text, "\r\n")).empty(); counted = line.begin()) {
    number += std::count(counted, line.begin(), line_end);
    lines.push_back({number, std::string(line)});
  }
  return lines;
}

std::vector<double> numbers_of(std::string_view text, std::string_view name, std::size_t least) {
  std::vector<double> values;
  for (std::string_view word; !(word = take(text, kSpace)).empty();) {
    values.push_back(ply::parse_number<double>(word).value_or(NAN));
    if (!std::isfinite(values.back()))
      fail(Status::corrupt, R"("{}" in its {} is not a finite number)", printable(word), name);
  }
  if (values.size() < least)
    fail(Status::corrupt, "its {} has {} numbers, not {}", name, values.size(), least);
  return values;
}

Stamp parse_stamp(std::string_view text) {
  std::string_view rest = text.substr(0, text.size() - (text.ends_with('Z') ? 1 : 0));
  bool is_valid = true;
  const auto field = [&](std::string_view ends, std::uint64_t most) {
    const std::uint64_t value = ply::parse_number<std::uint64_t>(take(rest, ends)).value_or(UINT64_MAX);
    is_valid = is_valid && value <= most && !rest.empty();
    if (is_valid) rest.remove_prefix(1);
    return is_valid ? int(value) : 0;
  };
  const chrono::year_month_day date{chrono::year(field("-", 9999)), chrono::month(field("-", 12)),
                                    chrono::day(field("T \t", 31))};
  const chrono::hours hours(field(":", 23));
  chrono::minutes minutes(field(":", 59));
  const double seconds = ply::parse_number<double>(take(rest, "+-")).value_or(-1);
  if (!rest.empty()) {
    // How far the clock was ahead of UTC, as in +05:30.
    const int sign = rest.front() == '-' ? -1 : 1;
    rest.remove_prefix(1);
    minutes -= sign * chrono::hours(field(":", 23));
    const std::uint64_t more = ply::parse_number<std::uint64_t>(rest).value_or(60);
    is_valid = is_valid && more < 60;
    minutes -= sign * chrono::minutes(more % 60);
  }
  if (!is_valid || !date.ok() || !(seconds >= 0 && seconds < 61))
    fail(Status::corrupt, R"("{}" is not a time like 2011-09-26 14:14:10.9)", printable(text));
  return {chrono::sys_seconds(chrono::sys_days(date) + hours + minutes).time_since_epoch().count(), seconds};
}

std::string stamp_text(double seconds) {
  const auto instant = chrono::sys_days(chrono::year(2000) / 1 / 1) +
                       chrono::round<chrono::nanoseconds>(chrono::duration<double>(seconds));
  const auto midnight = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(instant - midnight);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:09}", int(date.year()), unsigned(date.month()),
                     unsigned(date.day()), clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count(), clock.subseconds().count());
}

}  // namespace msp
