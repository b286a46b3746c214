// A few queries that lie close together, one in each lane, and their shared walk through a tree.
//
// Distances are compared as ranks: the bits of the squared distance as a float32, which never
// order two distances the wrong way round, though they may fail to tell them apart.
#pragma once

#include <algorithm>

#include "cpu/lanes.hpp"
#include "rules/nearest.hpp"

namespace octvox::cpu {

template <class T>
int32_t rank_of(T squared) {
  return bits_as<int32_t>(static_cast<float>(squared));
}

template <class T, int bytes>
class QueryGroup {
 public:
  // More than eight queries would seldom be near enough to each other.
  static constexpr int lanes = bytes > 32 ? 8 : bytes / 4;
  using Ints = Vector<int32_t, 4 * lanes>;
  using Reals = Vector<T, std::min<int>(bytes, sizeof(T) * lanes)>;
  // One value for each query takes this many Reals, of so many lanes.
  static constexpr int part_lanes = lanes_of<Reals>, parts = lanes / part_lanes;

  explicit QueryGroup(const Search<T>& search) : tree_(search.tree), queries_(search.queries) {}

  int size() const { return size_; }
  Ints members() const { return lane_numbers<Ints>() < size_; }

  // Takes the query at `first`, and those after it that are near enough to share its walk.
  void gather(int64_t first, int64_t end) {
    for (int a = 0; a < 3; ++a) low_[a] = high_[a] = queries_.axis(a)[first];
    find_home();
    const int32_t parent = path_[depth_ - 1];
    const auto side = [&](int a) { return tree_.high(a)[parent] - tree_.low(a)[parent]; };
    for (int a = 0; a < 3; ++a) {
      for (int p = 0; p < parts; ++p)
        at_[a][p] = load<Reals>(queries_.axis(a) + first + p * part_lanes);
    }
    const Ints apart = ranks([&](int p) { return squared_to(p, low_[0], low_[1], low_[2]); });
    const unsigned near = true_lanes(apart <= rank_of(squared_length(side(0), side(1), side(2))));
    size_ = static_cast<int>(lesser<int64_t>(std::countr_one(near | 1), end - first));
    for (int a = 0; a < 3; ++a) {
      Reals highest = every_lane<Reals>(high_[a]), lowest = -highest;
      for (int p = 0; p < parts; ++p) {
        const auto is_member = lane_numbers<Reals>() < static_cast<T>(size_ - p * part_lanes);
        highest = is_member ? greater(highest, at_[a][p]) : highest;
        lowest = is_member ? greater(lowest, -at_[a][p]) : lowest;
      }
      low_[a] = -greatest_lane(lowest)[0], high_[a] = greatest_lane(highest)[0];
    }
  }

  Reals squared_to(int part, T x, T y, T z) const {
    return squared_length(at_[0][part] - x, at_[1][part] - y, at_[2][part] - z);
  }

  // The ranks of squared_of(0) up to squared_of(parts), side by side.
  template <class SquaredOf>
  static Ints ranks(const SquaredOf& squared_of) {
    if constexpr (parts == 1) {
      return reinterpret_cast<Ints>(
          __builtin_convertvector(squared_of(0), Vector<float, 4 * lanes>));
    } else {
      const auto both = [&]<int... i>(std::integer_sequence<int, i...>) {
        return shuffle<i...>(squared_of(0), squared_of(1));
      }(std::make_integer_sequence<int, lanes>{});
      return reinterpret_cast<Ints>(__builtin_convertvector(both, Vector<float, 4 * lanes>));
    }
  }

  // Offers a visitor every leaf that some query could need, starting from the first query's own
  // and climbing. The visitor has
  //   priorities(ranks, first child)   of nodes that far from the group; lowest first
  //   widest()                         the highest priority that is still of any use
  //   wants(ranks, node)               for each query, given how far the node is from it
  //   visit(leaf)                      returns false to give up, and then so does walk()
  template <class Visitor>
  bool walk(Visitor& visitor, bool from_home) const {
    Branch stack[BoxTree<T>::most_levels * fan_out];
    int depth = from_home ? depth_ : 0, size = 1;
    stack[0] = {0, path_[depth]};
    for (;; --depth) {
      while (size > 0) {
        const auto [priority, node] = stack[--size];
        if (priority > visitor.widest() || true_lanes(visitor.wants(to_box(node), node)) == 0)
          continue;
        if (node >= tree_.leaves) {
          size += push_children(visitor, node, -1, stack + size);
        } else if (!visitor.visit(node)) {
          return false;
        }
      }
      if (depth == 0) return true;
      size = push_children(visitor, path_[depth - 1], path_[depth], stack);
    }
  }

