// A reducer over every node of an octree: the leaves from their rows, and then each level from
// the one below.
#pragma once

#include "ops/morton_sort.hpp"
#include "ops/octree/nodes.hpp"
#include "rules/reducers.hpp"

namespace octvox::cuda {

// Keeps each leaf's state, wanted or not, because an ancestor may be.
template <class Reducer>
struct LeafStates {
  using State = typename Reducer::State;
  Reducer reducer;
  int64_t channels;
  const int32_t* leaves;  // Null if they are the nodes from first_leaf on.
  int64_t first_leaf;
  State* states;

  OCTVOX_HD void add(State& state, int64_t row, int64_t channel) const {
    reducer.add(state, row, channel);
  }

  OCTVOX_HD void finish(const State& state, int64_t leaf, int64_t channel) const {
    states[(leaves ? leaves[leaf] : first_leaf + leaf) * channels + channel] = state;
  }
};

template <class Executor, class Reducer>
void fold_tree(Executor& executor, const TreeShape& tree, const Reducer& reducer) {
  using State = typename Reducer::State;
  const int64_t channels = reducer.channels, count = tree.nodes.count();
  const Buffer<State> buffer = executor.template allocate<State>(count * channels);
  State* const states = buffer.data;
  const Segments leaves = tree.leaf_segments();
  executor.fold_segments(
      leaves, RowIn{tree.order.data},
      LeafStates<Reducer>{reducer, channels, tree.leaves.data, count - leaves.count, states});

  const NodeView nodes = tree.nodes.view();
  for (int64_t d = std::ssize(tree.level_starts) - 2; d >= 0; --d) {
    const int64_t first = tree.level_starts[d], end = tree.level_starts[d + 1];
    executor.for_each((end - first) * channels, [=] OCTVOX_HD(int64_t i) {
      const int64_t node = first + i / channels, channel = i % channels;
      State state = nodes.is_leaf(node) ? states[node * channels + channel] : State{};
      for (int64_t child = nodes.children[node]; child < nodes.children[node + 1]; ++child) {
        state.merge(states[child * channels + channel]);
      }
      states[node * channels + channel] = state;
      if (is_wanted(reducer, node)) reducer.finish(state, node, channel);
    });
  }
}

}  // namespace octvox::cuda
