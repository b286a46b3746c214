// Building a BoxTree. Nodes are cut at Morton boundaries, so that siblings do not overlap.
#pragma once

#include <vector>

#include "ops/spatial_order.hpp"

namespace octvox {

template <class T>
struct BuiltTree {
  SpatialOrder<T> order;
  Buffer<T> boxes;
  Buffer<int32_t> links;
  int32_t leaves, nodes;

  BoxTree<T> view() const { return {order.view(), boxes.data, links.data, leaves, nodes}; }
};

// Where each group starts, if a sequence is split at its strongest seam until no part has more
// than `most` elements. A seam is cut just if it is the strongest of some `most` in a row.
template <int most, class Executor>
Buffer<int32_t> cut_groups(Executor& executor, const Seams& seams) {
  static_assert(most <= Seams::margin);
  const int64_t count = seams.count();
  const std::int16_t* const strengths = seams.data();
  const Buffer<std::int16_t> windows = executor.template allocate<std::int16_t>(count + most - 1);
  std::int16_t* const strongest_up_to = windows.data;
  executor.for_each(windows.size, [=] OCTVOX_HD(int64_t i) {
    std::int16_t strongest = 0;
    for (int j = 0; j < most; ++j) strongest = greater(strongest, strengths[i - j]);
    strongest_up_to[i] = strongest;
  });
  Buffer<int32_t> starts = executor.select(count, [=] OCTVOX_HD(int64_t i) {
    std::int16_t weakest = Seams::strongest;
    for (int j = 0; j < most; ++j) weakest = lesser(weakest, strongest_up_to[i + j]);
    return weakest == strengths[i];
  });
  if (3 * (starts.size - 1) <= count) return starts;
  // Points that thin out geometrically would make the tree as deep as it is wide.
  return executor.select(count, [=] OCTVOX_HD(int64_t i) { return i % most == 0; });
}

template <class Executor>
Seams seams_between(Executor& executor, const Seams& seams, const Buffer<int32_t>& groups) {
  const std::int16_t* const strengths = seams.data();
  const int32_t* const starts = groups.data;
  return Seams::of(executor, groups.size - 1,
                   [=] OCTVOX_HD(int64_t group) { return strengths[starts[group]]; });
}

// Fills in a tree's nodes, a level at a time from the leaves up.
template <class T>
struct TreeWriter {
  BoxTree<T> tree;
  T* boxes;
  int32_t* links;

  OCTVOX_HD void pad(int64_t i) const {
    for (int row = 0; row < 6; ++row) boxes[row * tree.stride() + tree.nodes + i] = 0;
    for (int row = 0; row < 3; ++row) links[row * tree.stride() + tree.nodes + i] = 0;
  }

  OCTVOX_HD void bound(int64_t node, int32_t begin, int32_t end) const {
    const int64_t stride = tree.stride();
    const bool is_leaf = node < tree.leaves;
    for (int a = 0; a < 3; ++a) {
      const T* const lows = is_leaf ? tree.points.axis(a) : tree.low(a);
      const T* const highs = is_leaf ? lows : tree.high(a);
      boxes[a * stride + node] = least_of(lows + begin, end - begin);
      boxes[(3 + a) * stride + node] = greatest_of(highs + begin, end - begin);
    }
    const int32_t* const rows = is_leaf ? tree.points.rows : tree.least_rows();
    links[node] = begin, links[stride + node] = end;
    links[2 * stride + node] = least_of(rows + begin, end - begin);
  }
};

// A leaf holds as many points, at most, as any other node has children.
template <class T, class Executor>
BuiltTree<T> build_box_tree(Executor& executor, const Array& points) {
  constexpr int fan_out = BoxTree<T>::fan_out;
  BuiltTree<T> built{spatial_order<T>(executor, points, fan_out), {}, {}, 0, 0};
  std::vector<Buffer<int32_t>> levels{cut_groups<fan_out>(executor, built.order.seams)};
  Seams seams = seams_between(executor, built.order.seams, levels[0]);
  built.nodes = built.leaves = static_cast<int32_t>(seams.count());
  do {
    levels.push_back(cut_groups<fan_out>(executor, seams));
    seams = seams_between(executor, seams, levels.back());
    built.nodes += static_cast<int32_t>(seams.count());
  } while (seams.count() > 1);

  built.boxes = executor.template allocate<T>(6 * (built.nodes + int64_t{fan_out}));
  built.links = executor.template allocate<int32_t>(built.boxes.size / 2);
  const TreeWriter<T> writer{built.view(), built.boxes.data, built.links.data};
  executor.for_each(fan_out, [=] OCTVOX_HD(int64_t i) { writer.pad(i); });
  int32_t first_node = 0, first_member = 0;
  for (const Buffer<int32_t>& groups : levels) {
    const int32_t* const starts = groups.data;
    executor.for_each_heavy(groups.size - 1, [=] OCTVOX_HD(int64_t i) {
      writer.bound(first_node + i, first_member + starts[i], first_member + starts[i + 1]);
    });
    first_member = first_node;
    first_node += static_cast<int32_t>(groups.size - 1);
  }
  return built;
}

}  // namespace octvox
