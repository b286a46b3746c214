// A tile's centroids and normals are summed side by side, so that each hides the other's wait.
// The scatter of its normals comes nearly free, and the root of any closed surface needs it.
#include "cpu/tree_means.hpp"

#include "cpu/tree_fold.hpp"
#include "cpu/vector_sums.hpp"
#include "ops/morton_sort.hpp"

namespace octvox::cpu {
namespace {

// The sums of one kind for a level, with room to read whole groups of four.
using Row = VectorSum[tile_points + 4];

// A hint that a node will soon be finished, for which the loop that sums has time to spare.
template <class T>
void prefetch_results(const Centroid<T>& summer, int64_t node) {
  __builtin_prefetch(summer.out + 3 * node, 1);
}

template <class T>
void prefetch_results(const MeanNormal<T>& summer, int64_t node) {
  __builtin_prefetch(summer.normals + 3 * node, 1);
  __builtin_prefetch(summer.coherence + node, 1);
}

// Any summer of normals comes last.
template <bool has_normals, class... Summers>
class TileSums {
 public:
  static constexpr int kinds = sizeof...(Summers);

  TileSums(const Tile& tile, Row* scratch)
      : tile_(tile), level_(scratch), below_(level_ + kinds), points_(below_ + kinds) {}

  // Finishes every node but the root, whose sums it leaves in root().
  Scatter fold(bool is_full, const Summers&... summers) {
    const int last = tile_.levels - 1;
    // A lone leaf is one run. The leaves of an adaptive tile lie at many levels, so its points
    // are kept apart at first.
    if (last == 0) {
      std::fill_n(steps_, tile_points, 0);
    } else if (is_full) {
      mark_runs(tile_.nodes.ends, last, tile_.begin);
    } else {
      std::fill_n(steps_, tile_points, RunSums::last_step);
    }
    const Scatter scatter = sum_points(last == 0 || is_full ? level_ : points_, summers...);
    if (last > 0 && !is_full) sum_mixed_level(last);
    for (int d = last; d > 0; --d) {
      finish(d, summers...);
      std::swap(level_, below_);
      is_full ? sum_full_level(d - 1, summers...) : sum_mixed_level(d - 1);
    }
    return scatter;
  }

  const VectorSum& root(int kind) const { return level_[kind][0]; }

 private:
  // Marks where each node of a level ends among its parts, and returns how many those are.
  int64_t mark_runs(const int32_t* ends, int d, int64_t first_part) {
    const int64_t end = tile_.ends[d], parts = ends[end - 1] - first_part;
    std::uint8_t* const steps = steps_;
    std::fill_n(steps, parts, 0);
#pragma GCC unroll 4
    for (int64_t node = tile_.firsts[d]; node < end; ++node) {
      steps[ends[node] - (first_part + 1)] = RunSums::last_step;
    }
    return parts;
  }

  Scatter sum_points(Row* out, const Summers... summers) const {
    RunSums runs[kinds];
    for (int k = 0; k < kinds; ++k) runs[k].slot = out[k]->sums;
    Sums squares{}, products{};
    for (int64_t first = tile_.begin; first < tile_.end; first += window) {
      const int64_t length = lesser(window, tile_.end - first);
      const std::uint8_t* const steps = steps_ + (first - tile_.begin) % tile_points;
      const int32_t* const later = tile_.order + lesser(first + window, tile_.kept - length);
      const auto add_window = [&](const auto&... terms) {
#pragma GCC unroll 2
        for (int64_t i = 0; i < length; ++i) {
          (summers.values.prefetch(later[i]), ...);
          const int64_t step = steps[i];
          const Sums each[] = {terms[i]...}, unit = each[kinds - 1];
          for (int k = 0; k < kinds; ++k) runs[k].add(each[k], step);
          if (!has_normals) continue;
          squares += unit * unit, products += unit * shuffle<1, 2, 0, 3>(unit, unit);
        }
      };
      add_window(Terms<Summers, RowIn>(summers, {tile_.order}, first, length)...);
    }
    return {squares[0], squares[1], squares[2], products[0], products[2], products[1]};
  }

