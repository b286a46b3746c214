// Neighbour searches with a warp for each query. They give what rules/nearest.hpp gives.
#pragma once

#include "cuda/reduce.cuh"
#include "cuda/search/walk.cuh"
#include "cuda/search/warp_list.cuh"

namespace octvox::cuda {

inline constexpr int search_threads = 128;

// A warp takes a few queries in a row, which find the same nodes in cache.
struct QueryShares {
  int64_t first, end;
  int each;

  template <class T>
  QueryShares(const Search<T>& search, int most_threads)
      : first(search.first),
        end(search.end),
        each(static_cast<int>(lesser<int64_t>((end - first) / (32 * most_threads) + 1, 8))) {}

  int64_t blocks() const { return divide_up(end - first, each * search_threads / warp_lanes); }

  template <class F>
  __device__ void for_own(F f) const {
    const int64_t own = first + warp_in_grid() * each;
    OCTVOX_NO_UNROLL
    for (int64_t i = own; i < lesser(own + each, end); ++i) f(static_cast<int32_t>(i));
  }
};

// Each walk finds a warp's worth of neighbours. Queries that want over `most` are left alone.
template <class T, bool by_row, bool by_position>
__global__ void __launch_bounds__(search_threads, 8)
    neighbours_kernel(const Search<T> search, const SearchArrays<T> arrays, const Slots<T> slots,
                      QueryShares shares, int most) {
  shares.for_own([&](int32_t position) {
    const int64_t query = search.query_at(position, slots), begin = slots.begin_of(query);
    if (slots.size_of(query) > most) return;
    const auto k = static_cast<int>(slots.size_of(query));
    WarpList<T, by_row, by_position> list(search.wanted.farthest);
    for (int found = 0; found < k; found += warp_lanes) {
      if (list.begin_next(lesser(k - found, int{warp_lanes})))
        WarpWalk(arrays, position, list).run();
      if (const int slot = found + lane(); slot < k) {
        slots.distances[begin + slot] = static_cast<T>(sqrt(list.own().squared()));
        slots.indices[begin + slot] = list.own().row() == INT32_MAX ? -1 : list.own().index();
      }
    }
  });
}

template <class T>
struct BallCount {
  static constexpr bool by_row = true;  // Any order will do, and this one costs least.
  T farthest;
  int32_t count = 0;

  __device__ bool is_open(T squared, int32_t) const { return squared <= farthest; }

  __device__ void visit(bool exists, T squared, int32_t, int32_t) {
    count += __popc(lanes_where(exists && squared <= farthest));
  }
};

template <class T>
__global__ void count_kernel(const Search<T> search, const SearchArrays<T> arrays,
                             QueryShares shares, int32_t* counts) {
  shares.for_own([&](int32_t position) {
    BallCount<T> ball{search.wanted.farthest};
    WarpWalk(arrays, position, ball).run();
    if (lane() == 0) counts[search.queries.rows[position]] = ball.count;
  });
}

template <class Device, class T>
void find_neighbours(Device& device, const Search<T>& search, const Slots<T>& slots) {
  // The walks' time grows with the square of k, so beyond this a thread's heap does better.
  constexpr int most = 4 * Device::most_threads;
  const QueryShares shares(search, Device::most_threads);
  const auto kernel = slots.by_position      ? neighbours_kernel<T, false, true>
                      : search.wanted.by_row ? neighbours_kernel<T, true, false>
                                             : neighbours_kernel<T, false, false>;
  device.launch(kernel, shares.blocks(), search_threads, search, SearchArrays(search), slots,
                shares, most);
  if (slots.offsets ? search.tree.points.count <= most : slots.k <= most) return;
  const int64_t queries = search.end - search.first;
  const auto is_left = [=] OCTVOX_HD(int64_t i) {
    return Sum<int64_t>::of(slots.size_of(search.query_at(search.first + i, slots)) > most);
  };
  // Even an idle launch would make the driver set aside a deep stack for every thread there is.
  if (reduce<Sum<int64_t>>(device, queries, is_left).result() == 0) return;
  device.for_each(queries, [=] OCTVOX_HD(int64_t i) {
    if (is_left(i).result()) octvox::find_neighbours(search, search.first + i, slots);
  });
}

template <class Device, class T>
void count_neighbours(Device& device, const Search<T>& search, int32_t* counts) {
  const QueryShares shares(search, Device::most_threads);
  device.launch(count_kernel<T>, shares.blocks(), search_threads, search, SearchArrays(search),
                shares, counts);
}

}  // namespace octvox::cuda
