// Between Python's values and those of the kernels. A Runtime is made from each call's first
// argument, with the GIL held, and has
//   executor()         used without the GIL
//   array(object)      the last two axes of an array, which the call's arguments keep alive
//   wrap(output)       a result as a Python array
// Arguments were checked in Python; octvox/backends/kernels.py describes them.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <vector>

#include "bindings/gil.hpp"
#include "ops/values.hpp"

namespace octvox::bindings {

namespace py = pybind11;

inline py::dtype numpy_dtype(Dtype dtype) {
  return visit_number(Array{nullptr, dtype, 0, 0, 0, 0},
                      []<class T>(View<T>) { return py::dtype::of<T>(); });
}

inline std::vector<py::ssize_t> shape_of(const Output& output) {
  if (output.columns == Output::flat) return {output.rows};
  return {output.rows, output.columns};
}

inline Array host_array(py::handle object) {
  const auto array = py::reinterpret_borrow<py::array>(object);
  const int bytes = static_cast<int>(array.itemsize());
  const py::ssize_t down = array.ndim() - 2, across = down + 1;
  return {array.data(),        {array.dtype().kind(), bytes}, array.shape(down),
          array.shape(across), array.strides(down) / bytes,   array.strides(across) / bytes};
}

// An (N, 3) cloud, or those of a (B, N, 3) array.
template <class Runtime>
std::vector<Array> clouds_in(Runtime& runtime, py::handle object) {
  Array cloud = runtime.array(object);
  const py::tuple strides = object.attr("strides");
  if (strides.size() == 2) return {cloud};
  std::vector<Array> clouds(py::len(object));
  const auto step = strides[0].cast<int64_t>();
  for (Array& each : clouds) {
    each = cloud;
    cloud.data = static_cast<const char*>(cloud.data) + step;
  }
  return clouds;
}

inline py::tuple fields_of(py::handle item) { return py::reinterpret_borrow<py::tuple>(item); }

inline Lattice to_lattice(const py::tuple& axes) {
  Lattice lattice;
  for (int a = 0; a < 3; ++a) {
    const py::tuple axis = axes[a];
    const auto real = [&](int field) { return axis[field].cast<double>(); };
    lattice.axes[a] = {real(0), real(1), real(2), real(3), real(4), axis[5].cast<int32_t>()};
  }
  return lattice;
}

template <class Runtime>
WantedValues to_wanted_values(Runtime& runtime, const py::tuple& fields) {
  WantedValues wanted{fields[0].cast<bool>(), std::nullopt, fields[2].cast<double>(), {}};
  if (!fields[1].is_none()) wanted.normals = runtime.array(fields[1]);
  for (const py::handle feature : fields[3]) {
    const py::tuple pair = fields_of(feature);
    wanted.features.push_back(
        {runtime.array(pair[0]), static_cast<Reduction>(pair[1].cast<int>())});
  }
  return wanted;
}

template <class Runtime>
py::object wrap_optional(Runtime& runtime, const std::optional<Output>& output) {
  return output ? runtime.wrap(*output) : py::none();
}

template <class Runtime, class T>
py::object wrap_flat(Runtime& runtime, const Buffer<T>& buffer) {
  return buffer.owner ? runtime.wrap(Output::of(buffer, buffer.size)) : py::none();
}

template <class Runtime>
py::tuple wrap_values(Runtime& runtime, const Values& values) {
  py::list features;
  for (const Output& feature : values.features) features.append(runtime.wrap(feature));
  return py::make_tuple(wrap_optional(runtime, values.centroids),
                        wrap_optional(runtime, values.normals),
                        wrap_optional(runtime, values.coherence), features);
}

// A kernel that takes a list of clouds and treats each on its own.
// to_job(item) gives a job and its rows, run(executor, job) a result, and wrap(result) an object.
// together(executor, jobs) gives some results first, on an executor that takes clouds together.
template <class Runtime, class ToJob, class Run, class Wrap, class Together = std::nullptr_t>
py::list for_each_job(Runtime& runtime, const py::list& items, ToJob to_job, Run run, Wrap wrap,
                      [[maybe_unused]] Together together = {}) {
  using Job = decltype(to_job(py::handle()).first);
  std::vector<Job> jobs;
  std::vector<int64_t> sizes;
  for (const py::handle item : items) {
    auto [job, rows] = to_job(item);
    jobs.push_back(std::move(job));
    sizes.push_back(rows);
  }
  constexpr bool takes_together =
      !std::is_null_pointer_v<Together> &&
      std::remove_reference_t<decltype(runtime.executor())>::takes_clouds_together;
  Batch<decltype(run(runtime.executor(), jobs[0]))> results(jobs.size());
  without_gil([&] {
    if constexpr (takes_together) {
      results = together(runtime.executor(), jobs);
    }
    runtime.executor().for_each_cloud(sizes, [&](auto& executor, int64_t i) {
      if (!results[i]) results[i] = run(executor, jobs[i]);
    });
  });
  py::list wrapped;
  for (const auto& result : results) wrapped.append(wrap(*result));
  return wrapped;
}

}  // namespace octvox::bindings
