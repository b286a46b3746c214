// The octrees of a batch, built as the subtrees of one. Its first few levels spell the number of a
// cloud, so each of its other levels holds a run of nodes for each cloud in turn.
#pragma once

#include "cuda/joined/clouds.hpp"
#include "ops/octree/build.hpp"

namespace octvox::cuda {

// Where one cloud's part of the whole tree begins.
struct SubtreeStart {
  int32_t position, leaf;
  int32_t nodes[deepest_level + 2];  // At each of its own levels. Past the last, the node count.
};

struct LevelStarts {
  int64_t starts[deepest_level + 3];
};

// One for each cloud, and then one for where the last ends.
template <class Executor>
std::vector<SubtreeStart> subtree_starts(Executor& executor, const TreeShape& whole,
                                         const Segments& rows, int top_levels) {
  LevelStarts levels_of;
  for (int d = 0; d < deepest_level + 3; ++d) {
    levels_of.starts[d] =
        whole.level_starts[lesser<int64_t>(top_levels + d, whole.level_starts.size() - 1)];
  }
  const Buffer<SubtreeStart> found = executor.template allocate<SubtreeStart>(rows.count + 1);
  SubtreeStart* const out = found.data;
  const int32_t *const order = whole.order.data, *const starts = whole.nodes.starts.data;
  const Segments leaves = whole.leaf_segments();
  executor.for_each(found.size * (deepest_level + 2), [=] OCTVOX_HD(int64_t i) {
    const int64_t cloud = i / (deepest_level + 2), d = i % (deepest_level + 2);
    const int64_t position =
        first_where(leaves.end, [&](int64_t at) { return order[at] >= rows.begin_of(cloud); });
    const int64_t first = levels_of.starts[d], count = levels_of.starts[d + 1] - first;
    out[cloud].nodes[d] = static_cast<int32_t>(
        first + first_where(count, [&](int64_t node) { return starts[first + node] >= position; }));
    if (d > 0) return;
    out[cloud].position = static_cast<int32_t>(position);
    out[cloud].leaf = static_cast<int32_t>(leaves.first_from(position));
  });
  return executor.download(found);
}

// A cloud's nodes at one level: where they are in the whole tree, and what to add to the numbers
// there to get those of its own tree.
struct NodeRun {
  int32_t cloud, level, origin;
  int32_t to_node, to_child, to_position;
};

// The nodes of one tree after another. Each tree's `children` has one more at its end.
struct PartedNodes {
  Nodes nodes;
  Buffer<int32_t> origins;      // Each node's number in the whole tree.
  Buffer<int32_t> own_numbers;  // By that number, its number in its own tree.
};

// Each tree has `levels` runs.
template <class Executor>
PartedNodes part_nodes(Executor& executor, const Nodes& whole, const std::vector<NodeRun>& runs,
                       const std::vector<int32_t>& run_starts, int64_t levels) {
  const int64_t count = run_starts.back(), clouds = std::ssize(runs) / levels;
  PartedNodes parted{Nodes::allocate(executor, count), executor.template allocate<int32_t>(count),
                     executor.template allocate<int32_t>(whole.count())};
  parted.nodes.children = executor.template allocate<int32_t>(count + clouds);
  const Buffer<NodeRun> run_buffer = executor.upload(runs);
  const Buffer<int32_t> start_buffer = executor.upload(run_starts);
  const Segments segments{start_buffer.data, run_buffer.size, count};
  const NodeRun* const run_at = run_buffer.data;
  const NodeView from = whole.view(), out = parted.nodes.view();
  int32_t *const origins = parted.origins.data, *const own_numbers = parted.own_numbers.data;
  executor.for_each_member(segments, [=] OCTVOX_HD(int64_t r, int64_t i) {
    const NodeRun run = run_at[r];
    const int64_t node = origins[i] = static_cast<int32_t>(run.origin + i - segments.begin_of(r));
    own_numbers[node] = static_cast<int32_t>(node + run.to_node);
    for (int a = 0; a < 3; ++a)
      out.coords[3 * i + a] = from.coords[3 * node + a] % (1 << run.level);
    out.starts[i] = from.starts[node] + run.to_position;
    out.ends[i] = from.ends[node] + run.to_position;
    out.children[i + run.cloud] = from.children[node] + run.to_child;
  });
  executor.for_each(clouds, [=] OCTVOX_HD(int64_t cloud) {
    const int64_t first = segments.begin_of(cloud * levels),
                  end = segments.begin_of((cloud + 1) * levels);
    out.children[end + cloud] = static_cast<int32_t>(end - first);
  });
  return parted;
}

// Puts the values in the parted order, and makes leaves and rows count within their own trees.
template <class Executor>
void renumber(Executor& executor, Octree& whole, const PartedNodes& parted, const Segments& rows) {
  const int32_t *const origins = parted.origins.data, *const own_numbers = parted.own_numbers.data;
  int32_t *const leaves = whole.shape.leaves.data, *const order = whole.shape.order.data;
  executor.for_each(whole.shape.leaves.size,
                    [=] OCTVOX_HD(int64_t leaf) { leaves[leaf] = own_numbers[leaves[leaf]]; });
  executor.for_each(whole.shape.order.size,
                    [=] OCTVOX_HD(int64_t i) { order[i] -= rows.starts[rows.holding(order[i])]; });
  for (Output* const output : whole.values.outputs()) {
    const Array values = output->array();
    const int64_t columns = output->columns;
    *output = gather_rows(executor, parted.origins.size, values,
                          [=] OCTVOX_HD(int64_t i) { return RowOfArray{values, origins[i]}; });
    output->columns = columns;
  }
}

template <class Executor>
std::vector<Octree> part_trees(Executor& executor, Octree& whole, const Segments& rows,
                               int top_levels, int depth) {
  const std::vector<SubtreeStart> starts = subtree_starts(executor, whole.shape, rows, top_levels);
  std::vector<Octree> trees(rows.count);
  std::vector<NodeRun> runs;
  std::vector<int32_t> run_starts{0};
  for (int32_t cloud = 0; cloud < rows.count; ++cloud) {
    const SubtreeStart &own = starts[cloud], &next = starts[cloud + 1];
    std::vector<int64_t>& level_starts = trees[cloud].shape.level_starts = {0};
    for (int d = 0; d <= depth; ++d) {
      const auto first = static_cast<int32_t>(level_starts.back());
      const int32_t count = next.nodes[d] - own.nodes[d];
      runs.push_back({cloud, d, own.nodes[d], first - own.nodes[d],
                      first + count - own.nodes[d + 1], -own.position});
      run_starts.push_back(run_starts.back() + count);
      level_starts.push_back(first + count);
    }
  }
  PartedNodes parted = part_nodes(executor, whole.shape.nodes, runs, run_starts, depth + 1);
  renumber(executor, whole, parted, rows);

  for (int64_t cloud = 0, first = 0; cloud < rows.count; ++cloud) {
    TreeShape& shape = trees[cloud].shape;
    const int64_t count = shape.level_starts.back();
    Nodes& left = parted.nodes;
    shape.nodes = {left.coords.split_off(3 * count), left.starts.split_off(count),
                   left.ends.split_off(count), left.children.split_off(count + 1)};
    shape.order = whole.shape.order.split_off(starts[cloud + 1].position - starts[cloud].position);
    if (whole.shape.leaves.owner) {
      shape.leaves = whole.shape.leaves.split_off(starts[cloud + 1].leaf - starts[cloud].leaf);
    }
    trees[cloud].values = whole.values;
    for (Output* const output : trees[cloud].values.outputs())
      output->keep_rows(first, first + count);
    first += count;
  }
  return trees;
}

// Gives none if the jobs cannot be joined. The tests of surface detail are each cloud's own.
template <class Executor>
std::vector<Octree> build_joined(Executor& executor, const std::vector<OctreeJob>& jobs) {
  const SplitRule rule = jobs[0].rule;
  const auto has_same_rule = [&](const OctreeJob& job) {
    return !job.rule.plane && !job.rule.normal && job.rule.depth == rule.depth &&
           job.rule.min_depth == rule.min_depth && job.rule.leaf_size == rule.leaf_size;
  };
  const int top_levels = (bit_width(jobs.size() - 1) + 2) / 3;
  // Few adaptive trees go as deep as they may, so they can do with what levels are left.
  const int depth = lesser(rule.depth, deepest_level - top_levels);
  if (rule.min_depth > depth || !std::ranges::all_of(jobs, has_same_rule) || !are_joinable(jobs)) {
    return {};
  }
  const int64_t side = 1 << (top_levels + depth);
  std::vector<Cell> corners(jobs.size());
  for (uint64_t cloud = 0; cloud < jobs.size(); ++cloud) {
    for (int a = 0; a < 3; ++a) corners[cloud][a] = gather_bits(cloud >> (2 - a)) << depth;
  }
  auto joined = join_clouds(executor, jobs, {side, side, side}, rule.depth - depth, corners);
  joined.job.rule.depth = top_levels + depth, joined.job.rule.min_depth += top_levels;
  Octree whole = build_octree(executor, joined.job, joined.places);
  const bool is_cut_short = depth < rule.depth && whole.shape.level_starts[top_levels + depth] <
                                                      whole.shape.nodes.count();
  if (is_cut_short) return {};
  return part_trees(executor, whole, joined.rows, top_levels, rule.depth);
}

}  // namespace octvox::cuda
