// An octree cut into tiles, subtrees small enough to fold from the leaves up in cache, and the
// crown of nodes above them.
#pragma once

#include <vector>

#include "ops/octree/nodes.hpp"
#include "rules/reducers.hpp"

namespace octvox::cpu {

// Only a tile that is a single leaf holds more.
inline constexpr int64_t tile_points = 2048;

struct Tile {
  NodeView nodes;
  const int32_t* order;
  int64_t kept;        // The length of the order.
  int64_t begin, end;  // The tile's part of it.
  int levels = 0;      // Each has the nodes from firsts[d] up to ends[d].
  int32_t firsts[deepest_level + 1], ends[deepest_level + 1];

  Tile(const TreeShape& tree, int32_t root)
      : nodes(tree.nodes.view()),
        order(tree.order.data),
        kept(tree.order.size),
        begin(nodes.starts[root]),
        end(nodes.ends[root]) {
    for (int32_t first = root, stop = root + 1; first < stop; ++levels) {
      firsts[levels] = first, ends[levels] = stop;
      first = nodes.children[first], stop = nodes.children[stop];
    }
  }
};

// Parents come before their children, and the tiles' roots are in Morton order.
struct Crown {
  struct Member {
    int32_t node, parent;  // The parent is a member's number, or -1.
  };
  std::vector<Member> members;
  std::vector<int32_t> tiles;  // The members that are a tile's root.

  explicit Crown(const TreeShape& tree) {
    if (tree.nodes.count() > 0) add(tree.nodes.view(), 0, -1);
  }

  // Given the states of the tiles' roots, at states[member * channels + channel].
  template <class Reducer>
  void finish(const Reducer& reducer, typename Reducer::State* states) const {
    const int64_t channels = reducer.channels;
    for (int64_t m = std::ssize(members) - 1; m >= 0; --m) {
      const auto [node, parent] = members[m];
      for (int64_t channel = 0; channel < channels; ++channel) {
        const auto& state = states[m * channels + channel];
        if (is_wanted(reducer, node)) reducer.finish(state, node, channel);
        if (parent >= 0) states[parent * channels + channel].merge(state);
      }
    }
  }

 private:
  void add(const NodeView& nodes, int32_t node, int32_t parent) {
    const auto number = static_cast<int32_t>(members.size());
    members.push_back({node, parent});
    if (nodes.is_leaf(node) || nodes.count_of(node) <= tile_points) return tiles.push_back(number);
    for (int32_t child = nodes.children[node]; child < nodes.children[node + 1]; ++child) {
      add(nodes, child, number);
    }
  }
};

}  // namespace octvox::cpu
