// Farthest-point sampling. Each executor has a kernel of its own, and they share this.
#pragma once

#include <vector>

#include "ops/executor.hpp"
#include "rules/box.hpp"
#include "rules/box_tree.hpp"
#include "rules/reducers.hpp"

namespace octvox {

template <class T>
struct SampleJob {
  Array points;
  // Distinct finite rows, but a lone start that is not finite stands for the next row that is.
  std::vector<int32_t> starts;
  int64_t k;        // No fewer than the starts.
  T least_squared;  // Sampling stops at a point nearer than this to the samples.
  // k slots each. Those left over get -1 and NaN.
  int32_t* indices = nullptr;
  T* distances = nullptr;
};

// What stands for the distance of a point that is already a sample, or is not finite.
template <class T>
inline constexpr T taken = -1;

// Writes a row to three columns, or zeros if it is not finite. Returns its distance to no samples.
template <class T>
OCTVOX_HD T copy_if_finite(View<T> points, int64_t row, T* out, int64_t stride) {
  const bool finite = Box::zero_if_finite(points(row, 0), points(row, 1), points(row, 2)) == 0;
  for (int a = 0; a < 3; ++a) out[a * stride] = finite ? points(row, a) : 0;
  return finite ? top_of<T> : taken<T>;
}

// The point that is farthest from the samples, among some points.
template <class T>
struct Farthest {
  T squared = taken<T>;
  int32_t row = INT32_MAX, position = 0;

  OCTVOX_HD bool beats(const Farthest& other) const {
    return (squared > other.squared) | ((squared == other.squared) & (row < other.row));
  }
};

// The row some steps after another, going round at the end, or -1 after a whole round.
OCTVOX_HD inline int32_t row_after(int64_t rows, int64_t start, int64_t steps) {
  return steps == rows ? -1
                       : static_cast<int32_t>(start + steps - (start + steps < rows ? 0 : rows));
}

// How many rows after `start` the next finite one is, or `rows` if there is none.
// Only every `stride`-th from `first` is tried.
template <class T>
OCTVOX_HD int32_t steps_to_finite(View<T> points, int64_t rows, int64_t start, int64_t first,
                                  int64_t stride) {
  for (int64_t steps = first; steps < rows; steps += stride) {
    const int64_t row = row_after(rows, start, steps);
    if (Box::zero_if_finite(points(row, 0), points(row, 1), points(row, 2)) == 0) {
      return static_cast<int32_t>(steps);
    }
  }
  return static_cast<int32_t>(rows);
}

template <class T>
struct Samples {
  Buffer<int32_t> indices;
  Buffer<T> distances;
};

// The samples of every job, one job after another.
template <class Executor, class T>
Samples<T> farthest_points(Executor& executor, std::vector<SampleJob<T>>& jobs) {
  int64_t total = 0;
  for (const SampleJob<T>& job : jobs) total += job.k;
  const Samples<T> samples{executor.template allocate<int32_t>(total),
                           executor.template allocate<T>(total)};
  int32_t* const indices = samples.indices.data;
  T* const distances = samples.distances.data;
  executor.for_each(total,
                    [=] OCTVOX_HD(int64_t i) { indices[i] = -1, distances[i] = missing<T>(); });
  total = 0;
  for (SampleJob<T>& job : jobs) {
    job.indices = indices + total, job.distances = distances + total;
    total += job.k;
  }
  std::erase_if(jobs, [](const SampleJob<T>& job) { return job.starts.empty(); });
  executor.sample(jobs);
  return samples;
}

}  // namespace octvox
