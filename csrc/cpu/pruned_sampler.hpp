// Farthest-point sampling that visits only the points that a sample can reach.
//
// A sample goes down the tree level by level, listing the boxes that are nearer to it than their
// own greatest distance, and the new maxima come back up. Hardly a branch depends on the data.
#pragma once

#include <vector>

#include "cpu/sampled_tree.hpp"
#include "cpu/select.hpp"

namespace octvox::cpu {

template <class T, int bytes>
class PrunedSampler {
 public:
  explicit PrunedSampler(const SampledTree<T>& tree)
      : tree_(tree), blocks_(tree.blocks.data), top_(std::ssize(tree.levels) - 1) {
    for (int d = 0; d <= top_; ++d) {
      families_[d] = tree.levels[d].data;
      lists_.push_back(allocate<int32_t>((tree.levels[d].size + 1) * fan_out));
      reached_[d] = lists_.back().data;
    }
    reached_[top_ + 1] = &root_;
  }

  Farthest<T> at(int32_t position) const {
    return {blocks_[position / block_size].squared[position % block_size],
            static_cast<int32_t>(tree_.row_at(position)), position};
  }

  Farthest<T> farthest() {
    const Reals most = greatest_among<Reals, fan_out>(families_[top_]->squared);
    if (most[0] < 0) return {};
    int32_t node = 0;
    for (int d = top_; d >= -1; --d) {
      const unsigned ties = ties_in(d, node, most);
      const int place =
          ties & (ties - 1) ? tree_.first_by_row(d, node, most[0]).place : std::countr_zero(ties);
      node = node * (d < 0 ? block_size : fan_out) + place;
    }
    return {most[0], static_cast<int32_t>(tree_.row_at(node)), node};
  }

  void take(int32_t position) {
    Block& own = blocks_[position / block_size];
    Reals at[3];
    for (int a = 0; a < 3; ++a) at[a] = every_lane<Reals>(own.axes[a][position % block_size]);
    own.squared[position % block_size] = taken<T>;

    int32_t counts[most_levels + 1];
    counts[top_ + 1] = 1;
    for (int d = top_; d >= 0; --d) {
      counts[d] = list_reached(d, counts[d + 1], at, position / block_size >> fan_bits * d);
    }
    update_blocks(counts[0], at);
    for (int d = 1; d <= top_; ++d) {
      for (int32_t i = 0; i < counts[d]; ++i) {
        const int32_t node = reached_[d][i];
        record(d, node, greatest_among<Reals, fan_out>(families_[d - 1][node].squared));
      }
    }
  }

 private:
  using Reals = Vector<T, bytes>;
  using Block = SampledBlock<T>;
  static constexpr int lanes = lanes_of<Reals>, most_levels = SampledTree<T>::most_levels;
  static constexpr int block_size = Block::size, fan_out = Family<T>::size;
  static constexpr int fan_bits = std::countr_zero(unsigned{fan_out});

  // Lists the children that a sample could bring nearer, and its `own`, which has lost a point.
  int32_t list_reached(int d, int32_t parents, const Reals* at, int32_t own) const {
    const Family<T>* const families = families_[d];
    const int32_t* const above = reached_[d + 1];
    int32_t *const list = reached_[d], *out = list;
    for (int32_t i = 0; i < parents; ++i) {
      const int32_t parent = above[i];
      const Family<T>& family = families[parent];
      unsigned bits = unsigned{own >> fan_bits == parent} << (own & (fan_out - 1));
      OCTVOX_UNROLL
      for (int j = 0; j < fan_out; j += lanes) {
        const auto on = [&](int a) {
          const Reals low = load<Reals>(family.low[a] + j), high = load<Reals>(family.high[a] + j);
          return lesser(greater(at[a], low), high) - at[a];
        };
        bits |= lanes_under(squared_length(on(0), on(1), on(2)), load<Reals>(family.squared + j))
                << j;
      }
      out = append_bits(bits & 255, parent * fan_out, out);
      out = append_bits(bits >> 8, parent * fan_out + 8, out);
    }
    return static_cast<int32_t>(out - list);
  }

  void update_blocks(int32_t count, const Reals* at) const {
    const int32_t* const list = reached_[0];
    Block* const blocks = blocks_;
    for (int32_t i = 0; i < count; ++i) {
      const auto* const later =
          reinterpret_cast<const char*>(blocks + list[lesser(i + 6, count - 1)]);
      for (std::size_t line = 0; line < sizeof(Block); line += 64) __builtin_prefetch(later + line);
      Block& block = blocks[list[i]];
      Reals most = every_lane<Reals>(taken<T>);
      OCTVOX_UNROLL
      for (int j = 0; j < block_size; j += lanes) {
        const auto on = [&](int a) { return load<Reals>(block.axes[a] + j) - at[a]; };
        const Reals squared =
            lesser(squared_length(on(0), on(1), on(2)), load<Reals>(block.squared + j));
        store(block.squared + j, squared);
        most = greater(most, squared);
      }
      record(0, list[i], greatest_lane(most));
    }
  }

  void record(int d, uint32_t child, Reals most) const {
    Family<T>& family = families_[d][child / fan_out];
    family.squared[child % fan_out] = most[0], family.rows[child % fan_out] = Family<T>::unknown;
  }

  // A bit for each child at that distance. At level -1 a node is a block, and has points.
  unsigned ties_in(int d, int32_t node, Reals squared) const {
    const auto among = [&]<int count>(const T(&values)[count]) {
      unsigned bits = 0;
      OCTVOX_UNROLL
      for (int j = 0; j < count; j += lanes)
        bits |= lanes_equal(load<Reals>(values + j), squared) << j;
      return bits;
    };
    return d < 0 ? among(blocks_[node].squared) : among(families_[d][node].squared);
  }

  const SampledTree<T>& tree_;
  Block* const blocks_;
  const int top_;
  Family<T>* families_[most_levels];
  int32_t root_ = 0;
  int32_t* reached_[most_levels + 1];
  std::vector<Buffer<int32_t>> lists_;
};

}  // namespace octvox::cpu
