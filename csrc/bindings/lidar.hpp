// The kernels for LiDAR scans: rays, and a detector's padded voxels.
#pragma once

#include "bindings/convert.hpp"
#include "ops/hard_voxelize.hpp"
#include "ops/rays.hpp"

namespace octvox::bindings {

template <class Runtime>
py::object traced_cells(const py::object& context, py::handle starts, py::handle ends,
                        py::handle hits, const py::tuple& axes, int64_t most) {
  Runtime runtime(context);
  const Rays rays{runtime.array(starts), runtime.array(ends), to_lattice(axes)};
  const Array hit_points = runtime.array(hits);
  std::optional<TracedCells> cells;
  without_gil([&] { cells = trace_rays(runtime.executor(), rays, hit_points, most); });
  if (!cells) return py::none();
  return py::make_tuple(runtime.wrap(cells->coords), runtime.wrap(cells->hits),
                        runtime.wrap(cells->passes), cells->dropped);
}

inline HardJob to_hard_job(const py::tuple& fields) {
  HardJob job{{}, fields[3].cast<int64_t>(), fields[4].cast<int64_t>()};
  for (int a = 0; a < 3; ++a) {
    job.lattice.low[a] = fields_of(fields[0])[a].cast<float>();
    job.lattice.size[a] = fields_of(fields[1])[a].cast<float>();
    job.lattice.cells[a] = fields_of(fields[2])[a].cast<int32_t>();
  }
  return job;
}

template <class Runtime>
py::tuple hard_voxels(const py::object& context, const py::list& given, const py::tuple& fields,
                      bool numbered) {
  Runtime runtime(context);
  const HardJob job = to_hard_job(fields);
  std::vector<Array> scans;
  for (const py::handle scan : given) scans.push_back(runtime.array(scan));
  HardVoxels voxels{};
  without_gil([&] {
    voxels = visit_real(scans[0], [&]<class T>(View<T>) {
      return hard_voxelize<T>(runtime.executor(), scans, job, numbered);
    });
  });
  return py::make_tuple(runtime.wrap(voxels.padded), runtime.wrap(voxels.coords),
                        runtime.wrap(voxels.counts), voxels.dropped);
}

template <class Runtime>
void define_lidar_kernels(py::module_& scope) {
  scope.def("trace_rays", &traced_cells<Runtime>);
  scope.def("hard_voxelize", &hard_voxels<Runtime>);
}

}  // namespace octvox::bindings
