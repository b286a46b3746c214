// The primitives of ops/executor.hpp for a device with very many threads.
//
// A Device supplies the following, and all the rest is built on them, so the tests run this very
// code with no GPU.
//   most_threads                       in a block; tables, chunks and thresholds grow with it
//   allocate, for_each, select         as an executor has them
//   launch(kernel, blocks, threads, *) does nothing for no blocks
//   upload(vector), download(buffer)
//   mailbox<T>(), wait_for(mailbox)    where a kernel may leave one value for the host
//   exclusive_sum(buffer)
//   sort_in_place(buffer, low, high)   stable, on those bits alone
//   sort_in_blocks(buffer, segments)   each segment, on all bits
#pragma once

#include <vector>

#include "cuda/histogram.cuh"
#include "cuda/joined/octrees.hpp"
#include "cuda/joined/voxels.hpp"
#include "cuda/reduce.cuh"
#include "cuda/sampling/sample.cuh"
#include "cuda/search/search.cuh"
#include "cuda/search/small_trees.cuh"
#include "cuda/seating.hpp"
#include "cuda/segment_fold.cuh"
#include "cuda/segment_sort.hpp"
#include "cuda/tree_fold.hpp"

namespace octvox::cuda {

// run(some) gives the results of the jobs that are chosen, or none at all to decline.
template <class Result, class Job, class IsChosen, class Run>
Batch<Result> together(const std::vector<Job>& jobs, IsChosen is_chosen, Run run) {
  std::vector<Job> some;
  std::ranges::copy_if(jobs, std::back_inserter(some), is_chosen);
  Batch<Result> batch(jobs.size());
  if (some.empty()) return batch;
  std::vector<Result> results = run(some);
  for (std::size_t i = 0, next = 0; next < results.size(); ++i) {
    if (is_chosen(jobs[i])) batch[i] = std::move(results[next++]);
  }
  return batch;
}

template <class Device>
class Executor : public Device {
 public:
  using Device::Device;

  static constexpr bool takes_clouds_together = true;
  static constexpr int lanes = 1;
  static constexpr int64_t scratch_elements =
      int64_t{Device::most_threads} * Device::most_threads * Device::most_threads / 32;
  // A warp takes one query at a time, so their order helps only the caches.
  static constexpr int64_t fewest_ordered_queries = Device::most_threads * Device::most_threads / 4;

  template <class T, class F>
  T compute(const F& f) {
    T* const answer = this->template mailbox<T>();
    this->for_each(1, [=] OCTVOX_HD(int64_t) { *answer = f(); });
    return this->wait_for(answer);
  }

  template <class T>
  T read(const T* element) {
    return compute<T>([=] OCTVOX_HD() { return *element; });
  }

  template <class F>
  void for_each_heavy(int64_t count, const F& f) {
    this->for_each(count, f);
  }

  template <class F>
  void for_each_stretch(int64_t count, const F& f) {
    this->for_each(count, [=] OCTVOX_HD(int64_t i) { f(i, i + 1); });
  }

  template <class T, class SizeOf>
  Buffer<T> scan(int64_t count, const SizeOf& size_of) {
    const Buffer<T> totals = this->template allocate<T>(count + 1);
    T* const out = totals.data;
    this->for_each(count + 1, [=] OCTVOX_HD(int64_t i) { out[i] = i < count ? size_of(i) : 0; });
    this->exclusive_sum(totals);
    return totals;
  }

  template <class Source, class F>
  void transform(int64_t count, const Source& source, const F& f) {
    this->for_each(count, [=] OCTVOX_HD(int64_t i) { f(i, source(i)); });
  }

  template <class State, class StateOf>
  State reduce(int64_t count, const StateOf& state_of) {
    return cuda::reduce<State>(*this, count, state_of);
  }

  Box bounding_box(const Array& points) { return cuda::bounding_box(*this, points); }

