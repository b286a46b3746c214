// Farthest-point sampling that visits every point for every sample, in the caller's order.
#pragma once

#include "cpu/lanes.hpp"
#include "cpu/memory.hpp"
#include "ops/sampling.hpp"

namespace octvox::cpu {

template <class T, int bytes>
class PlainSampler {
 public:
  explicit PlainSampler(const Array& points)
      : groups_(allocate<Group>(divide_up(points.rows, 2 * lanes) * 2)) {
    for (int64_t row = 0; row < groups_.size * lanes; ++row) {
      T* const slot = &groups_.data[row / lanes].values[0][row % lanes];
      for (int a = 0; a < 3; ++a) slot[a * lanes] = 0;
      slot[3 * lanes] =
          row < points.rows ? copy_if_finite(points.as<T>(), row, slot, lanes) : taken<T>;
    }
  }

  Farthest<T> at(int32_t row) const { return {value(row, 3), row, row}; }
  Farthest<T> farthest() const { return farthest_; }

  void take(int32_t row) {
    const T x = value(row, 0), y = value(row, 1), z = value(row, 2);
    value(row, 3) = taken<T>;
    // Each lane's farthest, for even and odd groups apart. Rows are inverted, so that the
    // greatest is the first.
    Reals most[2] = {every_lane<Reals>(taken<T>), every_lane<Reals>(taken<T>)};
    Rows rows = ~lane_numbers<Rows>(), firsts[2] = {rows, rows};
    for (Group *group = groups_.data, *const end = group + groups_.size; group < end;) {
      for (int half = 0; half < 2; ++half, ++group, rows -= lanes) {
        const auto column = [&](int a) { return load<Reals>(group->values[a]); };
        const Reals squared =
            lesser(squared_length(column(0) - x, column(1) - y, column(2) - z), column(3));
        store(group->values[3], squared);
        firsts[half] = squared > most[half] ? rows : firsts[half];
        most[half] = greater(squared, most[half]);
      }
    }
    const Reals greatest = greatest_lane(greater(most[0], most[1]));
    const auto if_greatest = [&](int half) {
      return most[half] == greatest ? firsts[half] : every_lane<Rows>(INT32_MIN);
    };
    const auto first =
        static_cast<int32_t>(~greatest_lane(greater(if_greatest(0), if_greatest(1)))[0]);
    farthest_ = {greatest[0], first, first};
  }

 private:
  using Reals = Vector<T, bytes>;
  using Rows = Vector<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>, bytes>;
  static constexpr int lanes = lanes_of<Reals>;

  struct alignas(64) Group {
    T values[4][lanes];  // x, y, z and the squared distance to the nearest sample.
  };

  T& value(uint32_t row, int column) const {
    return groups_.data[row / lanes].values[column][row % lanes];
  }

  Buffer<Group> groups_;
  Farthest<T> farthest_;
};

}  // namespace octvox::cpu
