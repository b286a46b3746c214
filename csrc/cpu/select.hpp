// The indices that pass a test: one pass notes a bit for each, and a second expands the bits.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "cpu/memory.hpp"
#include "cpu/simd.hpp"
#include "cpu/team.hpp"

namespace octvox::cpu {

inline constexpr int64_t select_chunk = 4096;

// For each byte, the places of its set bits.
alignas(64) inline constexpr auto set_bits = [] {
  std::array<std::array<int32_t, 8>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, found = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) table[byte][found++] = bit;
    }
  }
  return table;
}();

// Returns how many bits it set.
template <class Keep>
int32_t note_kept(const Keep keep, int64_t begin, int64_t end, std::uint8_t* __restrict bits) {
  static_assert(std::endian::native == std::endian::little);
  alignas(64) std::uint8_t flags[select_chunk + 8];
  // Taking the first apart frees the loop of any test for index 0, so it can vectorise.
  flags[0] = keep(begin);
  for (int64_t i = greater<int64_t>(begin + 1, 1); i < end; ++i) flags[i - begin] = keep(i);
  std::fill_n(flags + (end - begin), 8, 0);
  int32_t kept = 0;
  for (int64_t byte = 0; 8 * byte < end - begin; ++byte) {
    // The product gathers the low bit of each of eight bytes in its top byte.
    bits[byte] =
        static_cast<std::uint8_t>(load<uint64_t>(flags + 8 * byte) * 0x0102040810204080 >> 56);
    kept += std::popcount(bits[byte]);
  }
  return kept;
}

// Writes eight numbers, of which those for the set bits count: `first` for the lowest, and so on.
inline int32_t* append_bits(unsigned byte, int32_t first, int32_t* out) {
  store(out, load<Vector<int32_t, 32>>(set_bits[byte].data()) + first);
  return out + std::popcount(byte);
}

inline void expand_bits(const std::uint8_t* bits, int64_t index, int32_t* out, int32_t* stop) {
  for (; stop - out >= 8; index += 8) out = append_bits(*bits++, static_cast<int32_t>(index), out);
  // What lies past `stop` is another thread's.
  for (; out < stop; ++bits, index += 8) {
    for (int k = 0; k < std::popcount(*bits); ++k)
      *out++ = static_cast<int32_t>(index + set_bits[*bits][k]);
  }
}

template <class Keep>
Buffer<int32_t> select(const Team& team, int64_t count, const Keep& keep) {
  const Buffer<std::uint8_t> bits = allocate<std::uint8_t>(divide_up(count, 8));
  std::vector<int32_t> offsets(divide_up(count, select_chunk) + 1);
  team.for_chunks(count, select_chunk, [&](int64_t begin, int64_t end, int) {
    with_simd([&](auto) {
      offsets[begin / select_chunk + 1] = note_kept(keep, begin, end, bits.data + begin / 8);
    });
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Buffer<int32_t> chosen = allocate<int32_t>(offsets.back() + int64_t{1});
  team.for_chunks(count, select_chunk, [&](int64_t begin, int64_t, int) {
    const int32_t* const range = &offsets[begin / select_chunk];
    with_simd([&](auto) {
      expand_bits(bits.data + begin / 8, begin, chosen.data + range[0], chosen.data + range[1]);
    });
  });
  chosen.data[offsets.back()] = static_cast<int32_t>(count);
  return chosen;
}

}  // namespace octvox::cpu
