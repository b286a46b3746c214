// Counting keys. Each block counts in shared memory, and adds its table to the result once.
#pragma once

#include "cuda/warp.cuh"
#include "ops/executor.hpp"

namespace octvox::cuda {

template <int words, class KeyOf>
__global__ void table_kernel(int64_t count, const KeyOf key_of, uint32_t bins, uint32_t* tally) {
  __shared__ uint32_t table[words];
  for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x) table[bin] = 0;
  __syncthreads();
  OCTVOX_NO_UNROLL
  for (int64_t i = thread_in_grid(); i < count; i += threads_in_grid()) {
    atomicAdd(table + key_of(i), 1u);
  }
  __syncthreads();
  for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x) {
    if (table[bin] != 0) atomicAdd(tally + bin, table[bin]);
  }
}

// With more bins than fit, a slot goes to the first key that asks for it, and other keys go
// straight to the result. Crowded keys, which would queue there, tend to come first.
template <int slots, class KeyOf>
__global__ void cached_table_kernel(int64_t count, const KeyOf key_of, uint32_t* tally) {
  constexpr uint32_t vacant = ~0u;
  __shared__ uint32_t keys[slots], table[slots];
  for (int slot = threadIdx.x; slot < slots; slot += blockDim.x) {
    keys[slot] = vacant, table[slot] = 0;
  }
  __syncthreads();
  for (int64_t i = thread_in_grid(); i < count; i += threads_in_grid()) {
    const auto key = static_cast<uint32_t>(key_of(i));
    const uint32_t slot = (key * 0x9e3779b1u >> 12) % slots;
    const uint32_t owner = atomicCAS(keys + slot, vacant, key);
    if (owner == vacant || owner == key) {
      atomicAdd(table + slot, 1u);
    } else {
      atomicAdd(tally + key, 1u);
    }
  }
  __syncthreads();
  for (int slot = threadIdx.x; slot < slots; slot += blockDim.x) {
    if (table[slot] != 0) atomicAdd(tally + keys[slot], table[slot]);
  }
}

template <class Device, class KeyOf>
void add_to_histogram(Device& device, int64_t count, const KeyOf& key_of,
                      const Buffer<uint32_t>& tally) {
  constexpr int threads = Device::most_threads / 2, words = 8 * Device::most_threads;
  const int64_t blocks = lesser<int64_t>(divide_up(count, 4 * threads), 4 * threads);
  if (tally.size <= words) {
    device.launch(table_kernel<words, KeyOf>, blocks, threads, count, key_of,
                  static_cast<uint32_t>(tally.size), tally.data);
  } else {
    device.launch(cached_table_kernel<words / 2, KeyOf>, blocks, threads, count, key_of,
                  tally.data);
  }
}

}  // namespace octvox::cuda
