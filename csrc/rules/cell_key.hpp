// Cells as integers that sort by x, then y, then z.
#pragma once

#include <bit>

#include "rules/array.hpp"
#include "rules/lattice.hpp"

namespace octvox {

// Packs the axes in [first_axis, end_axis), each in no more bits than it needs.
struct KeyLayout {
  uint64_t mask[3] = {};
  int shift[3] = {};
  uint64_t dropped = 0;  // The key of rows in no cell: one past the last cell's.

  static int bits_of(const LatticeAxis& axis) { return std::bit_width(last_cell(axis)); }

  KeyLayout(const Lattice& lattice, int first_axis, int end_axis) {
    int used = 0;
    for (int a = end_axis - 1; a >= first_axis; --a) {
      const int bits = bits_of(lattice.axes[a]);
      mask[a] = (uint64_t{1} << bits) - 1;
      shift[a] = used;
      dropped |= last_cell(lattice.axes[a]) << used;
      used += bits;
    }
    ++dropped;
  }

  int bits() const { return std::bit_width(dropped); }

  OCTVOX_HD uint64_t pack(int axis, uint64_t cell) const {
    return (cell & mask[axis]) << shift[axis];
  }

  OCTVOX_HD int32_t unpack(int axis, uint64_t key) const {
    return static_cast<int32_t>((key >> shift[axis]) & mask[axis]);
  }

 private:
  static uint64_t last_cell(const LatticeAxis& axis) { return greater(axis.cells - 1, 0); }
};

// The key of each row of a cloud.
struct CellKeys {
  Array points;
  Lattice lattice;
  KeyLayout layout;

  OCTVOX_HD uint64_t of(double x, double y, double z) const {
    const auto& axes = lattice.axes;
    const uint64_t key = layout.pack(0, axes[0].cell(x)) | layout.pack(1, axes[1].cell(y)) |
                         layout.pack(2, axes[2].cell(z));
    return lattice.contains(x, y, z) ? key : layout.dropped;
  }

  OCTVOX_HD uint64_t operator()(int64_t row) const {
    return of(points.real(row, 0), points.real(row, 1), points.real(row, 2));
  }
};

// An entry is a key above a row number in one word, so a sort moves both at once.
struct EntryFormat {
  int row_bits;

  explicit EntryFormat(int64_t rows)
      : row_bits(std::bit_width(static_cast<uint64_t>(greater<int64_t>(rows - 1, 1)))) {}

  OCTVOX_HD uint64_t entry(uint64_t key, int64_t row) const { return key << row_bits | row; }
  OCTVOX_HD uint64_t key(uint64_t entry) const { return entry >> row_bits; }
  OCTVOX_HD int64_t row(uint64_t entry) const { return entry & ((uint64_t{1} << row_bits) - 1); }
};

struct CellEntries {
  CellKeys keys;
  EntryFormat format;

  OCTVOX_HD uint64_t operator()(int64_t row) const { return format.entry(keys(row), row); }
};

// Each row's voxel, or -1, from a table over all keys.
struct TableVoxels {
  CellKeys keys;
  const int32_t* voxel_of_key;

  OCTVOX_HD int32_t operator()(int64_t row) const { return voxel_of_key[keys(row)]; }
};

}  // namespace octvox
