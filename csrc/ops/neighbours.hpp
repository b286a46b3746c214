// The neighbour kernels: the first k, and all in a ball, for one cloud or many.
#pragma once

#include <optional>
#include <vector>

#include "ops/box_tree.hpp"
#include "ops/output.hpp"
#include "rules/nearest.hpp"

namespace octvox {

template <class T>
struct NeighbourJob {
  BoxTree<T> tree;
  std::optional<Array> queries;  // None stands for the tree's own points.

  int64_t rows() const { return queries ? queries->rows : tree.points.row_count; }
};

// The queries of every job, one job after another.
template <class T>
struct Neighbours {
  Buffer<T> distances;
  Buffer<int32_t> indices;
  Buffer<int64_t> offsets;
};

// Queries in the caller's order. One that is not finite becomes NaN, which is near to nothing.
template <class T, class Executor>
SpatialOrder<T> given_order(Executor& executor, const Array& queries) {
  const int64_t count = queries.rows, stride = count + OrderedPoints<T>::padding;
  const SpatialOrder<T> order{
      executor.template allocate<T>(3 * stride), executor.template allocate<int32_t>(stride), {}};
  T* const out = order.coordinates.data;
  int32_t* const rows = order.rows.data;
  const View<T> values = queries.as<T>();
  executor.for_each(count, [=] OCTVOX_HD(int64_t row) {
    const T zero = Box::zero_if_finite(values(row, 0), values(row, 1), values(row, 2));
    for (int a = 0; a < 3; ++a) out[a * stride + row] = values(row, a) + zero;
    rows[row] = static_cast<int32_t>(row);
  });
  return order;
}

// Queries are taken in a spatial order of their own, so that each finds its way through the
// tree still in cache.
template <class T>
struct OrderedSearch {
  SpatialOrder<T> order;
  Search<T> search;

  template <class Executor>
  static OrderedSearch of(Executor& executor, const NeighbourJob<T>& job, Wanted<T> wanted) {
    OrderedSearch ordered{{}, {job.tree, job.tree.points, wanted, 0, 0}};
    if (job.queries) {
      ordered.order = job.queries->rows < Executor::fewest_ordered_queries
                          ? given_order<T>(executor, *job.queries)
                          : spatial_order<T>(executor, *job.queries, BoxTree<T>::fan_out);
      ordered.search.queries = ordered.order.view();
    }
    ordered.search.end = job.tree.points.count == 0 ? 0 : ordered.search.queries.count;
    return ordered;
  }
};

// Where each job's queries start among all of them, and what each job weighs.
struct JobSizes {
  std::vector<int64_t> firsts{0}, work;

  template <class Job>
  explicit JobSizes(const std::vector<Job>& jobs) {
    for (const Job& job : jobs) {
      firsts.push_back(firsts.back() + job.rows());
      work.push_back(16 * job.rows());
    }
  }
};

template <class Executor, class T>
void fill_slots(Executor& executor, const Search<T>& search, const Slots<T>& slots) {
  executor.find_neighbours(search, slots);
  executor.for_each(search.queries.row_count - search.end, [=] OCTVOX_HD(int64_t i) {
    slots.pad(search.queries.rows[search.end + i], 0);
  });
}

template <class Executor, class T>
Neighbours<T> first_neighbours(Executor& executor, const std::vector<NeighbourJob<T>>& jobs,
                               Wanted<T> wanted, int64_t k) {
  const JobSizes sizes(jobs);
  const Neighbours<T> found{executor.template allocate<T>(sizes.firsts.back() * k),
                            executor.template allocate<int32_t>(sizes.firsts.back() * k),
                            {}};
  executor.for_each_cloud(sizes.work, [&](auto& own, int64_t i) {
    const int64_t first = sizes.firsts[i] * k;
    const auto ordered = OrderedSearch<T>::of(own, jobs[i], wanted);
    const Slots<T> slots{found.distances.data + first, found.indices.data + first, k};
    fill_slots(own, ordered.search, slots);
  });
  return found;
}

// Counts by row, a stretch at a time, and gives up once the total is over `most`.
template <class Executor, class T>
void count_by_row(Executor& executor, Search<T> search, int64_t most, int32_t* counts) {
  executor.for_each(search.queries.row_count, [=] OCTVOX_HD(int64_t row) { counts[row] = 0; });
  const int64_t end = search.end;
  constexpr int64_t least_step = Executor::scratch_elements / 512;
  const int64_t step = greater(least_step, most / greater<int64_t>(search.tree.points.count, 1));
  for (int64_t total = 0; search.first < end && total <= most; search.first = search.end) {
    search.end = lesser(end, search.first + step);
    executor.count_neighbours(search, counts);
    const auto sum =
        executor.template reduce<Sum<int64_t>>(search.end - search.first, [=] OCTVOX_HD(int64_t i) {
          return Sum<int64_t>::of(counts[search.queries.rows[search.first + i]]);
        });
    total += sum.result();
  }
}

template <class Executor>
Buffer<int64_t> offsets_of(Executor& executor, const Buffer<int32_t>& counts) {
  const int32_t* const sizes = counts.data;
  return executor.template scan<int64_t>(counts.size,
                                         [=] OCTVOX_HD(int64_t query) { return sizes[query]; });
}

// Gives none if there are more than `most`.
template <class Executor, class T>
std::optional<Neighbours<T>> all_neighbours(Executor& executor,
                                            const std::vector<NeighbourJob<T>>& jobs,
                                            Wanted<T> wanted, int64_t most) {
  const JobSizes sizes(jobs);
  const Buffer<int32_t> counts = executor.template allocate<int32_t>(sizes.firsts.back());
  std::vector<OrderedSearch<T>> ordered(jobs.size());
  executor.for_each_cloud(sizes.work, [&](auto& own, int64_t i) {
    ordered[i] = OrderedSearch<T>::of(own, jobs[i], wanted);
    count_by_row(own, ordered[i].search, most, counts.data + sizes.firsts[i]);
  });
  const Buffer<int64_t> offsets = offsets_of(executor, counts);
  const int64_t total = executor.read(offsets.data + counts.size);
  if (total > most) return std::nullopt;

  const Neighbours<T> found{executor.template allocate<T>(total),
                            executor.template allocate<int32_t>(total), offsets};
  executor.for_each_cloud(sizes.work, [&](auto& own, int64_t i) {
    own.find_neighbours(ordered[i].search, Slots<T>{found.distances.data, found.indices.data, 0,
                                                    offsets.data + sizes.firsts[i]});
  });
  return found;
}

}  // namespace octvox
