// The kernels that take a mesh.
#pragma once

#include "bindings/grids.hpp"
#include "ops/mesh/crossings.hpp"
#include "ops/mesh/sample.hpp"
#include "ops/mesh/voxelize.hpp"

namespace octvox::bindings {

template <class Runtime>
Mesh to_mesh(Runtime& runtime, const py::tuple& fields) {
  const Array faces = runtime.array(fields[1]);
  return {runtime.array(fields[0]), faces.as<int32_t>(), faces.rows};
}

template <class Runtime>
py::tuple box_of_mesh(const py::object& context, const py::tuple& given) {
  Runtime runtime(context);
  const Mesh mesh = to_mesh(runtime, given);
  Box box;
  without_gil([&] { box = mesh_box(runtime.executor(), mesh); });
  return wrap_box(box);
}

template <class Runtime>
py::object mesh_voxels(const py::object& context, const py::tuple& mesh, const py::tuple& axes,
                       bool normals, const py::tuple& wanted, int64_t most) {
  Runtime runtime(context);
  const MeshJob job{to_mesh(runtime, mesh), to_lattice(axes), normals,
                    to_wanted_values(runtime, wanted), most};
  std::optional<Voxels> grid;
  without_gil([&] { grid = voxelize_mesh(runtime.executor(), job); });
  if (!grid) return py::none();
  return wrap_voxels(runtime, *grid);
}

template <class Runtime>
py::object line_crossings(const py::object& context, const py::tuple& given, const py::tuple& axes,
                          int axis, int64_t most) {
  Runtime runtime(context);
  const Mesh mesh = to_mesh(runtime, given);
  const Lattice lattice = to_lattice(axes);
  std::optional<Crossings> found;
  without_gil([&] { found = find_crossings(runtime.executor(), mesh, lattice, axis, most); });
  if (!found) return py::none();
  return py::make_tuple(wrap_flat(runtime, found->lines), wrap_flat(runtime, found->faces),
                        wrap_flat(runtime, found->depths));
}

template <class Runtime>
py::object sample_mesh(const py::object& context, const py::tuple& given, int64_t count,
                       uint64_t seed) {
  Runtime runtime(context);
  const Mesh mesh = to_mesh(runtime, given);
  std::optional<SurfaceSamples> samples;
  without_gil([&] {
    samples = visit_real(mesh.vertices, [&]<class T>(View<T>) {
      return sample_surface<T>(runtime.executor(), mesh, count, seed);
    });
  });
  if (!samples) return py::none();
  return py::make_tuple(runtime.wrap(samples->points), runtime.wrap(samples->normals),
                        runtime.wrap(samples->faces));
}

template <class Runtime>
void define_mesh_kernels(py::module_& scope) {
  scope.def("mesh_box", &box_of_mesh<Runtime>);
  scope.def("voxelize_mesh", &mesh_voxels<Runtime>);
  scope.def("line_crossings", &line_crossings<Runtime>);
  scope.def("sample_mesh", &sample_mesh<Runtime>);
}

}  // namespace octvox::bindings
