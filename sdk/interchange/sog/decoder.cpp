#include "interchange/sog/decoder.h"

#include <numbers>

#include "core/error.h"
#include "interchange/intake.h"
#include "interchange/values.h"

namespace msp::sog {
namespace {

// The pixels of one entry of the palette.
std::uint64_t entry_width(int sh_degree) { return sh_coefficients(sh_degree) - 1; }

Quat<float> rotation_of_three_parts(Pixel pixel) {
  SmallestThree three{pixel.a % 4U};
  for (int i = 0; i < 3; ++i) three.others[i] = signed_value(pixel[i], 255);
  const auto [w, x, y, z] = all_four(three);
  return {pixel.a >= kQuatTag ? w : NAN, x, y, z};
}

// The pixel is a vector along the axis, whose length is the angle in half turns.
Quat<float> rotation_of_axis(Pixel pixel) {
  const Vec3d turn = Vec3d{pixel.r - 128.0, pixel.g - 128.0, pixel.b - 128.0} * (1.0 / 127);
  const double half_turns = length(turn), half_angle = half_turns * std::numbers::pi / 2;
  const Vec3f axis = cast<float>(half_turns > 0 ? turn * (std::sin(half_angle) / half_turns) : turn);
  return {float(std::cos(half_angle)), axis.x, axis.y, axis.z};
}

}  // namespace

Decoder::Decoder(const Meta& meta, std::vector<Picture> pictures)
    : meta_(meta), pictures_(std::move(pictures)) {
  if (pictures_.size() <= centroids) return;
  const Picture& palette = pictures_[centroids];
  const auto width = [&] { return kEntriesPerRow * entry_width(stored_sh_degree_); };
  while (stored_sh_degree_ < kMaxStoredShDegree && width() < palette.width) ++stored_sh_degree_;
  if (width() != palette.width || meta.sh_degree.value_or(stored_sh_degree_) != unsigned(stored_sh_degree_))
    fail(Status::corrupt, "its SH palette is {} pixels wide, which does not suit its bands", palette.width);
  const std::uint64_t room = kEntriesPerRow * palette.height;
  entries_ = meta.entries.value_or(room);
  if (entries_ > room) fail(Status::corrupt, "its SH palette holds {} entries, not {}", room, entries_);
}

std::uint64_t Decoder::count_more_than_opaque() const {
  if (meta_.version < 3) return 0;
  return std::ranges::count_if(std::span(pictures_[sh0].pixels).first(meta_.count),
                               [](Pixel pixel) { return pixel.a > kOpaqueInVersion3; });
}

void Decoder::decode(std::uint64_t index, Splat& splat) const {
  const auto pixel = [&](Layer layer) { return pictures_[layer].pixels[index]; };
  for (int axis = 0; axis < 3; ++axis) {
    splat.position[axis] = meta_.position(axis, pixel(means_low)[axis] | pixel(means_high)[axis] << 8);
    splat.log_scale[axis] = meta_.log_scale[axis][pixel(scales)[axis]];
    splat.sh[0][axis] = meta_.base_colour[axis][pixel(sh0)[axis]];
  }
  if (meta_.flat) splat.log_scale.z = kFlatLogScale;
  splat.opacity = meta_.opacity[pixel(sh0).a];
  splat.rotation = meta_.version < 3 ? rotation_of_three_parts(pixel(quats)) : rotation_of_axis(pixel(quats));
  if (stored_sh_degree_ > 0) decode_sh(pixel(labels), splat);
}

void Decoder::decode_sh(Pixel label, Splat& splat) const {
  const std::uint64_t entry = label.r | label.g << 8 | (meta_.version < 3 ? 0 : label.b << 16);
  if (entry >= entries_) {
    splat.sh[1].x = NAN;
    return;
  }
  for (std::uint64_t k = 0; k < entry_width(std::min(stored_sh_degree_, kMaxShDegree)); ++k) {
    const Pixel codes = pictures_[centroids].pixels[entry * entry_width(stored_sh_degree_) + k];
    splat.sh[k + 1] = {meta_.sh[codes.r], meta_.sh[codes.g], meta_.sh[codes.b]};
  }
}

}  // namespace msp::sog
