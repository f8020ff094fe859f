// Reads the obstacles that a scenario inserts.
#include "simulate/edits.h"
#include "simulate/moves.h"

namespace msp::simulate {
namespace {

constexpr Limits kSide{0.01, 100};
// In the orders of Shape and UpAxis.
constexpr std::array<std::string_view, 4> kShapes{"box", "cylinder", "cone", "sphere"};
constexpr std::array<std::string_view, 3> kUpAxes{"-y", "y", "z"};

Look read_shape(const Field& field) {
  field.exclude("shape", {"file", "up", "scale", "height"});
  const Vec3d size = field["size"].vector(kSide, {1, 1, 1}),
              colour = field["colour"].vector(kShare, {1, 0.4, 0.1});
  return {.shape = Shape(field["shape"].word(kShapes)),
          .size = {size.x, size.y, size.z},
          .colour = {colour.x, colour.y, colour.z},
          .reflectance = field["reflectance"].number(kShare, 0.5)};
}

Look read_file(const Field& field, const std::filesystem::path& folder) {
  if (!field["file"]) field.refuse("it needs a shape or a file");
  field.exclude("file", {"size", "colour", "reflectance"});
  field.exclude("height", {"scale"});
  Look look{.file = std::filesystem::absolute(folder / field["file"].text()),
            .up = field["up"] ? UpAxis(field["up"].word(kUpAxes)) : UpAxis::minus_y,
            .scale = field["scale"].number({1e-6, 1e6}, 1)};
  if (field["height"]) look.height = field["height"].number(kSide);
  // The resolved scenario will lie in another folder.
  field["file"].replace(look.file.string());
  return look;
}

Actor read_actor(const Field& field, const Drive& recorded, const std::vector<Actor>& others) {
  field.exclude("path", {"position", "rotation"});
  Actor actor{.name = field["name"] ? field["name"].text() : free_name(others, "obstacle"),
              .kind = field["kind"] ? field["kind"].text() : "Misc",
              .appears = field["appears"].number(kSeconds, -HUGE_VAL),
              .leaves = field["leaves"].number(kSeconds, HUGE_VAL)};
  if (has_name(others, actor.name)) field["name"].refuse("there is an actor of that name already");
  if (actor.appears > actor.leaves) field.refuse("it leaves before it appears");
  const Rigid frame = read_frame(field, recorded.ego);
  if (field["path"]) {
    actor.track = read_path(field["path"], frame);
  } else {
    actor.track.keys = {
        {0, frame * Rigid{read_rotation(field["rotation"]), field["position"].vector(kMetres)}}};
  }
  return actor;
}

}  // namespace

void add_obstacles(const Field& obstacles, const Drive& recorded, const std::filesystem::path& folder,
                   Plan& plan) {
  for (const Field& field : obstacles.items(0, kMostEdits)) {
    field.with_keys({"name", "kind", "shape", "size", "colour", "reflectance", "file", "up", "scale",
                     "height", "position", "rotation", "path", "ego_time", "on_ground", "appears", "leaves",
                     "shadow"});
    const Obstacle obstacle{field["shape"] ? read_shape(field) : read_file(field, folder),
                            field["on_ground"].flag(true), field.path()};
    plan.drive.actors.push_back(read_actor(field, recorded, plan.drive.actors));
    plan.roles.push_back(
        {.obstacle = obstacle, .shadow = float(field["shadow"].number(kShare, kUsualShadow))});
  }
}

}  // namespace msp::simulate
