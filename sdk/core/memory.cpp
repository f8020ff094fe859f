#include "core/memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace msp {
namespace {

namespace fs = std::filesystem;

// What one version of control groups calls things.
struct Hierarchy {
  std::string file_system, controller;
  std::vector<const char*> limits;
  const char *usage, *active_cache, *inactive_cache;
};

// The number that follows the word `key`, or that starts the file. Nothing for "max" or a missing file.
std::optional<std::uint64_t> read_number(const fs::path& file, const std::string& key = {}) {
  std::ifstream in(file);
  for (std::string word; word != key && in >> word;) {
  }
  std::uint64_t number = 0;
  return in >> number ? std::optional(number) : std::nullopt;
}

bool lists(const std::string& comma_separated, const std::string& item) {
  return (',' + comma_separated + ',').find(',' + item + ',') != std::string::npos;
}

fs::path own_group(const fs::path& root, const Hierarchy& hierarchy) {
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(in, id, ':') && std::getline(in, controllers, ':') && std::getline(in, group);) {
    if (lists(controllers, hierarchy.controller)) return group;
  }
  return {};
}

// The folders of the process's group and of those of its ancestors that are mounted.
std::vector<fs::path> enclosing_groups(const fs::path& root, const Hierarchy& hierarchy) {
  const fs::path group = own_group(root, hierarchy);
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // Id, parent, device, the group that is mounted, where, ..., file system, source, options.
    std::istringstream words(line);
    const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
    if (fields.size() < 10 || fields[fields.size() - 3] != hierarchy.file_system) continue;
    if (!hierarchy.controller.empty() && !lists(fields.back(), hierarchy.controller)) continue;
    const fs::path below = group.lexically_relative(fields[3]);
    if (!below.empty() && *below.begin() == "..") continue;
    folders.push_back(root / fs::path(fields[4]).relative_path());
    for (const fs::path& name : below) folders.push_back(folders.back() / name);
  }
  return folders;
}

std::uint64_t room_in_group(const fs::path& folder, const Hierarchy& hierarchy) {
  std::uint64_t limit = UINT64_MAX;
  for (const char* name : hierarchy.limits)
    limit = std::min(limit, read_number(folder / name).value_or(limit));
  const std::uint64_t usage = read_number(folder / hierarchy.usage).value_or(0);
  // Unlike the total of the cache, these two leave out tmpfs and shared memory, which cannot be dropped.
  const std::uint64_t cache = read_number(folder / "memory.stat", hierarchy.active_cache).value_or(0) +
                              read_number(folder / "memory.stat", hierarchy.inactive_cache).value_or(0);
  return limit - std::min(limit, usage - std::min(usage, cache));
}

std::uint64_t room_in_machine(const fs::path& root) {
  if (const auto kibibytes = read_number(root / "proc/meminfo", "MemAvailable:")) return *kibibytes * 1024;
  return std::uint64_t(::sysconf(_SC_AVPHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

std::uint64_t available_host_bytes(const fs::path& root) {
  const Hierarchy hierarchies[] = {
      {"cgroup2", "", {"memory.max", "memory.high"}, "memory.current", "active_file", "inactive_file"},
      {"cgroup",
       "memory",
       {"memory.limit_in_bytes"},
       "memory.usage_in_bytes",
       "total_active_file",
       "total_inactive_file"}};
  std::uint64_t room = room_in_machine(root);
  for (const Hierarchy& hierarchy : hierarchies) {
    for (const fs::path& folder : enclosing_groups(root, hierarchy)) {
      room = std::min(room, room_in_group(folder, hierarchy));
    }
  }
  return room;
}

}  // namespace msp
