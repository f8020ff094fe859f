#pragma once

// Marks a plain loop over rows, which the compiler vectorises once more for processors with AVX2.
#if defined(__x86_64__) && !defined(__clang__)
#define MSP_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define MSP_WIDE
#endif
