// Moving values between the lanes of vectors.
#pragma once

#include <cstdint>
#include <utility>

#include "cpu/simd.hpp"

namespace octvox::cpu {

// The elements that `picks` name, counting through a and on through b.
template <int... picks, class V>
auto shuffle(V a, V b) {
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(a, b, picks...);
#else
  using T = std::remove_cvref_t<decltype(a[0])>;
  constexpr int size = sizeof(V) / sizeof(T);
  return Vector<T, sizeof...(picks) * sizeof(T)>{(picks < size ? a : b)[picks % size]...};
#endif
}

// 16 bytes from each of several places, `step` elements apart, side by side.
template <class T, int bytes>
Vector<T, bytes> load_lanes(const T* first, std::int64_t step) {
  if constexpr (bytes == 16) {
    return load<Vector<T, 16>>(first);
  } else {
    const auto low = load_lanes<T, bytes / 2>(first, step);
    const auto high = load_lanes<T, bytes / 2>(first + bytes / 32 * step, step);
    return [&]<int... i>(std::integer_sequence<int, i...>) {
      return shuffle<i...>(low, high);
    }(std::make_integer_sequence<int, bytes / sizeof(T)>{});
  }
}

// The same shuffle in each 16-byte lane. `picks` count through a's lane and on through b's.
template <int... picks, class V>
V shuffle_lanes(V a, V b) {
  constexpr int lane = sizeof...(picks), size = sizeof(V) / sizeof(a[0]);
  static constexpr int pick[] = {picks...};
  return [&]<int... i>(std::integer_sequence<int, i...>) {
    return shuffle<(i / lane * lane + pick[i % lane] % lane + pick[i % lane] / lane * size)...>(a,
                                                                                                b);
  }(std::make_integer_sequence<int, size>{});
}

// Four rows of four doubles become four columns.
inline void transpose_square(const double* from, std::int64_t from_step, double* to,
                             std::int64_t to_step) {
  const auto row = [&](int i) { return load<Vector<double, 32>>(from + i * from_step); };
  const auto even_ab = shuffle<0, 4, 2, 6>(row(0), row(1)),
             odd_ab = shuffle<1, 5, 3, 7>(row(0), row(1));
  const auto even_cd = shuffle<0, 4, 2, 6>(row(2), row(3)),
             odd_cd = shuffle<1, 5, 3, 7>(row(2), row(3));
  store(to, shuffle<0, 1, 4, 5>(even_ab, even_cd));
  store(to + to_step, shuffle<0, 1, 4, 5>(odd_ab, odd_cd));
  store(to + 2 * to_step, shuffle<2, 3, 6, 7>(even_ab, even_cd));
  store(to + 3 * to_step, shuffle<2, 3, 6, 7>(odd_ab, odd_cd));
}

}  // namespace octvox::cpu
