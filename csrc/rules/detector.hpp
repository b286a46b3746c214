// The cell of a point by the rule of spconv and mmcv, which work in float32.
#pragma once

#include <cmath>

#include "rules/cell_key.hpp"

namespace octvox {

struct DetectorLattice {
  float low[3], size[3];
  int32_t cells[3];

  // The key of rows in no cell: one past the last cell's.
  OCTVOX_HD uint64_t dropped() const { return uint64_t{1} * cells[0] * cells[1] * cells[2]; }

  // -1 outside.
  OCTVOX_HD int32_t cell(int a, float value) const {
    const float place = (value - low[a]) / size[a];
    return static_cast<int32_t>((place >= 0) & (place < static_cast<float>(cells[a])) ? place : -1);
  }

  OCTVOX_HD uint64_t key(float x, float y, float z) const {
    const int32_t i = cell(0, x), j = cell(1, y), k = cell(2, z);
    return (i | j | k) < 0 ? dropped() : (uint64_t{1} * i * cells[1] + j) * cells[2] + k;
  }
};

struct DetectorEntries {
  Array points;
  DetectorLattice lattice;
  EntryFormat format;

  OCTVOX_HD uint64_t operator()(int64_t row) const {
    const auto value = [&](int a) { return static_cast<float>(points.real(row, a)); };
    return format.entry(lattice.key(value(0), value(1), value(2)), row);
  }
};

}  // namespace octvox
