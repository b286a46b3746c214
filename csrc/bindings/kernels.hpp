// The Python face of the kernels, for every module.
#pragma once

#include "bindings/grids.hpp"
#include "bindings/lidar.hpp"
#include "bindings/meshes.hpp"
#include "bindings/searches.hpp"

namespace octvox::bindings {

template <class Runtime>
void define_kernels(py::module_& scope) {
  scope.attr("__version__") = OCTVOX_VERSION;
  define_grid_kernels<Runtime>(scope);
  define_lidar_kernels<Runtime>(scope);
  define_mesh_kernels<Runtime>(scope);
  define_search_kernels<Runtime>(scope);
}

}  // namespace octvox::bindings
