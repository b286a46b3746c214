// What cuda/executor.hpp needs from a real GPU: launches, copies and CUB, all on one stream.
#pragma once

#include <cuda_runtime.h>
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <functional>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "ops/executor.hpp"

namespace octvox::cuda {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, so that a later call can succeed.
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

template <class F>
__global__ void for_each_kernel(int64_t count, const F f) {
  const int64_t stride = static_cast<int64_t>(gridDim.x) * blockDim.x;
  for (int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; i < count;
       i += stride) {
    f(i);
  }
}

class Gpu {
 public:
  static constexpr int most_threads = 1024;
  static constexpr int64_t scratch_elements = 1 << 25;

  // Its memory must not be reused until the work queued on the stream is done with it.
  using Allocator = std::function<Buffer<void>(int64_t bytes)>;

  Gpu(int device, cudaStream_t stream, Allocator allocator, void (*check_signals)())
      : stream_(stream), allocator_(std::move(allocator)), check_signals_(check_signals) {
    check(cudaSetDevice(device));
  }

  template <class T>
  Buffer<T> allocate(int64_t count) {
    Buffer<void> bytes = allocator_(count * sizeof(T));
    return {std::move(bytes.owner), static_cast<T*>(bytes.data), count};
  }

  // The only place that waits for the device.
  template <class T>
  T read(const T* element) {
    T value;
    check(cudaMemcpyAsync(&value, element, sizeof value, cudaMemcpyDeviceToHost, stream_));
    check(cudaStreamSynchronize(stream_));
    check_signals_();
    return value;
  }

  // The runtime has taken its own copy of pageable memory by the time that it returns.
  template <class T>
  Buffer<T> upload(const std::vector<T>& elements) {
    const Buffer<T> buffer = allocate<T>(std::ssize(elements));
    check(cudaMemcpyAsync(buffer.data, elements.data(), elements.size() * sizeof(T),
                          cudaMemcpyHostToDevice, stream_));
    return buffer;
  }

  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, int64_t blocks, int threads, const Arguments&... arguments) {
    kernel<<<static_cast<unsigned>(blocks), threads, 0, stream_>>>(arguments...);
    check(cudaGetLastError());
  }

  template <class F>
  void for_each(int64_t count, const F& f) {
    if (count == 0) return;
    constexpr int threads = 256;
    const auto blocks = static_cast<unsigned>(lesser<int64_t>(divide_up(count, threads), 1 << 20));
    for_each_kernel<<<blocks, threads, 0, stream_>>>(count, f);
    check(cudaGetLastError());
  }

  template <class T>
  void exclusive_sum(const Buffer<T>& values) {
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data, values.data, values.size,
                                           stream_);
    });
  }

  template <class Keep>
  Buffer<int32_t> select(int64_t count, const Keep& keep) {
    Buffer<int32_t> chosen = allocate<int32_t>(count + 1);
    int32_t* const out = chosen.data;
    int32_t found = 0;
    if (count > 0) {
      const Buffer<int32_t> total = allocate<int32_t>(1);
      with_scratch([&](void* scratch, std::size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, thrust::counting_iterator<int32_t>(0), out,
                                     total.data, static_cast<int>(count), keep, stream_);
      });
      found = read(total.data);
    }
    for_each(1, [=] OCTVOX_HD(int64_t) { out[found] = static_cast<int32_t>(count); });
    chosen.size = found + int64_t{1};
    return chosen;
  }

  void sort_in_place(Buffer<uint64_t>& entries, int low_bit, int high_bit) {
    with_spare(entries, [&](void* scratch, std::size_t& bytes, cub::DoubleBuffer<uint64_t>& keys) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, static_cast<int>(entries.size),
                                            low_bit, high_bit, stream_);
    });
  }

  void sort_segments(Buffer<uint64_t>& words, const Segments& segments, int /*low_bit*/ = 0) {
    with_spare(words, [&](void* scratch, std::size_t& bytes, cub::DoubleBuffer<uint64_t>& keys) {
      return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, keys, static_cast<int>(words.size),
                                                static_cast<int>(segments.count), segments.starts,
                                                segments.starts + 1, stream_);
    });
  }

 private:
  // CUB reports the scratch it needs when given none, so real scratch must never be null.
  template <class Call>
  void with_scratch(const Call& call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes));
    const Buffer<char> scratch = allocate<char>(greater<int64_t>(bytes, 1));
    check(call(scratch.data, bytes));
  }

  // A sort goes back and forth between two buffers, and may end in either.
  template <class Sort>
  void with_spare(Buffer<uint64_t>& words, const Sort& sort) {
    if (words.size == 0) return;
    Buffer<uint64_t> spare = allocate<uint64_t>(words.size);
    cub::DoubleBuffer<uint64_t> keys(words.data, spare.data);
    with_scratch([&](void* scratch, std::size_t& bytes) { return sort(scratch, bytes, keys); });
    if (keys.Current() == spare.data) words = std::move(spare);
  }

  cudaStream_t stream_;
  Allocator allocator_;
  void (*check_signals_)();
};

}  // namespace octvox::cuda
