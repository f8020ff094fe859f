#include <algorithm>

#include "capture/driving/kitti.h"
#include "capture/layout.h"
#include "core/file.h"
#include "interchange/ply/cursor.h"
#include "scene/validity.h"

namespace msp::kitti {

namespace fs = std::filesystem;

Files files_of(const fs::path& sensor, std::initializer_list<std::string_view> extensions) {
  Files files;
  for (const fs::path& file : entries_of(sensor / "data")) {
    const std::optional<std::uint64_t> number = ply::parse_number<std::uint64_t>(file.stem().native());
    // Of two with one number the later name wins, which puts PNG before JPEG.
    if (number && std::ranges::count(extensions, lower_case_extension(file)) > 0) files[*number] = file;
  }
  return files;
}

std::map<std::uint64_t, Stamp> stamps_of(const Files& files, const fs::path& list) {
  return with_context(list.string(), [&] {
    const std::vector<Line> lines = lines_of(list);
    // Where KITTI lacks a file, its line is blank. Where a user has removed one, the line remains.
    const auto own_line = [&](std::uint64_t number) {
      const auto found = std::ranges::lower_bound(lines, number, {}, &Line::number);
      return found != lines.end() && found->number == number ? &*found : nullptr;
    };
    const bool is_in_step =
        std::ranges::all_of(files, [&](const auto& file) { return own_line(file.first) != nullptr; });
    // Otherwise blank lines are an editor's, and mean nothing.
    const bool has_all = is_in_step || files.rbegin()->first < lines.size();
    if (!has_all && lines.size() != files.size()) {
      fail(Status::corrupt, "it has {} times, but there are {} files, numbered up to {}", lines.size(),
           files.size(), files.rbegin()->first);
    }
    std::map<std::uint64_t, Stamp> stamps;
    for (const auto& [number, file] : files) {
      const Line& line = is_in_step ? *own_line(number) : lines[has_all ? number : stamps.size()];
      stamps.emplace(number, parse_stamp(line.text));
    }
    return stamps;
  });
}

}  // namespace msp::kitti
