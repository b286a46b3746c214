// A batch as one cloud, so that its launches and waits are paid for once. The clouds' rows lie end
// to end, and their lattices side by side on one whose cells are the unit cubes.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "ops/cell_list.hpp"
#include "ops/values.hpp"

namespace octvox::cuda {

// Every array of a job that has a row for each point. `Job` may be const.
template <class Job>
auto arrays_of(Job& job) {
  std::vector<decltype(&job.points)> arrays{&job.points};
  if (job.values.normals) arrays.push_back(&*job.values.normals);
  for (auto& feature : job.values.features) arrays.push_back(&feature.values);
  return arrays;
}

// Whether there are several jobs, which ask for the same values of the same kinds of array.
template <class Job>
bool are_joinable(const std::vector<Job>& jobs) {
  const auto is_alike = [](const Array* one, const Array* other) {
    return one->dtype == other->dtype && one->columns == other->columns;
  };
  int64_t rows = 0;
  for (const Job& job : jobs) {
    const WantedValues &values = job.values, &first = jobs[0].values;
    if (!std::ranges::equal(arrays_of(job), arrays_of(jobs[0]), is_alike) ||
        !std::ranges::equal(values.features, first.features, {}, &Feature::reduction,
                            &Feature::reduction) ||
        values.centroids != first.centroids || values.least_coherence != first.least_coherence) {
      return false;
    }
    rows += job.points.rows;
  }
  return jobs.size() > 1 && rows <= INT32_MAX;
}

struct RowOfArray {
  Array array;
  int64_t row;
};

// Copies the row that source_of(i) names to row i of a new array, which is like `kind`.
template <class Executor, class SourceOf>
Output gather_rows(Executor& executor, int64_t rows, const Array& kind, SourceOf source_of) {
  const int64_t columns = kind.columns, bytes = kind.dtype.bytes;
  const Buffer<char> gathered = executor.template allocate<char>(rows * columns * bytes);
  char* const out = gathered.data;
  executor.for_each(rows * columns, [=] OCTVOX_HD(int64_t i) {
    const RowOfArray source = source_of(i / columns);
    source.array.copy_element(source.row, i % columns, out + i * bytes);
  });
  return {{gathered.owner, out, rows * columns}, kind.dtype, rows, columns};
}

using Cell = std::array<int64_t, 3>;

// Where a cloud's lattice lies on the joined one.
struct PlacedCloud {
  Array points;
  Lattice lattice;
  int64_t corner[3];
};

template <class Job>
struct JoinedClouds {
  Job job;                      // Like each of the jobs, but on the joined arrays and lattice.
  Array places;                 // Each row's cell on that lattice, or a place outside it.
  std::vector<int32_t> firsts;  // Of each cloud's rows, and then their number.
  Segments rows;                // The same on the device. Some may be empty.
  std::vector<std::shared_ptr<void>> kept_alive;
};

template <class Executor, class Job>
void join_arrays(Executor& executor, const std::vector<Job>& jobs, JoinedClouds<Job>& joined) {
  const std::vector<Array*> arrays = arrays_of(joined.job);
  const Segments rows = joined.rows;
  // The points themselves are read again only for centroids.
  for (std::size_t kind = joined.job.values.centroids ? 0 : 1; kind < arrays.size(); ++kind) {
    std::vector<Array> of_clouds;
    for (const Job& job : jobs) of_clouds.push_back(*arrays_of(job)[kind]);
    const Buffer<Array> described = executor.upload(of_clouds);
    const Array* const parts = described.data;
    const Output whole = gather_rows(executor, rows.end, of_clouds[0], [=] OCTVOX_HD(int64_t row) {
      const int64_t cloud = rows.holding(row);
      return RowOfArray{parts[cloud], row - rows.begin_of(cloud)};
    });
    *arrays[kind] = whole.array();
    joined.kept_alive.push_back(whole.buffer.owner);
  }
}

// The joined lattice has `shape` cells, and each stands for 2^coarser_levels of a cloud's own on
// each axis. `corners` are where the clouds' begin.
template <class Executor, class Job>
JoinedClouds<Job> join_clouds(Executor& executor, const std::vector<Job>& jobs, const Cell& shape,
                              int coarser_levels, const std::vector<Cell>& corners) {
  JoinedClouds<Job> joined{jobs[0], {}, {0}, {}, {}};
  std::vector<PlacedCloud> placed;
  for (const Job& job : jobs) {
    const auto [x, y, z] = corners[placed.size()];
    placed.push_back({job.points, job.lattice, {x, y, z}});
    joined.firsts.push_back(static_cast<int32_t>(joined.firsts.back() + job.points.rows));
  }
  joined.job.lattice = unit_lattice(shape[0], shape[1], shape[2]);
  const Buffer<int32_t> firsts = executor.upload(joined.firsts);
  const Segments rows = joined.rows = {firsts.data, std::ssize(jobs), joined.firsts.back()};
  join_arrays(executor, jobs, joined);

  const Buffer<PlacedCloud> described = executor.upload(placed);
  const Buffer<double> places = executor.template allocate<double>(3 * rows.end);
  const PlacedCloud* const clouds = described.data;
  double* const out = places.data;
  executor.for_each_member(rows, [=] OCTVOX_HD(int64_t number, int64_t row) {
    const PlacedCloud& cloud = clouds[number];
    for (int a = 0; a < 3; ++a) {
      const LatticeAxis& axis = cloud.lattice.axes[a];
      const double value = cloud.points.real(row - rows.begin_of(number), a);
      const uint64_t cell = cloud.corner[a] + (axis.cell(value) >> coarser_levels);
      out[3 * row + a] = axis.contains(value) ? static_cast<double>(cell) : -1;
    }
  });
  joined.places = Output::of(places, rows.end, 3).array();
  joined.kept_alive.insert(joined.kept_alive.end(), {firsts.owner, places.owner});
  return joined;
}

}  // namespace octvox::cuda
