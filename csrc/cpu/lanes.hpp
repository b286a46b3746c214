// Looking across the lanes of a vector.
#pragma once

#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "cpu/shuffles.hpp"
#include "rules/host_device.hpp"

namespace octvox::cpu {

template <class V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <class V>
inline constexpr int lanes_of = sizeof(V) / sizeof(LaneOf<V>);

#ifdef __x86_64__
// GCC fills a vector this wide one lane at a time, unless the function itself is for AVX-512.
template <class V>
[[gnu::target("avx512f")]] void fill_wide(V& vector, LaneOf<V> value) {
  vector = value - V{};
}
#endif

// Subtracting zero changes no value, and costs no instruction.
template <class V>
V every_lane(LaneOf<V> value) {
#ifdef __x86_64__
  if constexpr (sizeof(V) == 64) {
    V vector;
    fill_wide(vector, value);
    return vector;
  }
#endif
  return value - V{};
}

// 0, 1, 2 and so on.
template <class V>
V lane_numbers() {
  return []<int... i>(std::integer_sequence<int, i...>) {
    return V{i...};
  }(std::make_integer_sequence<int, lanes_of<V>>{});
}

#ifdef __x86_64__
template <class Mask>
  requires(sizeof(Mask) == 32)
[[gnu::target("avx2")]] unsigned true_lanes(const Mask& mask) {
  return lanes_of<Mask> == 8 ? _mm256_movemask_ps(reinterpret_cast<__m256>(mask))
                             : _mm256_movemask_pd(reinterpret_cast<__m256d>(mask));
}
#endif

// A bit for each lane of a comparison's result.
template <class Mask>
  requires(sizeof(Mask) == 16)
unsigned true_lanes(const Mask& mask) {
#ifdef __x86_64__
  return lanes_of<Mask> == 4 ? _mm_movemask_ps(reinterpret_cast<__m128>(mask))
                             : _mm_movemask_pd(reinterpret_cast<__m128d>(mask));
#else
  const Mask bits = mask & (every_lane<Mask>(1) << lane_numbers<Mask>());
  unsigned all = 0;
  for (int lane = 0; lane < lanes_of<Mask>; ++lane) all += bits[lane];
  return all;
#endif
}

// The same straight from two vectors of reals, which may also have 64 bytes.

template <class V>
unsigned lanes_under(const V& a, const V& b) {
  return true_lanes(a < b);
}

template <class V>
unsigned lanes_equal(const V& a, const V& b) {
  return true_lanes(a == b);
}

#ifdef __x86_64__
template <int comparison, class V>
[[gnu::target("avx512f,avx512dq")]] unsigned compare_wide(const V& a, const V& b) {
  std::conditional_t<lanes_of<V> == 16, __mmask16, __mmask8> bits;
  if constexpr (lanes_of<V> == 16) {
    bits = _mm512_cmp_ps_mask(a, b, comparison);
  } else {
    bits = _mm512_cmp_pd_mask(a, b, comparison);
  }
  asm("" : "+k"(bits));  // Or GCC 12 may spill 16 bits of the mask and read back 32.
  return bits;
}

template <class V>
  requires(sizeof(V) == 64)
unsigned lanes_under(const V& a, const V& b) {
  return compare_wide<_CMP_LT_OQ>(a, b);
}

template <class V>
  requires(sizeof(V) == 64)
unsigned lanes_equal(const V& a, const V& b) {
  return compare_wide<_CMP_EQ_OQ>(a, b);
}
#endif

// The greatest lane, in every lane.
template <class V, int step = lanes_of<V> / 2>
V greatest_lane(V vector) {
  vector = greater(vector, [&]<int... i>(std::integer_sequence<int, i...>) {
    return shuffle<(i ^ step)...>(vector, vector);
  }(std::make_integer_sequence<int, lanes_of<V>>{}));
  if constexpr (step > 1) vector = greatest_lane<V, step / 2>(vector);
  return vector;
}

// The greatest of `count` values, in every lane.
template <class V, int count>
V greatest_among(const LaneOf<V>* values) {
  V most = load<V>(values);
  OCTVOX_UNROLL
  for (int i = lanes_of<V>; i < count; i += lanes_of<V>) most = greater(most, load<V>(values + i));
  return greatest_lane(most);
}

template <class V, int count>
V least_among(const LaneOf<V>* values) {
  V least = load<V>(values);
  OCTVOX_UNROLL
  for (int i = lanes_of<V>; i < count; i += lanes_of<V>) least = lesser(least, load<V>(values + i));
  return -greatest_lane(-least);
}

}  // namespace octvox::cpu