 private:
  static constexpr int fan_out = BoxTree<T>::fan_out, child_vectors = fan_out / lanes;

  struct Branch {
    int32_t priority, node;
  };

  // From the box around the group to each of the nodes from `first` on.
  Ints to_nodes(int32_t first) const {
    return ranks([&](int p) {
      const auto on = [&](int a) {
        const int64_t i = first + p * part_lanes;
        return gap(load<Reals>(tree_.low(a) + i), load<Reals>(tree_.high(a) + i),
                   every_lane<Reals>(low_[a]), every_lane<Reals>(high_[a]));
      };
      return squared_length(on(0), on(1), on(2));
    });
  }

  // From each query to one node.
  Ints to_box(int32_t node) const {
    return ranks([&](int p) {
      const auto on = [&](int a) {
        return gap(every_lane<Reals>(tree_.low(a)[node]), every_lane<Reals>(tree_.high(a)[node]),
                   at_[a][p], at_[a][p]);
      };
      return squared_length(on(0), on(1), on(2));
    });
  }

  // A child's number takes the place of the low bits, so that no two keys are equal.
  static Ints numbered(Ints priorities, int vector) {
    return (priorities & -fan_out) | (lane_numbers<Ints>() + vector * lanes);
  }

  template <class Visitor>
  int push_children(const Visitor& visitor, int32_t node, int32_t skipped, Branch* top) const {
    const int32_t first = tree_.begin(node), count = tree_.end(node) - first;
    Ints keys[child_vectors];
    unsigned open = 0;
    OCTVOX_UNROLL
    for (int v = 0; v < child_vectors; ++v) {
      const int32_t child = first + v * lanes;
      keys[v] = numbered(visitor.priorities(to_nodes(child), child), v);
      open |= true_lanes((keys[v] & -fan_out) <= visitor.widest()) << v * lanes;
    }
    open &= ((1u << count) - 1) & ~(skipped < 0 ? 0 : 1u << (skipped - first));
    for_each_bit(open, [&](int child) {
      const int32_t key = keys[child / lanes][child % lanes];
      unsigned later = 0;
      OCTVOX_UNROLL
      for (int v = 0; v < child_vectors; ++v) later |= true_lanes(keys[v] > key) << v * lanes;
      top[std::popcount(later & open)] = {key & -fan_out, first + child};
    });
    return std::popcount(open);
  }

  // Goes down to the nearest child each time, from as low on the last path as it can.
  void find_home() {
    const auto holds_query = [&](int32_t node) {
      bool holds = true;
      for (int a = 0; a < 3; ++a) {
        holds &= tree_.low(a)[node] <= low_[a], holds &= low_[a] <= tree_.high(a)[node];
      }
      return holds;
    };
    for (depth_ = greater(depth_ - 1, 0); depth_ > 0 && !holds_query(path_[depth_]);) --depth_;
    for (int32_t node = path_[depth_]; node >= tree_.leaves; path_[++depth_] = node) {
      const int32_t first = tree_.begin(node), count = tree_.end(node) - first;
      Ints nearest = every_lane<Ints>(INT32_MIN);
      OCTVOX_UNROLL
      for (int v = 0; v < child_vectors; ++v) {
        const Ints keys = ~numbered(to_nodes(first + v * lanes), v);
        nearest = lane_numbers<Ints>() < count - v * lanes ? greater(nearest, keys) : nearest;
      }
      node = first + (~greatest_lane(nearest)[0] & (fan_out - 1));
    }
  }

  const BoxTree<T> tree_;
  const OrderedPoints<T> queries_;
  Reals at_[3][parts];
  T low_[3], high_[3];
  int size_ = 0, depth_ = 0;
  int32_t path_[BoxTree<T>::most_levels + 1] = {tree_.root()};
};

// Which queries have a squared distance of at most `farthest`, exactly.
template <class Group, class T>
typename Group::Ints within(const typename Group::Reals* squared, T farthest) {
  using Reals = typename Group::Reals;
  return Group::ranks([&](int p) { return squared[p] <= farthest ? Reals{} : Reals{} + 1; }) == 0;
}

}  // namespace octvox::cpu
