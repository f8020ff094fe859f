// Blending a tile, a splat at a time. A pack is a small block of pixels, which wastes fewer lanes on a small
// splat than a row would.
#include <algorithm>

#include "backend/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/blend_kernels.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace msp::cpu::HWY_NAMESPACE {
namespace {

constexpr int kBlockWidth = std::min(kLanes, 4), kBlockHeight = kLanes / kBlockWidth;
constexpr int kBlocksAcross = kTileSide / kBlockWidth;
constexpr int kTilePixels = kTileSide * kTileSide;
// How often the walk checks whether every pixel has ended, and how far ahead it fetches records.
constexpr std::size_t kCheckInterval = 16, kPrefetchDistance = 6;

// A value for each pixel of a tile, block by block.
struct alignas(64) TileValues : std::array<float, kTilePixels> {};

constexpr int place_of(int x, int y) {
  return (y / kBlockHeight * kBlocksAcross + x / kBlockWidth) * kLanes + y % kBlockHeight * kBlockWidth +
         x % kBlockWidth;
}

// Calls visit(place in TileValues, x, y) for each of the tile's pixels that lies within the image.
template <class Visit>
void for_each_pixel(const Tile& tile, ImageSize size, const Visit& visit) {
  const int width = std::min(kTileSide, int(size.width) - tile.left);
  const int height = std::min(kTileSide, int(size.height) - tile.top);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) visit(place_of(x, y), tile.left + x, tile.top + y);
  }
}

bool all_ended(const TileValues& transmittance) {
  Pack total(0);
  for (int place = 0; place < kTilePixels; place += kLanes) total += load(&transmittance[place]);
  return none(total > Pack(0));
}

// Walks the tile's splats front to back. For each it makes a Pass::Splat, and hands that every block the
// splat is drawn in. Returns how many splats it walked before every pixel had ended.
template <class Pass>
std::size_t walk(const Tile& tile, const Planes& planes, Pass& pass) {
  TileValues transmittance{};
  for_each_pixel(tile, planes.size, [&](int place, int, int) { transmittance[place] = 1; });
  std::array<float, kLanes> columns, rows;
  for (int lane = 0; lane < kLanes; ++lane) {
    const int column = lane % kBlockWidth, row = lane / kBlockWidth;
    columns[lane] = float(column) + 0.5F;
    rows[lane] = float(row) + 0.5F;
  }

  for (std::size_t index = 0; index < tile.keys.size(); ++index) {
    if (index % kCheckInterval == 0 && all_ended(transmittance)) return index;
    if (index + kPrefetchDistance < tile.keys.size()) {
      __builtin_prefetch(
          &tile.records[tile.hits[std::uint32_t(tile.keys[index + kPrefetchDistance])].record]);
    }
    const auto hit = std::uint32_t(tile.keys[index]);
    const Record& record = tile.records[tile.hits[hit].record];
    const Footprint<float>& f = record.footprint;
    const int left = std::max(record.pixels.left - tile.left, 0) & -kBlockWidth;
    const int top = std::max(record.pixels.top - tile.top, 0) & -kBlockHeight;
    const int right = std::min(record.pixels.right - tile.left, kTileSide - 1);
    const int bottom = std::min(record.pixels.bottom - tile.top, kTileSide - 1);

    typename Pass::Splat splat(cast<Pack>(record.colour - planes.background), f.depth);
    const Pack first_dx = load(columns.data()) + Pack(float(tile.left + left) - f.u);
    Pack dy = load(rows.data()) + Pack(float(tile.top + top) - f.v);
    for (int y = top; y <= bottom; y += kBlockHeight, dy += Pack(kBlockHeight)) {
      const Pack s = Pack(f.c) * dy, peak = Pack(f.log2_opacity) - s * s;
      Pack t = Pack(f.a) * first_dx + Pack(f.b) * dy;
      int place = place_of(left, y);
      for (int x = left; x <= right; x += kBlockWidth, place += kLanes, t += Pack(f.a * kBlockWidth)) {
        Pack light = load(&transmittance[place]);
        const Pack log2_alpha = peak - t * t;
        if (none(both(log2_alpha >= Pack(kMinLog2Alpha), light > Pack(0)))) continue;
        pass.add(splat, place, add_layer(log2_alpha, light), t, s);
        store(light, &transmittance[place]);
      }
    }
    pass.finish(splat, hit);
  }
  return tile.keys.size();
}

void accumulate(TileValues& values, int place, const Pack& more) {
  store(load(&values[place]) + more, &values[place]);
}

template <Purpose kPurpose>
struct ForwardPass {
  struct Splat {
    Vec3<Pack> colour;
    float depth;
    Splat(const Vec3<Pack>& splat_colour, float splat_depth) : colour(splat_colour), depth(splat_depth) {}
  };