  template <class KeyOf>
  Buffer<uint32_t> histogram(int64_t count, const KeyOf& key_of, int64_t bins) {
    const Buffer<uint32_t> result = this->template allocate<uint32_t>(bins);
    uint32_t* const tally = result.data;
    this->for_each(bins, [=] OCTVOX_HD(int64_t bin) { tally[bin] = 0; });
    add_to_histogram(*this, count, key_of, result);
    return result;
  }

  template <class EntryOf>
  Buffer<uint64_t> sort(int64_t count, const EntryOf& entry_of, int low_bit, int high_bit) {
    Buffer<uint64_t> result = this->template allocate<uint64_t>(count);
    uint64_t* const entries = result.data;
    this->for_each(count, [=] OCTVOX_HD(int64_t i) { entries[i] = entry_of(i); });
    this->sort_in_place(result, low_bit, high_bit);
    return result;
  }

  void sort_segments(Buffer<uint64_t>& words, const Segments& segments, int low_bit = 0) {
    cuda::sort_segments(*this, words, segments, low_bit);
  }

  template <class F>
  void for_each_member(const Segments& segments, const F& f) {
    this->for_each(segments.end,
                   [=] OCTVOX_HD(int64_t position) { f(segments.holding(position), position); });
  }

  template <class RowOf, class Reducer>
  void fold_segments(const Segments& segments, const RowOf& row_of, const Reducer& reducer) {
    cuda::fold_segments(*this, segments, row_of, reducer);
  }

  // Atomic additions to a table would round differently on every run.
  template <class Reducer>
  bool fold_table(int64_t, const TableVoxels&, int64_t, const Reducer&) {
    return false;
  }

  template <class Reducer>
  void fold_tree(const TreeShape& tree, const Reducer& reducer) {
    cuda::fold_tree(*this, tree, reducer);
  }

  template <class T>
  void find_neighbours(const Search<T>& search, const Slots<T>& slots) {
    cuda::find_neighbours(*this, search, slots);
  }

  template <class T>
  void count_neighbours(const Search<T>& search, int32_t* counts) {
    cuda::count_neighbours(*this, search, counts);
  }

  template <class T>
  void sample(const std::vector<SampleJob<T>>& jobs) {
    cuda::sample(*this, jobs);
  }

  Seating seat_rows(const Array& scan, const HardJob& job) {
    return cuda::seat_rows(*this, scan, job);
  }

  template <class F>
  void for_each_cloud(const std::vector<int64_t>& sizes, const F& f) {
    for (int64_t cloud = 0; cloud < std::ssize(sizes); ++cloud) f(*this, cloud);
  }

  // The rest take the small clouds of a batch together, and leave the others empty.

  Batch<Box> boxes_together(const std::vector<Array>& clouds) {
    const auto is_small = [&](const Array& points) {
      return clouds.size() > 1 && points.rows <= 64 * Device::most_threads;
    };
    return together<Box>(clouds, is_small,
                         [&](const auto& some) { return cloud_boxes(*this, some); });
  }

  Batch<Voxels> voxels_together(const std::vector<VoxelJob>& jobs) {
    return together<Voxels>(jobs, is_worth_joining<VoxelJob>,
                            [&](const auto& some) { return voxelize_joined(*this, some); });
  }

  Batch<Octree> octrees_together(const std::vector<OctreeJob>& jobs) {
    return together<Octree>(jobs, is_worth_joining<OctreeJob>,
                            [&](const auto& some) { return build_joined(*this, some); });
  }

  template <class T>
  Batch<BuiltTree<T>> trees_together(const std::vector<Array>& clouds) {
    const auto is_small = [](const Array& points) {
      return points.rows <= small_tree_rows<Device>;
    };
    return together<BuiltTree<T>>(
        clouds, is_small, [&](const auto& some) { return build_small_trees<T>(*this, some); });
  }

 private:
  template <class Job>
  static bool is_worth_joining(const Job& job) {
    return job.points.rows <= Device::most_threads * Device::most_threads;
  }
};

}  // namespace octvox::cuda
