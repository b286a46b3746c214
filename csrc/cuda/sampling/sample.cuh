// Farthest-point sampling of a batch: its small clouds in one launch, and its large ones in rounds.
#pragma once

#include <vector>

#include "cuda/sampling/rounds.cuh"
#include "ops/spatial_order.hpp"

namespace octvox::cuda {

// How many points a thread of half a full block has the registers for.
template <class T>
inline constexpr int most_held = 64 / sizeof(T);

// Fewer warps vote sooner, and more share the arithmetic. Eight suit a multiprocessor.
template <int held = 2, class T, class Executor>
void sample_small(Executor& executor, const std::vector<SampledCloud<T>>& clouds, int64_t rows) {
  constexpr int most_threads = Executor::most_threads / 2;
  if constexpr (held < most_held<T>) {
    constexpr int more = held + (held < 4 ? 2 : 4);
    if (rows > held * most_threads / 2) return sample_small<more>(executor, clouds, rows);
  }
  const Buffer<SampledCloud<T>> described = executor.upload(clouds);
  executor.launch(small_clouds_kernel<T, held, most_threads>, described.size,
                  block_for(divide_up(rows, held), most_threads), described.data);
}

template <class T, class Executor>
void sample_large(Executor& executor, const std::vector<SampledCloud<T>>& clouds) {
  constexpr int most_threads = Executor::most_threads, groups = most_threads / 8;
  // Ordering a cloud takes about as long as this many updates of a point.
  constexpr int64_t cost_of_ordering = int64_t{most_threads} * most_threads * most_threads / 2;
  const auto rounds = executor.template allocate<Round<T, groups>>(std::ssize(clouds));
  std::vector<LargeCloud<T, groups>> large;
  std::vector<std::shared_ptr<void>> kept_alive;
  int64_t most_runs = 0, most_samples = 0;
  for (const SampledCloud<T>& cloud : clouds) {
    LargeCloud<T, groups> next{cloud, {nullptr, EntryFormat(cloud.rows)}, nullptr, nullptr};
    if (cloud.k > 16 && int64_t{cloud.rows} * cloud.k > cost_of_ordering) {
      const Array points = Array::of(cloud.points, cloud.rows, 3);
      const SortedRows sorted = spread_rows<T>(executor, points, run_length).sorted;
      next.order = sorted.row_at();
      kept_alive.push_back(sorted.entries.owner);
    }
    const Buffer<Run<T>> runs = executor.template allocate<Run<T>>(next.run_count());
    kept_alive.push_back(runs.owner);
    next.runs = runs.data, next.round = rounds.data + large.size();
    large.push_back(next);
    most_runs = greater(most_runs, runs.size),
    most_samples = greater<int64_t>(most_samples, cloud.k);
  }

  const auto described = executor.upload(large);
  const int64_t blocks = described.size * groups;
  constexpr int most_updaters = most_threads * sizeof(float) / sizeof(T);  // For their registers.
  const int threads = block_for(divide_up(most_runs, groups) * warp_lanes, most_updaters);
  executor.launch(fill_runs_kernel<T, groups>, blocks, lesser(threads, most_threads / 2),
                  described.data);
  const Round<T, groups>* const latest = rounds.data;
  const auto goes_on = [=] OCTVOX_HD(int64_t i) { return Sum<int64_t>::of(!latest[i].is_last); };
  // Rounds are queued several at a time, and any after a cloud's last do nothing.
  do {
    for (int64_t i = 0; i < lesser<int64_t>(most_samples + 1, 16); ++i) {
      executor.launch(choose_kernel<T, groups>, described.size,
                      Round<T, groups>::posts / posts_a_thread, described.data);
      executor.launch(update_kernel<T, groups, most_updaters>, blocks, threads, described.data);
    }
  } while (executor.template reduce<Sum<int64_t>>(rounds.size, goes_on).result() > 0);
}

template <class T, class Executor>
void sample(Executor& executor, const std::vector<SampleJob<T>>& jobs) {
  std::vector<SampledCloud<T>> small, large;
  std::vector<Buffer<int32_t>> start_rows;
  int64_t most_small_rows = 0;
  for (const SampleJob<T>& job : jobs) {
    const auto starts = static_cast<int32_t>(job.starts.size());
    if (starts > 1) start_rows.push_back(executor.upload(job.starts));
    const bool is_small = job.points.rows <= most_held<T> * Executor::most_threads / 2;
    if (is_small) most_small_rows = greater(most_small_rows, job.points.rows);
    (is_small ? small : large)
        .push_back({job.points.template as<T>(), static_cast<int32_t>(job.points.rows),
                    static_cast<int32_t>(job.k), starts, job.starts[0],
                    starts > 1 ? start_rows.back().data : nullptr, job.least_squared, job.indices,
                    job.distances});
  }
  if (!small.empty()) sample_small(executor, small, most_small_rows);
  if (!large.empty()) sample_large(executor, large);
}

}  // namespace octvox::cuda
