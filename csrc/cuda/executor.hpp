// The primitives of ops/executor.hpp for a device with very many threads.
//
// A Device supplies memory, launches, select, exclusive_sum and two sorts. All the rest is built
// on those here, so the tests run this very code with no GPU.
#pragma once

#include <vector>

#include "cuda/sampling.cuh"
#include "cuda/tree_fold.hpp"
#include "ops/executor.hpp"
#include "rules/box.hpp"
#include "rules/cell_key.hpp"
#include "rules/nearest.hpp"
#include "rules/reducers.hpp"

namespace octvox::cuda {

OCTVOX_HD inline void increment(uint32_t* counter) {
#ifdef __CUDA_ARCH__
  atomicAdd(counter, 1u);
#else
  ++*counter;
#endif
}

template <class Device>
class Executor : public Device {
 public:
  using Device::Device;

  template <class F>
  void for_each_heavy(int64_t count, const F& f) {
    this->for_each(count, f);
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
    Buffer<State> parts = merge_strided<State>(count, state_of);
    while (parts.size > 1) {
      const State* const states = parts.data;
      parts = merge_strided<State>(parts.size, [=] OCTVOX_HD(int64_t i) { return states[i]; });
    }
    return this->read(parts.data);
  }

  Box bounding_box(const Array& points) {
    return reduce<Box>(points.rows, [=] OCTVOX_HD(int64_t row) {
      return Box::around(points.real(row, 0), points.real(row, 1), points.real(row, 2));
    });
  }

  template <class KeyOf>
  Buffer<uint32_t> histogram(int64_t count, const KeyOf& key_of, int64_t bins) {
    Buffer<uint32_t> result = this->template allocate<uint32_t>(bins);
    uint32_t* const tally = result.data;
    this->for_each(bins, [=] OCTVOX_HD(int64_t bin) { tally[bin] = 0; });
    this->for_each(count, [=] OCTVOX_HD(int64_t i) { increment(tally + key_of(i)); });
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

  template <class F>
  void for_each_member(const Segments& segments, const F& f) {
    this->for_each(segments.end, [=] OCTVOX_HD(int64_t position) {
      f(segments.first_from(position + 1) - 1, position);
    });
  }

  // Tiles that lie wholly inside a segment are folded first, each by its own thread, so that
  // a crowded voxel is shared out. The order of additions depends on the data alone.
  template <class RowOf, class Reducer>
  void fold_segments(const Segments& segments, const RowOf& row_of, const Reducer& reducer) {
    using State = typename Reducer::State;
    constexpr int64_t tile = 256;
    const int64_t channels = reducer.channels;
    const Buffer<State> tiles = this->template allocate<State>(segments.end / tile * channels);
    State* const tile_states = tiles.data;

    this->for_each(tiles.size, [=] OCTVOX_HD(int64_t i) {
      const int64_t begin = i / channels * tile, channel = i % channels;
      const int64_t segment = segments.first_from(begin + 1) - 1;
      if (segments.end_of(segment) < begin + tile || !is_wanted(reducer, segment)) return;
      State state;
      for (int64_t at = begin; at < begin + tile; ++at) reducer.add(state, row_of(at), channel);
      tile_states[i] = state;
    });

    this->for_each(segments.count * channels, [=] OCTVOX_HD(int64_t i) {
      const int64_t segment = i / channels, channel = i % channels;
      if (!is_wanted(reducer, segment)) return;
      State state;
      for (int64_t at = segments.begin_of(segment), end = segments.end_of(segment); at < end;) {
        if (at % tile == 0 && at + tile <= end) {
          state.merge(tile_states[at / tile * channels + channel]);
          at += tile;
        } else {
          reducer.add(state, row_of(at++), channel);
        }
      }
      reducer.finish(state, segment, channel);
    });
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

  // Neighbouring threads have neighbouring queries, and so take much the same path.
  template <class T>
  void find_neighbours(const Search<T>& search, const Slots<T>& slots) {
    this->for_each(search.end - search.first, [=] OCTVOX_HD(int64_t i) {
      octvox::find_neighbours(search, search.first + i, slots);
    });
  }

  template <class T>
  void count_neighbours(const Search<T>& search, int32_t* counts) {
    this->for_each(search.end - search.first, [=] OCTVOX_HD(int64_t i) {
      const int64_t position = search.first + i;
      counts[search.queries.rows[position]] = octvox::count_neighbours(search, position);
    });
  }

  template <class T>
  void sample(const std::vector<SampleJob<T>>& jobs) {
    cuda::sample(*this, jobs);
  }

  template <class F>
  void for_each_cloud(const std::vector<int64_t>& sizes, const F& f) {
    for (int64_t cloud = 0; cloud < std::ssize(sizes); ++cloud) f(*this, cloud);
  }

  // One round of reduce(), in which neighbouring threads read neighbouring elements.
  template <class State, class StateOf>
  Buffer<State> merge_strided(int64_t count, const StateOf& state_of) {
    const int64_t width = greater<int64_t>(1, lesser<int64_t>(divide_up(count, 64), 1 << 18));
    Buffer<State> result = this->template allocate<State>(width);
    State* const parts = result.data;
    this->for_each(width, [=] OCTVOX_HD(int64_t part) {
      State state;
      for (int64_t i = part; i < count; i += width) state.merge(state_of(i));
      parts[part] = state;
    });
    return result;
  }
};

}  // namespace octvox::cuda
