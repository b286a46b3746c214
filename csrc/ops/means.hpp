// The reducers of centroids and normals, in whichever precisions a call has.
#pragma once

#include <variant>

#include "rules/normals.hpp"

namespace octvox {

template <class T>
struct NormalReducers {
  MeanNormal<T> mean;
  DominantAxis<T> axis;
};

template <template <class> class Reducer>
using InAnyPrecision = std::variant<std::monostate, Reducer<float>, Reducer<double>>;

template <class Alternative>
inline constexpr bool is_given = !std::is_same_v<std::remove_cvref_t<Alternative>, std::monostate>;

struct Means {
  InAnyPrecision<Centroid> centroid;
  InAnyPrecision<NormalReducers> normals;
};

template <class Executor, class Groups, class T>
void average_normals(Executor& executor, Groups& grouping, const NormalReducers<T>& reducers) {
  grouping.reduce(reducers.mean);
  const DominantAxis<T> axis = reducers.axis;
  const auto incoherent = executor.template reduce<Sum<int64_t>>(
      grouping.voxels(),
      [=] OCTVOX_HD(int64_t voxel) { return Sum<int64_t>::of(axis.wants(voxel)); });
  if (incoherent.result() > 0) grouping.reduce(axis);
}

// Runs the reducers one by one, unless the executor can run them together over a tree.
template <class Executor, class Groups>
void fold_means(Executor& executor, Groups& grouping, const Means& means) {
  if constexpr (requires { executor.fold_means(grouping.tree, means); }) {
    executor.fold_means(grouping.tree, means);
  } else {
    std::visit(
        [&](const auto& centroid) {
          if constexpr (is_given<decltype(centroid)>) grouping.reduce(centroid);
        },
        means.centroid);
    std::visit(
        [&](const auto& normals) {
          if constexpr (is_given<decltype(normals)>) average_normals(executor, grouping, normals);
        },
        means.normals);
  }
}

}  // namespace octvox
