// The normal of the plane through each point's nearest neighbours.
#pragma once

#include "ops/neighbours.hpp"
#include "rules/plane.hpp"

namespace octvox {

struct Facing {
  double towards[3];
  bool is_point;  // A viewpoint, instead of one direction for all.
};

template <class T>
struct NormalJob {
  BoxTree<T> tree;
  Facing facing;

  int64_t rows() const { return tree.points.row_count; }
};

template <class T>
struct FitNormal {
  OrderedPoints<T> points;
  const int32_t* neighbours;  // k positions for each point from `first` on.
  int64_t first, k;
  Facing facing;
  T* out;

  OCTVOX_HD void operator()(int64_t i) const {
    const T *const xs = points.axis(0), *const ys = points.axis(1), *const zs = points.axis(2);
    const double at[3] = {xs[first + i], ys[first + i], zs[first + i]};
    Moments moments;
    for (int64_t j = 0; j < k; ++j) {
      const int32_t other = neighbours[i * k + j];
      moments.merge(Moments::of(xs[other] - at[0], ys[other] - at[1], zs[other] - at[2]));
    }
    const Scatter covariance = moments.covariance();
    const VectorSum normal =
        PlaneFit::of(covariance, rounding_variance<T>(covariance, at[0], at[1], at[2])).normal();
    double alignment = 0;
    for (int a = 0; a < 3; ++a) {
      alignment += normal.sums[a] * (facing.towards[a] - (facing.is_point ? at[a] : 0));
    }
    const double sign = alignment < 0 ? -1 : 1;
    T* const result = out + int64_t{3} * points.rows[first + i];
    for (int a = 0; a < 3; ++a) result[a] = static_cast<T>(sign * normal.sums[a] + 0.0);
  }
};

template <class Executor, class T>
void fit_normals(Executor& executor, const NormalJob<T>& job, int64_t k, T* out) {
  const OrderedPoints<T> points = job.tree.points;
  executor.for_each(3 * (points.row_count - points.count), [=] OCTVOX_HD(int64_t i) {
    out[int64_t{3} * points.rows[points.count + i / 3] + i % 3] = 0;
  });
  if (points.count == 0) return;
  k = lesser(k, points.count);
  // Neighbours are kept for one stretch of points at a time.
  const int64_t step = lesser(points.count, greater<int64_t>(Executor::scratch_elements / k, 64));
  const Buffer<T> distances = executor.template allocate<T>(step * k);
  const Buffer<int32_t> neighbours = executor.template allocate<int32_t>(step * k);
  for (int64_t first = 0; first < points.count; first += step) {
    const int64_t end = lesser(first + step, points.count);
    executor.find_neighbours(Search<T>{job.tree, points, {top_of<T>, false}, first, end},
                             Slots<T>{distances.data, neighbours.data, k, nullptr, true});
    executor.for_each_heavy(end - first,
                            FitNormal<T>{points, neighbours.data, first, k, job.facing, out});
  }
}

// The normals of every job, one job after another.
template <class Executor, class T>
Output estimate_normals(Executor& executor, const std::vector<NormalJob<T>>& jobs, int64_t k) {
  const JobSizes sizes(jobs);
  const Buffer<T> normals = executor.template allocate<T>(3 * sizes.firsts.back());
  executor.for_each_cloud(sizes.work, [&](auto& own, int64_t i) {
    fit_normals(own, jobs[i], k, normals.data + 3 * sizes.firsts[i]);
  });
  return Output::of(normals, sizes.firsts.back(), 3);
}

}  // namespace octvox
