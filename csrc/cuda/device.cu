#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "cuda/device.cuh"

namespace octvox::cuda {

// With unified addressing, every device reaches pinned memory at its host address.
void* Gpu::own_mailbox() {
  static thread_local std::unique_ptr<void, cudaError_t (*)(void*)> own(nullptr, cudaFreeHost);
  if (!own) {
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, mailbox_bytes, cudaHostAllocPortable | cudaHostAllocMapped));
    own.reset(memory);
  }
  return own.get();
}

// A sort goes back and forth between two buffers, and may end in either.
template <class Sort>
void Gpu::with_spare(Buffer<uint64_t>& words, const Sort& sort) {
  if (words.size == 0) return;
  Buffer<uint64_t> spare = allocate<uint64_t>(words.size);
  cub::DoubleBuffer<uint64_t> keys(words.data, spare.data);
  with_scratch([&](void* scratch, std::size_t& bytes) { return sort(scratch, bytes, keys); });
  if (keys.Current() == spare.data) words = std::move(spare);
}

void Gpu::sort_in_place(Buffer<uint64_t>& entries, int low_bit, int high_bit) {
  with_spare(entries, [&](void* scratch, std::size_t& bytes, cub::DoubleBuffer<uint64_t>& keys) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, static_cast<int>(entries.size),
                                          low_bit, high_bit, stream_);
  });
}

void Gpu::sort_in_blocks(Buffer<uint64_t>& words, const Segments& segments) {
  with_spare(words, [&](void* scratch, std::size_t& bytes, cub::DoubleBuffer<uint64_t>& keys) {
    return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, keys, static_cast<int>(words.size),
                                              static_cast<int>(segments.count), segments.starts,
                                              segments.starts + 1, stream_);
  });
}

}  // namespace octvox::cuda
