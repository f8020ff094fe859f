#include "core/text.h"
#include "interchange/gltf.h"
#include "interchange/gltf/layout.h"
#include "interchange/gltf/nodes.h"
#include "interchange/gltf/primitive.h"
#include "interchange/half_turn.h"
#include "interchange/ply/comments.h"
#include "scene/turn.h"

namespace msp::gltf {
namespace {

// Nodes share meshes, and primitives share accessors, so a small file could ask for any number.
constexpr std::uint64_t kMaxSplatsPerByte = 128;

std::vector<std::string> texts(const json::Value& object, const char* key) {
  std::vector<std::string> all;
  for (const json::Value& item : items(object, key)) {
    if (!item.is_string()) fail(Status::corrupt, "\"{}\" is not an array of strings", key);
    all.push_back(item.get<std::string>());
  }
  return all;
}

void check_extensions(const json::Value& root) {
  // By the starts of their names. All but the first do not concern splats.
  constexpr std::array kHarmless{"KHR_mesh_quantization", "KHR_materials_", "KHR_texture_",
                                 "EXT_texture_",          "KHR_lights_",    "KHR_draco_"};
  for (const std::string& name : texts(root, "extensionsRequired")) {
    if (name != kSplatting && name != kSpzCompression &&
        std::ranges::none_of(kHarmless, [&](const char* start) { return name.starts_with(start); })) {
      fail(Status::unsupported, "it needs the extension {}", printable(name));
    }
  }
}

// From a node's frame to the scene's.
class NodeFrame {
 public:
  NodeFrame(const Instance& instance, const Vec3d& origin) : to_world_(instance.to_world), origin_(origin) {
    try {
      check_transform(to_world_);
    } catch (const Error& error) {
      fail(Status::unsupported, "nodes[{}]: {}", instance.node, error.what());
    }
    const auto& [x, y, z] = to_world_.linear;
    const double scale = std::cbrt(abs(dot(cross(x, y), z)));
    growth_ = float(std::log(scale));
    turn_.emplace(Mat3d{x * (1 / scale), y * (1 / scale), z * (1 / scale)});
  }

  void operator()(std::span<Splat> splats) const {
    Page page;
    for (std::size_t first = 0; first < splats.size(); first += kPageSize) {
      const std::span<Splat> run =
          splats.subspan(first, std::min<std::size_t>(kPageSize, splats.size() - first));
      page.record.count = std::uint32_t(run.size());
      for (std::uint32_t lane = 0; lane < run.size(); ++lane) page.set_splat(lane, run[lane]);
      turn_->apply(page, kMaxShDegree);
      for (std::uint32_t lane = 0; lane < run.size(); ++lane) {
        Splat splat = page.splat(lane);
        splat.position = to_world_(run[lane].position);
        splat.log_scale = splat.log_scale + Vec3f{growth_, growth_, growth_};
        run[lane] = kLeftUpForward(splat);
        run[lane].position = run[lane].position + origin_;
      }
    }
  }

 private:
  Transform to_world_;
  Vec3d origin_;
  float growth_ = 0;
  std::optional<Turn> turn_;
};

// The splats of each mesh that a node uses, by the mesh's index.
struct Contents {
  std::map<std::uint64_t, std::vector<Primitive>> meshes;
  std::uint64_t other_primitives = 0;
  Appearance appearance;
  bool has_linear = false, has_indices = false;

  const std::vector<Primitive>& open(Document& document, std::uint64_t index) {
    if (!meshes.contains(index))
      meshes[index] =
          document.with("meshes", index, [&](const json::Value& mesh) { return open_mesh(document, mesh); });
    return meshes[index];
  }

  std::vector<Primitive> open_mesh(Document& document, const json::Value& mesh) {
    std::vector<Primitive> primitives;
    for (const json::Value& value : items(mesh, "primitives")) {
      if (!child(value, "extensions").contains(kSplatting)) {
        ++other_primitives;
        continue;
      }
      const Primitive& primitive = primitives.emplace_back(document, value);
      appearance.sh_degree = std::max(appearance.sh_degree, primitive.sh_degree());
      appearance.antialiased = appearance.antialiased || primitive.is_antialiased();
      has_linear = has_linear || primitive.is_linear();
      has_indices = has_indices || value.contains("indices");
    }
    return primitives;
  }

  void warn(const std::string& name, const Monitor& monitor) const {
    if (other_primitives > 0)
      monitor.warn(
          fmt::format("{}: ignoring {} of its primitives, which are not splats", name, other_primitives));
    if (has_indices) monitor.warn(name + ": ignoring its indices, and loading each splat once");
    if (has_linear)
      monitor.warn(name + ": its colours are in linear light, and will blend a little differently as sRGB");
  }
};

}  // namespace
}  // namespace msp::gltf

namespace msp {

std::shared_ptr<const SceneSource> read_gltf(const Input& input, const OpenOptions& options,
                                             const Monitor& monitor) {
  using namespace gltf;
  const std::string& name = input.bytes->name();
  Document document(input);
  const json::Value& root = document.root();
  check_extensions(root);
  const std::vector<Instance> instances = find_instances(document);
  Contents contents;
  std::uint64_t count = 0, work = 0;
  for (const Instance& instance : instances) {
    for (const Primitive& primitive : contents.open(document, instance.mesh)) {
      count += primitive.count();
      work += primitive.count() + kPageSize;
    }
    if (work / kMaxSplatsPerByte > document.size()) {
      fail(Status::unsupported,
           "its nodes repeat its meshes to more than {} splats a byte, which is the limit",
           kMaxSplatsPerByte);
    }
  }
  if (count == 0 &&
      (contents.other_primitives > 0 || std::ranges::count(texts(root, "extensionsUsed"), kSplatting) == 0))
    fail(Status::unsupported, "it holds no splats: nothing in its scene has the extension {}", kSplatting);
  contents.warn(name, monitor);
  if (std::ranges::count(texts(root, "extensionsUsed"), "EXT_mesh_gpu_instancing") > 0)
    monitor.warn(name + ": ignoring EXT_mesh_gpu_instancing, and loading one instance for each node");

  ply::Remarks remarks{contents.appearance};
  remarks.appearance.sh_degree = usable_sh_degree(remarks.appearance.sh_degree, name, monitor);
  ply::apply_comments(texts(child(child(root, "asset"), "extras"), kComments), name, monitor, remarks);
  Intake intake(name, count, remarks.appearance.sh_degree, options.workspace, monitor);
  for (const Instance& instance : instances) {
    for (const Primitive& primitive : contents.open(document, instance.mesh))
      primitive.feed(intake, NodeFrame(instance, remarks.origin), monitor);
  }
  return std::move(intake).finish({.appearance = remarks.appearance,
                                   .georeference = remarks.georeference,
                                   .bytes_read = document.size()});
}

}  // namespace msp
