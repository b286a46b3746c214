// How many rays end in each cell, and how many pass through it.
#pragma once

#include <optional>

#include "ops/cell_list.hpp"
#include "ops/grouping.hpp"
#include "ops/output.hpp"
#include "rules/ray.hpp"

namespace octvox {

struct Rays {
  Array starts, ends;
  Lattice lattice;

  OCTVOX_HD bool get(int64_t row, Ray& ray) const {
    const auto point = [&](const Array& points) {
      return Point3{{points.real(row, 0), points.real(row, 1), points.real(row, 2)}};
    };
    return ray.set(lattice, point(starts), point(ends));
  }

  OCTVOX_HD WorldCell origin() const {
    const auto offset = [&](int a) { return static_cast<int64_t>(lattice.axes[a].offset); };
    return {{offset(0), offset(1), offset(2)}};
  }
};

// The cells that rays reach, in order, and how many reach each.
struct Visits {
  Buffer<int32_t> coords;
  Buffer<int64_t> counts;
};

struct TracedCells {
  Output coords, hits, passes;
  int64_t dropped;
};

// f(i, place) for each of some cells, with its place among the visited, which include them all.
template <class Executor, class F>
void for_each_among(Executor& executor, const Buffer<int32_t>& some, const Visits& visits, F f) {
  const int32_t *const wanted = some.data, *const cells = visits.coords.data;
  const auto count = static_cast<int32_t>(visits.counts.size);
  for_each_group(executor, count > 0 ? some.size / 3 : 0, [=] OCTVOX_HD(int64_t first, int lanes) {
    const auto is_reached = [&](int lane, int64_t place) {
      const int32_t *const cell = cells + 3 * place, *const own = wanted + 3 * (first + lane);
      const int64_t ahead = (int64_t{cell[0] - own[0]} << 31) + (cell[1] - own[1]);
      return ahead + (cell[2] >= own[2]) > 0;
    };
    int32_t places[Executor::lanes];
    first_where_each(lanes, count, is_reached, places);
    for (int lane = 0; lane < lanes; ++lane) f(first + lane, places[lane]);
  });
}

// Groups the cells of some rays together with those visited so far. A ray's cells go from
// before[row] on, which counts from the first ray of all.
template <class Executor>
Visits add_visits(Executor& executor, const Rays& rays, const int64_t* before, int64_t first,
                  int64_t end, int64_t steps, const Visits& earlier) {
  const int64_t known = earlier.counts.size;
  const CellList list(executor, rays.lattice, known + steps);
  const CellWriter write = list.writer;
  const int32_t* const known_cells = earlier.coords.data;
  executor.for_each(known, [=] OCTVOX_HD(int64_t i) {
    write(i, known_cells[3 * i], known_cells[3 * i + 1], known_cells[3 * i + 2]);
  });
  executor.for_each_heavy(end - first, [=] OCTVOX_HD(int64_t i) {
    Ray ray;
    if (!rays.get(first + i, ray)) return;
    int64_t next = known + before[first + i] - before[first];
    const int64_t stop = next + ray.most_cells();
    ray.walk(rays.origin(), [&](int64_t x, int64_t y, int64_t z) {
      write(next++, static_cast<int32_t>(x), static_cast<int32_t>(y), static_cast<int32_t>(z));
    });
    while (next < stop) write.skip(next++);
  });

  const Grouping<Executor> grouping(executor, list.points, list.lattice, false);
  const Visits all{grouping.coords, grouping.counts};
  const int64_t* const known_counts = earlier.counts.data;
  int64_t* const counts = all.counts.data;
  for_each_among(executor, earlier.coords, all,
                 [=] OCTVOX_HD(int64_t i, int32_t place) { counts[place] += known_counts[i] - 1; });
  return all;
}

struct RayBatch {
  int64_t end, steps;
};

// The route for any lattice: list the cells of a batch of rays, sort them, and go on to the next.
// A batch is at least as large as what it is merged with, so merging no more than doubles the work.
template <class Executor>
std::optional<Visits> visit_by_sorting(Executor& executor, const Rays& rays, int64_t most_cells) {
  const int64_t count = rays.ends.rows;
  const Buffer<int64_t> totals = executor.template scan<int64_t>(count, [=] OCTVOX_HD(int64_t row) {
    Ray ray;
    return rays.get(row, ray) ? ray.most_cells() : 0;
  });
  const int64_t* const before = totals.data;
  Visits visits{executor.template allocate<int32_t>(0), executor.template allocate<int64_t>(0)};
  for (int64_t first = 0; first < count;) {
    const int64_t known = visits.counts.size, room = most_cells - known;
    const int64_t wanted =
        lesser(room, greater(known, lesser<int64_t>(8 * Executor::scratch_elements, 1 << 26)));
    const RayBatch batch = executor.template compute<RayBatch>([=] OCTVOX_HD() {
      const int64_t more = first_where(count - first - 1, [&](int64_t i) {
        return before[first + i + 2] - before[first] > wanted;
      });
      return RayBatch{first + more + 1, before[first + more + 1] - before[first]};
    });
    if (batch.steps > room) return std::nullopt;
    visits = add_visits(executor, rays, before, first, batch.end, batch.steps, visits);
    first = batch.end;
  }
  return visits;
}

// `hits` are the ends of the rays that hit something. Gives nothing for too many cells.
template <class Executor>
std::optional<TracedCells> trace_rays(Executor& executor, const Rays& rays, const Array& hits,
                                      int64_t most_cells) {
  std::optional<Visits> visits;
  bool is_done = false;
  if constexpr (requires { executor.visit_in_tables(rays, most_cells, visits); }) {
    is_done = executor.visit_in_tables(rays, most_cells, visits);
  }
  if (!is_done) visits = visit_by_sorting(executor, rays, most_cells);
  if (!visits) return std::nullopt;

  const Grouping<Executor> ends(executor, hits, rays.lattice, false);
  const int64_t count = visits->counts.size;
  const Buffer<int64_t> hit_counts = executor.template allocate<int64_t>(count);
  const int64_t* const end_counts = ends.counts.data;
  int64_t *const ended = hit_counts.data, *const passed = visits->counts.data;
  executor.for_each(count, [=] OCTVOX_HD(int64_t i) { ended[i] = 0; });
  for_each_among(executor, ends.coords, *visits, [=] OCTVOX_HD(int64_t i, int32_t place) {
    ended[place] = end_counts[i], passed[place] -= end_counts[i];
  });
  return TracedCells{Output::of(visits->coords, count, 3), Output::of(hit_counts, count),
                     Output::of(visits->counts, count), ends.dropped};
}

}  // namespace octvox
