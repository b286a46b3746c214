// Points in Morton order, in blocks of one size, under a complete tree of boxes. Each box knows
// how far from the samples its farthest point is.
#pragma once

#include <vector>

#include "cpu/lanes.hpp"
#include "cpu/memory.hpp"
#include "cpu/team.hpp"
#include "ops/sampling.hpp"
#include "ops/sorted_rows.hpp"

namespace octvox::cpu {

template <class T>
struct alignas(64) SampledBlock {
  static constexpr int size = 32;
  T axes[3][size];
  T squared[size];  // To the nearest sample.

  const T* lows(int a) const { return axes[a]; }
  const T* highs(int a) const { return axes[a]; }
};

// The children of one node: blocks at level 0, and otherwise the families of the level below.
template <class T>
struct alignas(64) Family {
  static constexpr int size = 16;
  static constexpr int32_t unknown = -1;
  T low[3][size], high[3][size];
  T squared[size];     // The greatest inside each.
  int32_t rows[size];  // The least row at that distance, found only when a tie asks for it.

  const T* lows(int a) const { return low[a]; }
  const T* highs(int a) const { return high[a]; }
};

template <class T>
class SampledTree {
 public:
  static constexpr int most_levels = 7;

  const RowAt row_at;
  const Buffer<SampledBlock<T>> blocks;
  std::vector<Buffer<Family<T>>> levels;  // The last has one family.

  SampledTree(const Team& team, View<T> points, const SortedRows& sorted)
      : row_at(sorted.row_at()),
        blocks(allocate<SampledBlock<T>>(divide_up(sorted.kept, block_size))) {
    levels.push_back(allocate<Family<T>>(divide_up(blocks.size, fan_out)));
    constexpr int64_t family_points = fan_out * block_size;
    team.for_chunks(sorted.kept, 8 * family_points, [&](int64_t begin, int64_t end, int) {
      with_simd([&]<int bytes>(VectorBytes<bytes>) {
        for (int64_t first = begin; first < end; first += family_points) {
          fill_blocks(points, first, lesser(end, first + family_points), sorted.kept);
          bound_family<bytes>(levels[0].data, first / family_points, blocks);
        }
      });
    });
    while (levels.back().size > 1) {
      const Buffer<Family<T>> below = levels.back();
      levels.push_back(allocate<Family<T>>(divide_up(below.size, fan_out)));
      for (int64_t i = 0; i < levels.back().size; ++i)
        bound_family<16>(levels.back().data, i, below);
    }
  }

  struct Tie {
    int32_t row, place;
  };

  // Which of a node's children at that distance has the least row. Level -1 holds the blocks.
  [[gnu::noinline]] Tie first_by_row(int d, int64_t node, T squared) const {
    Tie first{INT32_MAX, 0};
    const T* const distances = d < 0 ? blocks.data[node].squared : levels[d].data[node].squared;
    for (int place = 0; place < (d < 0 ? block_size : fan_out); ++place) {
      if (distances[place] != squared) continue;
      const int32_t row = least_row(d, node, place, squared);
      if (row < first.row) first = {row, place};
    }
    return first;
  }

 private:
  static constexpr int block_size = SampledBlock<T>::size, fan_out = Family<T>::size;

  // The last block is filled up with copies of its first point, which count as taken.
  void fill_blocks(const View<T> points, int64_t begin, int64_t end, int64_t kept) const {
    const RowAt row_of = row_at;
    for (int64_t first = begin; first < end; first += block_size) {
      SampledBlock<T>& block = blocks.data[first / block_size];
      const auto count = static_cast<int>(lesser<int64_t>(block_size, end - first));
      const int64_t later = lesser(first + 2 * block_size, kept - count);
      for (int i = 0; i < count; ++i) {
        points.prefetch(row_of(later + i));
        const int64_t row = row_of(first + i);
        for (int a = 0; a < 3; ++a) block.axes[a][i] = points(row, a);
      }
      for (int a = 0; a < 3; ++a)
        std::fill(block.axes[a] + count, block.axes[a] + block_size, block.axes[a][0]);
      for (int i = 0; i < block_size; ++i) block.squared[i] = i < count ? top_of<T> : taken<T>;
    }
  }

  template <int bytes, class Child>
  static void bound_family(Family<T>* families, int64_t number, const Buffer<Child>& children) {
    using Reals = Vector<T, bytes>;
    Family<T>& family = families[number];
    for (int place = 0; place < fan_out; ++place) {
      const int64_t own = number * fan_out + place;
      const Child& child = children.data[lesser(own, children.size - 1)];
      for (int a = 0; a < 3; ++a) {
        family.low[a][place] = least_among<Reals, Child::size>(child.lows(a))[0];
        family.high[a][place] = greatest_among<Reals, Child::size>(child.highs(a))[0];
      }
      family.squared[place] = own < children.size ? top_of<T> : taken<T>;
      family.rows[place] = Family<T>::unknown;
    }
  }

  int32_t least_row(int d, int64_t node, int place, T squared) const {
    if (d < 0) return static_cast<int32_t>(row_at(node * block_size + place));
    int32_t& row = levels[d].data[node].rows[place];
    if (row == Family<T>::unknown) row = first_by_row(d - 1, node * fan_out + place, squared).row;
    return row;
  }
};

}  // namespace octvox::cpu
