#include "cpu/sampling.hpp"

#include <algorithm>

#include "cpu/executor.hpp"
#include "cpu/plain_sampler.hpp"
#include "cpu/pruned_sampler.hpp"
#include "ops/spatial_order.hpp"

namespace octvox::cpu {
namespace {

// Ordering a cloud costs about as much as a dozen or two samples taken without it.
bool pruning_pays(int64_t rows, int64_t k) { return rows > 2048 && k > 16; }

// A table from row to position that spans just the rows of the starts.
struct StartPositions {
  Buffer<int32_t> table;
  int32_t least_row;

  static StartPositions of(Executor& executor, RowAt row_of, int64_t count,
                           const std::vector<int32_t>& starts) {
    const int32_t least = std::ranges::min(starts), span = std::ranges::max(starts) - least + 1;
    const StartPositions found{executor.allocate<int32_t>(span), least};
    int32_t* const table = found.table.data;
    // In range even if another thread has changed the points since the starts were checked.
    executor.for_each(span, [=](int64_t i) { table[i] = 0; });
    executor.for_each(count, [=](int64_t position) {
      const auto place = static_cast<uint32_t>(row_of(position) - least);
      if (place < static_cast<uint32_t>(span)) table[place] = static_cast<int32_t>(position);
    });
    return found;
  }
};

template <class T, class Sampler, class PositionOf>
void take_samples(const Team& team, const SampleJob<T>& job, Sampler&& sampler,
                  PositionOf position_of) {
  for (int64_t i = 0; i < job.k; ++i) {
    if (i % 16 == 15) team.interrupts->poll();
    const bool is_start = i < std::ssize(job.starts);
    const Farthest<T> next = is_start ? sampler.at(position_of(job.starts[i])) : sampler.farthest();
    if (!is_start && next.squared < job.least_squared) return;
    job.indices[i] = next.row, job.distances[i] = std::sqrt(next.squared);
    if (i + 1 < job.k) sampler.take(next.position);
  }
}

template <class T>
void sample_plainly(const Team& team, const SampleJob<T>& job) {
  with_simd([&]<int bytes>(VectorBytes<bytes>) {
    take_samples(team, job, PlainSampler<T, bytes>(job.points), SamePosition{});
  });
}

template <class T>
void sample_with_pruning(const Team& team, const SampleJob<T>& job) {
  Executor executor(team);
  const SortedRows sorted = spread_rows<T>(executor, job.points, SampledBlock<T>::size).sorted;
  if (sorted.kept == 0) return;
  const SampledTree<T> tree(team, job.points.template as<T>(), sorted);
  const auto starts = StartPositions::of(executor, sorted.row_at(), sorted.kept, job.starts);
  with_simd([&]<int bytes>(VectorBytes<bytes>) {
    take_samples(team, job, PrunedSampler<T, bytes>(tree),
                 [&](int32_t row) { return starts.table.data[row - starts.least_row]; });
  });
}

}  // namespace

template <class T>
void sample(const Team& team, const std::vector<SampleJob<T>>& jobs) {
  std::vector<int64_t> work;
  for (const SampleJob<T>& job : jobs) work.push_back(job.points.rows + 64 * job.k);
  // One thread takes a cloud's samples, so with several clouds each is better off on its own.
  const Team each = std::ssize(jobs) > 1 ? team.alone() : team;
  team.sized_for(std::reduce(work.begin(), work.end())).run(std::ssize(jobs), [&](int64_t i, int) {
    SampleJob<T> job = jobs[i];
    const int64_t rows = job.points.rows, start = job.starts[0];
    const int32_t steps = steps_to_finite(job.points.template as<T>(), rows, start, 0, 1);
    if ((job.starts[0] = row_after(rows, start, steps)) < 0) return;
    pruning_pays(rows, job.k) ? sample_with_pruning(each, job) : sample_plainly(each, job);
  });
}

template void sample(const Team&, const std::vector<SampleJob<float>>&);
template void sample(const Team&, const std::vector<SampleJob<double>>&);

}  // namespace octvox::cpu
