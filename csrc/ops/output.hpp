#pragma once

#include "ops/executor.hpp"
#include "rules/array.hpp"

namespace octvox {

// A C-ordered result of any element type.
struct Output {
  static constexpr int64_t flat = -1;
  Buffer<void> buffer;
  Dtype dtype;
  int64_t rows, columns;

  template <class T>
  static Output of(const Buffer<T>& buffer, int64_t rows, int64_t columns = flat) {
    return {{buffer.owner, buffer.data, buffer.size}, Dtype::of<T>(), rows, columns};
  }

  Array array() const {
    const int64_t width = columns == flat ? 1 : columns;
    return {buffer.data, dtype, rows, width, width, 1};
  }

  void keep_rows(int64_t first, int64_t end) {
    const int64_t width = array().columns;
    buffer.data = static_cast<char*>(buffer.data) + first * width * dtype.bytes;
    rows = end - first, buffer.size = rows * width;
  }
};

}  // namespace octvox
