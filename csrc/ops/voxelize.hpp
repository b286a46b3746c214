// The voxelize kernel: group a cloud's rows, then reduce whatever was asked for.
#pragma once

#include "ops/grouping.hpp"
#include "ops/values.hpp"

namespace octvox {

struct VoxelJob {
  Array points;
  Lattice lattice;
  bool inverse;
  WantedValues values;
};

struct Voxels {
  int64_t dropped = 0;
  std::optional<Output> coords, counts, inverse;
  Values values;
};

// `places` are what is looked up on the lattice, which is usually the job's own points.
template <class Executor>
Voxels voxelize(Executor& executor, const VoxelJob& job, const Array& places) {
  Grouping<Executor> grouping(executor, places, job.lattice, job.values.any());
  Voxels result;
  result.dropped = grouping.dropped;
  result.coords = Output::of(grouping.coords, grouping.voxels(), 3);
  result.counts = Output::of(grouping.counts, grouping.voxels());
  result.values = reduce_values(executor, grouping, job.points, job.values);
  if (job.inverse) result.inverse = Output::of(grouping.inverse(), places.rows);
  return result;
}

}  // namespace octvox
