// Blending a tile, a splat at a time. A pack is a small block of pixels, which wastes fewer lanes on a small
// splat than a row would.
#include <algorithm>
#include <bit>
#include <utility>

#include "backend/cpu/kernels.h"
#include "math/range.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/blend_kernels.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace msp::cpu::HWY_NAMESPACE {
namespace {

constexpr int kBlockPixels = std::max(kLanes, 8), kBlockWidth = 4, kBlockHeight = kBlockPixels / kBlockWidth;
constexpr int kBlocksAcross = kTileSide / kBlockWidth, kBlocksDown = kTileSide / kBlockHeight;
constexpr int kTilePixels = kTileSide * kTileSide;
// The walk takes this many splats at a time.
constexpr std::size_t kBatch = 16;

// A bit for each block of a tile, row by row.
using Blocks = std::uint32_t;
static_assert(kBlocksAcross * kBlocksDown <= 32);

// A value for each pixel of a tile, block by block.
struct alignas(64) TileValues : std::array<float, kTilePixels> {};

constexpr int place_of(int x, int y) {
  return (y / kBlockHeight * kBlocksAcross + x / kBlockWidth) * kBlockPixels +
         y % kBlockHeight * kBlockWidth + x % kBlockWidth;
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

// The column (axis 0) or row (axis 1) of each pixel within its tile.
constexpr TileValues coordinates(int axis) {
  TileValues values{};
  for (int y = 0; y < kTileSide; ++y) {
    for (int x = 0; x < kTileSide; ++x) values[place_of(x, y)] = float(axis == 0 ? x : y);
  }
  return values;
}
constexpr TileValues kColumns = coordinates(0), kRows = coordinates(1);

// Those with a pixel that has not ended.
Blocks open_blocks(const TileValues& transmittance) {
  Blocks open = 0;
  MSP_UNROLL
  for (int place = 0; place < kTilePixels; place += kLanes) {
    open |= Blocks{!none(is_open(load(&transmittance[place])))} << place / kBlockPixels;
  }
  return open;
}

// With its centre relative to that of the tile's first pixel.
Footprint<float> within(const Tile& tile, Footprint<float> f) {
  f.u -= float(tile.left) + 0.5F;
  f.v -= float(tile.top) + 0.5F;
  return f;
}

// Finds the blocks that each lane's ellipse meets. Knowing them ahead leaves the walk no branch that waits
// for arithmetic.
void find_blocks(const Footprint<Pack>& f, Blocks* blocks) {
  const hn::RebindToUnsigned<FloatTag> bits;
  const Pack reach = f.reach_squared(), per_a = Pack(1) / f.a;
  // The ellipse reaches farthest to the left at this dy, and to the right at its negative.
  const Pack leftmost = f.b * sqrt(reach / (f.b * f.b + f.c * f.c)) / f.c;
  const auto bit_of = [&](const Pack& column) {
    const Pack block = min(max(column * Pack(1.0 / kBlockWidth), Pack(0)), Pack(kBlocksAcross));
    return hn::Shl(hn::Set(bits, 1), hn::BitCast(bits, hn::ConvertTo(IntTag(), block.raw)));
  };
  auto found = hn::Zero(bits);
  for (int row = 0; row < kBlocksDown; ++row) {
    const Pack top = Pack(row * kBlockHeight) - f.v, bottom = top + Pack(kBlockHeight - 1);
    const auto nearest = [&](const Pack& dy) { return min(max(dy, top), bottom); };
    const auto room = [&](const Pack& dy) { return reach - f.c * dy * (f.c * dy); };
    const Pack left_dy = nearest(leftmost), right_dy = nearest(-leftmost);
    const Pack left = hn::Ceil((f.u - (f.b * left_dy + sqrt(max(room(left_dy), Pack(0)))) * per_a).raw);
    const Pack right = f.u - (f.b * right_dy - sqrt(max(room(right_dy), Pack(0)))) * per_a;
    const Mask meets = both(room(nearest(Pack(0))) >= Pack(0), right >= left);
    const auto run = hn::Sub(bit_of(right + Pack(kBlockWidth)), bit_of(left));
    found = hn::Or(found, hn::IfThenElseZero(hn::RebindMask(bits, meets.raw),
                                             hn::ShiftLeftSame(run, row * kBlocksAcross)));
  }
  hn::StoreU(found, bits, blocks);
}

struct Splat {
  Vec3<Pack> colour;  // Less the background. A plane is about the tile's first pixel.
  Pack depth;
  float u, v;  // From that pixel.
};

// What a splat draws in one pack of pixels. Footprint defines t and s.
struct Drawn {
  Layer<Pack> layer;
  Pack t, s;
  int place;
};

// Walks the tile's splats front to back, and hands the pass every pack that each may be drawn in. Returns
// how many splats it walked before every pixel had ended.
template <class Pass>
std::size_t walk(const Tile& tile, const Planes& planes, Pass& pass) {
  TileValues transmittance{};
  for_each_pixel(tile, planes.size,
                 [&](int place, int, int) { transmittance[place] = float(pass.takes(place)); });
  const auto hit_at = [&](std::size_t index) { return std::uint32_t(tile.keys[index]); };
  const auto record_at = [&](std::size_t index) { return &tile.records[tile.hits[hit_at(index)].record]; };

  std::array<Transposer<Footprint>, kBatch / kLanes> footprints;
  for (std::size_t first = 0; first < tile.keys.size(); first += kBatch) {
    const Blocks open = open_blocks(transmittance);
    if (open == 0) return first;
    const std::size_t count = std::min(kBatch, tile.keys.size() - first);
    std::array<const Record*, kBatch> records;
    for (std::size_t lane = 0; lane < count; ++lane) {
      records[lane] = record_at(first + lane);
      footprints[lane / kLanes].set(lane % kLanes, within(tile, records[lane]->footprint));
    }
    std::array<Blocks, kBatch> met;
    for (std::size_t lane = 0; lane < count; lane += kLanes) {
      find_blocks(footprints[lane / kLanes].packs(), &met[lane]);
    }

    for (std::size_t lane = 0; lane < count; ++lane) {
      if (const std::size_t next = first + lane + kBatch; next < tile.keys.size()) {
        __builtin_prefetch(record_at(next));
        if (next + kBatch < tile.keys.size()) __builtin_prefetch(&tile.hits[hit_at(next + kBatch)]);
      }
      const Record& record = *records[lane];
      const Footprint<float> f = within(tile, record.footprint);
      const Vec3f colour =
          Pass::kOfPlanes ? shifted_plane(record.colour, -f.u, -f.v) : record.colour - planes.background;
      const Splat splat{cast<Pack>(colour), Pack(f.depth), f.u, f.v};
      const Pack a(f.a), b(f.b), c(f.c), log2_opacity(f.log2_opacity);
      const Pack first_t(-f.a * f.u - f.b * f.v), first_s(-f.c * f.v);
      for (Blocks blocks = met[lane] & open; blocks != 0; blocks &= blocks - 1) {
        const int start = std::countr_zero(blocks) * kBlockPixels;
        for (int place = start; place < start + kBlockPixels; place += kLanes) {
          const Pack row = load(&kRows[place]);
          const Pack t = first_t + b * row + a * load(&kColumns[place]), s = first_s + c * row;
          Pack light = load(&transmittance[place]);
          pass.add(splat, {add_layer(alpha_of(log2_opacity - s * s - t * t), light), t, s, place});
          store(light, &transmittance[place]);
        }
      }
      pass.finish(splat, hit_at(first + lane));
    }
  }
  return tile.keys.size();
}

void accumulate(TileValues& values, int place, const Pack& more) {
  store(load(&values[place]) + more, &values[place]);
}

Vec3<Pack> load_each(const std::array<TileValues, 3>& values, int place) {
  return {load(&values[0][place]), load(&values[1][place]), load(&values[2][place])};
}

std::array<TileValues, 3> values_in(const Tile& tile, ImageSize size, const ColourPlanes& planes) {
  std::array<TileValues, 3> values{};
  for_each_pixel(tile, size, [&](int place, int x, int y) {
    for (int channel = 0; channel < 3; ++channel) values[channel][place] = planes[channel].row(y)[x];
  });
  return values;
}

// From what aim_of() gave.
RangeTarget<Pack> target_at(const std::array<TileValues, 3>& aims, int place) {
  const Vec3<Pack> aim = load_each(aims, place);
  return {aim.x, aim.y + load(&kColumns[place]), aim.z + load(&kRows[place])};
}

template <Blending kBlending>
struct ForwardPass {
  static constexpr bool kOfPlanes = kBlending >= Blending::median_plane;
  std::array<TileValues, 3> aims;  // For a plane's cost.
  std::array<TileValues, 3> colour{};
  DepthSums<TileValues> depths;

  bool takes(int place) const { return kBlending != Blending::plane_cost || aims[0][place] > 0; }

  void add(const Splat& splat, const Drawn& drawn) {
    const Pack& weight = drawn.layer.weight;
    if constexpr (kBlending == Blending::plane_cost) {
      accumulate(colour[0], drawn.place, weight * target_at(aims, drawn.place).agreement(splat.colour).cost);
    } else if constexpr (kBlending == Blending::median_plane) {
      Vec3<Pack> kept = load_each(colour, drawn.place);
      keep_median(splat.colour, drawn.layer.transmittance + weight, kept);
      for (int channel = 0; channel < 3; ++channel) store(kept[channel], &colour[channel][drawn.place]);
      accumulate(depths.alpha, drawn.place, weight);
    } else {
      for (int channel = 0; channel < 3; ++channel)
        accumulate(colour[channel], drawn.place, weight * splat.colour[channel]);
    }
    if constexpr (kBlending == Blending::with_depth) {
      float *alpha = &depths.alpha[drawn.place], *weighted = &depths.weighted[drawn.place];
      float* median = &depths.median[drawn.place];
      DepthSums<Pack> sums{load(alpha), load(weighted), load(median)};
      sums.add(weight, splat.depth);
      store(sums.alpha, alpha);
      store(sums.weighted, weighted);
      store(sums.median, median);
    }
  }
  void finish(const Splat& /*splat*/, std::uint32_t /*hit*/) {}
};

// Differentiates a splat's packs in a loop of their own. One loop for all is slower: its chain of dependent
// instructions is too long for a processor to overlap, and its sums do not fit the registers.
template <bool kPlanes>
struct BackwardPass {
  static constexpr bool kOfPlanes = kPlanes;
  SplatGradient<float>* hit_gradients = nullptr;
  std::array<TileValues, 3> gradient{};
  TileValues behind{};
  std::array<Drawn, kTilePixels / kLanes> packs;
  std::size_t pack_count = 0;

  bool takes(int place) const { return !kOfPlanes || gradient[0][place] > 0; }

  void add(const Splat& /*splat*/, const Drawn& drawn) {
    // By field, since GCC copies a whole struct through memory in pieces narrower than a pack.
    Drawn& kept = packs[pack_count++];
    kept.layer.transmittance.raw = drawn.layer.transmittance.raw;
    kept.layer.is_pliant.raw = drawn.layer.is_pliant.raw;
    kept.layer.weight.raw = drawn.layer.weight.raw;
    kept.t.raw = drawn.t.raw;
    kept.s.raw = drawn.s.raw;
    kept.place = drawn.place;
  }

  void finish(const Splat& splat, std::uint32_t hit) {
    SplatGradient<Pack> sums;
    auto& [f, colour, weight, magnitude] = sums;
    for (const auto& [layer, t, s, place] : std::span(packs).first(std::exchange(pack_count, 0))) {
      Vec3<Pack> d_pixel = load_each(gradient, place);
      Pack shade = dot(splat.colour, d_pixel);
      if constexpr (kOfPlanes) {
        const RangeTarget<Pack> target = target_at(gradient, place);
        const auto [cost, pull] = target.agreement(splat.colour);
        shade = cost;
        d_pixel = target.pull_factors() * pull;
      }
      Pack remaining = load(&behind[place]);
      const Pack g = layer_backward(layer, shade, remaining), gt = g * t, gs = g * s;
      store(remaining, &behind[place]);
      f = {f.g + g, f.t + gt, f.s + gs, f.tt + gt * t, f.ts + gt * s, f.ss + gs * s};
      colour = colour + d_pixel * layer.weight;
      weight += layer.weight;
      magnitude += abs(g);
    }
    if constexpr (kOfPlanes) colour = shifted_plane_backward(colour, Pack(-splat.u), Pack(-splat.v));
    hit_gradients[hit] = std::bit_cast<SplatGradient<float>>(sum_each(
        std::array{f.g, f.t, f.s, f.tt, f.ts, f.ss, colour.x, colour.y, colour.z, weight, magnitude}));
  }
};

template <Blending kBlending>
HWY_FLATTEN void blend_for(const Tile& tile, Planes& planes) {
  ForwardPass<kBlending> pass;
  if constexpr (kBlending == Blending::plane_cost) pass.aims = values_in(tile, planes.size, planes.gradient);
  walk(tile, planes, pass);
  for_each_pixel(tile, planes.size, [&](int place, int x, int y) {
    Vec3f colour =
        planes.background + Vec3f{pass.colour[0][place], pass.colour[1][place], pass.colour[2][place]};
    if constexpr (kBlending == Blending::median_plane) {
      colour =
          pass.depths.alpha[place] < 0.5F ? Vec3f{} : shifted_plane(colour, kColumns[place], kRows[place]);
      planes.median_depth.row(y)[x] = colour.x;
    }
    for (int channel = 0; channel < 3; ++channel) planes.colour[channel].row(y)[x] = colour[channel];
    if constexpr (kBlending == Blending::with_depth) {
      const auto& [alpha, weighted, median] = pass.depths;
      const PixelDepths depths = depths_of({alpha[place], weighted[place], median[place]});
      planes.alpha.row(y)[x] = depths.alpha;
      planes.depth.row(y)[x] = depths.expected;
      planes.median_depth.row(y)[x] = depths.median;
    }
  });
}

template <bool kOfPlanes>
HWY_FLATTEN void blend_backward_for(const Tile& tile, const Planes& planes,
                                    SplatGradient<float>* hit_gradients) {
  BackwardPass<kOfPlanes> pass;
  pass.hit_gradients = hit_gradients;
  for_each_pixel(tile, planes.size, [&](int place, int x, int y) {
    for (int channel = 0; channel < 3; ++channel) {
      const float gradient = planes.gradient[channel].row(y)[x];
      pass.gradient[channel][place] = gradient;
      pass.behind[place] +=
          (kOfPlanes ? 1 : gradient) * (planes.colour[channel].row(y)[x] - planes.background[channel]);
    }
  });
  for (const std::uint64_t hidden : tile.keys.subspan(walk(tile, planes, pass)))
    hit_gradients[std::uint32_t(hidden)] = {};
}

}  // namespace

void blend_tile(const Tile& tile, Blending blending, Planes& planes) {
  // In the order of Blending.
  constexpr std::array kBlends{blend_for<Blending::colour_alone>, blend_for<Blending::with_depth>,
                               blend_for<Blending::colour_alone>, blend_for<Blending::median_plane>,
                               blend_for<Blending::plane_cost>};
  kBlends[std::size_t(blending)](tile, planes);
}

void blend_tile_backward(const Tile& tile, Blending blending, const Planes& planes,
                         SplatGradient<float>* hit_gradients) {
  (blending == Blending::plane_cost ? blend_backward_for<true> : blend_backward_for<false>)(tile, planes,
                                                                                            hit_gradients);
}

}  // namespace msp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace msp::cpu {

HWY_EXPORT(blend_tile);
HWY_EXPORT(blend_tile_backward);

void blend_tile(const Tile& tile, Blending blending, Planes& planes) {
  HWY_DYNAMIC_DISPATCH(blend_tile)(tile, blending, planes);
}

void blend_tile_backward(const Tile& tile, Blending blending, const Planes& planes,
                         SplatGradient<float>* hit_gradients) {
  HWY_DYNAMIC_DISPATCH(blend_tile_backward)(tile, blending, planes, hit_gradients);
}

}  // namespace msp::cpu
#endif
