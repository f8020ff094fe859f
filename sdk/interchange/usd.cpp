#include "interchange/usd.h"

#include <fmt/format.h>

#include "core/file.h"
#include "interchange/earth_frame.h"
#include "interchange/outlet.h"
#include "interchange/values.h"
#include "scene/in_order.h"
#include "scene/validity.h"

namespace msp {
namespace {

template <class T>
std::string tuple_of(const Vec3<T>& v) {
  return fmt::format("({}, {}, {})", v.x, v.y, v.z);
}

// The splats keep the scene's axes, and the prim's transform stands them upright.
struct Stance {
  const char* up_axis = "Y";
  Mat3d rotation{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
  Vec3d translation;
  std::string layer_data;
};

// The stage's axes are east, north and up, about a place that it records.
Stance stance_on_earth(const Georeference& on_earth) {
  const Geodetic place = from_geocentric(on_earth.translation);
  const Mat3d local = east_north_up(place).rotation;
  const auto row = [&](int i) { return Vec3d{local.x[i], local.y[i], local.z[i]} * on_earth.rotation; };
  return {"Z",
          {row(0), row(1), row(2)},
          {},
          fmt::format("    customLayerData = {{\n"
                      "        double originLatitude = {}\n"
                      "        double originLongitude = {}\n"
                      "        double originHeight = {}\n"
                      "    }}\n",
                      place.latitude, place.longitude, place.height)};
}

std::string format_head(const Stance& stance, int sh_degree) {
  // USD multiplies row vectors, so its rows are our columns.
  const auto column = [&m = stance.rotation](int i) {
    return fmt::format("({}, {}, {}, 0)", m.x[i], m.y[i], m.z[i]);
  };
  const Vec3d& t = stance.translation;
  return fmt::format(R"(#usda 1.0
(
{}    defaultPrim = "Splats"
    metersPerUnit = 1
    upAxis = "{}"
)

def ParticleField3DGaussianSplat "Splats" (
    prepend apiSchemas = ["ColorSpaceAPI"]
)
{{
    uniform token colorSpace:name = "srgb_rec709_scene"
    matrix4d xformOp:transform = ({}, {}, {}, ({}, {}, {}, 1))
    uniform token[] xformOpOrder = ["xformOp:transform"]
    uniform token projectionModeHint = "perspective"
    uniform token sortingModeHint = "zDepth"
    uniform int radiance:sphericalHarmonicsDegree = {}
)",
                     stance.layer_data, stance.up_axis, column(0), column(1), column(2), t.x, t.y, t.z,
                     sh_degree);
}

class Writer {
 public:
  Writer(const SceneSource& scene, OutputFile& file, const Monitor& monitor)
      : scene_(scene), file_(file), name_(file.name()), monitor_(monitor) {}

  void write() {
    const int sh_degree = scene_.summary().appearance.sh_degree, coefficients = sh_coefficients(sh_degree);
    file_.write(format_head(choose_stance(), sh_degree));
    write_array("point3f[] positions", [](const Splat& splat, Block& block) {
      const Vec3f stored = cast<float>(splat.position);
      const double reach = 3.0 * max_element(sigmas_of(splat.log_scale));
      block.extent.include(
          {splat.position - Vec3d{reach, reach, reach}, splat.position + Vec3d{reach, reach, reach}});
      block.rounding.add(splat.position, cast<double>(stored), splat.log_scale);
      block.add(tuple_of(stored));
    });
    write_array("quatf[] orientations", [](const Splat& splat, Block& block) {
      const auto [w, x, y, z] = unit_quaternion(splat.rotation);
      block.add(fmt::format("({}, {}, {}, {})", float(w), float(x), float(y), float(z)));
    });
    write_array("float3[] scales",
                [](const Splat& splat, Block& block) { block.add(tuple_of(sigmas_of(splat.log_scale))); });
    write_array("float[] opacities", [](const Splat& splat, Block& block) {
      block.add(fmt::to_string(float(opacity_of(splat.opacity))));
    });
    write_array(
        "float3[] radiance:sphericalHarmonicsCoefficients",
        [&](const Splat& splat, Block& block) {
          for (int k = 0; k < coefficients; ++k) block.add(tuple_of(splat.sh[k]));
        },
        fmt::format(" (\n        elementSize = {}\n        interpolation = \"vertex\"\n    )", coefficients));
    if (const Box& box = all_.extent; !box.empty())
      file_.write(fmt::format("    float3[] extent = [{}, {}]\n", tuple_of(cast<float>(box.min)),
                              tuple_of(cast<float>(box.max))));
    file_.write("}\n");
    all_.rounding.warn(name_, kTooFarForFloats, monitor_);
  }

 private:
  // A tile's part of an array.
  struct Block {
    std::string text;
    Box extent;
    Rounding rounding;

    void add(const std::string& item) { text.append(text.empty() ? "" : ", ").append(item); }
  };

  Stance choose_stance() {
    if (scene_.summary().georeference && scene_.summary().splats > 0) {
      with_context(name_, [&] { frame_.emplace(scene_); });
      return stance_on_earth(frame_->on_earth());
    }
    origin_ = choose_origin(scene_, name_, monitor_);
    Stance stance;
    stance.translation = stance.rotation * origin_ + Vec3d{};  // Adding 0 turns -0 into 0.
    return stance;
  }

  // Each array takes a pass over the scene, and a line for each tile.
  void write_array(const char* declaration, const std::function<void(const Splat&, Block&)>& add,
                   const std::string& metadata = {}) {
    file_.write(fmt::format("    {} = [", declaration));
    const char* separator = "";
    const std::uint64_t tiles = scene_.summary().tiles;
    process_in_order(
        tiles, "saving", Monitor(),
        [&](std::uint64_t tile) {
          std::vector<Splat> splats = checked_splats(scene_, tile, name_);
          if (frame_) with_context(name_, [&] { frame_->place(splats); });
          Block block;
          for (Splat& splat : splats) {
            splat.position = splat.position - origin_;
            add(splat, block);
          }
          return block;
        },
        [&](const Block& block) {
          file_.write(std::exchange(separator, ",\n        "));
          file_.write(block.text);
          all_.extent.include(block.extent);
          all_.rounding.add(block.rounding);
          monitor_.progress("saving", ++blocks_, kArrays * tiles);
        });
    file_.write("]" + metadata + "\n");
  }

  static constexpr int kArrays = 5;

  const SceneSource& scene_;
  OutputFile& file_;
  std::string name_;
  const Monitor& monitor_;
  std::optional<EarthFrame> frame_;
  Vec3d origin_;
  Block all_;
  std::uint64_t blocks_ = 0;
};

}  // namespace

void write_usd(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions&,
               const Monitor& monitor) {
  OutputFile file(path);
  check_export(scene.summary(), {.georeference = true}, file.name(), monitor);
  Writer(scene, file, monitor).write();
  file.commit();
}

}  // namespace msp
