// Centroids, mean normals and reduced features, for the voxels of a grid or the nodes of a tree.
// A grouping has voxels(), reduce(reducer), and its own overload of find_modes.
#pragma once

#include <optional>
#include <vector>

#include "ops/means.hpp"
#include "ops/mode.hpp"
#include "ops/output.hpp"
#include "rules/reducers.hpp"

namespace octvox {

// In the order of REDUCTIONS in octvox/backends/kernels.py.
enum class Reduction { mean, sum, min, max, first, mode };

struct Feature {
  Array values;
  Reduction reduction;
};

struct WantedValues {
  bool centroids;
  std::optional<Array> normals;
  double least_coherence;  // Below this, a voxel's normal is its dominant axis.
  std::vector<Feature> features;

  bool any() const { return centroids || normals || !features.empty(); }
};

struct Values {
  std::optional<Output> centroids, normals, coherence;
  std::vector<Output> features;

  std::vector<Output*> outputs() {
    std::vector<Output*> all;
    for (std::optional<Output>* const mean : {&centroids, &normals, &coherence}) {
      if (*mean) all.push_back(&**mean);
    }
    for (Output& feature : features) all.push_back(&feature);
    return all;
  }
};

template <class Executor, class T>
Centroid<T> plan_centroids(Executor& executor, int64_t voxels, View<T> points, Values& result) {
  const Buffer<T> out = executor.template allocate<T>(3 * voxels);
  result.centroids = Output::of(out, voxels, 3);
  return {points, out.data};
}

template <class Executor, class T>
NormalReducers<T> plan_normals(Executor& executor, int64_t voxels, View<T> values,
                               double least_coherence, Values& result) {
  const Buffer<T> normals = executor.template allocate<T>(3 * voxels);
  const Buffer<T> coherence = executor.template allocate<T>(voxels);
  result.normals = Output::of(normals, voxels, 3);
  result.coherence = Output::of(coherence, voxels);
  return {{values, normals.data, coherence.data},
          {{values}, normals.data, coherence.data, least_coherence}};
}

template <class Statistic, class Executor, class Groups, class T>
Output fold_feature(Executor& executor, Groups& grouping, View<T> values, int64_t channels) {
  const auto out =
      executor.template allocate<typename Statistic::Result>(grouping.voxels() * channels);
  grouping.reduce(FeatureReducer<T, Statistic>{values, channels, out.data});
  return Output::of(out, grouping.voxels(), channels);
}

template <class Executor, class Groups, class T>
Output reduce_feature(Executor& executor, Groups& grouping, View<T> values,
                      const Feature& feature) {
  const int64_t channels = feature.values.columns;
  switch (feature.reduction) {
    case Reduction::mean: return fold_feature<Mean<T>>(executor, grouping, values, channels);
    case Reduction::sum: return fold_feature<Sum<T>>(executor, grouping, values, channels);
    case Reduction::min:
      return fold_feature<Chosen<T, Choice::least>>(executor, grouping, values, channels);
    case Reduction::max:
      return fold_feature<Chosen<T, Choice::greatest>>(executor, grouping, values, channels);
    case Reduction::first: return fold_feature<First<T>>(executor, grouping, values, channels);
    case Reduction::mode: break;
  }
  const Buffer<T> out = executor.template allocate<T>(grouping.voxels() * channels);
  find_modes(executor, grouping, feature.values, out.data);
  return Output::of(out, grouping.voxels(), channels);
}

template <class Executor, class Groups>
Values reduce_values(Executor& executor, Groups& grouping, const Array& points,
                     const WantedValues& wanted) {
  Values result;
  Means means;
  if (wanted.centroids) {
    visit_real(points, [&](auto values) {
      means.centroid = plan_centroids(executor, grouping.voxels(), values, result);
    });
  }
  if (wanted.normals) {
    visit_real(*wanted.normals, [&](auto values) {
      means.normals =
          plan_normals(executor, grouping.voxels(), values, wanted.least_coherence, result);
    });
  }
  fold_means(executor, grouping, means);
  for (const Feature& feature : wanted.features) {
    result.features.push_back(visit_number(feature.values, [&](auto values) {
      return reduce_feature(executor, grouping, values, feature);
    }));
  }
  return result;
}

}  // namespace octvox
