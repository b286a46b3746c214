// A tree of any shape, built from the root down. Rows are sorted on the first few levels, and
// on further ones only within the nodes that get that far.
#pragma once

#include <optional>

#include "ops/octree/detail.hpp"
#include "ops/octree/nodes.hpp"

namespace octvox {

// Above `min_depth` every node splits. From there to `depth`, one does if it holds more than
// `leaf_size` points and, if there are any tests, fails one.
struct SplitRule {
  int depth, min_depth;
  int64_t leaf_size;
  std::optional<PlaneTest> plane;
  std::optional<NormalTest> normal;

  bool is_full() const { return min_depth >= depth; }
};

// Finds a node's children by the three bits of its entries from `shift` up.
struct Octants {
  const uint64_t* entries;
  int shift;

  // f(octant, begin, end) for each occupied one.
  template <class F>
  OCTVOX_HD void for_each(int32_t begin, int32_t end, F f) const {
    while (begin < end) {
      const uint64_t cell = entries[begin] >> shift;
      int32_t last = begin;
      for (int32_t span = end - begin; span > 1; span -= span / 2) {
        last += entries[last + span / 2] >> shift == cell ? span / 2 : 0;
      }
      f(static_cast<int>(cell & 7), begin, last + 1);
      begin = last + 1;
    }
  }
};

template <class Executor>
struct Splitting {
  Executor& executor;
  const SortedRows& sorted;
  const Nodes& level;
  Buffer<std::uint8_t> splits = executor.template allocate<std::uint8_t>(level.count());

  void choose_by_count(int64_t leaf_size) {
    const NodeView nodes = level.view();
    std::uint8_t* const out = splits.data;
    executor.for_each(level.count(), [=] OCTVOX_HD(int64_t node) {
      out[node] = nodes.count_of(node) > leaf_size;
    });
  }

  Buffer<int32_t> chosen() {
    const std::uint8_t* const flags = splits.data;
    return executor.select(level.count(), [=] OCTVOX_HD(int64_t node) { return flags[node] != 0; });
  }

  PackedRows rows_of(const Buffer<int32_t>& some) {
    const NodeView nodes = level.view();
    const int32_t* const numbers = some.data;
    return pack_rows(executor, sorted.row_at(), some.size - 1, [=] OCTVOX_HD(int64_t s) {
      return Stretch{nodes.starts[numbers[s]], nodes.ends[numbers[s]]};
    });
  }

  void keep_detailed(const SplitRule& rule) {
    const Buffer<int32_t> crowded = chosen();
    const PackedRows packed = rows_of(crowded);
    choose_by_count(INT32_MAX);  // Clears the flags, for the tests to set.
    if (rule.plane) mark_detailed(executor, packed, *rule.plane, crowded.data, splits.data);
    if (rule.normal) mark_detailed(executor, packed, *rule.normal, crowded.data, splits.data);
  }

