#include <algorithm>

#include "capture/driving/kitti.h"
#include "capture/layout.h"
#include "core/file.h"
#include "interchange/ply/cursor.h"
#include "scene/validity.h"

namespace msp::kitti {

namespace fs = std::filesystem;

void write_file(const fs::path& file, std::span<const std::byte> bytes) {
  OutputFile output(file);
  output.write(bytes);
  output.commit();
}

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
    const std::vector<std::string> lines = lines_of(list);
    std::map<std::uint64_t, Stamp> stamps;
    // Where KITTI lacks a file, its line is blank. Where a user has removed one, the line remains.
    const bool has_all = files.empty() || files.rbegin()->first < lines.size();
    if (!has_all && lines.size() != files.size()) {
      fail(Status::corrupt, "it has {} times, but there are {} files, numbered up to {}", lines.size(),
           files.size(), files.rbegin()->first);
    }
    for (const auto& [number, file] : files)
      stamps.emplace(number, parse_stamp(lines[has_all ? number : stamps.size()]));
    return stamps;
  });
}

}  // namespace msp::kitti
