// A mesh's voxels: the touched cells are grouped as a cloud is, and reduce their faces' values.
#pragma once

#include "ops/cell_list.hpp"
#include "ops/mesh/touches.hpp"
#include "ops/voxelize.hpp"

namespace octvox {

struct MeshJob {
  Mesh mesh;
  Lattice lattice;
  bool normals;
  WantedValues values;  // With a row for each face, and no normals yet.
  int64_t most_touches;
};

struct FaceAt {
  const int32_t* faces;

  OCTVOX_HD int64_t operator()(int64_t position) const { return faces[position]; }
};

// The faces that touch each voxel.
template <class Executor>
struct FaceGroups {
  Executor& executor;
  Segments segments;
  FaceAt face_at;

  int64_t voxels() const { return segments.count; }

  template <class Reducer>
  void reduce(const Reducer& reducer) {
    executor.fold_segments(segments, face_at, reducer);
  }
};

template <class Executor, class T>
void find_modes(Executor& executor, FaceGroups<Executor>& groups, const Array& feature, T* out) {
  for (int64_t channel = 0; groups.voxels() > 0 && channel < feature.columns; ++channel) {
    mode_by_sorting(executor, groups.segments, groups.face_at, feature.as<T>().from(channel),
                    out + channel, feature.columns);
  }
}

// Of a length that T can hold, or NaN for a face of no area.
template <class T, class Executor>
Output face_normals(Executor& executor, const Mesh& mesh) {
  const Buffer<T> normals = executor.template allocate<T>(3 * mesh.face_count);
  T* const out = normals.data;
  executor.for_each(mesh.face_count, [=] OCTVOX_HD(int64_t face) {
    const Point3 normal = mesh.triangle_of(mesh.vertices.as<T>(), face).normal();
    const double scale = 1 / (fabs(normal[0]) + fabs(normal[1]) + fabs(normal[2]));
    for (int a = 0; a < 3; ++a) out[3 * face + a] = static_cast<T>(normal[a] * scale);
  });
  return Output::of(normals, mesh.face_count, 3);
}

template <class Executor>
Values reduce_faces(Executor& executor, const MeshJob& job, const SortedRows& touches,
                    const int32_t* face_of_touch) {
  const Buffer<int32_t> faces = executor.template allocate<int32_t>(touches.kept);
  int32_t* const out = faces.data;
  const RowAt touch_at = touches.row_at();
  executor.for_each(faces.size, [=] OCTVOX_HD(int64_t i) { out[i] = face_of_touch[touch_at(i)]; });

  WantedValues wanted = job.values;
  Output normals{};
  if (job.normals) {
    normals = job.mesh.vertices.dtype.bytes == 4 ? face_normals<float>(executor, job.mesh)
                                                 : face_normals<double>(executor, job.mesh);
    wanted.normals = normals.array();
  }
  FaceGroups<Executor> groups{executor, touches.segments(), {faces.data}};
  return reduce_values(executor, groups, job.mesh.vertices, wanted);
}

struct ListedTouches {
  CellList cells;
  Buffer<int32_t> faces;
  int64_t faces_missing;
};

template <class Executor>
std::optional<ListedTouches> list_touches(Executor& executor, const MeshJob& job) {
  Touches<Executor> touches(executor, job.mesh, job.lattice);
  if (!touches.find(job.most_touches)) return std::nullopt;
  ListedTouches list{CellList(executor, job.lattice, touches.count),
                     executor.template allocate<int32_t>(touches.count), 0};
  const Buffer<int32_t> flags = executor.template allocate<int32_t>(job.mesh.face_count);
  const CellWriter write = list.cells.writer;
  int32_t *const face_of = list.faces.data, *const is_missing = flags.data;
  executor.for_each(flags.size, [=] OCTVOX_HD(int64_t face) { is_missing[face] = 1; });
  touches.for_each([=] OCTVOX_HD(int64_t number, int32_t face, int32_t x, int32_t y, int32_t z) {
    write(number, x, y, z);
    face_of[number] = face;
    store_shared(is_missing + face, 0);
  });
  const auto missing = executor.template reduce<Sum<int32_t>>(
      flags.size, [=] OCTVOX_HD(int64_t face) { return Sum<int32_t>::of(is_missing[face]); });
  list.faces_missing = missing.result();
  return list;
}

// Gives nothing if there are too many touches.
template <class Executor>
std::optional<Voxels> voxelize_mesh(Executor& executor, const MeshJob& job) {
  const std::optional<ListedTouches> touches = list_touches(executor, job);
  if (!touches) return std::nullopt;
  const bool will_reduce = job.normals || job.values.any();
  Grouping<Executor> grouping(executor, touches->cells.points, touches->cells.lattice, will_reduce);
  Voxels result;
  result.dropped = touches->faces_missing;
  result.coords = Output::of(grouping.coords, grouping.voxels(), 3);
  result.counts = Output::of(grouping.counts, grouping.voxels());
  if (will_reduce) {
    result.values = reduce_faces(executor, job, grouping.sorted(), touches->faces.data);
  }
  return result;
}

}  // namespace octvox
