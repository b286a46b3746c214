// Where the lines through the centres of a lattice's cells, along one axis, pass through a mesh.
#pragma once

#include "ops/mesh/touches.hpp"

namespace octvox {

// One entry for each face that comes near a line. Its depth is NaN if the line misses it.
struct Crossings {
  Buffer<int64_t> lines;  // The cell on the next axis, above 31 bits for that on the one after.
  Buffer<int32_t> faces;
  Buffer<double> depths;  // In cells from the lattice's low wall. They may lie outside it.
};

// Gives nothing if there would be more than `most`.
template <class Executor>
std::optional<Crossings> find_crossings(Executor& executor, const Mesh& mesh,
                                        const Lattice& lattice, int axis, int64_t most) {
  Touches<Executor> touches(executor, mesh, lattice, axis);
  if (!touches.find(most)) return std::nullopt;
  const Crossings found{executor.template allocate<int64_t>(touches.count),
                        executor.template allocate<int32_t>(touches.count),
                        executor.template allocate<double>(touches.count)};
  int64_t* const lines = found.lines.data;
  int32_t* const faces = found.faces.data;
  double* const depths = found.depths.data;
  const PlacedMesh placed = touches.placed;
  const int u = (axis + 1) % 3, v = (axis + 2) % 3;
  const Point2 first{lattice.axes[u].offset + 0.5, lattice.axes[v].offset + 0.5};
  const double wall = lattice.axes[axis].offset;
  touches.for_each([=] OCTVOX_HD(int64_t number, int32_t face, int32_t x, int32_t y, int32_t z) {
    const int32_t cell[3] = {x, y, z};
    lines[number] = int64_t{cell[u]} << 31 | cell[v];
    faces[number] = face;
    const Point2 line{first.u + cell[u], first.v + cell[v]};
    depths[number] = crossing(placed.triangle(face), axis, line) - wall;
  });
  return found;
}

}  // namespace octvox
