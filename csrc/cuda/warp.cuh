// Working together in a warp or a block. Blocks are whole warps, and every lane makes each call.
#pragma once

#include "rules/host_device.hpp"

namespace octvox::cuda {

inline constexpr int warp_lanes = 32;
inline constexpr unsigned whole_warp = 0xffffffff;

__device__ inline int lane() { return threadIdx.x % warp_lanes; }
__device__ inline int warp_in_block() { return threadIdx.x / warp_lanes; }
__device__ inline int warps_a_block() { return blockDim.x / warp_lanes; }
__device__ inline int64_t threads_in_grid() { return int64_t{gridDim.x} * blockDim.x; }
__device__ inline int64_t thread_in_grid() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline int64_t warp_in_grid() { return thread_in_grid() / warp_lanes; }

// A bit for each lane that says yes.
__device__ inline unsigned lanes_where(bool holds) { return __ballot_sync(whole_warp, holds); }
__device__ inline int first_lane(unsigned lanes) { return __ffs(lanes) - 1; }

// Enough whole warps for that many threads, up to a limit.
inline int block_for(int64_t threads, int most) {
  const int64_t warps = greater<int64_t>(divide_up(threads, warp_lanes), 1);
  return static_cast<int>(lesser<int64_t>(warps * warp_lanes, most));
}

// Any value in a form that can be shuffled or put in shared memory, which allows no constructor.
template <class T>
struct Words {
  uint32_t words[(sizeof(T) + 3) / 4];

  __device__ static Words of(const T& value) {
    Words result{};
    memcpy(result.words, &value, sizeof(T));
    return result;
  }

  __device__ T value() const {
    T result;
    memcpy(static_cast<void*>(&result), words, sizeof(T));
    return result;
  }
};

template <class T, class Shuffle>
__device__ T word_by_word(const T& value, Shuffle shuffle) {
  Words<T> packed = Words<T>::of(value);
  OCTVOX_UNROLL
  for (uint32_t& word : packed.words) word = shuffle(word);
  return packed.value();
}

// Lane numbers wrap round.
template <class T>
__device__ T from_lane(const T& value, int source) {
  return word_by_word(value, [=](uint32_t word) { return __shfl_sync(whole_warp, word, source); });
}

// From the lane whose number differs from this one's in the given bits.
template <class T>
__device__ T from_partner(const T& value, int bits) {
  return word_by_word(value,
                      [=](uint32_t word) { return __shfl_xor_sync(whole_warp, word, bits); });
}

__device__ inline int32_t least_in_warp(int32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(whole_warp, value);
#else
  for (int step = 1; step < warp_lanes; step *= 2) {
    value = lesser(value, from_partner(value, step));
  }
  return value;
#endif
}

__device__ inline int32_t greatest_in_warp(int32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(whole_warp, value);
#else
  return ~least_in_warp(~value);
#endif
}

// Distances order as their bits do, and one negative value may stand below them all.

__device__ inline int32_t leading_bits(float value) { return bits_as<int32_t>(value); }
__device__ inline int32_t leading_bits(double value) { return bits_as<int64_t>(value) >> 32; }

__device__ inline float greatest_in_warp(float value) {
  return bits_as<float>(greatest_in_warp(leading_bits(value)));
}

__device__ inline double greatest_in_warp(double value) {
  const int32_t high = greatest_in_warp(leading_bits(value));
  const int32_t own_low = static_cast<int32_t>(bits_as<uint64_t>(value)) ^ INT32_MIN;
  const int32_t low = greatest_in_warp(leading_bits(value) == high ? own_low : INT32_MIN);
  return bits_as<double>(int64_t{high} << 32 | static_cast<uint32_t>(low ^ INT32_MIN));
}

// Merges the lanes' states in lane order, and gives every lane the result.
template <class State>
__device__ State merge_in_warp(State state) {
  OCTVOX_NO_UNROLL
  for (int step = 1; step < warp_lanes; step *= 2) state.merge(from_lane(state, lane() + step));
  return from_lane(state, 0);
}

// The same for a block. Two calls for one type need a barrier between them.
template <class State>
__device__ State merge_in_block(State state) {
  __shared__ Words<State> of_warps[warp_lanes];
  state = merge_in_warp(state);
  if (lane() == 0) of_warps[warp_in_block()] = Words<State>::of(state);
  __syncthreads();
  return merge_in_warp(lane() < warps_a_block() ? of_warps[lane()].value() : State{});
}

}  // namespace octvox::cuda
