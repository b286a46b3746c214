// A block of points as three contiguous columns, whatever the caller's layout.
#pragma once

#include "cpu/shuffles.hpp"
#include "rules/array.hpp"

namespace octvox::cpu {

inline constexpr int64_t block_rows = 256;

// Calls kernel(T{}, VectorBytes<n>{}) with the points' element type, at the current level.
template <class Kernel>
void with_points(const Array& points, const Kernel& kernel) {
  visit_real(points, [&]<class T>(View<T>) { with_simd([&](auto bytes) { kernel(T{}, bytes); }); });
}

// Splits one vector's worth of rows into columns. A float32 row is read with one element more.
template <class T, int bytes>
void transpose_rows(const T* rows, int64_t stride, T* x, T* y, T* z) {
  const auto at = [&](int row, int column) {
    return load_lanes<T, bytes>(rows + row * stride + column, stride * int64_t{16 / sizeof(T)});
  };
  if constexpr (sizeof(T) == 4) {
    const auto a = at(0, 0), b = at(1, 0), c = at(2, 0), d = at(3, 0);
    const auto xy_ab = shuffle_lanes<0, 4, 1, 5>(a, b), xy_cd = shuffle_lanes<0, 4, 1, 5>(c, d);
    const auto z_ab = shuffle_lanes<2, 6, 3, 7>(a, b), z_cd = shuffle_lanes<2, 6, 3, 7>(c, d);
    store(x, shuffle_lanes<0, 1, 4, 5>(xy_ab, xy_cd));
    store(y, shuffle_lanes<2, 3, 6, 7>(xy_ab, xy_cd));
    store(z, shuffle_lanes<0, 1, 4, 5>(z_ab, z_cd));
  } else {
    const auto xy_a = at(0, 0), xy_b = at(1, 0);
    store(x, shuffle_lanes<0, 2>(xy_a, xy_b));
    store(y, shuffle_lanes<1, 3>(xy_a, xy_b));
    store(z, shuffle_lanes<1, 3>(at(0, 1), at(1, 1)));
  }
}

template <class T, int bytes>
class PointBlock {
 public:
  const T *x, *y, *z;

  // `count` is at most block_rows.
  PointBlock(const Array& array, int64_t first, int64_t count) {
    const View<T> points = array.as<T>();
    if (points.row_stride == 1) {
      x = &points(first, 0), y = &points(first, 1), z = &points(first, 2);
      return;
    }
    x = columns_[0], y = columns_[1], z = columns_[2];
    int64_t i = 0;
    // The row that lies last in memory has nothing after it that is safe to read.
    const bool holds_last = points.row_stride > 0 ? first + count == array.rows : first == 0;
    if (points.column_stride == 1 && points.row_stride != 0 &&
        !(holds_last && points.row_stride < 0)) {
      constexpr int64_t lanes = bytes / sizeof(T);
      for (; i + lanes <= count - holds_last; i += lanes) {
        transpose_rows<T, bytes>(&points(first + i, 0), points.row_stride, columns_[0] + i,
                                 columns_[1] + i, columns_[2] + i);
      }
    }
    for (; i < count; ++i) {
      for (int a = 0; a < 3; ++a) columns_[a][i] = points(first + i, a);
    }
  }

 private:
  alignas(64) T columns_[3][block_rows];
};

}  // namespace octvox::cpu
