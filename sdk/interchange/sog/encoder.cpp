#include "interchange/sog/encoder.h"

#include "interchange/outlet.h"
#include "interchange/ply/comments.h"
#include "interchange/sog/codebook.h"
#include "interchange/sog/palette.h"
#include "interchange/values.h"
#include "scene/in_order.h"

namespace msp::sog {
namespace {

constexpr std::uint64_t kMostSampled = 1 << 19;
// An entry of the palette takes as many bytes as three splats.
constexpr std::uint64_t kSplatsPerEntry = 8, kFewestEntries = 256;
// Far beyond any log scale or coefficient that makes sense, and small enough to sum the squares of.
constexpr float kLargestValue = 1000;

float held(float value) { return std::clamp(value, -kLargestValue, kLargestValue); }

void append(const Vec3f& vector, std::vector<float>& values) {
  values.insert(values.end(), {held(vector.x), held(vector.y), held(vector.z)});
}

void append(const std::vector<float>& more, std::vector<float>& values) {
  values.insert(values.end(), more.begin(), more.end());
}

struct Sample {
  std::vector<float> log_scales, base_colours, sh;
};

// Splats at even steps, and the extremes of each tile, so that rare values are not cut short.
Sample sample_tile(const std::vector<Splat>& splats, std::size_t step, int rest) {
  Sample sample;
  Box log_scales, base_colours;
  for (std::size_t i = 0; i < splats.size(); ++i) {
    const Splat& splat = splats[i];
    log_scales.include(cast<double>(splat.log_scale));
    base_colours.include(cast<double>(splat.sh[0]));
    if (i % step != 0) continue;
    append(splat.log_scale, sample.log_scales);
    append(splat.sh[0], sample.base_colours);
    for (int k = 1; k <= rest; ++k) append(splat.sh[k], sample.sh);
  }
  if (step > 1) {
    for (const Vec3d& end : {log_scales.min, log_scales.max}) append(cast<float>(end), sample.log_scales);
    for (const Vec3d& end : {base_colours.min, base_colours.max})
      append(cast<float>(end), sample.base_colours);
  }
  return sample;
}

// A near square whose sides are multiples of 4, where WebP allows.
Picture picture_for(std::uint64_t splats) {
  const auto side = [](double least) {
    return std::clamp<std::uint64_t>(4 * std::ceil(least / 4), 4, kMaxSide);
  };
  const std::uint64_t width = side(std::sqrt(double(splats)));
  return {width, side(double(splats) / double(width))};
}

class Encoder {
 public:
  Encoder(const SceneSource& scene, const std::string& name, const Monitor& monitor)
      : scene_(scene),
        name_(name),
        monitor_(monitor),
        origin_(choose_origin(scene, name, monitor)),
        rest_(scene.summary().splats > 0 ? sh_coefficients(scene.summary().appearance.sh_degree) - 1 : 0) {}

  Encoded run() && {
    describe_scene();
    fit_to_sample();
    pictures_.assign(palette_ ? labels + 1 : sh0 + 1, picture_for(meta_.count));
    process_in_order(
        scene_.summary().tiles, "saving", monitor_,
        [&](std::uint64_t tile) { return encode_tile(checked_splats(scene_, tile, name_)); },
        [&](const Block& block) { place(block); });
    rounding_.warn(name_, "the scene is too large for the 16 bits of its positions", monitor_);
    if (palette_) pictures_.push_back(draw_palette());
    return {std::move(meta_), std::move(pictures_)};
  }

 private:
  struct Block {
    std::vector<std::array<Pixel, labels + 1>> pixels;
    std::vector<float> sh;
    Rounding rounding;
  };

  std::size_t dimensions() const { return 3 * std::size_t(rest_); }

  void describe_scene() {
    const SceneSummary& summary = scene_.summary();
    meta_.count = summary.splats;
    ply::Remarks remarks{summary.appearance, origin_, summary.georeference};
    meta_.antialiased = std::exchange(remarks.appearance.antialiased, false);
    meta_.comments = ply::list_comments(remarks);
    meta_.means = {{}, {}};
    for (int axis = 0; axis < 3 && summary.splats > 0; ++axis) {
      meta_.means.min[axis] = squeezed(summary.centres.min[axis] - origin_[axis]);
      meta_.means.max[axis] = squeezed(summary.centres.max[axis] - origin_[axis]);
    }
  }

