#include "cpu/sampling.hpp"

#include "cpu/executor.hpp"
#include "cpu/plain_sampler.hpp"
#include "cpu/pruned_sampler.hpp"
#include "ops/spatial_order.hpp"

namespace octvox::cpu {
namespace {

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
    pruning_pays(jobs[i].points.rows, jobs[i].k) ? sample_with_pruning(each, jobs[i])
                                                 : sample_plainly(each, jobs[i]);
  });
}

template void sample(const Team&, const std::vector<SampleJob<float>>&);
template void sample(const Team&, const std::vector<SampleJob<double>>&);

}  // namespace octvox::cpu
