// A reducer over each segment's rows, balanced however the rows are spread. A short segment takes
// one thread and a longer one a warp. The longest are first cut into chunks, a warp for each.
//
// The order of additions depends on a segment's length alone, and not on where it lies.
#pragma once

#include "cuda/warp.cuh"
#include "ops/executor.hpp"
#include "rules/reducers.hpp"

namespace octvox::cuda {

template <int chunk, class RowOf, class Reducer>
struct SegmentFold {
  using State = typename Reducer::State;

  // One channel of the positions from `begin` up to `end`.
  struct Part {
    int32_t begin = 0, end = 0, channel = 0;

    __device__ int32_t length() const { return end - begin; }
  };

  Segments segments;
  RowOf row_of;
  Reducer reducer;
  State* of_chunks;

  // Chunks count from their segment's start. So any tile of `chunk` positions holds the start of
  // at most one first chunk, and of at most one later chunk.
  __device__ State& chunk_at(int64_t position, bool is_first, int32_t channel) const {
    return of_chunks[(position / chunk * 2 + is_first) * reducer.channels + channel];
  }

  __device__ static Part share_of_lane(Part whole) {
    const int32_t each = (whole.length() + warp_lanes - 1) / warp_lanes;
    return {whole.begin + lesser(lane() * each, whole.length()),
            whole.begin + lesser((lane() + 1) * each, whole.length()), whole.channel};
  }

  __device__ State fold_rows(Part part) const {
    State state;
    OCTVOX_UNROLL_BY_FOUR
    for (int32_t at = part.begin; at < part.end; ++at) reducer.add(state, row_of(at), part.channel);
    return state;
  }

  __device__ State fold_in_warp(Part whole) const {
    State state;
    if (whole.length() <= chunk) {
      state = fold_rows(share_of_lane(whole));
    } else {
      const Part own = share_of_lane({0, (whole.length() - 1) / chunk + 1, whole.channel});
      OCTVOX_NO_UNROLL
      for (int64_t i = own.begin; i < own.end; ++i) {
        state.merge(chunk_at(whole.begin + i * chunk, i == 0, whole.channel));
      }
    }
    return merge_in_warp(state);
  }
};

// A warp for each channel of each chunk that there could be.
template <int chunk, class RowOf, class Reducer>
__global__ void chunks_kernel(const SegmentFold<chunk, RowOf, Reducer> fold) {
  const int64_t slot = warp_in_grid() / fold.reducer.channels, tile = slot / 2 * chunk;
  const auto channel = static_cast<int32_t>(warp_in_grid() - slot * fold.reducer.channels);
  const bool is_first = slot % 2;
  const Segments segments = fold.segments;
  if (tile >= segments.end) return;
  const int64_t segment = segments.holding(is_first ? tile + chunk - 1 : tile);
  const int64_t begin = segments.begin_of(segment), end = segments.end_of(segment);
  const int64_t first = begin + divide_up(greater<int64_t>(tile - begin, 0), chunk) * chunk;
  if (end - begin <= chunk || first >= end || (first == begin) != is_first) return;
  if (!is_wanted(fold.reducer, segment)) return;
  const auto stop = static_cast<int32_t>(lesser(first + chunk, end));
  const auto state = merge_in_warp(
      fold.fold_rows(fold.share_of_lane({static_cast<int32_t>(first), stop, channel})));
  if (lane() == 0) fold.chunk_at(first, is_first, channel) = state;
}

// The first `owners` lanes of each warp own one channel of one segment each.
template <int chunk, class RowOf, class Reducer>
__global__ void segments_kernel(const SegmentFold<chunk, RowOf, Reducer> fold, int owners) {
  using Fold = SegmentFold<chunk, RowOf, Reducer>;
  const int64_t item = warp_in_grid() * owners + lane(), segment = item / fold.reducer.channels;
  const bool owns =
      lane() < owners && segment < fold.segments.count && is_wanted(fold.reducer, segment);
  typename Fold::Part own;
  if (owns) {
    own = {fold.segments.starts[segment], fold.segments.starts[segment + 1],
           static_cast<int32_t>(item - segment * fold.reducer.channels)};
  }
  const bool is_short = own.length() <= warp_lanes;
  typename Fold::State state;
  if (is_short) state = fold.fold_rows(own);
  for (unsigned left = lanes_where(!is_short); left != 0; left &= left - 1) {
    const typename Fold::State folded = fold.fold_in_warp(from_lane(own, first_lane(left)));
    if (lane() == first_lane(left)) state = folded;
  }
  if (owns) fold.reducer.finish(state, segment, own.channel);
}

template <class Device, class RowOf, class Reducer>
void fold_segments(Device& device, const Segments& segments, const RowOf& row_of,
                   const Reducer& reducer) {
  constexpr int chunk = Device::most_threads / 2, warps = 4;
  const int64_t items = segments.count * reducer.channels;
  if (items == 0) return;
  const bool may_have_chunks = segments.end - (segments.count - 1) > chunk;
  const auto of_chunks = device.template allocate<typename Reducer::State>(
      may_have_chunks ? 2 * divide_up(segments.end, chunk) * reducer.channels : 0);
  const SegmentFold<chunk, RowOf, Reducer> fold{segments, row_of, reducer, of_chunks.data};
  device.launch(chunks_kernel<chunk, RowOf, Reducer>, divide_up(of_chunks.size, warps),
                warps * warp_lanes, fold);
  // A warp takes its long segments in turn, so it owns fewer where segments tend to be long.
  const auto owners = static_cast<int>(
      lesser<int64_t>(divide_up(chunk * segments.count, segments.end), warp_lanes));
  device.launch(segments_kernel<chunk, RowOf, Reducer>, divide_up(items, owners * warps),
                warps * warp_lanes, fold, owners);
}

}  // namespace octvox::cuda
