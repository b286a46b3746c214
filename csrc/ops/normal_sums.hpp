// Averaging normals in two steps, so that the sums of several clouds can be added in between.
// A voxel has ten: the four of a VectorSum of its unit normals, and then the six of their Scatter.
#pragma once

#include "ops/grouping.hpp"
#include "ops/values.hpp"

namespace octvox {

inline constexpr int64_t sums_a_voxel = 10;

template <class T>
struct KeptVectorSum : MeanNormal<T> {
  double* out;

  OCTVOX_HD void finish(const VectorSum& state, int64_t voxel, int64_t) const {
    for (int i = 0; i < 4; ++i) out[sums_a_voxel * voxel + i] = state.sums[i];
  }
};

template <class T>
struct KeptScatter : NormalScatter<T> {
  double* out;

  OCTVOX_HD void finish(const Scatter& state, int64_t voxel, int64_t) const {
    const double parts[] = {state.xx, state.yy, state.zz, state.xy, state.xz, state.yz};
    for (int i = 0; i < 6; ++i) out[sums_a_voxel * voxel + 4 + i] = parts[i];
  }
};

template <class Executor>
Output sum_normals(Executor& executor, const Array& points, const Lattice& lattice,
                   const Array& normals) {
  Grouping<Executor> grouping(executor, points, lattice, true);
  const Buffer<double> sums = executor.template allocate<double>(sums_a_voxel * grouping.voxels());
  visit_real(normals, [&]<class T>(View<T> values) {
    grouping.reduce(KeptVectorSum<T>{{values, nullptr, nullptr}, sums.data});
    grouping.reduce(KeptScatter<T>{{values}, sums.data});
  });
  return Output::of(sums, grouping.voxels(), sums_a_voxel);
}

template <class T, class Executor>
Values finish_normals(Executor& executor, const Array& sums, double least_coherence) {
  Values result;
  const NormalReducers<T> reducers =
      plan_normals(executor, sums.rows, View<T>{}, least_coherence, result);
  const View<double> s = sums.as<double>();
  executor.for_each(sums.rows, [=] OCTVOX_HD(int64_t v) {
    reducers.mean.finish({{s(v, 0), s(v, 1), s(v, 2), s(v, 3)}}, v, 0);
    if (!reducers.axis.wants(v)) return;
    reducers.axis.finish({s(v, 4), s(v, 5), s(v, 6), s(v, 7), s(v, 8), s(v, 9)}, v, 0);
  });
  return result;
}

}  // namespace octvox