  void fit_to_sample() {
    const std::size_t step = meta_.count / kMostSampled + 1;
    Sample all;
    process_in_order(
        scene_.summary().tiles, "sampling splats", monitor_,
        [&](std::uint64_t tile) { return sample_tile(checked_splats(scene_, tile, name_), step, rest_); },
        [&](const Sample& sample) {
          append(sample.log_scales, all.log_scales);
          append(sample.base_colours, all.base_colours);
          append(sample.sh, all.sh);
        });
    meta_.log_scale.fill(fit_codebook(std::move(all.log_scales)));
    meta_.base_colour.fill(fit_codebook(std::move(all.base_colours)));
    if (rest_ == 0) return;
    palette_.emplace(all.sh, dimensions(),
                     std::clamp(meta_.count / kSplatsPerEntry, kFewestEntries, kMaxEntries), monitor_);
    sh_sums_.resize(palette_->size() * dimensions());
    uses_.resize(palette_->size());
  }

  Block encode_tile(const std::vector<Splat>& splats) const {
    Block block;
    block.sh.reserve(splats.size() * dimensions());
    for (const Splat& splat : splats) {
      auto& pixels = block.pixels.emplace_back();
      const SmallestThree three = smallest_three(unit_quaternion(splat.rotation));
      const Vec3d exact = splat.position - origin_;
      Vec3d stored;
      for (int axis = 0; axis < 3; ++axis) {
        const double size = meta_.means.size()[axis];
        const double share = size > 0 ? (squeezed(exact[axis]) - meta_.means.min[axis]) / size : 0;
        const std::uint32_t code = nearest_code(share * kMostPositionCode, kMostPositionCode);
        stored[axis] = meta_.position(axis, code);
        pixels[means_low][axis] = std::uint8_t(code);
        pixels[means_high][axis] = std::uint8_t(code >> 8);
        pixels[quats][axis] = std::uint8_t(signed_code(three.others[axis], 255));
        pixels[scales][axis] = code_of(splat.log_scale[axis], meta_.log_scale[axis]);
        pixels[sh0][axis] = code_of(splat.sh[0][axis], meta_.base_colour[axis]);
      }
      block.rounding.add(exact, stored, splat.log_scale);
      pixels[quats].a = std::uint8_t(kQuatTag + three.largest);
      pixels[sh0].a = std::uint8_t(nearest_code(255 * opacity_of(splat.opacity), 255));
      if (!palette_) continue;
      for (int k = 1; k <= rest_; ++k) append(splat.sh[k], block.sh);
      const std::uint32_t entry = palette_->find(&block.sh[block.sh.size() - dimensions()]);
      pixels[labels] = {.g = std::uint8_t(entry >> 8), .r = std::uint8_t(entry)};
    }
    return block;
  }

  void place(const Block& block) {
    const float* sh = block.sh.data();
    for (const auto& pixels : block.pixels) {
      for (std::size_t layer = 0; layer < pictures_.size(); ++layer)
        pictures_[layer].pixels.at(placed_) = pixels[layer];
      ++placed_;
      if (!palette_) continue;
      const std::size_t entry = pixels[labels].r | pixels[labels].g << 8;
      ++uses_[entry];
      for (std::size_t d = 0; d < dimensions(); ++d) sh_sums_[entry * dimensions() + d] += *sh++;
    }
    rounding_.add(block.rounding);
  }

  // An entry is the mean of all the splats that use it, and not only of those in the sample.
  Picture draw_palette() {
    std::vector<float> means(sh_sums_.size());
    for (std::size_t i = 0; i < means.size(); ++i)
      means[i] = float(sh_sums_[i] / std::max(uses_[i / dimensions()], 1U));
    meta_.sh = fit_codebook(means);
    meta_.sh_degree = scene_.summary().appearance.sh_degree;
    meta_.entries = uses_.size();
    Picture picture(kEntriesPerRow * rest_, (uses_.size() + kEntriesPerRow - 1) / kEntriesPerRow);
    for (std::size_t i = 0; i < means.size(); ++i)
      picture.pixels[i / 3][int(i % 3)] = code_of(means[i], meta_.sh);
    return picture;
  }

  const SceneSource& scene_;
  const std::string& name_;
  const Monitor& monitor_;
  Vec3d origin_;
  int rest_;  // The SH coefficients of a channel above degree 0.
  Meta meta_;
  std::optional<Palette> palette_;
  std::vector<Picture> pictures_;
  std::uint64_t placed_ = 0;
  std::vector<double> sh_sums_;
  std::vector<std::uint32_t> uses_;
  Rounding rounding_;
};

}  // namespace

Encoded encode(const SceneSource& scene, const std::string& name, const Monitor& monitor) {
  return Encoder(scene, name, monitor).run();
}

}  // namespace msp::sog
