#include "core/error.h"
#include "interchange/half_turn.h"
#include "interchange/spz.h"
#include "interchange/spz/stream.h"

namespace msp::spz {
namespace {

HalfTurn axes_of(const Stream& stream, SpzAxes wanted, const std::string& name, const Monitor& monitor) {
  // Of the sixteen systems that the extension can name, those that are a half turn from ours.
  enum : std::uint8_t { kUnstated = 0, kLdb = 1, kRub = 4, kRdf = 6, kLuf = 7 };
  if (wanted == SpzAxes::ply) return {};
  switch (const std::uint32_t stated = stream.stated_axes().value_or(kUnstated)) {
    case kUnstated:
    case kRub:
      return kRightUpBack;
    case kLuf:
      return kLeftUpForward;
    case kLdb:
      return {{-1, 1, -1}};
    case kRdf:
      return {};
    default:
      monitor.warn(
          fmt::format("{}: it states coordinate system {}, and is loaded in those axes", name, stated));
      return {};
  }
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
  const HalfTurn turn = spz::axes_of(stream, options.spz_axes, name, monitor);
  Intake intake(name, header.count, appearance.sh_degree, options.workspace, monitor);
  std::move(stream).feed(
      intake, [&](std::span<Splat> splats) { std::ranges::transform(splats, splats.begin(), turn); });
  return std::move(intake).finish({.appearance = appearance, .bytes_read = source.size()});
}

}  // namespace msp
