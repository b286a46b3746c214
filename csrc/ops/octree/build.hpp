// The octree kernel: find the tree's shape, then reduce whatever was asked for at every node.
#pragma once

#include "ops/octree/adaptive.hpp"
#include "ops/octree/full.hpp"
#include "ops/values.hpp"

namespace octvox {

struct OctreeJob {
  Array points;
  Lattice lattice;  // That of the deepest level.
  SplitRule rule;
  WantedValues values;
};

struct Octree {
  TreeShape shape;
  Values values;
};

// What ops/values.hpp needs, with nodes in the place of voxels.
template <class Executor>
struct TreeGrouping {
  Executor& executor;
  const TreeShape& tree;

  int64_t voxels() const { return tree.nodes.count(); }

  template <class Reducer>
  void reduce(const Reducer& reducer) {
    executor.fold_tree(tree, reducer);
  }
};

// A mode cannot be merged from those of the children, so each level reads its rows afresh.
template <class Executor, class T>
void find_modes(Executor& executor, TreeGrouping<Executor>& grouping, const Array& feature,
                T* out) {
  const TreeShape& tree = grouping.tree;
  const NodeView nodes = tree.nodes.view();
  for (std::size_t d = 0; d + 1 < tree.level_starts.size(); ++d) {
    const int64_t first = tree.level_starts[d], count = tree.level_starts[d + 1] - first;
    if (count == 0) return;
    const PackedRows packed =
        pack_rows(executor, RowIn{tree.order.data}, count, [=] OCTVOX_HD(int64_t i) {
          return Stretch{nodes.starts[first + i], nodes.ends[first + i]};
        });
    for (int64_t channel = 0; channel < feature.columns; ++channel) {
      mode_by_sorting(executor, packed.segments(), packed.row_at(), feature.as<T>().from(channel),
                      out + first * feature.columns + channel, feature.columns);
    }
  }
}

template <class Executor>
TreeShape find_shape(Executor& executor, const OctreeJob& job, const Array& places) {
  const SplitRule& rule = job.rule;
  int keyed = lesser(rule.depth, levels_beside(EntryFormat(places.rows)));
  if (!rule.is_full()) {
    // Few leaves of a surface lie deeper than this.
    const int likely = bit_width(places.rows / rule.leaf_size) / 2 + 4;
    keyed = lesser(keyed, greater(likely, rule.min_depth));
  }
  SortedRows sorted = morton_sort(executor, places, {job.lattice, keyed, rule.depth - keyed});
  TreeShape tree;
  if (!rule.is_full() || keyed < rule.depth) {
    tree = adaptive_tree(executor, places, job.lattice, rule, sorted, keyed);
  } else {
    tree = keyed <= 10 ? full_tree<uint32_t>(executor, sorted, keyed)
                       : full_tree<uint64_t>(executor, sorted, keyed);
  }
  int32_t* const order = (tree.order = executor.template allocate<int32_t>(sorted.kept)).data;
  const RowAt row_at = sorted.row_at();
  executor.for_each(sorted.kept,
                    [=] OCTVOX_HD(int64_t i) { order[i] = static_cast<int32_t>(row_at(i)); });
  return tree;
}

// `places` are what is looked up on the lattice, which is usually the job's own points.
template <class Executor>
Octree build_octree(Executor& executor, const OctreeJob& job, const Array& places) {
  Octree tree{find_shape(executor, job, places), {}};
  TreeGrouping<Executor> grouping{executor, tree.shape};
  tree.values = reduce_values(executor, grouping, job.points, job.values);
  return tree;
}

}  // namespace octvox
