// Every pair of a face and a cell that it touches.
//
// The unit of work is a patch: a face within a block of 4 x 4 x 4 cubes. A face starts as one
// patch, whose cubes are as large as they need to be, and each touched cube that is more than a
// cell becomes a patch of the next round. So all patches cost the same, however the faces' sizes
// differ.
#pragma once

#include <optional>
#include <vector>

#include "ops/mesh/mesh.hpp"
#include "rules/lattice.hpp"
#include "rules/triangle_block.hpp"

namespace octvox {

struct Patch {
  uint64_t touched;
  int32_t low[3];  // Its first cell.
  int32_t face;
  int32_t level;  // A cube is 4^level cells wide.

  OCTVOX_HD int32_t first_cell(int bit, int axis) const {
    return low[axis] + ((bit >> (4 - 2 * axis) & 3) << 2 * level);
  }
};

// A mesh whose vertices are places on a lattice.
struct PlacedMesh {
  Mesh mesh;
  Lattice lattice;
  int flat_axis;  // If any, the lattice has one cell on it, and all vertices count as in that.

  OCTVOX_HD Triangle triangle(int64_t face) const {
    return mesh.triangle_of(View<double>{mesh.vertices.as<double>().data, 3, 1}, face);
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

  OCTVOX_HD double last_cell(const Triangle& triangle, int a) const {
    return lesser(floor(triangle.greatest(a)) - lattice.axes[a].offset,
                  lattice.axes[a].cells - 1.0);
  }

  OCTVOX_HD Patch first_patch(int32_t face) const {
    const Triangle triangle = flattened(face);
    Patch patch{0, {}, face, 0};
    if (!triangle.is_finite()) return patch;
    int32_t spans = 0;
    int free_axes = 0;  // Those on which some of its cells do not hold the whole of it.
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a) {
      const double offset = lattice.axes[a].offset, last = last_cell(triangle, a);
      const double first = greater(ceil(triangle.least(a)) - 1 - offset, 0.0);
      if (first > last) return patch;
      patch.low[a] = static_cast<int32_t>(first);
      spans |= static_cast<int32_t>(last - first);
      free_axes +=
          (triangle.least(a) < last + offset) | (triangle.greatest(a) > first + offset + 1);
    }
    patch.level = (bit_width(spans | 1) - 1) / 2;
    return tested(patch, triangle, free_axes <= 1);
  }

  OCTVOX_HD Patch child(const Patch& parent, int bit) const {
    const Patch patch{
        0,
        {parent.first_cell(bit, 0), parent.first_cell(bit, 1), parent.first_cell(bit, 2)},
        parent.face,
        parent.level - 1};
    return tested(patch, flattened(parent.face), false);
  }

  OCTVOX_HD Patch tested(Patch patch, const Triangle& triangle, bool fills_its_box) const {
    int counts[3];
    Point3 low;
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a) {
      const int32_t beyond = static_cast<int32_t>(last_cell(triangle, a)) - patch.low[a];
      counts[a] = lesser(beyond >> 2 * patch.level, 3) + 1;
      low.at[a] = patch.low[a] + lattice.axes[a].offset;
    }
    patch.touched = block_corner(counts);
    if (!fills_its_box) {
      patch.touched = touched_cubes(triangle, low, 1 << 2 * patch.level, patch.touched);
    }
    return patch;
  }
};

template <class Executor>
class Touches {
 public:
  PlacedMesh placed;
  int64_t count = 0;

  Touches(Executor& executor, const Mesh& mesh, const Lattice& lattice, int flat_axis = -1)
      : placed{mesh, lattice, flat_axis},
        executor_(executor),
        places_(executor.template allocate<double>(3 * mesh.vertices.rows)) {
    placed.mesh.vertices = Array::of(View<double>{places_.data, 3, 1}, mesh.vertices.rows, 3);
    place_vertices(mesh.vertices);
    if (flat_axis >= 0) placed.lattice.axes[flat_axis].cells = 1;
  }

