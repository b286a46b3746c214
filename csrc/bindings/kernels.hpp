// The Python face of the kernels, for every module. A Runtime is made from each call's first
// argument, with the GIL held, and has
//   executor()         used without the GIL
//   array(object)      the caller's array, which the call's arguments keep alive
//   wrap(output)       a result as a Python array
// Arguments were checked in Python; octvox/backends/kernels.py describes them.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <vector>

#include "bindings/gil.hpp"
#include "ops/voxelize.hpp"
#include "rules/box.hpp"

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
  return {array.data(),   {array.dtype().kind(), bytes}, array.shape(0),
          array.shape(1), array.strides(0) / bytes,      array.strides(1) / bytes};
}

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
VoxelJob to_job(Runtime& runtime, const py::tuple& fields) {
  VoxelJob job{runtime.array(fields[0]),
               to_lattice(fields[1]),
               fields[2].cast<bool>(),
               fields[3].cast<bool>(),
               std::nullopt,
               fields[5].cast<double>(),
               {}};
  if (!fields[4].is_none()) job.normals = runtime.array(fields[4]);
  for (const py::handle feature : fields[6]) {
    const auto pair = py::reinterpret_borrow<py::tuple>(feature);
    job.features.push_back({runtime.array(pair[0]), static_cast<Reduction>(pair[1].cast<int>())});
  }
  return job;
}

template <class Runtime>
py::list bounding_boxes(const py::object& context, const py::list& clouds) {
  Runtime runtime(context);
  std::vector<Array> arrays;
  std::vector<int64_t> sizes;
  for (const py::handle cloud : clouds) {
    sizes.push_back(arrays.emplace_back(runtime.array(cloud)).rows);
  }
  std::vector<Box> boxes(arrays.size());
  without_gil([&] {
    runtime.executor().for_each_cloud(
        sizes, [&](auto& executor, int64_t i) { boxes[i] = executor.bounding_box(arrays[i]); });
  });
  py::list result;
  for (const auto& [low, high] : boxes) {
    result.append(py::make_tuple(py::make_tuple(low[0], low[1], low[2]),
                                 py::make_tuple(high[0], high[1], high[2])));
  }
  return result;
}

template <class Runtime>
py::list voxelize_jobs(const py::object& context, const py::list& job_fields) {
  Runtime runtime(context);
  std::vector<VoxelJob> jobs;
  std::vector<int64_t> sizes;
  for (const py::handle fields : job_fields) {
    jobs.push_back(to_job(runtime, py::reinterpret_borrow<py::tuple>(fields)));
    sizes.push_back(jobs.back().points.rows);
  }
  std::vector<Voxels> grids(jobs.size());
  without_gil([&] {
    runtime.executor().for_each_cloud(
        sizes, [&](auto& executor, int64_t i) { grids[i] = voxelize(executor, jobs[i]); });
  });
  const auto wrap = [&](const std::optional<Output>& output) -> py::object {
    return output ? runtime.wrap(*output) : py::none();
  };
  py::list result;
  for (const Voxels& grid : grids) {
    py::list features;
    for (const Output& feature : grid.features) features.append(runtime.wrap(feature));
    result.append(py::make_tuple(wrap(grid.coords), wrap(grid.counts), grid.dropped,
                                 wrap(grid.centroids), wrap(grid.inverse), wrap(grid.normals),
                                 wrap(grid.coherence), features));
  }
  return result;
}

template <class Runtime>
void define_kernels(py::module_& scope) {
  scope.attr("__version__") = OCTVOX_VERSION;
  scope.def("bounding_boxes", &bounding_boxes<Runtime>, py::arg("context"), py::arg("clouds"));
  scope.def("voxelize", &voxelize_jobs<Runtime>, py::arg("context"), py::arg("jobs"));
}

}  // namespace octvox::bindings
