#include "interchange/gltf/primitive.h"

#include "core/text.h"
#include "interchange/gltf/layout.h"
#include "interchange/spz/stream.h"
#include "interchange/values.h"

namespace msp::gltf {
namespace {

enum Slot : std::uint8_t { kPositions, kRotations, kScales, kOpacities, kFirstSh };

// The base colour exactly, and its change with the view to first order.
void convert_to_srgb(Splat& splat) {
  constexpr double kStep = 0.01;
  for (int channel = 0; channel < 3; ++channel) {
    const double linear = base_colour(splat.sh[0][channel]);
    const double slope = (srgb_of(linear + kStep) - srgb_of(linear)) / kStep;
    for (Vec3f& coefficient : splat.sh) coefficient[channel] *= float(slope);
    splat.sh[0][channel] = base_coefficient(float(srgb_of(linear)));
  }
}

// One of `choices`, which is the first if it is absent.
std::string_view choice_of(const json::Value& object, const char* key,
                           std::initializer_list<std::string_view> choices) {
  if (json::find(object, key) == nullptr) return *choices.begin();
  const std::string& text = json::text(object, key);
  if (std::ranges::find(choices, text) == choices.end())
    fail(Status::unsupported, "its {} is \"{}\", not \"{}\"", key, printable(text), *choices.begin());
  return text;
}

}  // namespace

Primitive::Primitive(Document& document, const json::Value& primitive) {
  if (json::count(primitive, "mode") != kPointsMode)
    fail(Status::corrupt, "it has splats, and its mode is not points");
  const json::Value &extension = child(child(primitive, "extensions"), kSplatting),
                    &attributes = child(primitive, "attributes");
  choice_of(extension, "kernel", {kKernel});
  is_linear_ = choice_of(extension, "colorSpace", {kSrgb, kLinear}) == kLinear;
  if (const json::Value* compression = json::find(child(extension, "extensions"), kSpzCompression)) {
    const std::uint64_t listed =
        document.with("accessors", json::count(attributes, kPosition),
                      [](const json::Value& accessor) { return json::count(accessor, "count"); });
    document.with("bufferViews", json::count(*compression, "bufferView"),
                  [&](const json::Value& view) { open_spz(document.bytes(view), listed); });
  } else {
    open_attributes(document, attributes);
  }
}

void Primitive::open_spz(const ByteRange& bytes, std::uint64_t listed) {
  const spz::Header header = spz::read_header(bytes);
  if (header.count != listed)
    fail(Status::corrupt, "it holds {} splats, and {} are listed", header.count, listed);
  count_ = header.count;
  sh_degree_ = header.sh_degree;
  is_antialiased_ = (header.flags & spz::kAntialiased) != 0;
  spz_ = bytes;
}

void Primitive::open_attributes(Document& document, const json::Value& attributes) {
  const auto open = [&](const std::string& name, int components) {
    document.with("accessors", json::count(attributes, name.c_str()), [&](const json::Value& accessor) {
      const std::uint64_t count = accessors_.emplace_back(document, accessor, components).count();
      count_ = accessors_.front().count();
      if (count != count_) fail(Status::corrupt, "it has {} elements, for {} positions", count, count_);
    });
  };
  open(kPosition, 3);
  open(kRotation, 4);
  open(kScale, 3);
  open(kOpacity, 1);
  for (int k = 1; k < sh_coefficients(kMaxStoredShDegree); ++k) {
    if (attributes.contains(sh_attribute(k))) sh_degree_ = int(std::sqrt(k));
  }
  for (int k = 0; k < sh_coefficients(std::min(sh_degree_, kMaxShDegree)); ++k) open(sh_attribute(k), 3);
}

void Primitive::decode(std::uint64_t first, std::span<Splat> splats) const {
  for (std::size_t slot = 0; slot < accessors_.size(); ++slot) {
    const auto elements = accessors_[slot].read(first, splats.size());
    for (std::size_t index = 0; index < splats.size(); ++index) {
      const auto [x, y, z, w] = elements[index];
      Splat& splat = splats[index];
      switch (slot) {
        case kPositions:
          splat.position = {x, y, z};
          break;
        case kRotations:
          splat.rotation = {w, x, y, z};
          break;
        case kScales:
          splat.log_scale = {log_scale_of(x), log_scale_of(y), log_scale_of(z)};
          break;
        case kOpacities:
          splat.opacity = x >= 0 && x <= 1 ? logit_of(x) : NAN;
          break;
        default:
          splat.sh[slot - kFirstSh] = {x, y, z};
      }
    }
  }
}

void Primitive::feed(Intake& intake, const std::function<void(std::span<Splat>)>& place,
                     const Monitor& monitor) const {
  const auto finish = [&](std::span<Splat> splats) {
    if (is_linear_) std::ranges::for_each(splats, convert_to_srgb);
    place(splats);
  };
  if (spz_) return spz::Stream(*spz_, monitor).feed(intake, finish);
  intake.read(count_, [&](std::uint64_t first, std::span<Splat> splats) {
    decode(first, splats);
    finish(splats);
  });
}

}  // namespace msp::gltf