  // Also numbers the level's children, from 0.
  Nodes next_level(Octants octants, Buffer<int32_t>& children) {
    const NodeView nodes = level.view();
    const std::uint8_t* const flags = splits.data;
    children = executor.template scan<int32_t>(level.count(), [=] OCTVOX_HD(int64_t node) {
      int32_t count = 0;
      if (flags[node]) {
        octants.for_each(nodes.starts[node], nodes.ends[node],
                         [&](int, int32_t, int32_t) { ++count; });
      }
      return count;
    });
    const int32_t* const firsts = children.data;
    const Nodes next = Nodes::allocate(executor, executor.read(firsts + level.count()));
    const NodeView out = next.view();
    executor.for_each_heavy(level.count(), [=] OCTVOX_HD(int64_t node) {
      if (!flags[node]) return;
      int64_t child = firsts[node];
      octants.for_each(nodes.starts[node], nodes.ends[node], [&](int octant, int32_t a, int32_t b) {
        for (int axis = 0; axis < 3; ++axis) {
          out.coords[3 * child + axis] =
              2 * nodes.coords[3 * node + axis] + (octant >> (2 - axis) & 1);
        }
        out.starts[child] = a, out.ends[child++] = b;
      });
    });
    return next;
  }
};

template <class Executor>
TreeShape join_levels(Executor& executor, std::vector<Nodes>& levels, int depth) {
  TreeShape tree{{}, {0}, {}, {}, {}};
  for (int d = 0; d <= depth; ++d) {
    const int64_t count = d < std::ssize(levels) ? levels[d].count() : 0;
    tree.level_starts.push_back(tree.level_starts.back() + count);
  }
  tree.nodes = Nodes::allocate(executor, tree.level_starts.back());
  const NodeView out = tree.nodes.view();
  const auto total = static_cast<int32_t>(tree.nodes.count());
  executor.for_each(1, [=] OCTVOX_HD(int64_t) { out.children[total] = total; });
  for (int d = 0; d < std::ssize(levels); ++d) {
    const NodeView level = levels[d].view();
    const int64_t first = tree.level_starts[d], below = tree.level_starts[d + 1];
    executor.for_each(levels[d].count(), [=] OCTVOX_HD(int64_t i) {
      for (int a = 0; a < 3; ++a) out.coords[3 * (first + i) + a] = level.coords[3 * i + a];
      out.starts[first + i] = level.starts[i], out.ends[first + i] = level.ends[i];
      out.children[first + i] = static_cast<int32_t>(below + (d < depth ? level.children[i] : 0));
    });
    levels[d] = {};
  }
  return tree;
}

template <class Executor>
void list_leaves(Executor& executor, TreeShape& tree, int32_t kept) {
  const NodeView nodes = tree.nodes.view();
  const Buffer<int32_t> by_level =
      executor.select(tree.nodes.count(), [=] OCTVOX_HD(int64_t n) { return nodes.is_leaf(n); });
  const int64_t count = by_level.size - 1;
  const int32_t* const unordered = by_level.data;
  const EntryFormat format(tree.nodes.count());
  const Buffer<uint64_t> by_start = executor.sort(
      count,
      [=] OCTVOX_HD(int64_t i) { return format.entry(nodes.starts[unordered[i]], unordered[i]); },
      format.row_bits, format.row_bits + bit_width(kept | 1));
  const uint64_t* const entries = by_start.data;
  int32_t* const leaves = (tree.leaves = executor.template allocate<int32_t>(count)).data;
  int32_t* const starts = (tree.leaf_starts = executor.template allocate<int32_t>(count + 1)).data;
  executor.for_each(count + 1, [=] OCTVOX_HD(int64_t i) {
    starts[i] = i < count ? static_cast<int32_t>(format.key(entries[i])) : kept;
    if (i < count) leaves[i] = static_cast<int32_t>(format.row(entries[i]));
  });
}

// `sorted` has keys of `keyed` levels. It is left with each leaf's rows in ascending order.
template <class Executor>
TreeShape adaptive_tree(Executor& executor, const Array& points, const Lattice& lattice,
                        const SplitRule& rule, SortedRows& sorted, int keyed) {
  const auto kept = static_cast<int32_t>(sorted.kept);
  const EntryFormat format = sorted.format;
  std::vector<Nodes> levels{Nodes::allocate(executor, kept > 0)};
  const NodeView root = levels[0].view();
  executor.for_each(kept > 0, [=] OCTVOX_HD(int64_t) {
    root.coords[0] = root.coords[1] = root.coords[2] = root.starts[0] = 0, root.ends[0] = kept;
  });

  for (int d = 0; d < rule.depth && levels[d].count() > 0; ++d) {
    Splitting<Executor> splitting{executor, sorted, levels[d]};
    splitting.choose_by_count(d < rule.min_depth ? 0 : rule.leaf_size);
    if (d >= rule.min_depth && (rule.plane || rule.normal)) splitting.keep_detailed(rule);
    if (d == keyed) {
      keyed = lesser(rule.depth, d + levels_beside(format));
      const MortonKeys keys{lattice, keyed - d, rule.depth - keyed};
      const PackedRows packed = splitting.rows_of(splitting.chosen());
      const int32_t* const rows = packed.rows.data;
      sort_again(executor, points, sorted, packed,
                 [=] OCTVOX_HD(int64_t, int64_t i) { return keys.of_row(points, rows[i]); });
    }
    const Octants octants{sorted.entries.data, format.row_bits + 3 * (keyed - d - 1)};
    levels.push_back(splitting.next_level(octants, levels[d].children));
  }
  TreeShape tree = join_levels(executor, levels, rule.depth);
  list_leaves(executor, tree, kept);
  if (!rule.is_full()) {
    uint64_t* const entries = sorted.entries.data;
    executor.for_each(kept, [=] OCTVOX_HD(int64_t i) { entries[i] = format.row(entries[i]); });
    executor.sort_segments(sorted.entries, {tree.leaf_starts.data, tree.leaves.size, kept});
  }
  return tree;
}

}  // namespace octvox