  // Every node has children, so the level below falls into runs.
  void sum_full_level(int d, const Summers... summers) {
    const int64_t parts = mark_runs(tile_.nodes.children + 1, d, tile_.firsts[d + 1]);
    const Row* const below = below_;
    const int64_t first = tile_.firsts[d];
    RunSums runs[kinds];
    for (int k = 0; k < kinds; ++k) runs[k].slot = level_[k]->sums;
#pragma GCC unroll 2
    for (int64_t i = 0; i < parts; ++i) {
      (prefetch_results(summers, first + i), ...);
      const int64_t step = steps_[i];
      for (int k = 0; k < kinds; ++k) runs[k].add(load<Sums>(below[k][i].sums), step);
    }
  }

  void sum_mixed_level(int d) const {
    const NodeView nodes = tile_.nodes;
    const int32_t first = tile_.firsts[d], first_child = nodes.children[first];
    for (int32_t node = first; node < tile_.ends[d]; ++node) {
      const bool is_leaf = nodes.is_leaf(node);
      const Row* const parts = is_leaf ? points_ : below_;
      int64_t i = is_leaf ? nodes.starts[node] - tile_.begin : nodes.children[node] - first_child;
      const int64_t end =
          is_leaf ? nodes.ends[node] - tile_.begin : nodes.children[node + 1] - first_child;
      Sums sums[kinds] = {};
      for (; i < end; ++i) {
        for (int k = 0; k < kinds; ++k) sums[k] += load<Sums>(parts[k][i].sums);
      }
      for (int k = 0; k < kinds; ++k) store(level_[k][node - first].sums, sums[k]);
    }
  }

  void finish(int d, const Summers... summers) const {
    const int64_t first = tile_.firsts[d], count = tile_.ends[d] - first;
    for (int64_t done = 0; done < count; done += window) {
      int k = 0;
      (finish_sums(summers, level_[k++][done].sums, first + done, lesser(window, count - done)),
       ...);
    }
  }

  const Tile& tile_;
  Row *level_, *below_, *points_;
  std::uint8_t steps_[tile_points];
};

template <class T>
bool wants_any_below_root(const Tile& tile, const DominantAxis<T> axis) {
  int wanted = 0;
  for (int d = 1; d < tile.levels; ++d) {
    for (int32_t node = tile.firsts[d], end = tile.ends[d]; node < end; ++node)
      wanted |= axis.wants(node);
  }
  return wanted;
}

// `axis` is null, or a pointer to the DominantAxis of the last summer.
template <class Axis, class... Summers>
void fold_summers(const Team& team, const TreeShape& tree, Axis axis, const Summers&... summers) {
  constexpr bool has_normals = !std::is_null_pointer_v<Axis>;
  constexpr int kinds = sizeof...(Summers);
  const Crown crown(tree);
  const int64_t members = std::ssize(crown.members);
  std::vector<VectorSum> sums(kinds * members);
  std::vector<Scatter> scatters(members);
  PerWorker<Row> rows(team.threads, 3 * kinds);
  PerWorker<Scatter> scatter_scratch(team.threads, 2 * tile_points);
  team.run(std::ssize(crown.tiles), [&](int64_t task, int worker) {
    const int32_t member = crown.tiles[task];
    const Tile tile(tree, crown.members[member].node);
    bool has_axes = false;
    with_simd([&](auto) {
      TileSums<has_normals, Summers...> tile_sums(tile, rows.of(worker));
      scatters[member] = tile_sums.fold(!tree.leaves.data, summers...);
      for (int k = 0; k < kinds; ++k) sums[k * members + member] = tile_sums.root(k);
      if constexpr (has_normals) has_axes = wants_any_below_root(tile, *axis);
    });
    if constexpr (has_normals) {
      if (has_axes) fold_tile(tile, *axis, 0, scatter_scratch.of(worker));
    }
  });
  int k = 0;
  (crown.finish(summers, sums.data() + k++ * members), ...);
  if constexpr (has_normals) crown.finish(*axis, scatters.data());
}

}  // namespace

void fold_means(const Team& whole_team, const TreeShape& tree, const Means& means) {
  const Team team = whole_team.sized_for(tree.order.size + tree.nodes.count());
  std::visit(
      [&](const auto& centroid, const auto& normals) {
        if constexpr (is_given<decltype(centroid)> && is_given<decltype(normals)>) {
          fold_summers(team, tree, &normals.axis, centroid, normals.mean);
        } else if constexpr (is_given<decltype(normals)>) {
          fold_summers(team, tree, &normals.axis, normals.mean);
        } else if constexpr (is_given<decltype(centroid)>) {
          fold_summers(team, tree, nullptr, centroid);
        }
      },
      means.centroid, means.normals);
}

}  // namespace octvox::cpu
