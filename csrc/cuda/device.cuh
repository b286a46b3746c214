// What cuda/executor.hpp needs from a real GPU: launches, copies and CUB, all on one stream.
#pragma once

#include <cuda_runtime.h>
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <functional>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cuda/warp.cuh"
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
  OCTVOX_NO_UNROLL
  for (int64_t i = thread_in_grid(); i < count; i += threads_in_grid()) f(i);
}

template <class Keep>
struct KeepOrEnd {
  Keep keep;
  int64_t count;

  __device__ bool operator()(int32_t i) const { return i == count || keep(i); }
};

class Gpu {
 public:
  static constexpr int most_threads = 1024;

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

  // Pinned host memory, which kernels write directly. A thread waits for one value at a time.
  template <class T>
  T* mailbox() {
    static_assert(sizeof(T) <= mailbox_bytes);
    return static_cast<T*>(own_mailbox());
  }

  template <class T>
  T wait_for(const T* mailbox) {
    check(cudaStreamSynchronize(stream_));
    const T value = *mailbox;
    check_signals_();
    return value;
  }

  template <class T>
  std::vector<T> download(const Buffer<T>& buffer) {
    std::vector<T> elements(buffer.size);
    check(cudaMemcpyAsync(elements.data(), buffer.data, elements.size() * sizeof(T),
                          cudaMemcpyDeviceToHost, stream_));
    check(cudaStreamSynchronize(stream_));
    return elements;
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
    if (blocks == 0) return;
    if (blocks > INT32_MAX) throw std::length_error("the job is too large for one GPU launch");
    kernel<<<static_cast<unsigned>(blocks), threads, 0, stream_>>>(arguments...);
    check(cudaGetLastError());
  }

  template <class F>
  void for_each(int64_t count, const F& f) {
    constexpr int threads = 256;
    launch(for_each_kernel<F>, lesser<int64_t>(divide_up(count, threads), 1 << 20), threads, count,
           f);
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
    int64_t* const found = mailbox<int64_t>();
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceSelect::If(scratch, bytes, thrust::counting_iterator<int32_t>(0),
                                   chosen.data, found, count + 1, KeepOrEnd<Keep>{keep, count},
                                   stream_);
    });
    chosen.size = wait_for(found);
    return chosen;
  }

  void sort_in_place(Buffer<uint64_t>& entries, int low_bit, int high_bit);
  void sort_in_blocks(Buffer<uint64_t>& words, const Segments& segments);

 private:
  static constexpr std::size_t mailbox_bytes = 64;

  static void* own_mailbox();

  // CUB reports the scratch it needs when given none, so real scratch must never be null.
  template <class Call>
  void with_scratch(const Call& call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes));
    const Buffer<char> scratch = allocate<char>(greater<int64_t>(bytes, 1));
    check(call(scratch.data, bytes));
  }

  template <class Sort>
  void with_spare(Buffer<uint64_t>& words, const Sort& sort);

  cudaStream_t stream_;
  Allocator allocator_;
  void (*check_signals_)();
};

}  // namespace octvox::cuda
