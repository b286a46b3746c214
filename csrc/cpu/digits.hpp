// The passes of a radix sort over words that fit in cache.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "rules/host_device.hpp"

namespace octvox::cpu {

inline constexpr int widest_digit = 11;
inline constexpr int64_t fewest_for_radix = 24;

struct Digit {
  int shift, bits;

  int64_t bins() const { return int64_t{1} << bits; }
  Digit after(int digits) const { return {shift + digits * bits, bits}; }
  uint64_t of(uint64_t word) const { return (word >> shift) & (bins() - 1); }
};

// The bits in which some word differs from `first`.
inline uint64_t varying_bits(const uint64_t* words, int64_t count, uint64_t first) {
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; ++i) varying |= words[i] ^ first;
  return varying;
}

// Counts several digits in one pass, so that their increments overlap.
template <int digits>
void count_digits(const uint64_t* words, int64_t count, Digit first, uint32_t* tallies) {
#pragma GCC unroll 2
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t word = words[i];
    for (int d = 0; d < digits; ++d) ++tallies[d * first.bins() + first.after(d).of(word)];
  }
}

// Orders words by a digit, and turns its tally into where each bin ends.
inline void scatter(const uint64_t* from, int64_t count, Digit digit, uint32_t* tally,
                    uint64_t* to) {
  std::exclusive_scan(tally, tally + digit.bins(), tally, uint32_t{0});
  // Reading eight words, then their places, then writing them, is twice as fast as doing one at
  // a time: no load has to wait behind a store whose address is still unknown.
  constexpr int batch = 8;
  int64_t i = 0;
  for (; i + batch <= count; i += batch) {
    uint64_t words[batch];
    uint32_t places[batch];
    for (int k = 0; k < batch; ++k) words[k] = from[i + k];
    for (int k = 0; k < batch; ++k) places[k] = tally[digit.of(words[k])]++;
    for (int k = 0; k < batch; ++k) to[places[k]] = words[k];
  }
  for (; i < count; ++i) to[tally[digit.of(from[i])]++] = from[i];
}

inline void insertion_sort(uint64_t* words, int64_t count, int low_bit) {
  for (int64_t i = 1; i < count; ++i) {
    const uint64_t word = words[i];
    int64_t j = i;
    for (; j > 0 && words[j - 1] >> low_bit > word >> low_bit; --j) words[j] = words[j - 1];
    words[j] = word;
  }
}

// A stable sort on the bits from low_bit up. Returns whichever buffer holds the result.
inline uint64_t* sort_in_cache(uint64_t* words, uint64_t* spare, int64_t count, int low_bit) {
  if (count < fewest_for_radix) {
    insertion_sort(words, count, low_bit);
    return words;
  }
  const uint64_t varying = varying_bits(words, count, words[0]);
  const int bits = greater(0, bit_width(varying) - low_bit);
  const int passes = static_cast<int>(divide_up(bits, lesser(widest_digit, bit_width(count))));
  for (int done = 0; done < passes; done += 3) {
    const Digit first = Digit{low_bit, static_cast<int>(divide_up(bits, passes))}.after(done);
    const int digits = lesser(3, passes - done);
    uint32_t tallies[3 << widest_digit];
    std::fill_n(tallies, digits * first.bins(), 0);
    if (digits == 1) count_digits<1>(words, count, first, tallies);
    if (digits == 2) count_digits<2>(words, count, first, tallies);
    if (digits == 3) count_digits<3>(words, count, first, tallies);
    for (int d = 0; d < digits; ++d) {
      if (first.after(d).of(varying) == 0) continue;
      scatter(words, count, first.after(d), tallies + d * first.bins(), spare);
      std::swap(words, spare);
    }
  }
  return words;
}

}  // namespace octvox::cpu
