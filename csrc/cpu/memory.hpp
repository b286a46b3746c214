// Host memory for scratch and results.
#pragma once

#include <cstddef>
#include <memory>

#include "ops/executor.hpp"

namespace octvox::cpu {

// Touching fresh pages costs more than voxelizing the points that fill them, so released blocks
// are kept for reuse, up to this many bytes in all.
inline constexpr std::size_t idle_limit = std::size_t{128} << 20;

// Throws std::bad_alloc.
std::shared_ptr<void> allocate_bytes(std::size_t bytes);

template <class T>
Buffer<T> allocate(int64_t count) {
  std::shared_ptr<void> owner = allocate_bytes(count * sizeof(T));
  T* const data = static_cast<T*>(owner.get());
  return {std::move(owner), data, count};
}

}  // namespace octvox::cpu
