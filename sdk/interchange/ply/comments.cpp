#include "interchange/ply/comments.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "interchange/ply/cursor.h"
#include "scene/georeference_check.h"

namespace msp::ply {
namespace {

constexpr std::string_view kBackground = "metrosplat background ";
constexpr std::string_view kNearPlane = "metrosplat near_plane ";
constexpr std::string_view kOrigin = "metrosplat origin ";
constexpr std::string_view kGeoreference = "metrosplat georeference ";
constexpr std::string_view kCrs = " crs ";
constexpr std::string_view kVerticalAxis = "vertical axis: ";

// None unless every word is a finite number.
template <class T = float>
std::vector<T> parse_numbers(std::string_view text) {
  std::vector<T> numbers;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    const std::optional<T> number = parse_number<T>(word);
    if (!number || !std::isfinite(*number)) return {};
    numbers.push_back(*number);
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return numbers;
}

// The scale, the rotation's rows and the translation, and then the CRS, which keeps its letter case.
std::optional<Georeference> parse_georeference(std::string_view text) {
  const std::size_t end = lower_case(text).find(kCrs);
  const std::vector<double> n = parse_numbers<double>(text.substr(0, end));
  if (end == std::string::npos || n.size() != 13) return {};
  Georeference georeference{std::string(text.substr(end + kCrs.size())),
                            {{n[1], n[2], n[3]}, {n[4], n[5], n[6]}, {n[7], n[8], n[9]}},
                            {n[10], n[11], n[12]},
                            n[0]};
  try {
    check_georeference(georeference);
  } catch (const Error&) {
    return {};
  }
  return georeference;
}

std::string format_vector(const Vec3d& v) { return fmt::format("{} {} {}", v.x, v.y, v.z); }

// False if the comment is one of ours but makes no sense.
bool apply_own_comment(std::string_view as_written, Remarks& remarks) {
  const std::string comment = lower_case(as_written);
  Appearance& appearance = remarks.appearance;
  if (comment.starts_with(kBackground)) {
    const std::vector<float> colour = parse_numbers(comment.substr(kBackground.size()));
    if (colour.size() != 3) return false;
    appearance.background = {colour[0], colour[1], colour[2]};
  } else if (comment.starts_with(kNearPlane)) {
    const std::vector<float> depth = parse_numbers(comment.substr(kNearPlane.size()));
    if (depth.size() != 1 || depth[0] < 0) return false;
    appearance.near_plane = depth[0];
  } else if (comment.starts_with(kOrigin)) {
    const std::vector<double> at = parse_numbers<double>(comment.substr(kOrigin.size()));
    if (at.size() != 3) return false;
    remarks.origin = {at[0], at[1], at[2]};
  } else if (comment.starts_with(kGeoreference)) {
    remarks.georeference = parse_georeference(as_written.substr(kGeoreference.size()));
    return remarks.georeference.has_value();
  }
  return true;
}

}  // namespace

std::vector<std::string> list_comments(const Remarks& remarks) {
  const Appearance& appearance = remarks.appearance;
  std::vector<std::string> comments;
  if (appearance.antialiased) comments.emplace_back("SplatRenderMode: mip");
  if (const Vec3f& colour = appearance.background; colour.x != 0 || colour.y != 0 || colour.z != 0) {
    comments.push_back(fmt::format("{}{} {} {}", kBackground, colour.x, colour.y, colour.z));
  }
  if (appearance.near_plane != Appearance{}.near_plane) {
    comments.push_back(fmt::format("{}{}", kNearPlane, appearance.near_plane));
  }
  if (length(remarks.origin) != 0)
    comments.push_back(fmt::format("{}{}", kOrigin, format_vector(remarks.origin)));
  if (const std::optional<Georeference>& own = remarks.georeference) {
    comments.push_back(fmt::format("{}{} {} {} {} {}{}{}", kGeoreference, own->scale,
                                   format_vector(own->rotation.x), format_vector(own->rotation.y),
                                   format_vector(own->rotation.z), format_vector(own->translation), kCrs,
                                   own->crs));
  }
  return comments;
}

std::string format_comments(const Remarks& remarks) {
  std::string lines;
  for (const std::string& comment : list_comments(remarks)) lines += fmt::format("comment {}\n", comment);
  return lines;
}

void apply_comments(std::span<const std::string> comments, const std::string& name, const Monitor& monitor,
                    Remarks& remarks) {
  for (const std::string& as_written : comments) {
    const std::string comment = lower_case(as_written);
    if (comment == "splatrendermode: mip" || comment == "antialiased 1" ||
        comment == "postshot.anti_aliasing=1") {
      remarks.appearance.antialiased = true;
    } else if (comment == "splatrendermode: default" || comment == "antialiased 0" ||
               comment == "postshot.anti_aliasing=0") {
      remarks.appearance.antialiased = false;
    } else if (comment.starts_with(kVerticalAxis)) {
      monitor.info(fmt::format("{}: its vertical axis is {}; coordinates are kept as they are", name,
                               printable(comment.substr(kVerticalAxis.size()))));
    } else if (!apply_own_comment(as_written, remarks)) {
      monitor.warn(fmt::format("{}: ignoring the invalid comment \"{}\"", name, printable(comment)));
    }
  }
}

}  // namespace msp::ply
