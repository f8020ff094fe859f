// Pack: a SIMD vector of floats with the operations that math/scalar.h lists. Highway compiles this once for
// each instruction set, hence the toggling guard.
//
// The operations are inline but not always_inline. The templates of math/ belong to no instruction set, so
// these can only be inlined into them after they have themselves been inlined into a kernel.
#if defined(MSP_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSP_PACK_INL_H
#undef MSP_PACK_INL_H
#else
#define MSP_PACK_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cstring>
#include <numbers>

#include "math/layout.h"

HWY_BEFORE_NAMESPACE();
namespace msp::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::RebindToSigned<FloatTag>;
inline constexpr int kLanes = int(hn::MaxLanes(FloatTag()));

struct Pack {
  hn::Vec<FloatTag> raw;

  Pack() = default;
  Pack(hn::Vec<FloatTag> value) : raw(value) {}
  explicit Pack(double value) : raw(hn::Set(FloatTag(), float(value))) {}
  explicit Pack(float value) : raw(hn::Set(FloatTag(), value)) {}
  explicit Pack(int value) : raw(hn::Set(FloatTag(), float(value))) {}
};

struct Mask {
  hn::Mask<FloatTag> raw;
};

inline Pack load(const float* from) { return hn::LoadU(FloatTag(), from); }
inline void store(const Pack& value, float* to) { hn::StoreU(value.raw, FloatTag(), to); }
inline float sum(const Pack& value) { return hn::GetLane(hn::SumOfLanes(FloatTag(), value.raw)); }
inline Mask first_lanes(int count) { return {hn::FirstN(FloatTag(), std::size_t(count))}; }
inline bool none(const Mask& mask) { return hn::AllFalse(FloatTag(), mask.raw); }

inline Pack operator+(const Pack& a, const Pack& b) { return hn::Add(a.raw, b.raw); }
inline Pack operator-(const Pack& a, const Pack& b) { return hn::Sub(a.raw, b.raw); }
inline Pack operator*(const Pack& a, const Pack& b) { return hn::Mul(a.raw, b.raw); }
inline Pack operator/(const Pack& a, const Pack& b) { return hn::Div(a.raw, b.raw); }
inline Pack operator-(const Pack& a) { return hn::Neg(a.raw); }
inline void operator+=(Pack& a, const Pack& b) { a = a + b; }
inline Mask operator<(const Pack& a, const Pack& b) { return {hn::Lt(a.raw, b.raw)}; }
inline Mask operator>(const Pack& a, const Pack& b) { return {hn::Gt(a.raw, b.raw)}; }
inline Mask operator>=(const Pack& a, const Pack& b) { return {hn::Ge(a.raw, b.raw)}; }
inline Mask operator==(const Pack& a, const Pack& b) { return {hn::Eq(a.raw, b.raw)}; }
inline Mask both(const Mask& a, const Mask& b) { return {hn::And(a.raw, b.raw)}; }
inline Pack select(const Mask& mask, const Pack& yes, const Pack& no) {
  return hn::IfThenElse(mask.raw, yes.raw, no.raw);
}
inline Pack min(const Pack& a, const Pack& b) { return hn::Min(a.raw, b.raw); }
inline Pack max(const Pack& a, const Pack& b) { return hn::Max(a.raw, b.raw); }
inline Pack abs(const Pack& a) { return hn::Abs(a.raw); }
inline Pack sqrt(const Pack& a) { return hn::Sqrt(a.raw); }

// The sum of each pack. Every round adds neighbouring lanes, and puts the results of two packs in one, which
// takes far fewer shuffles than summing the packs one by one.
template <std::size_t kSums, int kLanesEach, std::size_t kPacks>
inline std::array<float, kSums> fold(const std::array<Pack, kPacks>& packs) {
  if constexpr (kLanesEach == 1) {
    std::array<float, kSums> sums;
    std::memcpy(sums.data(), packs.data(), sizeof(sums));
    return sums;
  } else {
    std::array<Pack, (kPacks + 1) / 2> folded;
    MSP_UNROLL
    for (std::size_t index = 0; index < folded.size(); ++index) {
      const auto low = packs[2 * index].raw, high = packs[std::min(2 * index + 1, kPacks - 1)].raw;
      folded[index] = hn::Add(ConcatEven(FloatTag(), high, low), ConcatOdd(FloatTag(), high, low));
    }
    return fold<kSums, kLanesEach / 2>(folded);
  }
}
template <std::size_t kPacks>
inline std::array<float, kPacks> sum_each(const std::array<Pack, kPacks>& packs) {
  return fold<kPacks, kLanes>(packs);
}

// Moves between a struct of packs and kLanes structs of floats.
template <template <class> class Struct>
struct Transposer {
  static constexpr std::size_t kFields = sizeof(Struct<float>) / sizeof(float);
  static_assert(sizeof(Struct<Pack>) == kFields * kLanes * sizeof(float));
  using Fields = std::array<float, kFields>;
  std::array<std::array<float, kLanes>, kFields> values{};

