#include "cpu/point_kernels.hpp"

#include "cpu/cell_guess.hpp"
#include "cpu/point_block.hpp"

namespace octvox::cpu {
namespace {

// Calls kernel(T{}, VectorBytes<n>{}) with the points' element type, at the current level.
template <class Kernel>
void with_points(const Array& points, const Kernel& kernel) {
  visit_real(points, [&]<class T>(View<T>) { with_simd([&](auto bytes) { kernel(T{}, bytes); }); });
}

template <class T, int bytes>
PointBlock<T> block_of(const Array& points, int64_t first, int64_t count) {
  return {VectorBytes<bytes>{}, points.as<T>(), points.rows, first, count};
}

template <class T, int bytes>
Box find_box(const Array& points, int64_t first, int64_t end) {
  using V = Vector<T, bytes>;
  constexpr int64_t lanes = bytes / sizeof(T);
  const V infinite = V{} + static_cast<T>(INFINITY);
  V low[3] = {infinite, infinite, infinite}, high[3] = {-infinite, -infinite, -infinite};
  Box box;
  for (; first < end; first += block_rows) {
    const int64_t count = lesser(block_rows, end - first);
    const auto block = block_of<T, bytes>(points, first, count);
    int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
      const V point[3] = {load<V>(block.x + i), load<V>(block.y + i), load<V>(block.z + i)};
      // Turns a whole row to NaN if any of it is not finite. Comparisons then pass it over.
      const V poison = Box::zero_if_finite(point[0], point[1], point[2]);
#pragma GCC unroll 3
      for (int a = 0; a < 3; ++a) {
        const V value = point[a] + poison;
        low[a] = value < low[a] ? value : low[a];
        high[a] = value > high[a] ? value : high[a];
      }
    }
    for (; i < count; ++i) box.merge(Box::around(block.x[i], block.y[i], block.z[i]));
  }
  for (int lane = 0; lane < lanes; ++lane) {
    box.merge({{low[0][lane], low[1][lane], low[2][lane]},
               {high[0][lane], high[1][lane], high[2][lane]}});
  }
  return box;
}

template <class T, int bytes>
void find_keys(const CellKeys keys, int64_t first, int64_t count, uint32_t* __restrict out) {
  const std::optional<CellGuess<T>> guess = CellGuess<T>::of(keys);
  // Points on walls or out of bounds come in crowds, and then guessing first only costs time.
  int misses_left = guess ? 3 : 0;
  for (int64_t done = 0; done < count; done += block_rows) {
    const int64_t rows = lesser(block_rows, count - done);
    const auto block = block_of<T, bytes>(keys.points, first + done, rows);
    if (misses_left > 0) {
      if (guess->fill(block.x, block.y, block.z, rows, out + done)) continue;
      --misses_left;
    }
    for (int64_t i = 0; i < rows; ++i) {
      out[done + i] = static_cast<uint32_t>(keys.of(block.x[i], block.y[i], block.z[i]));
    }
  }
}

template <class T, int bytes>
void find_entries(const CellEntries source, int64_t first, int64_t count,
                  uint64_t* __restrict out) {
  for (int64_t done = 0; done < count; done += block_rows) {
    const int64_t rows = lesser(block_rows, count - done);
    const auto block = block_of<T, bytes>(source.keys.points, first + done, rows);
    for (int64_t i = 0; i < rows; ++i) {
      const uint64_t key = source.keys.of(block.x[i], block.y[i], block.z[i]);
      out[done + i] = source.format.entry(key, first + done + i);
    }
  }
}

}  // namespace

Box box_of_rows(const Array& points, int64_t first, int64_t count) {
  Box box;
  with_points(points, [&]<class T, int bytes>(T, VectorBytes<bytes>) {
    box = find_box<T, bytes>(points, first, first + count);
  });
  return box;
}

void fill(const CellKeys& source, int64_t first, int64_t count, uint32_t* out) {
  with_points(source.points, [&]<class T, int bytes>(T, VectorBytes<bytes>) {
    find_keys<T, bytes>(source, first, count, out);
  });
}

void fill(const CellEntries& source, int64_t first, int64_t count, uint64_t* out) {
  with_points(source.keys.points, [&]<class T, int bytes>(T, VectorBytes<bytes>) {
    find_entries<T, bytes>(source, first, count, out);
  });
}

void fill(const TableVoxels& source, int64_t first, int64_t count, int32_t* out) {
  fill(source.keys, first, count, reinterpret_cast<uint32_t*>(out));
  for (int64_t i = 0; i < count; ++i) out[i] = source.voxel_of_key[out[i]];
}

}  // namespace octvox::cpu
