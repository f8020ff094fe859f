#include "interchange/gltf/nodes.h"

#include <set>

namespace msp::gltf {
namespace {

std::vector<double> numbers_or(const json::Value& node, const char* key, const std::vector<double>& usual) {
  if (json::find(node, key) == nullptr) return usual;
  std::vector<double> values = json::numbers(child(node, key), key);
  if (values.size() != usual.size())
    fail(Status::corrupt, "\"{}\" has {} numbers, not {}", key, values.size(), usual.size());
  return values;
}

// To its parent's frame.
Transform transform_of(const json::Value& node) {
  if (json::find(node, "matrix") != nullptr) {
    const std::vector<double> m = numbers_or(node, "matrix", std::vector<double>(16));
    return {{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}, {m[12], m[13], m[14]}};
  }
  const std::vector<double> t = numbers_or(node, "translation", {0, 0, 0}),
                            q = numbers_or(node, "rotation", {0, 0, 0, 1}),
                            s = numbers_or(node, "scale", {1, 1, 1});
  const Mat3d m = rotation_matrix(Quat<double>{q[3], q[0], q[1], q[2]});
  const Vec3d scale{s[0], s[1], s[2]};
  return {{m.x * scale, m.y * scale, m.z * scale}, {t[0], t[1], t[2]}};
}

Transform within(const Transform& parent, const Transform& child) {
  const Mat3d& m = parent.linear;
  return {{m.x * child.linear, m.y * child.linear, m.z * child.linear}, parent(child.translation)};
}

}  // namespace

std::vector<Instance> find_instances(const Document& document) {
  std::vector<std::pair<std::uint64_t, Transform>> found;  // Nodes, and where their parents are.
  const auto add = [&](const json::Value& parent, const char* key, const Transform& to_world) {
    if (items(parent, key).empty()) return;
    for (const double index : json::numbers(items(parent, key), key))
      found.emplace_back(json::as_count(index, key), to_world);
  };
  document.with("scenes", count_or(document.root(), "scene", 0),
                [&](const json::Value& scene) { add(scene, "nodes", {}); });
  std::vector<Instance> instances;
  std::set<std::uint64_t> seen;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const std::uint64_t index = found[next].first;
    document.with("nodes", index, [&](const json::Value& node) {
      if (!seen.insert(index).second) fail(Status::corrupt, "it has two parents, or is its own ancestor");
      const Transform to_world = within(found[next].second, transform_of(node));
      if (json::find(node, "mesh") != nullptr)
        instances.push_back({index, json::count(node, "mesh"), to_world});
      add(node, "children", to_world);
    });
  }
  return instances;
}

}  // namespace msp::gltf
