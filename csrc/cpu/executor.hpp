// The primitives of ops/executor.hpp on the host's threads.
#pragma once

#include <numeric>
#include <vector>

#include "cpu/memory.hpp"
#include "cpu/point_kernels.hpp"
#include "cpu/radix_sort.hpp"
#include "cpu/ray_tables.hpp"
#include "cpu/sampling.hpp"
#include "cpu/scan.hpp"
#include "cpu/search.hpp"
#include "cpu/seating.hpp"
#include "cpu/segment_sort.hpp"
#include "cpu/segments.hpp"
#include "cpu/select.hpp"
#include "cpu/tables.hpp"
#include "cpu/tree_fold.hpp"
#include "cpu/tree_means.hpp"

namespace octvox::cpu {

// Loops copy their function first: the compiler then knows that no store changes its captures.
class Executor {
 public:
  static constexpr int64_t scratch_elements = 1 << 19, fewest_ordered_queries = 0;
  static constexpr bool takes_clouds_together = false;
  static constexpr int lanes = 32;

  explicit Executor(const Team& team) : team_(team) {}

  template <class T>
  Buffer<T> allocate(int64_t count) {
    return cpu::allocate<T>(count);
  }

  template <class T>
  T read(const T* element) {
    return *element;
  }

  template <class T, class F>
  T compute(const F& f) {
    return f();
  }

  template <class F>
  void for_each(int64_t count, const F& f) {
    for_each_weighing(1, count, f);
  }

  template <class F>
  void for_each_heavy(int64_t count, const F& f) {
    for_each_weighing(32, count, f);
  }

  template <class F>
  void for_each_stretch(int64_t count, const F& f) {
    for_stretches(8, count, f);
  }

  template <class Source, class F>
  void transform(int64_t count, const Source& source, const F& f) {
    team_.for_chunks(count, chunk, [&](int64_t begin, int64_t end, int) {
      const F visit = f;
      alignas(64) decltype(source(0)) values[chunk];
      fill(source, begin, end - begin, values);
      for (int64_t i = begin; i < end; ++i) visit(i, values[i - begin]);
    });
  }

  template <class Keep>
  Buffer<int32_t> select(int64_t count, const Keep& keep) {
    return cpu::select(team_, count, keep);
  }

  template <class T, class SizeOf>
  Buffer<T> scan(int64_t count, const SizeOf& size_of) {
    return cpu::scan<T>(team_, count, size_of);
  }

  template <class State, class StateOf>
  State reduce(int64_t count, const StateOf& state_of) {
    return merge_chunks<State>(count, [&](int64_t begin, int64_t end) {
      State result;
      with_simd([&](auto) {
        State state;
        for (int64_t i = begin; i < end; ++i) state.merge(state_of(i));
        result = state;
      });
      return result;
    });
  }

  Box bounding_box(const Array& points) {
    return merge_chunks<Box>(points.rows, [&](int64_t begin, int64_t end) {
      return box_of_rows(points, begin, end - begin);
    });
  }

  template <class KeyOf>
  Buffer<uint32_t> histogram(int64_t count, const KeyOf& key_of, int64_t bins) {
    return cpu::histogram(team_, count, key_of, bins);
  }

  template <class EntryOf>
  Buffer<uint64_t> sort(int64_t count, const EntryOf& entry_of, int low_bit, int high_bit) {
    const auto source = [&](int64_t first, int64_t rows, uint64_t* out) {
      fill(entry_of, first, rows, out);
    };
    return radix_sort(team_, count, source, low_bit, high_bit);
  }

  void sort_segments(Buffer<uint64_t>& words, const Segments& segments, int low_bit = 0) {
    cpu::sort_segments(team_, words.data, segments, low_bit);
  }

  template <class F>
  void for_each_member(const Segments& segments, const F& f) {
    cpu::for_each_member(team_, segments, f);
  }

  template <class RowOf, class Reducer>
  void fold_segments(const Segments& segments, const RowOf& row_of, const Reducer& reducer) {
    cpu::fold_segments(team_, segments, row_of, reducer);
  }

  template <class Reducer>
  bool fold_table(int64_t rows, const TableVoxels& voxel_of, int64_t voxels,
                  const Reducer& reducer) {
    return cpu::fold_table(team_, rows, voxel_of, voxels, reducer);
  }

  bool visit_in_tables(const Rays& rays, int64_t most_cells, std::optional<Visits>& visits) {
    return cpu::visit_in_tables(team_, rays, most_cells, visits);
  }

  template <class Reducer>
  void fold_tree(const TreeShape& tree, const Reducer& reducer) {
    cpu::fold_tree(team_, tree, reducer);
  }

  void fold_means(const TreeShape& tree, const Means& means) {
    cpu::fold_means(team_, tree, means);
  }

  template <class T>
  void find_neighbours(const Search<T>& search, const Slots<T>& slots) {
    cpu::find_neighbours(team_, search, slots);
  }

  template <class T>
  void count_neighbours(const Search<T>& search, int32_t* counts) {
    cpu::count_neighbours(team_, search, counts);
  }

  template <class T>
  void sample(const std::vector<SampleJob<T>>& jobs) {
    cpu::sample(team_, jobs);
  }

  Seating seat_rows(const Array& scan, const HardJob& job) {
    return cpu::seat_rows(team_, scan, job);
  }

  // A cloud that is over a thread's fair share gets every thread. The rest get one each.
  template <class F>
  void for_each_cloud(const std::vector<int64_t>& sizes, const F& f) {
    const int64_t total = std::reduce(sizes.begin(), sizes.end(), int64_t{0});
    const auto is_large = [&](int64_t cloud) { return 2 * team_.threads * sizes[cloud] > total; };
    int64_t small_rows = 0;
    for (int64_t cloud = 0; cloud < std::ssize(sizes); ++cloud) {
      if (is_large(cloud)) {
        f(*this, cloud);
      } else {
        small_rows += sizes[cloud];
      }
    }
    team_.sized_for(small_rows).run(std::ssize(sizes), [&](int64_t cloud, int) {
      Executor serial(team_.alone());
      if (!is_large(cloud)) f(serial, cloud);
    });
  }

 private:
  static constexpr int64_t chunk = 4096;

  template <class F>
  void for_stretches(int64_t weight, int64_t count, const F& f) {
    const int64_t step = chunk / weight;
    team_.sized_for(count * weight).run(divide_up(count, step), [&](int64_t task, int) {
      with_simd([&](auto) {
        const F visit = f;
        visit(task * step, lesser(count, (task + 1) * step));
      });
    });
  }

  template <class F>
  void for_each_weighing(int64_t weight, int64_t count, const F& f) {
    for_stretches(weight, count, [f](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) f(i);
    });
  }

  template <class State, class ChunkState>
  State merge_chunks(int64_t count, const ChunkState& chunk_state) {
    struct alignas(64) Part {
      State state;
    };
    std::vector<Part> parts(team_.sized_for(count).threads);
    team_.for_chunks(count, chunk, [&](int64_t begin, int64_t end, int worker) {
      parts[worker].state.merge(chunk_state(begin, end));
    });
    State total;
    for (const Part& part : parts) total.merge(part.state);
    return total;
  }

  Team team_;
};

}  // namespace octvox::cpu
