// Morton keys: the bits of a cell's x, y and z, interleaved with x highest. Cells that share a
// parent in an octree then sort side by side.
#pragma once

#include "rules/box.hpp"
#include "rules/cell_key.hpp"

namespace octvox {

inline constexpr int deepest_level = 21;

// Puts two zeros between each pair of bits, for 10 bits in 32 or 21 in 64.
template <class Word>
OCTVOX_HD Word spread_bits(Word bits) {
  if constexpr (sizeof(Word) == 8) bits = (bits | bits << 32) & 0x001f00000000ffff;
  bits = (bits | bits << 16) & static_cast<Word>(0x001f0000ff0000ff);
  bits = (bits | bits << 8) & static_cast<Word>(0x100f00f00f00f00f);
  bits = (bits | bits << 4) & static_cast<Word>(0x10c30c30c30c30c3);
  return (bits | bits << 2) & static_cast<Word>(0x1249249249249249);
}

// The inverse: every third bit, from the lowest.
template <class Word>
OCTVOX_HD int32_t gather_bits(Word bits) {
  bits &= static_cast<Word>(0x1249249249249249);
  bits = (bits | bits >> 2) & static_cast<Word>(0x10c30c30c30c30c3);
  bits = (bits | bits >> 4) & static_cast<Word>(0x100f00f00f00f00f);
  bits = (bits | bits >> 8) & static_cast<Word>(0x001f0000ff0000ff);
  bits = (bits | bits >> 16) & static_cast<Word>(0x001f00000000ffff);
  if constexpr (sizeof(Word) == 8) bits |= bits >> 32;
  return static_cast<int32_t>(bits & 0x1fffff);
}

template <class Word>
OCTVOX_HD Word interleave(Word x, Word y, Word z) {
  return spread_bits(x) << 2 | spread_bits(y) << 1 | spread_bits(z);
}

// How many levels fit in an entry, beside its row and the bit that marks a dropped row.
inline int levels_beside(EntryFormat format) { return (63 - format.row_bits) / 3; }

// Keys made of `levels` bits of each cell number, leaving out its lowest `finer_levels` bits.
struct MortonKeys {
  Lattice lattice;
  int levels;
  int finer_levels = 0;

  OCTVOX_HD uint64_t dropped() const { return uint64_t{1} << 3 * levels; }

  OCTVOX_HD uint64_t bits_of(int axis, double value) const {
    return lattice.axes[axis].cell(value) >> finer_levels & ((uint64_t{1} << levels) - 1);
  }

  OCTVOX_HD uint64_t of(double x, double y, double z) const {
    const uint64_t key = interleave(bits_of(0, x), bits_of(1, y), bits_of(2, z));
    return lattice.contains(x, y, z) ? key : dropped();
  }

  OCTVOX_HD uint64_t of_row(const Array& points, int64_t row) const {
    return of(points.real(row, 0), points.real(row, 1), points.real(row, 2));
  }

  // A cube from the box's low corner that takes every finite point, those outside it in its
  // outermost cells. The ends of the longest side get different keys, however near or far apart.
  OCTVOX_HD static MortonKeys over(const Box& box, int levels) {
    constexpr double largest = 0x1.fffffffffffffp1023;
    const int32_t cells = 1 << levels;
    double size = 0;
    for (int a = 0; a < 3; ++a) size = greater(size, box.high[a] / cells - box.low[a] / cells);
    MortonKeys keys{{}, levels};
    for (int a = 0; a < 3; ++a) {
      keys.lattice.axes[a] = {box.low[a], size, 0, -largest, largest, cells};
    }
    return keys;
  }
};

struct MortonEntries {
  Array points;
  MortonKeys keys;
  EntryFormat format;

  OCTVOX_HD uint64_t operator()(int64_t row) const {
    return format.entry(keys.of_row(points, row), row);
  }
};

}  // namespace octvox
