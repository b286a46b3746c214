// Arrays that are known only by their Python attributes, as CuPy's are.
#pragma once

#include "bindings/convert.hpp"

namespace octvox::bindings {

inline Array array_at(const void* data, py::handle array) {
  const py::dtype dtype = array.attr("dtype");
  const py::tuple shape = array.attr("shape"), strides = array.attr("strides");
  const int bytes = static_cast<int>(dtype.itemsize());
  const std::size_t down = shape.size() - 2, across = down + 1;
  return {data,
          {dtype.kind(), bytes},
          shape[down].cast<int64_t>(),
          shape[across].cast<int64_t>(),
          strides[down].cast<int64_t>() / bytes,
          strides[across].cast<int64_t>() / bytes};
}

// A Context of octvox/backends/cuda.py.
struct Context {
  int device;
  std::uintptr_t stream;
  py::object allocate, view;

  explicit Context(const py::tuple& fields)
      : device(fields[0].cast<int>()),
        stream(fields[1].cast<std::uintptr_t>()),
        allocate(fields[2]),
        view(fields[3]) {}

  // `memory` came from allocate(), and starts with the output.
  py::object view_as(py::handle memory, const Output& output) const {
    const py::tuple shape = output.columns == Output::flat
                                ? py::tuple(py::make_tuple(output.rows))
                                : py::tuple(py::make_tuple(output.rows, output.columns));
    return view(shape, numpy_dtype(output.dtype), memory);
  }
};

}  // namespace octvox::bindings
