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
  const auto low = fields[0].cast<std::array<float, 3>>(),
             size = fields[1].cast<std::array<float, 3>>(),
             cells = fields[2].cast<std::array<float, 3>>();
  const KeyLayout layout(unit_lattice(cells[0], cells[1], cells[2]), 0, 3);
  return {{{low[0], low[1], low[2]},
           {size[0], size[1], size[2]},
           {cells[0], cells[1], cells[2]},
           layout},
          fields[3].cast<int32_t>(),
          fields[4].cast<int32_t>()};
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
