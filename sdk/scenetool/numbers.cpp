#include "numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

namespace scenetool {
namespace {

constexpr std::string_view kSuffixes = "kMG";
constexpr std::array<std::string_view, 5> kSizeUnits{"B", "KiB", "MiB", "GiB", "TiB"};

template <class T>
std::optional<T> parse_whole_text(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> parse_suffixed(std::string_view text) {
  const std::size_t suffix =
      text.empty() ? text.npos : kSuffixes.find(text.back() == 'K' ? 'k' : text.back());
  if (suffix == text.npos) return parse_whole_text<std::int64_t>(text);
  // Parsed as one number, so that 1.1k is exactly 1100.
  const auto value =
      parse_whole_text<double>(fmt::format("{}e{}", text.substr(0, text.size() - 1), 3 * (suffix + 1)));
  if (!value || std::abs(*value) > 0x1p53 || *value != std::round(*value)) return {};
  return std::int64_t(*value);
}

// Whether the text has a field, between commas, for each of the values. One that is no number becomes NaN.
template <class T, std::size_t Count>
bool parse_list(std::string_view text, std::span<T, Count> values) {
  std::string_view rest = text;
  for (T& value : values) {
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    const std::string_view field = rest.substr(0, rest.find(','));
    value = parse_whole_text<T>(field).value_or(NAN);
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  }
  return std::ranges::count(text, ',') + 1 == std::ssize(values);
}

}  // namespace

std::int64_t parse_count(std::string_view text, std::int64_t low, std::int64_t high) {
  const auto count = parse_suffixed(text);
  if (!count)
    throw std::invalid_argument(fmt::format("'{}' is not a whole number, such as 8, 500k or 1.5M", text));
  if (*count < low) throw std::invalid_argument(fmt::format("{} is too small; the least is {}", text, low));
  if (*count > high) throw std::invalid_argument(fmt::format("{} is too large; the most is {}", text, high));
  return *count;
}

std::int64_t parse_size(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  std::string_view name = text.substr(number.size());
  if (name.starts_with(' ')) name.remove_prefix(1);
  const auto unit =
      std::size_t(std::ranges::find(kSizeUnits, name.empty() ? "B" : name) - kSizeUnits.begin());
  const double bytes = std::ldexp(parse_whole_text<double>(number).value_or(0), 10 * int(unit));
  if (unit == kSizeUnits.size() || bytes < 1 || bytes >= 0x1p63) {
    throw std::invalid_argument(fmt::format("'{}' is not a size, such as 512MiB or 1.5GiB", text));
  }
  return std::llround(bytes);
}

double parse_number(std::string_view text) {
  const double value = parse_whole_text<double>(text).value_or(NAN);
  if (!std::isfinite(value)) throw std::invalid_argument(fmt::format("'{}' is not a number", text));
  return value;
}

double parse_positive(std::string_view text) {
  const double value = parse_whole_text<double>(text).value_or(0);
  if (!std::isfinite(value) || value <= 0) {
    throw std::invalid_argument(fmt::format("'{}' is not a positive number", text));
  }
  return value;
}

void parse_colour(std::string_view text, std::span<float, 3> colour) {
  const auto is_share = [](float channel) { return channel >= 0 && channel <= 1; };
  if (!parse_list(text, colour) || !std::ranges::all_of(colour, is_share))
    throw std::invalid_argument(fmt::format("'{}' is not R,G,B with each from 0 to 1; white is 1,1,1", text));
}

void parse_bounds(std::string_view text, std::span<double, 4> bounds) {
  if (!parse_list(text, bounds) || !(bounds[0] < bounds[2] && bounds[1] < bounds[3]))
    throw std::invalid_argument(
        fmt::format("'{}' is not west, south, east and north, such as 0,0,200,100", text));
}

void parse_box(std::string_view text, std::span<double, 3> min, std::span<double, 3> max) {
  std::array<double, 6> box{};
  if (!parse_list(text, std::span(box)) || !(box[0] <= box[3] && box[1] <= box[4] && box[2] <= box[5]))
    throw std::invalid_argument(
        fmt::format("'{}' is not the least x, y and z and then the greatest, such as -1,-1,0,1,1,inf", text));
  std::copy_n(box.begin(), 3, min.begin());
  std::copy_n(box.begin() + 3, 3, max.begin());
}

void parse_matrix(std::string_view text, std::span<double, 12> rows) {
  std::array<double, 16> square{};
  const bool is_square = parse_list(text, std::span(square)) &&
                         std::ranges::equal(std::span(square).last(4), std::array{0, 0, 0, 1});
  if (!(parse_list(text, rows) || is_square) ||
      !std::ranges::all_of(rows, [](double value) { return std::isfinite(value); }))
    throw std::invalid_argument(
        fmt::format("'{}' is not 12 numbers, row by row, or 16 that end in 0,0,0,1", text));
}

std::string format_count(double count) {
  std::size_t suffix = 0;
  for (; count >= 999.5 && suffix < kSuffixes.size(); ++suffix) count /= 1000;
  return fmt::format("{:.3g}{}", count, suffix == 0 ? "" : kSuffixes.substr(suffix - 1, 1));
}

std::string format_size(double bytes) {
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < kSizeUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, kSizeUnits[unit]);
}

std::string format_duration(double seconds) {
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const long long whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace scenetool
