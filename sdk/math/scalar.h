// The maths in this folder is written once over a number type T: float in CUDA kernels, a SIMD pack on the
// CPU, double in gradient checks. So it never branches on a T: it compares, and calls select(). These are
// the operations that it may use beyond arithmetic; a pack provides the same ones.
#pragma once

#include <cmath>
#include <concepts>

// Always inlined, so that the code takes on the instruction set of the kernel that uses it.
#ifdef __CUDACC__
#define MSP_HD __host__ __device__ __forceinline__
#define MSP_UNROLL _Pragma("unroll")
#define MSP_NO_UNROLL _Pragma("unroll 1")
#else
#define MSP_HD inline __attribute__((always_inline))
#define MSP_UNROLL _Pragma("GCC unroll 32")
#define MSP_NO_UNROLL _Pragma("GCC unroll 1")
#endif

namespace msp {

inline constexpr double kLn2 = 0.6931471805599453;

template <std::floating_point T>
MSP_HD T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}
MSP_HD bool both(bool a, bool b) { return a && b; }

// These two return `b` if `a` is NaN.
template <std::floating_point T>
MSP_HD T min(T a, T b) {
#ifdef __CUDA_ARCH__
  return std::fmin(a, b);
#else
  return a < b ? a : b;
#endif
}
template <std::floating_point T>
MSP_HD T max(T a, T b) {
#ifdef __CUDA_ARCH__
  return std::fmax(a, b);
#else
  return a > b ? a : b;
#endif
}

template <std::floating_point T>
MSP_HD T abs(T x) {
  return std::abs(x);
}
template <std::floating_point T>
MSP_HD T sqrt(T x) {
  return std::sqrt(x);
}
template <std::floating_point T>
MSP_HD T exp2(T x) {
  return std::exp2(x);
}
template <std::floating_point T>
MSP_HD T log2(T x) {
  return std::log2(x);
}

template <std::floating_point T>
MSP_HD T atan2(T y, T x) {
  return std::atan2(y, x);
}

template <class T>
MSP_HD T exp(T x) {
  return exp2(x * T(1 / kLn2));
}
template <class T>
MSP_HD T sigmoid(T x) {
  return T(1) / (T(1) + exp(-x));
}
template <class T>
MSP_HD T logit(T p) {
  return log2(p / (T(1) - p)) * T(kLn2);
}
template <class T>
MSP_HD T clamp(T x, T low, T high) {
  return min(max(x, low), high);
}

}  // namespace msp
