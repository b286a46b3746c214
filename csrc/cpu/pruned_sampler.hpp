// Farthest-point sampling that does as little as it can.
//
// Each node of a box tree has a bound on how far its points are from the samples. A new sample
// skips the nodes that it cannot bring nearer, and only leaves a note at the other leaves, which
// become stale. A leaf's points are visited when its bound is the greatest left, and by then
// later samples have made most of its notes pointless.
#pragma once

#include <vector>

#include "cpu/sample_distances.hpp"

namespace octvox::cpu {

template <class T, int bytes>
class PrunedSampler {
 public:
  PrunedSampler(const BoxTree<T>& tree, T* squared)
      : tree_(tree),
        distances_{tree.points, squared},
        bounds_(tree.nodes + fan_out, top_of<T>),
        nodes_(tree.nodes),
        notes_(tree.leaves) {
    for (int32_t node = tree.leaves; node < tree.nodes; ++node) {
      for (int32_t child = tree.begin(node); child < tree.end(node); ++child) {
        nodes_[child].parent = node;
      }
    }
  }

  Farthest<T> farthest() {
    for (int32_t node = tree_.root(); node >= 0 && nodes_[node].row == stale;) {
      const int32_t child = best_child(node);
      if (nodes_[child].row != stale) {
        bounds_[node] = bounds_[child];
        nodes_[node] = {nodes_[child].row, nodes_[child].position, nodes_[child].leaf,
                        nodes_[node].parent};
        node = nodes_[node].parent;
      } else if (child < tree_.leaves) {
        refresh(child);
      } else {
        node = child;
      }
    }
    const Node& best = nodes_[tree_.root()];
    leaf_in_hand_ = best.leaf;
    return {bounds_[tree_.root()], best.row, best.position};
  }

  Farthest<T> at(int32_t position) {
    const int32_t* const starts = tree_.links;
    leaf_in_hand_ = static_cast<int32_t>(
        std::upper_bound(starts + 1, starts + tree_.leaves, position) - starts - 1);
    apply_notes(leaf_in_hand_);
    return {distances_.squared[position], tree_.points.rows[position], position};
  }

  // Of the point that farthest() or at() last gave.
  void take(int32_t position) {
    distances_.squared[position] = taken<T>;
    for (int32_t node = leaf_in_hand_; node >= 0; node = nodes_[node].parent)
      nodes_[node].row = stale;

    int32_t stack[BoxTree<T>::most_levels * fan_out];
    stack[0] = tree_.root();
    for (int size = 1; size > 0;) {
      const int32_t node = stack[--size], first = tree_.begin(node);
      alignas(64) T nearest[fan_out];
      const unsigned reached = bound_children(first, tree_.end(node) - first, position, nearest);
      for_each_bit(reached, [&](int i) {
        nodes_[first + i].row = stale;
        if (first < tree_.leaves) {
          note(first + i, position, nearest[i]);
        } else {
          stack[size++] = first + i;
        }
      });
    }
  }

 private:
  using Reals = Vector<T, bytes>;
  static constexpr int lanes = lanes_of<Reals>, fan_out = BoxTree<T>::fan_out, most_notes = 7;
  // In place of a row. It wins ties, so a stale node is looked into before an equal one is chosen.
  static constexpr int32_t stale = -1;

  struct Node {
    int32_t row = stale, position = 0, leaf = 0;  // Of its farthest point.
    int32_t parent = -1;
  };

  struct alignas(64) Notes {
    T nearest[most_notes];  // From each sample to the leaf's box.
    int32_t samples[most_notes], count = 0;
  };

  // Lowers each child's bound to the distance of its farthest corner from a sample, and returns
  // those that the sample reaches.
  unsigned bound_children(int32_t first, int count, int32_t sample, T* nearest) {
    unsigned reached = 0;
    for (int i = 0; i < count; i += lanes) {
      Reals gaps[3], spans[3];
      for (int a = 0; a < 3; ++a) {
        const T at = tree_.points.axis(a)[sample];
        const Reals below = load<Reals>(tree_.low(a) + first + i) - at;
        const Reals above = at - load<Reals>(tree_.high(a) + first + i);
        gaps[a] = greater(greater(below, above), Reals{}), spans[a] = lesser(below, above);
      }
      const Reals near = squared_length(gaps[0], gaps[1], gaps[2]);
      const Reals far = squared_length(spans[0], spans[1], spans[2]);
      const Reals bounds = load<Reals>(&bounds_[first + i]);
      const auto reaches = (near < bounds) & (lane_numbers<Reals>() < static_cast<T>(count - i));
      store(&bounds_[first + i], reaches ? lesser(far, bounds) : bounds);
      store(nearest + i, near);
      reached |= true_lanes(reaches) << i;
    }
    return reached;
  }

  int32_t best_child(int32_t node) const {
    const int32_t first = tree_.begin(node), count = tree_.end(node) - first;
    Reals bounds[fan_out / lanes], most = every_lane<Reals>(taken<T>);
    OCTVOX_UNROLL
    for (int v = 0; v < fan_out / lanes; ++v) {
      bounds[v] = lane_numbers<Reals>() < static_cast<T>(count - v * lanes)
                      ? load<Reals>(&bounds_[first + v * lanes])
                      : every_lane<Reals>(2 * taken<T>);
      most = greater(most, bounds[v]);
    }
    most = greatest_lane(most);
    unsigned ties = 0;
    OCTVOX_UNROLL
    for (int v = 0; v < fan_out / lanes; ++v) ties |= true_lanes(bounds[v] == most) << v * lanes;
    int32_t best = first + std::countr_zero(ties);
    for_each_bit(ties & (ties - 1), [&](int i) {
      if (nodes_[first + i].row < nodes_[best].row) best = first + i;
    });
    return best;
  }

  void note(int32_t leaf, int32_t sample, T nearest) {
    Notes& notes = notes_[leaf];
    if (notes.count == most_notes) drop_pointless(leaf);
    if (notes.count == most_notes) apply_notes(leaf);
    notes.nearest[notes.count] = nearest, notes.samples[notes.count++] = sample;
  }

  // Keeps a sample that is exactly at the bound: the bound may have come from it.
  void drop_pointless(int32_t leaf) {
    Notes& notes = notes_[leaf];
    int kept = 0;
    for (int i = 0; i < notes.count; ++i) {
      notes.nearest[kept] = notes.nearest[i], notes.samples[kept] = notes.samples[i];
      kept += notes.nearest[i] <= bounds_[leaf];
    }
    notes.count = kept;
  }

  void apply_notes(int32_t leaf) {
    Notes& notes = notes_[leaf];
    for (int i = 0; i < notes.count; ++i) {
      if (notes.nearest[i] > bounds_[leaf]) continue;
      distances_.add_sample(tree_.begin(leaf), tree_.end(leaf), notes.samples[i]);
    }
    notes.count = 0;
  }

  void refresh(int32_t leaf) {
    apply_notes(leaf);
    const Farthest<T> best = distances_.farthest(tree_.begin(leaf), tree_.end(leaf));
    bounds_[leaf] = best.squared;
    nodes_[leaf] = {best.row, best.position, leaf, nodes_[leaf].parent};
  }

  const BoxTree<T> tree_;
  const SampleDistances<T, bytes> distances_;
  std::vector<T> bounds_;
  std::vector<Node> nodes_;
  std::vector<Notes> notes_;
  int32_t leaf_in_hand_ = 0;
};

}  // namespace octvox::cpu
