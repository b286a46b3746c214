// The voxelize kernel: group a cloud's rows, then reduce whatever was asked for.
#pragma once

#include <optional>
#include <vector>

#include "ops/grouping.hpp"
#include "ops/mode.hpp"
#include "rules/normals.hpp"
#include "rules/reducers.hpp"

namespace octvox {

// In the order of REDUCTIONS in octvox/backends/kernels.py.
enum class Reduction { mean, sum, min, max, first, mode };

struct Feature {
  Array values;
  Reduction reduction;
};

struct VoxelJob {
  Array points;
  Lattice lattice;
  bool centroids, inverse;
  std::optional<Array> normals;
  double least_coherence;  // Below this, a voxel's normal is its dominant axis.
  std::vector<Feature> features;
};

// A C-ordered result of any element type.
struct Output {
  static constexpr int64_t flat = -1;
  Buffer<void> buffer;
  Dtype dtype;
  int64_t rows, columns;

  template <class T>
  static Output of(const Buffer<T>& buffer, int64_t rows, int64_t columns = flat) {
    return {{buffer.owner, buffer.data, buffer.size}, Dtype::of<T>(), rows, columns};
  }
};

struct Voxels {
  int64_t dropped = 0;
  std::optional<Output> coords, counts, centroids, inverse, normals, coherence;
  std::vector<Output> features;
};

template <class Executor, class T>
Output find_centroids(Executor& executor, Grouping<Executor>& grouping, View<T> points) {
  const Buffer<T> out = executor.template allocate<T>(3 * grouping.voxels());
  grouping.reduce(Centroid<T>{points, out.data});
  return Output::of(out, grouping.voxels(), 3);
}

template <class Executor, class T>
void average_normals(Executor& executor, Grouping<Executor>& grouping, View<T> values,
                     double least_coherence, Voxels& result) {
  const int64_t voxels = grouping.voxels();
  const Buffer<T> normals = executor.template allocate<T>(3 * voxels);
  const Buffer<T> coherence = executor.template allocate<T>(voxels);
  grouping.reduce(MeanNormal<T>{values, normals.data, coherence.data});

  const DominantAxis<T> axis{values, normals.data, coherence.data, least_coherence};
  const auto incoherent = executor.template reduce<Sum<int64_t>>(
      voxels, [=] OCTVOX_HD(int64_t voxel) { return Sum<int64_t>::of(axis.wants(voxel)); });
  if (incoherent.result() > 0) grouping.reduce(axis);
  result.normals = Output::of(normals, voxels, 3);
  result.coherence = Output::of(coherence, voxels);
}

template <class Statistic, class Executor, class T>
Output fold_feature(Executor& executor, Grouping<Executor>& grouping, View<T> values,
                    int64_t channels) {
  const auto out =
      executor.template allocate<typename Statistic::Result>(grouping.voxels() * channels);
  grouping.reduce(FeatureReducer<T, Statistic>{values, channels, out.data});
  return Output::of(out, grouping.voxels(), channels);
}

template <class Executor, class T>
Output reduce_feature(Executor& executor, Grouping<Executor>& grouping, View<T> values,
                      const Feature& feature) {
  const int64_t channels = feature.values.columns;
  switch (feature.reduction) {
    case Reduction::mean: return fold_feature<Mean<T>>(executor, grouping, values, channels);
    case Reduction::sum: return fold_feature<Sum<T>>(executor, grouping, values, channels);
    case Reduction::min:
      return fold_feature<Chosen<T, Choice::least>>(executor, grouping, values, channels);
    case Reduction::max:
      return fold_feature<Chosen<T, Choice::greatest>>(executor, grouping, values, channels);
    case Reduction::first:
      return fold_feature<Chosen<T, Choice::first>>(executor, grouping, values, channels);
    case Reduction::mode: break;
  }
  const Buffer<T> out = executor.template allocate<T>(grouping.voxels() * channels);
  find_modes(executor, grouping, feature.values, out.data);
  return Output::of(out, grouping.voxels(), channels);
}

template <class Executor>
Voxels voxelize(Executor& executor, const VoxelJob& job) {
  const bool will_reduce = job.centroids || job.normals || !job.features.empty();
  Grouping<Executor> grouping(executor, job.points, job.lattice, will_reduce);
  Voxels result;
  result.dropped = grouping.dropped;
  result.coords = Output::of(grouping.coords, grouping.voxels(), 3);
  result.counts = Output::of(grouping.counts, grouping.voxels());
  if (job.centroids) {
    result.centroids = visit_real(
        job.points, [&](auto points) { return find_centroids(executor, grouping, points); });
  }
  if (job.inverse) result.inverse = Output::of(grouping.inverse(), job.points.rows);
  if (job.normals) {
    visit_real(*job.normals, [&](auto values) {
      average_normals(executor, grouping, values, job.least_coherence, result);
    });
  }
  for (const Feature& feature : job.features) {
    result.features.push_back(visit_number(feature.values, [&](auto values) {
      return reduce_feature(executor, grouping, values, feature);
    }));
  }
  return result;
}

}  // namespace octvox
