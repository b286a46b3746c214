// Cells written as points on a lattice of unit cubes, so that they are grouped as any cloud is.
#pragma once

#include "ops/executor.hpp"
#include "rules/array.hpp"
#include "rules/lattice.hpp"

namespace octvox {

inline Lattice unit_lattice(int64_t nx, int64_t ny, int64_t nz) {
  const auto axis = [](int64_t cells) {
    return LatticeAxis{0, 1, 0, 0, 0x1p31, static_cast<int32_t>(cells)};
  };
  return {{axis(nx), axis(ny), axis(nz)}};
}

struct CellWriter {
  void* data;
  bool is_single;  // Whether float32 holds every cell's number.

  OCTVOX_HD void operator()(int64_t row, int32_t x, int32_t y, int32_t z) const {
    is_single ? write<float>(row, x, y, z) : write<double>(row, x, y, z);
  }

  OCTVOX_HD void skip(int64_t row) const { (*this)(row, -1, -1, -1); }

  template <class T>
  OCTVOX_HD void write(int64_t row, int32_t x, int32_t y, int32_t z) const {
    T* const out = static_cast<T*>(data) + 3 * row;
    out[0] = static_cast<T>(x), out[1] = static_cast<T>(y), out[2] = static_cast<T>(z);
  }
};

struct CellList {
  Lattice lattice;
  std::shared_ptr<void> owner;
  Array points;
  CellWriter writer;

  // With room for `rows` of the cells of another lattice.
  template <class Executor>
  CellList(Executor& executor, const Lattice& of, int64_t rows)
      : lattice(unit_lattice(of.axes[0].cells, of.axes[1].cells, of.axes[2].cells)) {
    const bool is_single = (of.axes[0].cells | of.axes[1].cells | of.axes[2].cells) < 1 << 24;
    const Dtype dtype{'f', is_single ? 4 : 8};
    const Buffer<double> memory =
        executor.template allocate<double>(divide_up(3 * rows * dtype.bytes, sizeof(double)));
    owner = memory.owner;
    points = {memory.data, dtype, rows, 3, 3, 1};
    writer = {memory.data, is_single};
  }
};

}  // namespace octvox
