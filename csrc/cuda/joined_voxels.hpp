// A batch voxelized as one cloud, so that its launches and waits are paid for once. The grids
// stand side by side along x, and each cloud's results are a slice of the whole.
#pragma once

#include <algorithm>
#include <vector>

#include "ops/voxelize.hpp"

namespace octvox::cuda {

// Every array of a job that has a row for each point. `Job` may be const.
template <class Job>
auto arrays_of(Job& job) {
  std::vector<decltype(&job.points)> arrays{&job.points};
  if (job.values.normals) arrays.push_back(&*job.values.normals);
  for (auto& feature : job.values.features) arrays.push_back(&feature.values);
  return arrays;
}

// The lattice whose cells are the unit cubes, with `width` of them along x for each cloud.
struct JoinedLattice {
  int64_t cells[3] = {1, 1, 1}, width;

  explicit JoinedLattice(const std::vector<VoxelJob>& jobs) {
    for (const VoxelJob& job : jobs) {
      for (int a = 0; a < 3; ++a) cells[a] = greater<int64_t>(cells[a], job.lattice.axes[a].cells);
    }
    width = cells[0], cells[0] *= std::ssize(jobs);
  }

  Lattice lattice() const {
    Lattice unit;
    for (int a = 0; a < 3; ++a) unit.axes[a] = {0, 1, 0, 0, 0x1p31, static_cast<int32_t>(cells[a])};
    return unit;
  }
};

inline bool can_join(const std::vector<VoxelJob>& jobs) {
  const auto is_alike = [](const Array* one, const Array* other) {
    return one->dtype == other->dtype && one->columns == other->columns;
  };
  const auto has_same_reduction = [](const Feature& one, const Feature& other) {
    return one.reduction == other.reduction;
  };
  int64_t rows = 0;
  for (const VoxelJob& job : jobs) {
    const WantedValues &values = job.values, &first = jobs[0].values;
    if (!std::ranges::equal(arrays_of(job), arrays_of(jobs[0]), is_alike) ||
        !std::ranges::equal(values.features, first.features, has_same_reduction) ||
        job.inverse != jobs[0].inverse || values.centroids != first.centroids ||
        values.least_coherence != first.least_coherence) {
      return false;
    }
    rows += job.points.rows;
  }
  return rows <= INT32_MAX && JoinedLattice(jobs).cells[0] <= INT32_MAX;
}

// The clouds' arrays of one kind, end to end.
template <class Executor>
Buffer<char> concatenate(Executor& executor, const Segments& clouds,
                         const std::vector<Array>& arrays) {
  const Buffer<Array> described = executor.upload(arrays);
  const Array* const parts = described.data;
  const int64_t columns = arrays[0].columns, bytes = arrays[0].dtype.bytes;
  const Buffer<char> joined = executor.template allocate<char>(clouds.end * columns * bytes);
  char* const out = joined.data;
  executor.for_each(clouds.end * columns, [=] OCTVOX_HD(int64_t i) {
    const int64_t row = i / columns, cloud = clouds.holding(row);
    const auto copy = [&](auto word) {
      const auto values = parts[cloud].as<decltype(word)>();
      reinterpret_cast<decltype(word)*>(out)[i] = values(row - clouds.begin_of(cloud), i % columns);
    };
    bytes == 1   ? copy(std::uint8_t{})
    : bytes == 2 ? copy(std::uint16_t{})
    : bytes == 4 ? copy(uint32_t{})
                 : copy(uint64_t{});
  });
  return joined;
}

// Each row's cell on the joined lattice, or a place outside it.
template <class Executor>
Buffer<double> joined_cells(Executor& executor, const Segments& clouds,
                            const std::vector<VoxelJob>& jobs, int64_t width) {
  std::vector<Array> points;
  std::vector<Lattice> lattices;
  for (const VoxelJob& job : jobs) points.push_back(job.points), lattices.push_back(job.lattice);
  const Buffer<Array> point_buffer = executor.upload(points);
  const Buffer<Lattice> lattice_buffer = executor.upload(lattices);
  const Buffer<double> cells = executor.template allocate<double>(3 * clouds.end);
  const Array* const points_of = point_buffer.data;
  const Lattice* const lattice_of = lattice_buffer.data;
  double* const out = cells.data;
  executor.for_each_member(clouds, [=] OCTVOX_HD(int64_t cloud, int64_t row) {
    for (int a = 0; a < 3; ++a) {
      const LatticeAxis& axis = lattice_of[cloud].axes[a];
      const double value = points_of[cloud].real(row - clouds.begin_of(cloud), a);
      const int64_t cell = axis.cell(value) + (a == 0 ? cloud * width : 0);
      out[3 * row + a] = axis.contains(value) ? static_cast<double>(cell) : -1;
    }
  });
  return cells;
}

// How many voxels, and how many rows in them, come before a cloud's.
struct Before {
  int32_t voxels, rows;
};

// Makes the cells and each row's voxel count from their own cloud's first.
template <class Executor>
std::vector<Before> part_clouds(Executor& executor, const Segments& clouds, int64_t width,
                                const Voxels& whole) {
  const int64_t voxels = whole.counts->rows;
  int32_t* const coords = static_cast<int32_t*>(whole.coords->buffer.data);
  const int64_t* const counts = static_cast<int64_t*>(whole.counts->buffer.data);
  const Buffer<int32_t> totals = executor.template scan<int32_t>(
      voxels, [=] OCTVOX_HD(int64_t voxel) { return static_cast<int32_t>(counts[voxel]); });
  const Buffer<Before> befores = executor.template allocate<Before>(clouds.count + 1);
  const int32_t* const rows_before = totals.data;
  Before* const before = befores.data;
  executor.for_each(befores.size, [=] OCTVOX_HD(int64_t cloud) {
    const int64_t first =
        first_where(voxels, [&](int64_t v) { return coords[3 * v] >= cloud * width; });
    before[cloud] = {static_cast<int32_t>(first), rows_before[first]};
  });
  executor.for_each(voxels, [=] OCTVOX_HD(int64_t voxel) { coords[3 * voxel] %= width; });
  if (whole.inverse) {
    int32_t* const inverse = static_cast<int32_t*>(whole.inverse->buffer.data);
    executor.for_each_member(clouds, [=] OCTVOX_HD(int64_t cloud, int64_t row) {
      if (inverse[row] >= 0) inverse[row] -= before[cloud].voxels;
    });
  }
  return executor.download(befores);
}

template <class Executor>
std::vector<Voxels> voxelize_joined(Executor& executor, const std::vector<VoxelJob>& jobs) {
  std::vector<int32_t> firsts{0};
  for (const VoxelJob& job : jobs) firsts.push_back(firsts.back() + job.points.rows);
  const Buffer<int32_t> starts = executor.upload(firsts);
  const Segments clouds{starts.data, std::ssize(jobs), firsts.back()};

  VoxelJob joined = jobs[0];
  const std::vector<Array*> arrays = arrays_of(joined);
  std::vector<Buffer<char>> copies;
  // The points themselves are read again only for centroids.
  for (std::size_t kind = joined.values.centroids ? 0 : 1; kind < arrays.size(); ++kind) {
    std::vector<Array> parts;
    for (const VoxelJob& job : jobs) parts.push_back(*arrays_of(job)[kind]);
    copies.push_back(concatenate(executor, clouds, parts));
    *arrays[kind] = {copies.back().data, parts[0].dtype,   clouds.end,
                     parts[0].columns,   parts[0].columns, 1};
  }
  const JoinedLattice side_by_side(jobs);
  const Buffer<double> cells = joined_cells(executor, clouds, jobs, side_by_side.width);
  joined.lattice = side_by_side.lattice();
  const Voxels whole =
      voxelize(executor, joined, Array::of(View<double>{cells.data, 3, 1}, clouds.end, 3));

  const std::vector<Before> before = part_clouds(executor, clouds, side_by_side.width, whole);
  std::vector<Voxels> grids(jobs.size(), whole);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Voxels& grid = grids[i];
    Values& values = grid.values;
    const int64_t first = before[i].voxels, end = before[i + 1].voxels;
    for (auto* output :
         {&grid.coords, &grid.counts, &values.centroids, &values.normals, &values.coherence}) {
      if (*output) (*output)->keep_rows(first, end);
    }
    for (Output& feature : values.features) feature.keep_rows(first, end);
    if (grid.inverse) grid.inverse->keep_rows(firsts[i], firsts[i + 1]);
    grid.dropped = jobs[i].points.rows - (before[i + 1].rows - before[i].rows);
  }
  return grids;
}

}  // namespace octvox::cuda
