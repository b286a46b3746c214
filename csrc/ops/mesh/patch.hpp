// A patch is a face within a block of 4 x 4 x 4 cubes, each one cell or more across.
#pragma once

#include "ops/mesh/mesh.hpp"
#include "rules/lattice.hpp"
#include "rules/triangle_block.hpp"

namespace octvox {

struct Patch {
  uint64_t cubes;  // Those that it touches or, until it is tested, may touch.
  int32_t low[3];  // Its first cell.
  int32_t face;
  int32_t level;  // A cube is 4^level cells across.
  bool is_settled;

  OCTVOX_HD int32_t first_cell(int bit, int axis) const {
    return low[axis] + ((bit >> (4 - 2 * axis) & 3) << 2 * level);
  }
};

// The closed cells that something touches. Outside the lattice, only the side is kept.
// On a fourth axis, the first is negative if the thing is not finite.
struct alignas(16) CellSpan {
  int32_t first[4], last[4];

  // For a vertex. With `by_centres`, spans merge to the cells whose centres lie between them.
  OCTVOX_HD void set(int a, double place, bool by_centres, const LatticeAxis& axis) {
    const auto kept = [&](double cell) {
      return static_cast<int32_t>(lesser<double>(greater(cell - axis.offset, -1.0), axis.cells));
    };
    first[a] = kept(by_centres ? ceil(place - 0.5) : ceil(place) - 1);
    last[a] = kept(floor(by_centres ? place - 0.5 : place));
    if (place - place != 0) first[3] = -1;
  }
};

// A mesh whose vertices are places on a lattice.
struct PlacedMesh {
  Mesh mesh;
  const double* places;
  const CellSpan* spans;
  Lattice lattice;
  // If any, the lattice has one cell on it, and all vertices count as in that. A face may then
  // leave out the cells whose centres it misses.
  int flat_axis;

  OCTVOX_HD Triangle triangle(int64_t face) const {
    return mesh.triangle_of(View<double>{places, 3, 1}, face);
  }

  OCTVOX_HD Triangle flattened(int64_t face) const {
    Triangle flat = triangle(face);
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a) {
      for (int i = 0; a == flat_axis && i < 3; ++i) {
        flat.corners[i].at[a] = lattice.axes[a].offset + 0.5;
      }
    }
    return flat;
  }

  OCTVOX_HD CellSpan span_of(int64_t face) const {
    const CellSpan &p = spans[mesh.faces(face, 0)], &q = spans[mesh.faces(face, 1)],
                   &r = spans[mesh.faces(face, 2)];
    CellSpan span;
    for (int a = 0; a < 4; ++a) {
      span.first[a] = lesser(lesser(p.first[a], q.first[a]), r.first[a]);
      span.last[a] = greater(greater(p.last[a], q.last[a]), r.last[a]);
    }
    return span;
  }

  // Its cubes are as large as they need to be for the block to hold the face.
  OCTVOX_HD Patch first_patch(int32_t face) const {
    const CellSpan span = span_of(face);
    Patch patch{0, {}, face, 0, true};
    int32_t lengths = span.first[3], free_axes = 0;
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a) {
      patch.low[a] = greater(span.first[a], 0);
      lengths |= lesser(span.last[a], lattice.axes[a].cells - 1) - patch.low[a];
      free_axes += span.first[a] != span.last[a];
    }
    if (lengths < 0) return patch;
    patch.level = (bit_width(lengths | 1) - 1) / 2;
    patch.cubes = cubes_within(patch, span);
    patch.is_settled = free_axes <= 1;  // A face within one row of cells skips none of them.
    return patch;
  }

  OCTVOX_HD Patch child(const Patch& parent, const CellSpan& span, int bit) const {
    Patch patch = parent;
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a) patch.low[a] = parent.first_cell(bit, a);
    --patch.level;
    patch.cubes = cubes_within(patch, span);
    return patch;
  }

  OCTVOX_HD uint64_t cubes_within(const Patch& patch, const CellSpan& span) const {
    int counts[3];
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a) {
      const int32_t beyond = lesser(span.last[a], lattice.axes[a].cells - 1) - patch.low[a];
      counts[a] = lesser(beyond >> 2 * patch.level, 3) + 1;
    }
    return block_corner(counts);
  }

  // Leaves each patch with the cubes that it touches.
  template <int lanes>
  OCTVOX_HD void test(Patch* patch, Patch* const end) const {
    BlockTests<lanes> tests;
    while (patch < end) {
      Patch* taken[lanes];
      int count = 0;
      for (; patch < end && count < lanes; count += !patch++->is_settled) taken[count] = patch;
      for (int lane = 0; lane < count; ++lane) {
        const Patch& own = *taken[lane];
        Point3 low;
        for (int a = 0; a < 3; ++a) low.at[a] = own.low[a] + lattice.axes[a].offset;
        tests.set(lane, flattened(own.face), low, 1 << 2 * own.level, own.cubes);
      }
      tests.run(count);
      for (int lane = 0; lane < count; ++lane) taken[lane]->cubes = tests.touched(lane);
    }
  }
};

}  // namespace octvox