  Transposer() = default;
  explicit Transposer(const Struct<Pack>& packs) : values(std::bit_cast<decltype(values)>(packs)) {}
  // Loads each field, since GCC would copy the whole in pieces narrower than a pack.
  Struct<Pack> packs() const {
    std::array<Pack, kFields> fields;
    MSP_UNROLL
    for (std::size_t field = 0; field < kFields; ++field) fields[field].raw = load(values[field].data()).raw;
    return std::bit_cast<Struct<Pack>>(fields);
  }

  Struct<float> get(std::uint32_t lane) const {
    Fields fields;
    for (std::size_t field = 0; field < kFields; ++field) fields[field] = values[field][lane];
    return std::bit_cast<Struct<float>>(fields);
  }
  void set(std::uint32_t lane, const Struct<float>& value) {
    const auto fields = std::bit_cast<Fields>(value);
    MSP_UNROLL
    for (std::size_t field = 0; field < kFields; ++field) values[field][lane] = fields[field];
  }
  void add(std::uint32_t lane, const Struct<float>& value) {
    const auto fields = std::bit_cast<Fields>(value);
    for (std::size_t field = 0; field < kFields; ++field) values[field][lane] += fields[field];
  }
};

// To and from the bits of IEEE halves. What is too large for one becomes the largest.
using HalfTag = hn::Rebind<hwy::float16_t, FloatTag>;
inline Pack load(const std::uint16_t* from) {
  return hn::PromoteTo(FloatTag(), hn::LoadU(HalfTag(), reinterpret_cast<const hwy::float16_t*>(from)));
}
inline void store(const Pack& value, std::uint16_t* to) {
  Pack held = min(max(value, Pack(-kLargestHalf)), Pack(kLargestHalf));
#if !HWY_ARCH_X86 || HWY_TARGET > HWY_AVX2
  // Where it has no instruction for this, Highway truncates, which would shrink a value at every update.
  // Floats near `shift` are as far apart as halves near the value, so adding it rounds to the nearest.
  const Pack power = max(hn::And(held.raw, hn::Inf(FloatTag())), Pack(0x1p-14F)),
             shift = power * Pack(0x1.8p13F);
  held = hn::CopySign((held + shift - shift).raw, held.raw);
#endif
  hn::StoreU(hn::DemoteTo(HalfTag(), held.raw), HalfTag(), reinterpret_cast<hwy::float16_t*>(to));
}

// Within 2e-7, relative. Saturates at 2^-126 and 2^126.
inline Pack exp2(const Pack& x) {
  const Pack held = min(max(x, Pack(-126)), Pack(126));
  // Adding this rounds to an integer, and leaves that integer plus the exponent's bias in the low bits.
  const Pack magic(0x1.8p23F + 127);
  const Pack rounded = held + magic, f = held - (rounded - magic);
  const Pack power = hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::BitCast(IntTag(), rounded.raw)));
  const Pack f2 = f * f;
  const Pack high = Pack(9.618129108e-3) + Pack(1.333355815e-3) * f + Pack(1.540353039e-4) * f2;
  return power *
         (Pack(1) + Pack(kLn2) * f + f2 * (Pack(0.2402265070) + Pack(5.550410866e-2) * f + f2 * high));
}

// For x >= 0. Gives -127 for 0.
inline Pack log2(const Pack& x) {
  constexpr int kRootHalfBits = 0x3F3504F3;
  const auto bits = hn::BitCast(IntTag(), x.raw);
  const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::Set(IntTag(), kRootHalfBits)));
  const Pack mantissa = hn::BitCast(FloatTag(), hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
  // ln m = 2 atanh z
  const Pack z = (mantissa - Pack(1)) / (mantissa + Pack(1)), z2 = z * z;
  const Pack series = Pack(1) + z2 * (Pack(1.0 / 3) + z2 * (Pack(1.0 / 5) + z2 * Pack(1.0 / 7)));
  return Pack(hn::ConvertTo(FloatTag(), exponent)) + Pack(2 / kLn2) * z * series;
}

// Within 2e-7, relative. Not for two zeros.
inline Pack atan2(const Pack& y, const Pack& x) {
  constexpr double kPi = std::numbers::pi;
  const Pack small = min(abs(y), abs(x)), large = max(abs(y), abs(x));
  // Past an eighth of pi it is a quarter of pi less a smaller angle, for which the series is quick.
  const Mask is_steep = small > Pack(std::numbers::sqrt2 - 1) * large;
  const Pack t = select(is_steep, small - large, small) / select(is_steep, small + large, large);
  Pack series(0);
  MSP_UNROLL
  for (int power = 15; power > 0; power -= 2) series = Pack(1.0 / power) - t * t * series;
  Pack angle = t * series + select(is_steep, Pack(kPi / 4), Pack(0));
  angle = select(abs(y) > abs(x), Pack(kPi / 2) - angle, angle);
  return hn::CopySign(select(x < Pack(0), Pack(kPi) - angle, angle).raw, y.raw);
}

}  // namespace msp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
