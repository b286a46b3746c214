#include "cpu/point_block.hpp"
#include "cpu/point_kernels.hpp"

namespace octvox::cpu {
namespace {

// Rows of three or four values, read as one flat array: a lane of three vectors then always
// holds the same column. Returns how many rows it took, which is none if any is not finite.
template <class T, int bytes>
int64_t extend_by_packed_rows(Box& box, View<T> points, int64_t first, int64_t count) {
  using V = Vector<T, bytes>;
  constexpr int64_t lanes = bytes / sizeof(T);
  const int64_t width = points.row_stride;
  if (points.column_stride != 1 || (width != 3 && width != 4) || 3 * lanes % width != 0) return 0;
  const int64_t steps = ((count - 1) * width + 3) / (3 * lanes);
  if (steps == 0) return 0;

  const T* values = &points(first, 0);
  V low[3], high[3], sum[3] = {};
  for (int v = 0; v < 3; ++v) low[v] = high[v] = load<V>(values + v * lanes);
  for (int64_t step = 0; step < steps; ++step, values += 3 * lanes) {
#pragma GCC unroll 3
    for (int v = 0; v < 3; ++v) {
      const V value = load<V>(values + v * lanes);
      low[v] = low[v] < value ? low[v] : value;
      high[v] = high[v] > value ? high[v] : value;
      sum[v] += value;  // NaN and infinity stick.
    }
  }
  Box found;
  for (int i = 0, a = 0; i < 3 * lanes; ++i, a = a + 1 == width ? 0 : a + 1) {
    if (a == 3) continue;
    if (!std::isfinite(sum[i / lanes][i % lanes])) return 0;
    found.low[a] = lesser<double>(found.low[a], low[i / lanes][i % lanes]);
    found.high[a] = greater<double>(found.high[a], high[i / lanes][i % lanes]);
  }
  box.merge(found);
  return steps * 3 * lanes / width;
}

template <class T, int bytes>
Box find_box(const Array& points, int64_t first, int64_t end) {
  using V = Vector<T, bytes>;
  constexpr int64_t lanes = bytes / sizeof(T);
  const V infinite = V{} + static_cast<T>(INFINITY);
  V low[3] = {infinite, infinite, infinite}, high[3] = {-infinite, -infinite, -infinite};
  Box box;
  first += extend_by_packed_rows<T, bytes>(box, points.as<T>(), first, end - first);
  for (; first < end; first += block_rows) {
    const int64_t count = lesser(block_rows, end - first);
    const PointBlock<T, bytes> block(points, first, count);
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

}  // namespace

Box box_of_rows(const Array& points, int64_t first, int64_t count) {
  Box box;
  with_points(points, [&]<class T, int bytes>(T, VectorBytes<bytes>) {
    box = find_box<T, bytes>(points, first, first + count);
  });
  return box;
}

}  // namespace octvox::cpu
