// Each point's squared distance to the nearest sample, for stretches of an order.
#pragma once

#include "cpu/lanes.hpp"
#include "ops/sampling.hpp"

namespace octvox::cpu {

template <class T, int bytes>
struct SampleDistances {
  using Reals = Vector<T, bytes>;
  static constexpr int lanes = lanes_of<Reals>;

  OrderedPoints<T> points;
  T* squared;  // Padded as the points are.

  // Runs on past `end` to fill a vector, which does no harm: those distances are true too.
  void add_sample(int64_t begin, int64_t end, int32_t sample) const {
    const T *const xs = points.axis(0), *const ys = points.axis(1), *const zs = points.axis(2);
    T* const nearest = squared;
    const T x = xs[sample], y = ys[sample], z = zs[sample];
#pragma GCC unroll 2
    for (int64_t i = begin; i < end; i += lanes) {
      const Reals to_sample =
          squared_length(load<Reals>(xs + i) - x, load<Reals>(ys + i) - y, load<Reals>(zs + i) - z);
      store(nearest + i, lesser(to_sample, load<Reals>(nearest + i)));
    }
  }

  Farthest<T> farthest(int64_t begin, int64_t end) const {
    const int64_t last = begin + (end - begin - 1) / lanes * lanes;
    const Reals tail = lane_numbers<Reals>() < static_cast<T>(end - last)
                           ? load<Reals>(squared + last)
                           : every_lane<Reals>(taken<T>);
    Reals even = tail, odd = tail;
    int64_t i = begin;
    for (; i + lanes < last; i += 2 * lanes) {
      even = greater(even, load<Reals>(squared + i));
      odd = greater(odd, load<Reals>(squared + i + lanes));
    }
    const Reals most =
        greatest_lane(greater(greater(even, odd), i < last ? load<Reals>(squared + i) : tail));

    Farthest<T> best{most[0], INT32_MAX, static_cast<int32_t>(begin)};
    for (int64_t first = begin; first < end; first += 64) {
      uint64_t ties = 0;
      const int64_t count = lesser<int64_t>(64, end - first);
      for (int j = 0; j < count; j += lanes) {
        ties |= uint64_t{true_lanes(load<Reals>(squared + first + j) == most)} << j;
      }
      for_each_bit(ties << (64 - count) >> (64 - count), [&](int j) {
        const int32_t row = points.rows[first + j];
        if (row < best.row) best.row = row, best.position = static_cast<int32_t>(first + j);
      });
    }
    return best;
  }
};

}  // namespace octvox::cpu
