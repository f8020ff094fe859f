// Numbers as people type and read them, in any locale. Parsers throw std::invalid_argument.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace scenetool {

// A whole number within a range: "7000", "500k", "1.5M", "2G".
std::int64_t parse_count(std::string_view text, std::int64_t low, std::int64_t high);
// Bytes, at least one: "4096", "512MiB", "1.5 GiB".
std::int64_t parse_size(std::string_view text);
double parse_number(std::string_view text);  // A finite one.
double parse_positive(std::string_view text);
// "R,G,B", each from 0 to 1.
void parse_colour(std::string_view text, std::span<float, 3> colour);
// "WEST,SOUTH,EAST,NORTH".
void parse_bounds(std::string_view text, std::span<double, 4> bounds);
// "X0,Y0,Z0,X1,Y1,Z1".
void parse_box(std::string_view text, std::span<double, 3> min, std::span<double, 3> max);
// The rows of a 3x4 matrix, which "0,0,0,1" may follow.
void parse_matrix(std::string_view text, std::span<double, 12> rows);

// "950", "25.8k", "1.5M".
std::string format_count(double count);
// "950 B", "25.8 MiB", "1.5 GiB".
std::string format_size(double bytes);
// "4.2 s", "3 min 05 s", "2 h 10 min".
std::string format_duration(double seconds);
// "1 photo", "2 photos".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace scenetool
