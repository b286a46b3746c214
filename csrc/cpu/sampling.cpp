#include "cpu/sampling.hpp"

#include "cpu/executor.hpp"
#include "cpu/pruned_sampler.hpp"
#include "ops/box_tree.hpp"

namespace octvox::cpu {
namespace {

constexpr int sampling_leaf_size = 128;

// Visits every point for every sample.
template <class T, int bytes>
struct PlainSampler {
  SampleDistances<T, bytes> distances;

  Farthest<T> farthest() const { return distances.farthest(0, distances.points.count); }

  Farthest<T> at(int32_t position) const {
    return {distances.squared[position], distances.points.rows[position], position};
  }

  void take(int32_t position) const {
    distances.squared[position] = taken<T>;
    distances.add_sample(0, distances.points.count, position);
  }
};

template <class T, class Sampler, class PositionOf>
void take_samples(const Team& team, const SampleJob<T>& job, Sampler sampler,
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
  const int64_t count = job.points.rows, stride = count + OrderedPoints<T>::padding;
  const Buffer<T> values = allocate<T>(4 * stride);
  const Buffer<int32_t> rows = allocate<int32_t>(count);
  std::fill_n(values.data, values.size, 0);
  T* const squared = values.data + 3 * stride;
  for (int64_t row = 0; row < count; ++row) {
    rows.data[row] = static_cast<int32_t>(row);
    squared[row] = copy_if_finite(job.points.template as<T>(), row, values.data + row, stride);
  }
  with_narrow_simd([&]<int bytes>(VectorBytes<bytes>) {
    const PlainSampler<T, bytes> sampler{{{values.data, rows.data, count, count}, squared}};
    take_samples(team, job, sampler, SamePosition{});
  });
}

template <class T>
void sample_with_pruning(Executor& executor, const Team& team, const SampleJob<T>& job) {
  const BuiltTree<T> built = build_box_tree<T, sampling_leaf_size>(executor, job.points);
  const BoxTree<T> tree = built.view();
  if (tree.leaves == 0) return;
  const StartPositions starts = StartPositions::of(executor, tree.points, job.starts);
  const Buffer<T> squared = allocate<T>(tree.points.count + OrderedPoints<T>::padding);
  std::fill_n(squared.data, squared.size, top_of<T>);
  with_narrow_simd([&]<int bytes>(VectorBytes<bytes>) {
    take_samples(team, job, PrunedSampler<T, bytes>(tree, squared.data),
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
    Executor executor(each);
    pruning_pays(jobs[i].points.rows, jobs[i].k) ? sample_with_pruning(executor, each, jobs[i])
                                                 : sample_plainly(each, jobs[i]);
  });
}

template void sample(const Team&, const std::vector<SampleJob<float>>&);
template void sample(const Team&, const std::vector<SampleJob<double>>&);

}  // namespace octvox::cpu
