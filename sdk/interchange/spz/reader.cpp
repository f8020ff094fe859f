#include "core/error.h"
#include "interchange/half_turn.h"
#include "interchange/spz.h"
#include "interchange/spz/stream.h"
#include "scene/transform.h"

namespace msp::spz {
namespace {

constexpr std::uint32_t kUnstated = 0, kRub = 4, kSystems = 16;

// From a system that the extension names to ours. Less one, its number has a bit for each of: x is right; y,
// or else z, is up; the third axis is forward, or else back; and the vertical axis is z.
Transform from_system(std::uint32_t system) {
  const auto sign = [bits = system - 1](int bit) { return (bits >> bit & 1) != 0 ? 1.0 : -1.0; };
  if (sign(3) < 0) return {{{sign(0), 0, 0}, {0, -sign(1), 0}, {0, 0, sign(2)}}, {}};
  return {{{sign(0), 0, 0}, {0, 0, -sign(1)}, {0, -sign(2), 0}}, {}};
}

}  // namespace
}  // namespace msp::spz

namespace msp {

std::shared_ptr<const SceneSource> read_spz(const Input& input, const OpenOptions& options,
                                            const Monitor& monitor) {
  const ByteSource& source = *input.bytes;
  const std::string& name = source.name();
  spz::Stream stream({&source, 0, source.size()}, monitor);
  const spz::Header header = stream.header();
  const Appearance appearance{.sh_degree = usable_sh_degree(header.sh_degree, name, monitor),
                              .antialiased = (header.flags & spz::kAntialiased) != 0};
  const std::uint32_t system = stream.stated_axes().value_or(spz::kUnstated);
  const bool obeys = options.spz_axes != SpzAxes::ply,
             is_usual = system == spz::kUnstated || system == spz::kRub;
  if (obeys && system > spz::kSystems)
    monitor.warn(
        fmt::format("{}: it states coordinate system {}, and is loaded in those axes", name, system));
  if (stream.has_georeference()) monitor.warn(name + ": ignoring its georeference");
  const HalfTurn turn = obeys && is_usual ? kRightUpBack : HalfTurn{};
  Intake intake(name, header.count, appearance.sh_degree, options.workspace, monitor);
  std::move(stream).feed(
      intake, [&](std::span<Splat> splats) { std::ranges::transform(splats, splats.begin(), turn); });
  std::shared_ptr<const SceneSource> scene =
      std::move(intake).finish({.appearance = appearance, .bytes_read = source.size()});
  if (!obeys || is_usual || system > spz::kSystems) return scene;
  return transform_scene(scene, spz::from_system(system), monitor);
}

}  // namespace msp
