// Looking across the lanes of a vector of 16 or 32 bytes.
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

// Subtracting zero changes no value, and costs no instruction.
template <class V>
V every_lane(LaneOf<V> value) {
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

// The greatest lane, in every lane.
template <class V, int step = lanes_of<V> / 2>
V greatest_lane(V vector) {
  vector = greater(vector, [&]<int... i>(std::integer_sequence<int, i...>) {
    return shuffle<(i ^ step)...>(vector, vector);
  }(std::make_integer_sequence<int, lanes_of<V>>{}));
  if constexpr (step > 1) vector = greatest_lane<V, step / 2>(vector);
  return vector;
}

template <class Word, class F>
void for_each_bit(Word bits, const F& f) {
  for (; bits != 0; bits &= bits - 1) f(std::countr_zero(bits));
}

}  // namespace octvox::cpu