  std::array<TileValues, 3> colour{};
  TileValues alpha{}, depth{};

  void add(const Splat& splat, int place, const Layer<Pack>& layer, const Pack& /*t*/, const Pack& /*s*/) {
    for (int channel = 0; channel < 3; ++channel)
      accumulate(colour[channel], place, layer.weight * splat.colour[channel]);
    if constexpr (kPurpose == Purpose::rendering) {
      accumulate(alpha, place, layer.weight);
      accumulate(depth, place, layer.weight * Pack(splat.depth));
    }
  }
  void finish(const Splat& /*splat*/, std::uint32_t /*hit*/) {}
};

struct BackwardPass {
  struct Splat {
    Vec3<Pack> colour;
    SplatGradient<Pack> sums;
    Splat(const Vec3<Pack>& splat_colour, float /*depth*/) : colour(splat_colour) {}
  };

  SplatGradient<float>* hit_gradients;
  std::array<TileValues, 3> gradient{};
  TileValues behind{};

  void add(Splat& splat, int place, const Layer<Pack>& layer, const Pack& t, const Pack& s) {
    const Vec3<Pack> d_pixel{load(&gradient[0][place]), load(&gradient[1][place]), load(&gradient[2][place])};
    Pack remaining = load(&behind[place]);
    const Pack g = layer_backward(layer, dot(splat.colour, d_pixel), remaining), gt = g * t, gs = g * s;
    store(remaining, &behind[place]);
    SplatGradient<Pack>& sums = splat.sums;
    FootprintGradient<Pack>& f = sums.footprint;
    f = {f.g + g, f.t + gt, f.s + gs, f.tt + gt * t, f.ts + gt * s, f.ss + gs * s};
    sums.colour = sums.colour + d_pixel * layer.weight;
    sums.weight += layer.weight;
    sums.magnitude += abs(g);
  }

  void finish(const Splat& splat, std::uint32_t hit) const {
    const auto& [f, colour, weight, magnitude] = splat.sums;
    hit_gradients[hit] = {{sum(f.g), sum(f.t), sum(f.s), sum(f.tt), sum(f.ts), sum(f.ss)},
                          {sum(colour.x), sum(colour.y), sum(colour.z)},
                          sum(weight),
                          sum(magnitude)};
  }
};

template <Purpose kPurpose>
HWY_FLATTEN void blend_for(const Tile& tile, Planes& planes) {
  ForwardPass<kPurpose> pass;
  walk(tile, planes, pass);
  for_each_pixel(tile, planes.size, [&](int place, int x, int y) {
    for (int channel = 0; channel < 3; ++channel) {
      planes.colour[channel].row(y)[x] = planes.background[channel] + pass.colour[channel][place];
    }
    if constexpr (kPurpose == Purpose::rendering) {
      planes.alpha.row(y)[x] = pass.alpha[place];
      planes.depth.row(y)[x] = expected_depth(pass.depth[place], pass.alpha[place]);
    }
  });
}

}  // namespace

void blend_tile(const Tile& tile, Purpose purpose, Planes& planes) {
  if (purpose == Purpose::rendering) {
    blend_for<Purpose::rendering>(tile, planes);
  } else {
    blend_for<Purpose::training>(tile, planes);
  }
}

HWY_FLATTEN void blend_tile_backward(const Tile& tile, const Planes& planes,
                                     SplatGradient<float>* hit_gradients) {
  BackwardPass pass{hit_gradients};
  for_each_pixel(tile, planes.size, [&](int place, int x, int y) {
    for (int channel = 0; channel < 3; ++channel) {
      const float gradient = planes.gradient[channel].row(y)[x];
      pass.gradient[channel][place] = gradient;
      pass.behind[place] += gradient * (planes.colour[channel].row(y)[x] - planes.background[channel]);
    }
  });
  for (const std::uint64_t hidden : tile.keys.subspan(walk(tile, planes, pass)))
    hit_gradients[std::uint32_t(hidden)] = {};
}

}  // namespace msp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace msp::cpu {

HWY_EXPORT(blend_tile);
HWY_EXPORT(blend_tile_backward);

void blend_tile(const Tile& tile, Purpose purpose, Planes& planes) {
  HWY_DYNAMIC_DISPATCH(blend_tile)(tile, purpose, planes);
}

void blend_tile_backward(const Tile& tile, const Planes& planes, SplatGradient<float>* hit_gradients) {
  HWY_DYNAMIC_DISPATCH(blend_tile_backward)(tile, planes, hit_gradients);
}

}  // namespace msp::cpu
#endif
