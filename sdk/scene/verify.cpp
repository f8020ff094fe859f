#include "scene/verify.h"

#include <unordered_set>

#include "core/error.h"
#include "scene/in_order.h"

namespace msp {
namespace {

struct TileReport {
  VerifyReport report;
  std::vector<PageRecord> pages;  // None if the splats cannot be read.
};

TileReport verify_tile(const SceneSource& scene, std::uint64_t index) {
  TileReport tile;
  const auto read = [&](WithOptimiser with_optimiser) {
    for (const Page& page : scene.read_tile(index, with_optimiser)) tile.pages.push_back(page.record);
  };
  if (scene.summary().has_optimiser) tile.report.attempt([&] { read(WithOptimiser::yes); });
  if (tile.pages.empty()) tile.report.attempt([&] { read(WithOptimiser::no); });
  return tile;
}

VerifyReport verify_tiles(const SceneSource& scene, const Monitor& monitor) {
  VerifyReport report{.tiles = scene.summary().tiles};
  std::unordered_set<std::uint64_t> ids;
  process_in_order(
      report.tiles, "verifying", monitor, [&](std::uint64_t index) { return verify_tile(scene, index); },
      [&](const TileReport& tile) {
        for (const std::string& problem : tile.report.problems) report.add(problem);
        if (tile.pages.empty()) ++report.damaged_tiles;
        for (const PageRecord& page : tile.pages) {
          report.splats += page.count;
          if (!ids.insert(page.id).second) report.add(fmt::format("two pages have the id {}", page.id));
        }
      });
  return report;
}

void verify_actors(const RebuiltDrive& drive, const Monitor& monitor, VerifyReport& report) {
  process_in_order(
      drive.actors.size(), "verifying actors", monitor,
      [&](std::uint64_t actor) { return verify_tiles(*drive.read_actor(actor), Monitor()); },
      [&](const VerifyReport& own) {
        report.tiles += own.tiles;
        report.damaged_tiles += own.damaged_tiles;
        report.splats += own.splats;
        for (const std::string& problem : own.problems) report.add(problem);
      });
}

void list_merged(const SceneSource& scene, const std::optional<BranchId>& parent,
                 std::vector<BranchId>& ids) {
  std::vector<Branch> children;
  // Damage to the index has been reported for the tiles below it.
  VerifyReport().attempt([&] { children = scene.branches(parent); });
  for (const Branch& child : children) {
    if (child.id.level == 0) continue;
    if (child.own.splats > 0) ids.push_back(child.id);
    list_merged(scene, child.id, ids);
  }
}

void verify_levels(const SceneSource& scene, const Monitor& monitor, VerifyReport& report) {
  std::vector<BranchId> ids;
  list_merged(scene, {}, ids);
  if (ids.empty()) return;
  process_in_order(
      ids.size(), "verifying levels", monitor,
      [&](std::uint64_t index) {
        VerifyReport own;
        own.attempt([&] { scene.read_branch(ids[index]); });
        return own.problems;
      },
      [&](const std::vector<std::string>& problems) {
        for (const std::string& problem : problems) report.add(problem);
      });
}

}  // namespace

void VerifyReport::add(const std::string& problem) {
  // A damaged index fails alike for the whole run of tiles below it.
  if (problems.empty() || problems.back() != problem) problems.push_back(problem);
}

void VerifyReport::attempt(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.status() != Status::corrupt) throw;
    add(error.what());
  }
}

VerifyReport verify(const SceneSource& scene, const Monitor& monitor) {
  VerifyReport report = verify_tiles(scene, monitor);
  verify_levels(scene, monitor, report);
  report.attempt([&] { scene.training(); });
  report.attempt([&] {
    if (const auto drive = scene.drive()) verify_actors(*drive, monitor, report);
  });
  return report;
}

}  // namespace msp
