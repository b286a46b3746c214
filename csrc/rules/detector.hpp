// The cell of a point by the rule of spconv and mmcv, which work in float32.
#pragma once

#include "rules/cell_key.hpp"

namespace octvox {

struct DetectorLattice {
  float low[3], size[3], cells[3];
  KeyLayout layout;

  OCTVOX_HD uint64_t key(float x, float y, float z) const {
    const auto cell = [&](int a, float value) {
      const float place = (value - low[a]) / size[a];
      const bool is_inside = (place >= 0) & (place < cells[a]);
      return static_cast<int32_t>(is_inside ? place : -1);
    };
    const int32_t i = cell(0, x), j = cell(1, y), k = cell(2, z);
    const uint64_t key = layout.pack(0, i) | layout.pack(1, j) | layout.pack(2, k);
    return (i | j | k) < 0 ? layout.dropped : key;
  }
};

}  // namespace octvox