  // Returns false, as soon as it can tell, if there are more than `most`.
  bool find(int64_t most) {
    const PlacedMesh mesh = placed;
    const int64_t faces = mesh.mesh.face_count;
    Buffer<Patch> patches = executor_.template allocate<Patch>(faces);
    Patch* const first = patches.data;
    executor_.for_each_heavy(faces, [=] OCTVOX_HD(int64_t face) {
      first[face] = mesh.first_patch(static_cast<int32_t>(face));
    });
    for (;;) {
      const Patch* const patch = patches.data;
      const Tally tally = executor_.template reduce<Tally>(
          patches.size, [=] OCTVOX_HD(int64_t i) { return Tally::of(patch[i]); });
      if (tally.cells > 0) rounds_.push_back({patches, count});
      count += tally.cells;
      if (count + tally.children > most) return false;
      if (tally.children == 0) return true;
      patches = children_of(patches, tally.children);
    }
  }

  // f(number, face, x, y, z) for each pair. The numbers depend on the mesh alone.
  template <class F>
  void for_each(const F& f) {
    for (const Round& round : rounds_) {
      const Patch* const patches = round.patches.data;
      const Buffer<int32_t> starts = starts_of(round.patches, true);
      const int32_t* const start = starts.data;
      const int64_t before = round.before;
      executor_.for_each_heavy(round.patches.size, [=] OCTVOX_HD(int64_t i) {
        Patch patch = patches[i];
        if (patch.level > 0) return;
        patch.level = 0;
        int64_t number = before + start[i];
        for_each_bit(patch.touched, [&](int bit) {
          f(number++, patch.face, patch.first_cell(bit, 0), patch.first_cell(bit, 1),
            patch.first_cell(bit, 2));
        });
      });
    }
  }

  // The rest is public only because nvcc allows no device lambda in a private member.

  struct Tally {
    int64_t cells = 0, children = 0;

    OCTVOX_HD static Tally of(const Patch& patch) {
      const int64_t cubes = count_bits(patch.touched), children = patch.level > 0 ? cubes : 0;
      return {cubes - children, children};
    }

    OCTVOX_HD void merge(const Tally& other) { cells += other.cells, children += other.children; }
  };

  void place_vertices(const Array vertices) {
    const Lattice lattice = placed.lattice;
    double* const out = places_.data;
    executor_.for_each(vertices.rows, [=] OCTVOX_HD(int64_t row) {
      for (int a = 0; a < 3; ++a) out[3 * row + a] = lattice.axes[a].place(vertices.real(row, a));
    });
  }

  // How many cells, or else how many children, come before each patch's.
  Buffer<int32_t> starts_of(const Buffer<Patch>& patches, bool of_cells) {
    const Patch* const patch = patches.data;
    return executor_.template scan<int32_t>(patches.size, [=] OCTVOX_HD(int64_t i) {
      return (patch[i].level == 0) == of_cells ? count_bits(patch[i].touched) : 0;
    });
  }

  Buffer<Patch> children_of(const Buffer<Patch>& patches, int64_t total) {
    const Buffer<int32_t> starts = starts_of(patches, false);
    const Buffer<Patch> children = executor_.template allocate<Patch>(total);
    const PlacedMesh mesh = placed;
    const Patch* const parents = patches.data;
    const int32_t* const start = starts.data;
    Patch* const out = children.data;
    executor_.for_each_heavy(patches.size, [=] OCTVOX_HD(int64_t i) {
      const Patch parent = parents[i];
      Patch* child = out + start[i];
      for_each_bit(parent.level > 0 ? parent.touched : 0,
                   [&](int bit) { *child++ = mesh.child(parent, bit); });
    });
    return children;
  }

 private:
  struct Round {
    Buffer<Patch> patches;
    int64_t before;  // The pairs of earlier rounds.
  };

  Executor& executor_;
  Buffer<double> places_;
  std::vector<Round> rounds_;
};

}  // namespace octvox
