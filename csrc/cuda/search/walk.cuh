// One warp's walk of a BoxTree for one query, with a lane for each child or point.
#pragma once

#include "cuda/warp.cuh"
#include "rules/nearest.hpp"

namespace octvox::cuda {

// The rows of a search's arrays, found once on the host. An address is then one instruction.
template <class T>
struct SearchArrays {
  const T *low[3], *high[3], *points[3], *queries[3];
  const int32_t *begins, *ends, *least_rows, *rows;
  int32_t root, leaves, count;
  bool are_own_queries;

  explicit SearchArrays(const Search<T>& search)
      : begins(search.tree.begins()),
        ends(search.tree.ends()),
        least_rows(search.tree.least_rows()),
        rows(search.tree.points.rows),
        root(search.tree.root()),
        leaves(search.tree.leaves),
        count(static_cast<int32_t>(search.tree.points.count)),
        are_own_queries(search.queries.rows == rows) {
    for (int a = 0; a < 3; ++a) {
      low[a] = search.tree.low(a), high[a] = search.tree.high(a);
      points[a] = search.tree.points.axis(a), queries[a] = search.queries.axis(a);
    }
  }
};

// A Visitor has
//   by_row                                 whether rows count before distances
//   is_open(squared, row)                  whether such a point could still be wanted
//   visit(exists, squared, row, position)  called by every lane; no point comes twice
template <class T, class Visitor>
class WarpWalk {
 public:
  __device__ WarpWalk(const SearchArrays<T>& tree, int32_t query, Visitor& visitor)
      : tree_(tree), visitor_(visitor) {
    for (int a = 0; a < 3; ++a) at_[a] = tree.queries[a][query];
    if (tree.are_own_queries) seed_around(query);
  }

  // Goes to the most promising child first. Lane d remembers the d-th node to come back to.
  __device__ void run() {
    struct Stop {
      int32_t node;
      unsigned children;
    };
    if (is_nan(at_[0])) return;
    Stop here{tree_.root, whole_warp}, remembered = here;
    for (int stops = 0;;) {
      const int32_t begin = tree_.begins[here.node], end = tree_.ends[here.node];
      const int32_t number = lesser(begin + lane(), end - 1);
      const bool is_left = (begin + lane() < end) & here.children >> lane();
      const Child child{is_left, squared_to(number), tree_.least_rows[number]};
      const unsigned open = lanes_where(is_open(child));
      if (open != 0 && begin >= tree_.leaves) {
        const int best = best_of(child, open);
        here.children = open & ~(1u << best);
        if (lane() == stops) remembered = here;
        stops += here.children != 0;
        here = {begin + best, whole_warp};
        continue;
      }
      if (open != 0) visit_leaves(child, number, open);
      if (stops == 0) return;
      here = from_lane(remembered, --stops);
    }
  }

 private:
  struct Child {
    bool is_left;
    T squared;
    int32_t least_row;
  };

  __device__ T squared_to(int32_t node) const {
    const auto low_of = [&](int a) { return tree_.low[a][node]; };
    const auto high_of = [&](int a) { return tree_.high[a][node]; };
    return squared_to_box(at_, low_of, high_of);
  }

  __device__ bool is_open(const Child& child) const {
    return child.is_left & visitor_.is_open(child.squared, child.least_row);
  }

  // Only speed depends on this choice.
  __device__ int best_of(const Child& child, unsigned open) const {
    if ((open & (open - 1)) == 0) return first_lane(open);
    bool is_best = open >> lane() & 1;
    if constexpr (!Visitor::by_row) {
      const int32_t rank = is_best ? leading_bits(child.squared) : INT32_MAX;
      is_best &= rank == least_in_warp(rank);
    }
    const int32_t row = is_best ? child.least_row : INT32_MAX;
    return first_lane(lanes_where(row == least_in_warp(row)));
  }

  // Sibling leaves lie side by side, so a step takes 32 points from the first open one on.
  __device__ void visit_leaves(const Child& leaf, int32_t number, unsigned open) {
    const int32_t begin = tree_.begins[number], end = tree_.ends[number];
    if (seed_ < 0) seed_around(from_lane(begin + (end - begin) / 2, best_of(leaf, open)));
    const int32_t last_end = from_lane(end, warp_lanes - 1);
    const bool is_seen = is_seed(begin) && is_seed(end - 1);
    for (int32_t done = 0; (open = lanes_where(!is_seen & (end > done) & is_open(leaf))) != 0;) {
      const int32_t first = greater(done, from_lane(begin, first_lane(open)));
      const int32_t position = first + lesser(lane(), last_end - 1 - first);
      visit(position - first == lane() && !is_seed(position), position);
      done = first + lesser(int{warp_lanes}, last_end - first);
    }
  }

  // The points beside a near one give a good first bound. The walk then leaves them out.
  __device__ void seed_around(int32_t position) {
    const int32_t count = tree_.count;
    seed_ = greater(lesser(position - warp_lanes / 2, count - warp_lanes), 0);
    visit(lane() < count, lesser(seed_ + lane(), count - 1));
  }

  __device__ bool is_seed(int32_t position) const {
    return static_cast<uint32_t>(position - seed_) < warp_lanes;
  }

  __device__ void visit(bool exists, int32_t position) {
    const auto offset = [&](int a) { return tree_.points[a][position] - at_[a]; };
    visitor_.visit(exists, squared_length(offset(0), offset(1), offset(2)), tree_.rows[position],
                   position);
  }

  const SearchArrays<T>& tree_;
  Visitor& visitor_;
  T at_[3];
  int32_t seed_ = -1;
};

}  // namespace octvox::cuda
