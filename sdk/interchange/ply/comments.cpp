#include "interchange/ply/comments.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "interchange/ply/cursor.h"

namespace msp::ply {
namespace {

constexpr std::string_view kBackground = "metrosplat background ";
constexpr std::string_view kNearPlane = "metrosplat near_plane ";
constexpr std::string_view kVerticalAxis = "vertical axis: ";

// None unless every word is a finite number.
std::vector<float> parse_numbers(std::string_view text) {
  std::vector<float> numbers;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    const std::optional<float> number = parse_number<float>(word);
    if (!number || !std::isfinite(*number)) return {};
    numbers.push_back(*number);
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return numbers;
}

// False if the comment is one of ours but makes no sense.
bool apply_own_comment(std::string_view comment, Appearance& appearance) {
  if (comment.starts_with(kBackground)) {
    const std::vector<float> colour = parse_numbers(comment.substr(kBackground.size()));
    if (colour.size() != 3) return false;
    appearance.background = {colour[0], colour[1], colour[2]};
  } else if (comment.starts_with(kNearPlane)) {
    const std::vector<float> depth = parse_numbers(comment.substr(kNearPlane.size()));
    if (depth.size() != 1 || depth[0] < 0) return false;
    appearance.near_plane = depth[0];
  }
  return true;
}

}  // namespace

std::string format_comments(const Appearance& appearance) {
  std::string lines;
  if (appearance.antialiased) lines += "comment SplatRenderMode: mip\n";
  if (const Vec3f& colour = appearance.background; colour.x != 0 || colour.y != 0 || colour.z != 0) {
    lines += fmt::format("comment {}{} {} {}\n", kBackground, colour.x, colour.y, colour.z);
  }
  if (appearance.near_plane != Appearance{}.near_plane) {
    lines += fmt::format("comment {}{}\n", kNearPlane, appearance.near_plane);
  }
  return lines;
}

void apply_comments(std::span<const std::string> comments, const std::string& name, const Monitor& monitor,
                    Appearance& appearance) {
  for (const std::string& comment : comments) {
    if (comment == "splatrendermode: mip" || comment == "antialiased 1") {
      appearance.antialiased = true;
    } else if (comment == "splatrendermode: default" || comment == "antialiased 0") {
      appearance.antialiased = false;
    } else if (comment.starts_with(kVerticalAxis)) {
      monitor.info(fmt::format("{}: its vertical axis is {}; coordinates are kept as they are", name,
                               printable(comment.substr(kVerticalAxis.size()))));
    } else if (!apply_own_comment(comment, appearance)) {
      monitor.warn(fmt::format("{}: ignoring the invalid comment \"{}\"", name, printable(comment)));
    }
  }
}

}  // namespace msp::ply
