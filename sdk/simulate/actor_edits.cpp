// Removes, moves, retimes and clones the recorded actors.
#include "simulate/edits.h"
#include "simulate/moves.h"

namespace msp::simulate {
namespace {

// That cloning may lead to.
constexpr std::size_t kMostActors = 10000;

// The box of a parked car wanders by less than this many metres.
bool is_moving(const Actor& actor) {
  constexpr double kWander = 1;
  const Vec3d start = actor.track.keys.front().pose.position;
  return std::ranges::any_of(
      actor.track.keys, [&](const TrackKey& key) { return length(key.pose.position - start) > kWander; });
}

// In rising order.
std::vector<std::size_t> chosen_by(const Field& edit, const std::vector<Actor>& actors) {
  edit.exclude("name", {"kind", "moving"});
  if (edit["name"]) return {find_named(edit["name"], actors, "actor")};
  const std::string kind = edit["kind"] ? lower_case(edit["kind"].text()) : "";
  const bool wants_moving = edit["moving"].flag(true), wants_still = !edit["moving"].flag(false);
  std::vector<std::size_t> chosen;
  for (std::size_t index = 0; index < actors.size(); ++index) {
    const Actor& actor = actors[index];
    if ((kind.empty() || lower_case(actor.kind) == kind) && (is_moving(actor) ? wants_moving : wants_still))
      chosen.push_back(index);
  }
  return chosen;
}

// Its own clock reads `start` at `start` + the delay.
void retime(const Field& edit, double start, Actor& actor) {
  constexpr double kLeastSpeed = 0.01;
  const double delay = edit["delay"].number(kSeconds, 0), speed = edit["speed"].number({0, 100}, 1);
  if (speed < kLeastSpeed) {
    const double time = std::clamp(start - delay, actor.appears, actor.leaves);
    actor = {actor.name, actor.kind, actor.size, {{{start, actor.track.at(time)}}}};
    return;
  }
  const auto change = [&](double& time) { time = start + delay + (time - start) / speed; };
  for (TrackKey& key : actor.track.keys) change(key.time);
  change(actor.appears);
  change(actor.leaves);
}

void change(const Field& edit, const Drive& recorded, Actor& actor, Role& role) {
  edit.exclude("path", {"delay", "speed"});
  if (edit["delay"] || edit["speed"]) retime(edit, recorded.frames.front(), actor);
  actor.track = moved(edit, std::move(actor.track), recorded.ego);
  if (edit["path"]) actor = {actor.name, actor.kind, actor.size, actor.track};
  actor.appears = edit["appears"].number(kSeconds, actor.appears);
  actor.leaves = edit["leaves"].number(kSeconds, actor.leaves);
  if (actor.appears > actor.leaves) edit.refuse(fmt::format("\"{}\" leaves before it appears", actor.name));
  role.shadow = float(edit["shadow"].number(kShare, role.shadow.value_or(kUsualShadow)));
}

void apply(const Field& edit, const Drive& recorded, Plan& plan) {
  std::vector<Actor>& actors = plan.drive.actors;
  std::vector<std::size_t> chosen = chosen_by(edit, actors);
  edit.exclude("remove", {"clone"});
  const bool removes = edit["remove"].flag(false), clones = edit["clone"].flag(false);
  if (chosen.empty()) {
    Actor spare{.track = recorded.ego};
    Role role;
    change(edit, recorded, spare, role);  // For its checks.
    plan.warnings.push_back(edit.path() + ": no actor matches it");
  }
  if (clones && actors.size() + chosen.size() > kMostActors)
    edit["clone"].refuse(fmt::format("the limit is {} actors", kMostActors));
  for (std::size_t index : chosen) {
    if (clones) {
      Actor clone = actors[index];
      clone.name = free_name(actors, clone.name + "-clone");
      actors.push_back(std::move(clone));
      plan.roles.push_back(plan.roles[index]);
      index = actors.size() - 1;
    }
    change(edit, recorded, actors[index], plan.roles[index]);
  }
  for (; removes && !chosen.empty(); chosen.pop_back()) {
    actors.erase(actors.begin() + std::ptrdiff_t(chosen.back()));
    plan.roles.erase(plan.roles.begin() + std::ptrdiff_t(chosen.back()));
  }
}

}  // namespace

void edit_actors(const Field& edits, const Drive& recorded, Plan& plan) {
  for (const Field& edit : edits.items(0, kMostEdits)) {
    apply(edit.with_keys({"name", "kind", "moving", "remove", "clone", "delay", "speed", "path", "ego_time",
                          "shift", "turn", "offsets", "appears", "leaves", "shadow"}),
          recorded, plan);
  }
}

}  // namespace msp::simulate
