// A reducer over every node of an octree. The tree is cut into tiles, subtrees small enough to
// fold from the leaves up in cache, and the few nodes above them are merged from the tiles' roots.
#pragma once

#include <memory>
#include <vector>

#include "cpu/memory.hpp"
#include "cpu/team.hpp"
#include "cpu/vector_sums.hpp"
#include "ops/octree/nodes.hpp"

namespace octvox::cpu {

inline constexpr int64_t tile_points = 2048;

// The top of a tree, with parents before their children and the tiles' roots in Morton order.
struct Crown {
  struct Member {
    int32_t node, parent;  // The parent is a member's number, or -1.
    bool is_tile;
  };
  std::vector<Member> members;
  std::vector<int32_t> tiles;

  explicit Crown(const TreeShape& tree) {
    if (tree.nodes.count() > 0) add(tree.nodes.view(), 0, -1);
  }

 private:
  void add(const NodeView& nodes, int32_t node, int32_t parent) {
    const auto number = static_cast<int32_t>(members.size());
    members.push_back({node, parent, nodes.is_leaf(node) || nodes.count_of(node) <= tile_points});
    if (members.back().is_tile) return tiles.push_back(number);
    for (int32_t child = nodes.children[node]; child < nodes.children[node + 1]; ++child) {
      add(nodes, child, number);
    }
  }
};

template <class Reducer>
class TileFold {
 public:
  using State = typename Reducer::State;

  TileFold(const TreeShape& tree, const Reducer& reducer, int32_t root, int64_t channel)
      : nodes_(tree.nodes.view()),
        order_(tree.order.data),
        kept_(tree.order.size),
        reducer_(reducer),
        channel_(channel),
        begin_(nodes_.starts[root]),
        end_(nodes_.ends[root]) {
    for (int32_t first = root, end = root + 1; first < end; ++levels_) {
      firsts_[levels_] = first, ends_[levels_] = end;
      first = nodes_.children[first], end = nodes_.children[end];
    }
  }

  bool wants_any_below() const {
    bool wanted = false;
    for (int d = 1; d < levels_; ++d) {
      for (int32_t node = firsts_[d]; node < ends_[d]; ++node) wanted |= is_wanted(reducer_, node);
    }
    return wanted;
  }

  // The root's state alone.
  State total() const {
    State state;
    if constexpr (SumsVectors<Reducer>) {
      Sums sums{};
      for_windows([&](const auto& terms, int64_t, int64_t length) {
        for (int64_t i = 0; i < length; ++i) sums += terms[i];
      });
      store(state.sums, sums);
    } else {
      for (int64_t i = begin_; i < end_; ++i) prefetch(i), reducer_.add(state, order_[i], channel_);
    }
    return state;
  }

  // Finishes every node but the root, and returns the root's state. Takes 3 * tile_points + 8
  // states of scratch: one for each point, and those of two levels.
  State fold(State* scratch) const {
    State *const terms = scratch - begin_, *level = scratch + tile_points,
                 *below = level + tile_points + 4;
    if constexpr (SumsVectors<Reducer>) {
      for_windows([&](const auto& window, int64_t first, int64_t length) {
        for (int64_t i = 0; i < length; ++i) store(terms[first + i].sums, window[i]);
      });
    } else {
      for (int64_t i = begin_; i < end_; ++i) {
        prefetch(i);
        reducer_.add(terms[i] = State{}, order_[i], channel_);
      }
    }
    for (int d = levels_ - 1;; --d) {
      const int32_t first = firsts_[d], count = ends_[d] - first;
      const State* const children = below - nodes_.children[first];
      for (int32_t i = 0, node = first; i < count; ++i, ++node) {
        const bool is_leaf = nodes_.is_leaf(node);
        const State* part =
            is_leaf ? terms + nodes_.starts[node] : children + nodes_.children[node];
        const State* const stop =
            is_leaf ? terms + nodes_.ends[node] : children + nodes_.children[node + 1];
        level[i] = merged(part, stop);
      }
      if (d == 0) return level[0];
      finish(level, first, count);
      std::swap(level, below);
    }
  }

 private:
  struct RowOf {
    const int32_t* order;
    int64_t operator()(int64_t position) const { return order[position]; }
  };

  void prefetch(int64_t position) const {
    __builtin_prefetch(&reducer_.values(order_[lesser(position + 32, kept_ - 1)], channel_));
  }

  template <class F>
  void for_windows(const F& f) const {
    for (int64_t first = begin_; first < end_; first += window) {
      const int64_t length = lesser(window, end_ - first);
      f(Terms<Reducer, RowOf>(reducer_, {order_}, first, length), first, length);
    }
  }

  static State merged(const State* part, const State* stop) {
    State state = *part;
    if constexpr (SumsVectors<Reducer>) {
      Sums sums = load<Sums>(part->sums);
      while (++part < stop) sums += load<Sums>(part->sums);
      store(state.sums, sums);
    } else {
      while (++part < stop) state.merge(*part);
    }
    return state;
  }

  void finish(State* states, int64_t first, int64_t count) const {
    if constexpr (SumsVectors<Reducer>) {
      for (int64_t done = 0; done < count; done += window) {
        finish_sums(reducer_, states[done].sums, first + done, lesser(window, count - done));
      }
    } else {
      for (int64_t i = 0; i < count; ++i) {
        if (is_wanted(reducer_, first + i)) reducer_.finish(states[i], first + i, channel_);
      }
    }
  }

  NodeView nodes_;
  const int32_t* order_;
  int64_t kept_;
  Reducer reducer_;
  int64_t channel_, begin_, end_;
  int levels_ = 0;
  int32_t firsts_[deepest_level + 1], ends_[deepest_level + 1];
};

template <class Reducer>
void fold_tree(const Team& whole_team, const TreeShape& tree, const Reducer& reducer) {
  using State = typename Reducer::State;
  const Team team = whole_team.sized_for(4 * tree.order.size);
  const Crown crown(tree);
  const int64_t channels = reducer.channels, members = std::ssize(crown.members);
  std::vector<State> states(members * channels);
  std::vector<char> is_needed(members);
  for (int64_t m = 0; m < members; ++m) {
    const auto [node, parent, is_tile] = crown.members[m];
    is_needed[m] = is_wanted(reducer, node) || (parent >= 0 && is_needed[parent]);
  }

  PerWorker<State> scratch(team.threads, 3 * tile_points + 8);
  team.run(std::ssize(crown.tiles), [&](int64_t task, int worker) {
    const int32_t member = crown.tiles[task];
    State* const own = scratch.of(worker);
    const auto fold_channels = [&](auto) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const TileFold<Reducer> tile(tree, reducer, crown.members[member].node, channel);
        if (tile.wants_any_below()) {
          states[member * channels + channel] = tile.fold(own);
        } else if (is_needed[member]) {
          states[member * channels + channel] = tile.total();
        }
      }
    };
    // Only the sums of vectors gain from wider instructions.
    if constexpr (requires { reducer.out; } && !SumsVectors<Reducer>) {
      fold_channels(0);
    } else {
      with_simd(fold_channels);
    }
  });

  for (int64_t m = members - 1; m >= 0; --m) {
    const auto [node, parent, is_tile] = crown.members[m];
    for (int64_t channel = 0; channel < channels; ++channel) {
      const State& state = states[m * channels + channel];
      if (is_wanted(reducer, node)) reducer.finish(state, node, channel);
      if (parent >= 0) states[parent * channels + channel].merge(state);
    }
  }
}

}  // namespace octvox::cpu
