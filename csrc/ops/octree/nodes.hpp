// An octree as flat arrays. Nodes are numbered level by level from the root, and in Morton order
// within a level, so a node's children are consecutive and so are its descendants at any level.
#pragma once

#include <stdexcept>
#include <vector>

#include "ops/executor.hpp"
#include "rules/morton.hpp"

namespace octvox {

struct NodeView {
  int32_t* coords;
  int32_t *starts, *ends;  // Of a node's points, as positions in the Morton order.
  int32_t* children;       // Those of node n run from children[n] up to children[n + 1].

  OCTVOX_HD bool is_leaf(int64_t node) const { return children[node] == children[node + 1]; }
  OCTVOX_HD int32_t count_of(int64_t node) const { return ends[node] - starts[node]; }
};

struct Nodes {
  Buffer<int32_t> coords, starts, ends, children;

  int64_t count() const { return starts.size; }
  NodeView view() const { return {coords.data, starts.data, ends.data, children.data}; }

  template <class Executor>
  static Nodes allocate(Executor& executor, int64_t count) {
    if (count > INT32_MAX - 2) {
      throw std::invalid_argument(
          "the octree would have over 2^31 nodes; give a lower depth or a larger leaf_size");
    }
    const auto integers = [&](int64_t n) { return executor.template allocate<int32_t>(n); };
    return {integers(3 * count), integers(count), integers(count), integers(count + 1)};
  }
};

struct TreeShape {
  Nodes nodes;
  std::vector<int64_t> level_starts;  // The first node of each level, and then the node count.
  Buffer<int32_t> leaves;             // In Morton order. Null if they are just the last level.
  Buffer<int32_t> leaf_starts;        // As Segments need them.
  Buffer<int32_t> order;              // The row at each position. Within a leaf they ascend.

  Segments leaf_segments() const { return {leaf_starts.data, leaf_starts.size - 1, order.size}; }
};

}  // namespace octvox
