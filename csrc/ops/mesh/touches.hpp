// Every pair of a face and a cell that it touches.
//
// A face starts as one patch, and each touched cube that is more than a cell becomes a patch of
// the next round. So every unit of work costs the same, however the faces' sizes differ.
#pragma once

#include <optional>
#include <vector>

#include "ops/mesh/patch.hpp"

namespace octvox {

template <class Executor>
class Touches {
 public:
  PlacedMesh placed;
  int64_t count = 0;

  Touches(Executor& executor, const Mesh& mesh, const Lattice& lattice, int flat_axis = -1)
      : executor_(executor),
        places_(executor.template allocate<double>(3 * mesh.vertices.rows)),
        spans_(executor.template allocate<CellSpan>(mesh.vertices.rows)) {
    placed = {mesh, places_.data, spans_.data, lattice, flat_axis};
    place_vertices();
    if (flat_axis >= 0) placed.lattice.axes[flat_axis].cells = 1;
  }

  // Returns false, as soon as it can tell, if there are more than `most`.
  bool find(int64_t most) {
    const PlacedMesh mesh = placed;
    const int64_t faces = mesh.mesh.face_count;
    Buffer<Patch> patches = executor_.template allocate<Patch>(faces);
    Patch* const first = patches.data;
    executor_.for_each_stretch(faces, [=] OCTVOX_HD(int64_t begin, int64_t end) {
      for (int64_t face = begin; face < end; ++face) {
        first[face] = mesh.first_patch(static_cast<int32_t>(face));
      }
      mesh.test<Executor::lanes>(first + begin, first + end);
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
        const Patch patch = patches[i];
        if (patch.level != 0) return;
        int64_t number = before + start[i];
        for_each_bit(patch.cubes, [&](int bit) {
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
      const int64_t cubes = count_bits(patch.cubes), children = patch.level > 0 ? cubes : 0;
      return {cubes - children, children};
    }

    OCTVOX_HD void merge(const Tally& other) { cells += other.cells, children += other.children; }
  };

  void place_vertices() {
    const PlacedMesh mesh = placed;
    double* const places = places_.data;
    CellSpan* const spans = spans_.data;
    executor_.for_each(spans_.size, [=] OCTVOX_HD(int64_t row) {
      CellSpan span{};
      OCTVOX_UNROLL
      for (int a = 0; a < 3; ++a) {
        const LatticeAxis& axis = mesh.lattice.axes[a];
        const double place = places[3 * row + a] = axis.place(mesh.mesh.vertices.real(row, a));
        span.set(a, place, mesh.flat_axis >= 0, axis);
        if (a == mesh.flat_axis) span.first[a] = span.last[a] = 0;
      }
      spans[row] = span;
    });
  }

  // How many cells, or else how many children, come before each patch's.
  Buffer<int32_t> starts_of(const Buffer<Patch>& patches, bool of_cells) {
    const Patch* const patch = patches.data;
    return executor_.template scan<int32_t>(patches.size, [=] OCTVOX_HD(int64_t i) {
      return (patch[i].level == 0) == of_cells ? count_bits(patch[i].cubes) : 0;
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
      if (parent.level == 0) return;
      const CellSpan span = mesh.span_of(parent.face);
      Patch* child = out + start[i];
      for_each_bit(parent.cubes, [&](int bit) { *child++ = mesh.child(parent, span, bit); });
    });
    executor_.for_each_stretch(total, [=] OCTVOX_HD(int64_t begin, int64_t end) {
      mesh.test<Executor::lanes>(out + begin, out + end);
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
  Buffer<CellSpan> spans_;
  std::vector<Round> rounds_;
};

}  // namespace octvox
