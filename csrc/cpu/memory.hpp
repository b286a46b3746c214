// Host memory for scratch and results.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "ops/executor.hpp"

namespace octvox::cpu {

// Touching fresh pages costs more than voxelizing the points that fill them, so released blocks
// are kept for reuse, up to this many bytes in all.
inline constexpr std::size_t idle_limit = std::size_t{128} << 20;

// Throws std::bad_alloc.
std::shared_ptr<void> allocate_bytes(std::size_t bytes);

template <class T>
Buffer<T> allocate(int64_t count) {
  // Small blocks are aligned only for plain numbers.
  constexpr std::size_t slack = alignof(T) > alignof(std::max_align_t) ? alignof(T) : 0;
  std::shared_ptr<void> owner = allocate_bytes(count * sizeof(T) + slack);
  const auto address = reinterpret_cast<std::uintptr_t>(owner.get());
  T* const data = reinterpret_cast<T*>((address + alignof(T) - 1) & -alignof(T));
  return {std::move(owner), data, count};
}

// A buffer for each worker, made when that worker first asks.
template <class T>
class PerWorker {
 public:
  PerWorker(int workers, int64_t size) : size_(size), buffers_(workers) {}

  const Buffer<T>& if_made(int worker) const { return buffers_[worker]; }

  T* of(int worker) {
    if (!buffers_[worker].data) buffers_[worker] = allocate<T>(size_);
    return buffers_[worker].data;
  }

 private:
  int64_t size_;
  std::vector<Buffer<T>> buffers_;
};

}  // namespace octvox::cpu
