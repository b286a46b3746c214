// Walking a built octree by its tables of children. octvox/backends/kernels.py describes them.
#pragma once

#include "ops/output.hpp"
#include "rules/morton.hpp"

namespace octvox {

struct PointKeys {
  Array points;
  MortonKeys keys;

  OCTVOX_HD uint64_t operator()(int64_t row) const { return keys.of_row(points, row); }
};

template <class Executor>
Output locate_leaves(Executor& executor, const Array& points, const MortonKeys& keys,
                     View<int32_t> branches) {
  const Buffer<int32_t> leaves = executor.template allocate<int32_t>(points.rows);
  int32_t* const out = leaves.data;
  // A key's top digit is 0, which leads to the root, or 1 if it is dropped, which leads nowhere.
  executor.transform(points.rows, PointKeys{points, keys},
                     [=] OCTVOX_HD(int64_t row, uint64_t key) {
                       int32_t next = 0;
                       for (int shift = 3 * keys.levels; next >= 0; shift -= 3)
                         next = branches(next, key >> shift & 7);
                       out[row] = -2 - next;
                     });
  return Output::of(leaves, points.rows);
}

// A neighbour is a child of the parent, or of one of the parent's neighbours. The eight children
// of a parent share a block of 4 x 4 x 4 cells, in which each has its own 3 x 3 x 3.
template <class Executor>
Output child_neighbours(Executor& executor, View<int32_t> neighbours, View<int32_t> children,
                        int64_t parents, int64_t count) {
  const Buffer<int32_t> table = executor.template allocate<int32_t>(27 * count);
  int32_t* const out = table.data;
  executor.for_each_heavy(parents, [=] OCTVOX_HD(int64_t parent) {
    int32_t block[64];
    OCTVOX_UNROLL
    for (int cell = 0; cell < 64; ++cell) {
      const int x = cell / 16 + 1, y = cell / 4 % 4 + 1, z = cell % 4 + 1;
      const int32_t uncle = neighbours(parent, x / 2 * 9 + y / 2 * 3 + z / 2);
      block[cell] = children(greater(uncle, 0), x % 2 * 4 + y % 2 * 2 + z % 2) | uncle >> 31;
    }
    for (int octant = 0; octant < 8; ++octant) {
      const int64_t child = children(parent, octant);
      if (child < 0) continue;
      const int32_t* const corner = block + octant / 4 * 16 + octant / 2 % 2 * 4 + octant % 2;
      OCTVOX_UNROLL
      for (int i = 0; i < 27; ++i) out[27 * child + i] = corner[i / 9 * 16 + i / 3 % 3 * 4 + i % 3];
    }
  });
  return Output::of(table, count, 27);
}

}  // namespace octvox
