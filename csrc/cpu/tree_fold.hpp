// A reducer over every node of an octree, a tile at a time.
#pragma once

#include <vector>

#include "cpu/memory.hpp"
#include "cpu/team.hpp"
#include "cpu/tiles.hpp"

namespace octvox::cpu {

// Finishes every node but the root, and returns the root's state. `scratch` has room for the
// states of two levels.
template <class Reducer, class State>
State fold_tile(const Tile& tile, const Reducer reducer, int64_t channel, State* scratch) {
  const NodeView nodes = tile.nodes;
  State *level = scratch, *below = scratch + tile_points;
  for (int d = tile.levels - 1;; --d, std::swap(level, below)) {
    const int32_t first = tile.firsts[d], first_child = nodes.children[first];
    for (int32_t node = first; node < tile.ends[d]; ++node) {
      State state;
      for (int64_t i = nodes.starts[node]; nodes.is_leaf(node) && i < nodes.ends[node]; ++i) {
        __builtin_prefetch(&reducer.values(tile.order[lesser(i + 32, tile.kept - 1)], channel));
        reducer.add(state, tile.order[i], channel);
      }
      for (int32_t child = nodes.children[node]; child < nodes.children[node + 1]; ++child) {
        state.merge(below[child - first_child]);
      }
      if (d == 0) return state;
      level[node - first] = state;
      if (is_wanted(reducer, node)) reducer.finish(state, node, channel);
    }
  }
}

template <class Reducer>
void fold_tree(const Team& whole_team, const TreeShape& tree, const Reducer& reducer) {
  using State = typename Reducer::State;
  const Team team = whole_team.sized_for(4 * tree.order.size);
  const Crown crown(tree);
  std::vector<State> states(crown.members.size() * reducer.channels);
  PerWorker<State> scratch(team.threads, 2 * tile_points);
  team.run(std::ssize(crown.tiles), [&](int64_t task, int worker) {
    const int32_t member = crown.tiles[task];
    const Tile tile(tree, crown.members[member].node);
    for (int64_t channel = 0; channel < reducer.channels; ++channel) {
      states[member * reducer.channels + channel] =
          fold_tile(tile, reducer, channel, scratch.of(worker));
    }
  });
  crown.finish(reducer, states.data());
}

}  // namespace octvox::cpu
