// Consecutive points of a scan often share a voxel, so their entries are consecutive numbers.
// Such a streak is sorted as one word: its first entry, above its length.
#pragma once

#include <algorithm>

#include "cpu/select.hpp"

namespace octvox::cpu::streaks {

inline constexpr int length_bits = 3;
inline constexpr int64_t longest = 1 << length_bits;

inline int64_t length_of(uint64_t streak) { return (streak & (longest - 1)) + 1; }

// Packs entries in place, and returns how many streaks they make. Keys start at low_bit.
inline int64_t pack(uint64_t* entries, int64_t count, int low_bit) {
  const uint64_t row_mask = (uint64_t{1} << low_bit) - 1;
  int64_t packed = 0;
  for (int64_t begin = 0; begin < count; begin += select_chunk) {
    const uint64_t* const part = entries + begin;
    const int64_t length = lesser(select_chunk, count - begin);
    const auto breaks = [=](int64_t i) {
      return i == 0 || (part[i] != part[i - 1] + 1) | ((part[i] & row_mask) == 0);
    };
    std::uint8_t bits[select_chunk / 8];
    note_kept(breaks, 0, length, bits);
    int32_t starts[select_chunk + 1], found = 0;
    // Every eighth entry starts a streak, so none is too long.
    for (int64_t byte = 0; 8 * byte < length; ++byte) found += std::popcount(bits[byte] |= 1);
    expand_bits(bits, 0, starts, starts + found);
    starts[found] = static_cast<int32_t>(length);
    for (int32_t s = 0; s < found; ++s) {
      entries[packed++] = part[starts[s]] << length_bits | (starts[s + 1] - starts[s] - 1);
    }
  }
  return packed;
}

// Writes nothing from `stop` on, and returns the end of what it unpacked.
inline uint64_t* unpack(const uint64_t* streaks, int64_t count, uint64_t* out, uint64_t* stop) {
  using Four = Vector<uint64_t, 32>;
  static_assert(longest == 8);
  int64_t s = 0;
  for (; s < count && stop - out >= longest; out += length_of(streaks[s++])) {
    const uint64_t first = streaks[s] >> length_bits;
    store(out, Four{0, 1, 2, 3} + first);
    store(out + 4, Four{4, 5, 6, 7} + first);
  }
  for (; s < count; ++s) {
    for (int64_t i = 0; i < length_of(streaks[s]); ++i) *out++ = (streaks[s] >> length_bits) + i;
  }
  return out;
}

}  // namespace octvox::cpu::streaks
