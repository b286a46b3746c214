// The grids of a batch, voxelized side by side along x. Each is a slice of the whole.
#pragma once

#include "cuda/joined/clouds.hpp"
#include "ops/voxelize.hpp"

namespace octvox::cuda {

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

// Gives none if the jobs cannot be joined.
template <class Executor>
std::vector<Voxels> voxelize_joined(Executor& executor, const std::vector<VoxelJob>& jobs) {
  Cell shape{1, 1, 1};
  for (const VoxelJob& job : jobs) {
    if (job.inverse != jobs[0].inverse) return {};
    for (int a = 0; a < 3; ++a) shape[a] = greater<int64_t>(shape[a], job.lattice.axes[a].cells);
  }
  const int64_t width = shape[0];
  if ((shape[0] *= std::ssize(jobs)) > INT32_MAX || !are_joinable(jobs)) return {};
  std::vector<Cell> corners;
  for (int64_t x = 0; x < shape[0]; x += width) corners.push_back({x, 0, 0});
  const auto joined = join_clouds(executor, jobs, shape, 0, corners);
  const Voxels whole = voxelize(executor, joined.job, joined.places);

  const std::vector<Before> before = part_clouds(executor, joined.rows, width, whole);
  std::vector<Voxels> grids(jobs.size(), whole);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Voxels& grid = grids[i];
    const auto keep_own = [&](Output& output) {
      output.keep_rows(before[i].voxels, before[i + 1].voxels);
    };
    keep_own(*grid.coords), keep_own(*grid.counts);
    for (Output* const output : grid.values.outputs()) keep_own(*output);
    if (grid.inverse) grid.inverse->keep_rows(joined.firsts[i], joined.firsts[i + 1]);
    grid.dropped = jobs[i].points.rows - (before[i + 1].rows - before[i].rows);
  }
  return grids;
}

}  // namespace octvox::cuda
