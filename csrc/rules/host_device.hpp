#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define OCTVOX_HD __host__ __device__
#else
#define OCTVOX_HD
#endif

// Unrolls the next loop whole, so that what it indexes by its counter can stay in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define OCTVOX_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define OCTVOX_UNROLL
#else
#define OCTVOX_UNROLL _Pragma("GCC unroll 64")
#endif

// For device code: more loads in flight, or less code where that would buy nothing.
#ifdef __CUDA_ARCH__
#define OCTVOX_UNROLL_BY_FOUR _Pragma("unroll 4")
#define OCTVOX_NO_UNROLL _Pragma("unroll 1")
#else
#define OCTVOX_UNROLL_BY_FOUR
#define OCTVOX_NO_UNROLL
#endif

// For a path so seldom taken that its code should stay out of the loop around it.
#define OCTVOX_RARE __attribute__((noinline))

namespace octvox {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

// std::bit_cast, which device code cannot call.
template <class To, class From>
OCTVOX_HD To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
OCTVOX_HD T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
OCTVOX_HD T greater(T a, T b) {
  return a > b ? a : b;
}

// False for every integer.
template <class T>
OCTVOX_HD bool is_nan(T value) {
  return value != value;
}

template <class T>
OCTVOX_HD T least_of(const T* values, int count) {
  T least = values[0];
  for (int i = 1; i < count; ++i) least = lesser(least, values[i]);
  return least;
}

template <class T>
OCTVOX_HD T greatest_of(const T* values, int count) {
  T greatest = values[0];
  for (int i = 1; i < count; ++i) greatest = greater(greatest, values[i]);
  return greatest;
}

OCTVOX_HD inline int bit_width(uint64_t value) {
#ifdef __CUDA_ARCH__
  return 64 - __clzll(value);
#else
  return static_cast<int>(std::bit_width(value));
#endif
}

OCTVOX_HD inline int count_bits(uint64_t value) {
#ifdef __CUDA_ARCH__
  return __popcll(value);
#else
  return std::popcount(value);
#endif
}

// The value is not zero.
OCTVOX_HD inline int lowest_bit(uint64_t value) {
#ifdef __CUDA_ARCH__
  return __ffsll(value) - 1;
#else
  return std::countr_zero(value);
#endif
}

template <class F>
OCTVOX_HD void for_each_bit(uint64_t bits, const F& f) {
  for (; bits != 0; bits &= bits - 1) f(lowest_bit(bits));
}

// For a place where several threads may store the same value at once.
OCTVOX_HD inline void store_shared(int32_t* place, int32_t value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile int32_t*>(place) = value;
#else
  __atomic_store_n(place, value, __ATOMIC_RELAXED);
#endif
}

OCTVOX_HD inline int64_t divide_up(int64_t count, int64_t step) {
  return (count + step - 1) / step;
}

// The first i below `count` for which a rising condition holds, or else `count`.
template <class Holds>
OCTVOX_HD int64_t first_where(int64_t count, Holds holds) {
  int64_t low = 0, high = count;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (holds(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// The same for several conditions, holds(lane, i), in step and with no branch, so that their reads
// overlap. Each holds for the last i, if for no other.
template <class Holds>
OCTVOX_HD void first_where_each(int lanes, int32_t count, Holds holds, int32_t* firsts) {
  for (int lane = 0; lane < lanes; ++lane) firsts[lane] = 0;
  for (; count > 1; count -= count / 2) {
    for (int lane = 0; lane < lanes; ++lane) {
      firsts[lane] += count / 2 & (holds(lane, firsts[lane] + count / 2 - 1) - 1);
    }
  }
}

}  // namespace octvox
