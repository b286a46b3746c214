// The kernels behind voxel grids and octrees.
#pragma once

#include "bindings/convert.hpp"
#include "ops/normal_sums.hpp"
#include "ops/octree/build.hpp"
#include "ops/octree/lookup.hpp"
#include "ops/voxelize.hpp"

namespace octvox::bindings {

inline py::tuple wrap_box(const Box& box) {
  return py::make_tuple(py::make_tuple(box.low[0], box.low[1], box.low[2]),
                        py::make_tuple(box.high[0], box.high[1], box.high[2]));
}

template <class Runtime>
py::tuple wrap_voxels(Runtime& runtime, const Voxels& grid) {
  return py::make_tuple(wrap_optional(runtime, grid.coords), wrap_optional(runtime, grid.counts),
                        grid.dropped, wrap_optional(runtime, grid.inverse),
                        wrap_values(runtime, grid.values));
}

template <class Runtime>
py::list bounding_boxes(const py::object& context, const py::list& clouds) {
  Runtime runtime(context);
  return for_each_job(
      runtime, clouds,
      [&](py::handle cloud) {
        const Array points = runtime.array(cloud);
        return std::pair{points, points.rows};
      },
      [](auto& executor, const Array& points) { return executor.bounding_box(points); }, wrap_box,
      [](auto& executor, const auto& all) { return executor.boxes_together(all); });
}

template <class Runtime>
py::list voxelize_jobs(const py::object& context, const py::list& jobs) {
  Runtime runtime(context);
  return for_each_job(
      runtime, jobs,
      [&](py::handle item) {
        const py::tuple fields = fields_of(item);
        const Array points = runtime.array(fields[0]);
        return std::pair{VoxelJob{points, to_lattice(fields[1]), fields[2].cast<bool>(),
                                  to_wanted_values(runtime, fields[3])},
                         points.rows};
      },
      [](auto& executor, const VoxelJob& job) { return voxelize(executor, job, job.points); },
      [&](const Voxels& grid) { return wrap_voxels(runtime, grid); },
      [](auto& executor, const auto& all) { return executor.voxels_together(all); });
}

template <class Runtime>
py::object normal_sums(const py::object& context, py::handle points, const py::tuple& axes,
                       py::handle normals) {
  Runtime runtime(context);
  const Array places = runtime.array(points), values = runtime.array(normals);
  const Lattice lattice = to_lattice(axes);
  Output sums{};
  without_gil([&] { sums = sum_normals(runtime.executor(), places, lattice, values); });
  return runtime.wrap(sums);
}

template <class Runtime>
py::tuple normals_of_sums(const py::object& context, py::handle sums, double least_coherence,
                          bool single) {
  Runtime runtime(context);
  const Array table = runtime.array(sums);
  Values result;
  without_gil([&] {
    result = single ? finish_normals<float>(runtime.executor(), table, least_coherence)
                    : finish_normals<double>(runtime.executor(), table, least_coherence);
  });
  return py::make_tuple(runtime.wrap(*result.normals), runtime.wrap(*result.coherence));
}

inline SplitRule to_split_rule(const py::tuple& fields, const OctreeJob& job) {
  SplitRule rule{fields[0].cast<int>(), fields[1].cast<int>(), fields[2].cast<int64_t>(), {}, {}};
  const LatticeAxis& axis = job.lattice.axes[0];
  if (!fields[3].is_none()) {
    rule.plane = {job.points, 1 / (axis.size * axis.cells), fields[3].cast<double>()};
  }
  if (!fields[4].is_none()) rule.normal = {*job.values.normals, fields[4].cast<double>()};
  return rule;
}

template <class Runtime>
py::list build_octrees(const py::object& context, const py::list& jobs) {
  Runtime runtime(context);
  return for_each_job(
      runtime, jobs,
      [&](py::handle item) {
        const py::tuple fields = fields_of(item);
        OctreeJob job{runtime.array(fields[0]),
                      to_lattice(fields[1]),
                      {},
                      to_wanted_values(runtime, fields[3])};
        job.rule = to_split_rule(fields[2], job);
        return std::pair{job, 4 * job.points.rows};
      },
      [](auto& executor, const OctreeJob& job) { return build_octree(executor, job, job.points); },
      [&](const Octree& tree) {
        const Nodes& nodes = tree.shape.nodes;
        const py::tuple shape = py::make_tuple(
            tree.shape.level_starts, runtime.wrap(Output::of(nodes.coords, nodes.count(), 3)),
            wrap_flat(runtime, nodes.starts), wrap_flat(runtime, nodes.ends),
            wrap_flat(runtime, nodes.children), wrap_flat(runtime, tree.shape.leaves),
            wrap_flat(runtime, tree.shape.order));
        return py::make_tuple(shape, wrap_values(runtime, tree.values));
      },
      [](auto& executor, const auto& all) { return executor.octrees_together(all); });
}

template <class Runtime>
py::object find_leaves(const py::object& context, py::handle points, const py::tuple& axes,
                       int depth, py::handle branches) {
  Runtime runtime(context);
  const Array queries = runtime.array(points), table = runtime.array(branches);
  const MortonKeys keys{to_lattice(axes), depth};
  Output leaves{};
  without_gil(
      [&] { leaves = locate_leaves(runtime.executor(), queries, keys, table.as<int32_t>()); });
  return runtime.wrap(leaves);
}

template <class Runtime>
py::object level_neighbours(const py::object& context, py::handle parent_neighbours,
                            py::handle parent_children, int64_t count) {
  Runtime runtime(context);
  const Array neighbours = runtime.array(parent_neighbours),
              children = runtime.array(parent_children);
  Output table{};
  without_gil([&] {
    table = child_neighbours(runtime.executor(), neighbours.as<int32_t>(), children.as<int32_t>(),
                             children.rows, count);
  });
  return runtime.wrap(table);
}

template <class Runtime>
void define_grid_kernels(py::module_& scope) {
  scope.def("bounding_boxes", &bounding_boxes<Runtime>);
  scope.def("voxelize", &voxelize_jobs<Runtime>);
  scope.def("normal_sums", &normal_sums<Runtime>);
  scope.def("normals_of_sums", &normals_of_sums<Runtime>);
  scope.def("build_octrees", &build_octrees<Runtime>);
  scope.def("find_leaves", &find_leaves<Runtime>);
  scope.def("level_neighbours", &level_neighbours<Runtime>);
}

}  // namespace octvox::bindings
