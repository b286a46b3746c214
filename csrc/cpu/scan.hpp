#pragma once

#include <numeric>
#include <vector>

#include "cpu/memory.hpp"
#include "cpu/simd.hpp"
#include "cpu/team.hpp"

namespace octvox::cpu {

// Totals within each chunk, and then each chunk moved up by those before it.
template <class T, class SizeOf>
Buffer<T> scan(const Team& team, int64_t count, const SizeOf& size_of) {
  constexpr int64_t chunk = 2048;
  const Buffer<T> totals = allocate<T>(count + 1);
  T* const after = totals.data + 1;
  std::vector<T> before(divide_up(count, chunk) + 1);
  team.for_chunks(count, chunk, [&](int64_t begin, int64_t end, int) {
    with_simd([&](auto) {
      T total = 0;
      for (int64_t i = begin; i < end; ++i) after[i] = total += size_of(i);
      before[begin / chunk + 1] = total;
    });
  });
  std::partial_sum(before.begin(), before.end(), before.begin());
  team.for_chunks(count, chunk, [&](int64_t begin, int64_t end, int) {
    const T earlier = before[begin / chunk];
    for (int64_t i = begin; i < end; ++i) after[i] += earlier;
  });
  totals.data[0] = 0;
  return totals;
}

}  // namespace octvox::cpu
