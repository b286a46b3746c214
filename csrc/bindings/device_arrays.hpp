// Arrays that are known only by their Python attributes, as CuPy's are.
#pragma once

#include "bindings/convert.hpp"

namespace octvox::bindings {

inline Array array_at(const void* data, py::handle array) {
  const py::dtype dtype = array.attr("dtype");
  const py::tuple shape = array.attr("shape"), strides = array.attr("strides");
  const int bytes = static_cast<int>(dtype.itemsize());
  return {data,
          {dtype.kind(), bytes},
          shape[0].cast<int64_t>(),
          shape[1].cast<int64_t>(),
          strides[0].cast<int64_t>() / bytes,
          strides[1].cast<int64_t>() / bytes};
}

// `memory` came from the context's allocate(), and holds the output.
inline py::object view_as(py::handle context, py::handle memory, const Output& output) {
  py::list shape;
  for (const py::ssize_t side : shape_of(output)) shape.append(side);
  return context.attr("view")(memory, py::tuple(shape), numpy_dtype(output.dtype));
}

}  // namespace octvox::bindings
