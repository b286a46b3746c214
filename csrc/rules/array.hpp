// A caller's two-dimensional array, read where it lies.
#pragma once

#include <type_traits>

#include "rules/host_device.hpp"

namespace octvox {

// NumPy's description of an element: kind is 'i', 'u' or 'f'.
struct Dtype {
  char kind;
  int bytes;

  bool operator==(const Dtype&) const = default;

  template <class T>
  static constexpr Dtype of() {
    return {std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u', sizeof(T)};
  }
};

// Strides count elements, and may be zero or negative.
template <class T>
struct View {
  const T* data;
  int64_t row_stride, column_stride;

  OCTVOX_HD const T& operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }

  View from(int64_t column) const {
    return {data + column * column_stride, row_stride, column_stride};
  }

  // A hint that a point will soon be read. A GPU hides the wait with other threads instead.
  OCTVOX_HD void prefetch([[maybe_unused]] int64_t row) const {
#ifndef __CUDA_ARCH__
    for (int64_t column = 0; column < 3; ++column) __builtin_prefetch(&(*this)(row, column));
#endif
  }
};

struct Array {
  const void* data;
  Dtype dtype;
  int64_t rows, columns, row_stride, column_stride;

  template <class T>
  static Array of(View<T> view, int64_t rows, int64_t columns) {
    return {view.data, Dtype::of<T>(), rows, columns, view.row_stride, view.column_stride};
  }

  template <class T>
  OCTVOX_HD View<T> as() const {
    return {static_cast<const T*>(data), row_stride, column_stride};
  }

  // `to` is aligned for an element.
  OCTVOX_HD void copy_element(int64_t row, int64_t column, void* to) const {
    switch (dtype.bytes) {
      case 1: *static_cast<std::uint8_t*>(to) = as<std::uint8_t>()(row, column); break;
      case 2: *static_cast<std::uint16_t*>(to) = as<std::uint16_t>()(row, column); break;
      case 4: *static_cast<uint32_t*>(to) = as<uint32_t>()(row, column); break;
      default: *static_cast<uint64_t*>(to) = as<uint64_t>()(row, column);
    }
  }

  // These two are for float32 and float64 arrays.

  OCTVOX_HD void prefetch(int64_t row) const {
    dtype.bytes == 4 ? as<float>().prefetch(row) : as<double>().prefetch(row);
  }

  OCTVOX_HD double real(int64_t row, int64_t column) const {
    return dtype.bytes == 4 ? as<float>()(row, column) : as<double>()(row, column);
  }
};

template <class F>
auto visit_real(const Array& array, F visit) {
  return array.dtype.bytes == 4 ? visit(array.as<float>()) : visit(array.as<double>());
}

template <class F>
auto visit_number(const Array& array, F visit) {
  if (array.dtype.kind == 'f') return visit_real(array, visit);
  const auto either_sign = [&]<class T>(T) {
    return array.dtype.kind == 'i' ? visit(array.as<T>())
                                   : visit(array.as<std::make_unsigned_t<T>>());
  };
  switch (array.dtype.bytes) {
    case 1: return either_sign(std::int8_t{});
    case 2: return either_sign(std::int16_t{});
    case 4: return either_sign(int32_t{});
    default: return either_sign(int64_t{});
  }
}

}  // namespace octvox
