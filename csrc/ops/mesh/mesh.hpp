// A caller's triangles, and what is known of them without a lattice.
#pragma once

#include "ops/executor.hpp"
#include "rules/array.hpp"
#include "rules/triangle.hpp"

namespace octvox {

struct Mesh {
  Array vertices;
  View<int32_t> faces;
  int64_t face_count;

  OCTVOX_HD Triangle triangle(int64_t face) const {
    return vertices.dtype.bytes == 4 ? triangle_of(vertices.as<float>(), face)
                                     : triangle_of(vertices.as<double>(), face);
  }

  template <class T>
  OCTVOX_HD Triangle triangle_of(View<T> points, int64_t face) const {
    const auto corner = [&](int i) {
      const int64_t row = faces(face, i);
      return Point3{{points(row, 0), points(row, 1), points(row, 2)}};
    };
    return {{corner(0), corner(1), corner(2)}};
  }
};

// Around the faces whose corners are all finite.
template <class Executor>
Box mesh_box(Executor& executor, const Mesh& mesh) {
  return executor.template reduce<Box>(mesh.face_count, [=] OCTVOX_HD(int64_t face) {
    const Triangle triangle = mesh.triangle(face);
    if (!triangle.is_finite()) return Box{};
    return Box{{triangle.least(0), triangle.least(1), triangle.least(2)},
               {triangle.greatest(0), triangle.greatest(1), triangle.greatest(2)}};
  });
}

}  // namespace octvox
