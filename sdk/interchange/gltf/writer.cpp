#include "interchange/spz/writer.h"
#include "core/text.h"
#include "interchange/gltf.h"
#include "interchange/gltf/description.h"
#include "interchange/gltf/layout.h"
#include "interchange/gltf/uri.h"
#include "interchange/ply/comments.h"
#include "interchange/values.h"
#include "scene/in_order.h"
#include "scene/validity.h"

namespace msp::gltf {
namespace {

// A tile's part of each array of a plain file.
struct Block {
  std::vector<std::vector<std::byte>> arrays;
  Box centres;
  Rounding rounding;

  void add(const Splat& splat) {
    auto array = arrays.begin();
    const auto put = [&](const auto& value) {
      const auto bytes = std::as_bytes(std::span(&value, 1));
      array->insert(array->end(), bytes.begin(), bytes.end());
      ++array;
    };
    const Vec3f position = cast<float>(splat.position);
    centres.include(cast<double>(position));
    rounding.add(splat.position, cast<double>(position), splat.log_scale);
    const double opacity = opacity_of(splat.opacity);
    std::array<std::uint8_t, 4> colour{0, 0, 0, std::uint8_t(nearest_code(255 * opacity, 255))};
    for (int i = 0; i < 3; ++i)
      colour[i] = std::uint8_t(nearest_code(255 * linear_of(base_colour(splat.sh[0][i])), 255));
    const auto [w, x, y, z] = unit_quaternion(splat.rotation);

    put(position);
    put(colour);
    put(std::array{float(x), float(y), float(z), float(w)});
    put(sigmas_of(splat.log_scale));
    put(float(opacity));
    for (int k = 0; array != arrays.end(); ++k) put(splat.sh[k]);
  }
};

// Returns the box around the stored centres.
Box append_arrays(const SceneSource& scene, const Vec3d& origin, OutputFile& file, const std::string& name,
                  const Monitor& monitor) {
  const SceneSummary& summary = scene.summary();
  std::vector<std::uint64_t> ends;  // Of what each array holds so far.
  std::uint64_t start = file.size();
  for (const Attribute& attribute : list_attributes(summary.appearance.sh_degree, false))
    ends.push_back(std::exchange(start, start + summary.splats * attribute.width()));
  Block all;
  process_in_order(
      summary.tiles, "saving", monitor,
      [&, arrays = ends.size()](std::uint64_t tile) {
        Block block;
        block.arrays.resize(arrays);
        for (Splat& splat : checked_splats(scene, tile, name)) {
          splat.position = splat.position - origin;
          block.add(kLeftUpForward(splat));
        }
        return block;
      },
      [&](const Block& block) {
        for (std::size_t array = 0; array < ends.size(); ++array) {
          file.write_at(ends[array], block.arrays[array]);
          ends[array] += block.arrays[array].size();
        }
        all.centres.include(block.centres);
        all.rounding.add(block.rounding);
      });
  all.rounding.warn(name, kTooFarForFloats, monitor);
  return all.centres;
}

class Writer {
 public:
  Writer(const SceneSource& scene, const std::filesystem::path& path, const Workspace& workspace,
         const Monitor& monitor)
      : scene_(scene), workspace_(workspace), monitor_(monitor), file_(path), name_(file_.name()) {
    const SceneSummary& summary = scene.summary();
    check_export(summary, {.antialiasing = true, .georeference = true, .background = true}, name_, monitor);
    origin_ = choose_origin(scene, name_, monitor);
    description_ = {.count = summary.splats,
                    .sh_degree = summary.appearance.sh_degree,
                    .is_compressed = lower_case(path.stem().native()).ends_with(".spz"),
                    .comments = ply::list_comments({summary.appearance, origin_, summary.georeference})};
  }

  void write_glb() && {
    // The head goes in last, when the bounds and lengths are known. This is room for their digits.
    constexpr std::uint64_t kSlack = 256;
    if (!description_.is_compressed) {
      for (const Attribute& attribute : list_attributes(description_.sh_degree, false))
        description_.buffer_length += description_.count * attribute.width();
    }
    const auto head = [&](std::optional<std::uint64_t> length) {
      return with_context(name_, [&] { return description_.glb_head(length); });
    };
    const std::uint64_t room = head({}).size() + kSlack;
    file_.write(std::vector<std::byte>(room));
    append_buffer(file_);
    file_.write(description_.glb_tail());
    const std::string bytes = head(room);
    file_.write_at(0, std::as_bytes(std::span(bytes)));
    file_.commit();
  }

  void write_pair(const std::filesystem::path& buffer_path) && {
    OutputFile buffer(buffer_path);
    append_buffer(buffer);
    description_.buffer_uri = uri_of(buffer_path.filename().native());
    file_.write(description_.json());
    if (description_.count > 0) buffer.commit();
    file_.commit();
  }

 private:
  void append_buffer(OutputFile& file) {
    if (description_.count == 0) return;
    const std::uint64_t start = file.size();
    description_.centres =
        description_.is_compressed
            ? spz::append(scene_, {.origin = origin_, .turn = kLeftUpForward}, file, workspace_, monitor_)
            : append_arrays(scene_, origin_, file, name_, monitor_);
    description_.buffer_length = file.size() - start;
  }

  const SceneSource& scene_;
  const Workspace& workspace_;
  const Monitor& monitor_;
  OutputFile file_;
  std::string name_;
  Vec3d origin_;
  Description description_;
};

}  // namespace
}  // namespace msp::gltf

namespace msp {

void write_gltf(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions& options,
                const Monitor& monitor) {
  gltf::Writer writer(scene, path, options.workspace, monitor);
  if (lower_case(path.native()).ends_with(".gltf")) {
    std::move(writer).write_pair(std::filesystem::path(path).replace_extension(".bin"));
  } else {
    std::move(writer).write_glb();
  }
}

}  // namespace msp
