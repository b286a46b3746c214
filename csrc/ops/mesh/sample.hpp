// Points spread over a mesh by area. Sample i depends on the seed and on i alone.
#pragma once

#include "ops/mesh/mesh.hpp"
#include "ops/output.hpp"
#include "rules/normals.hpp"

namespace octvox {

// The n-th number of the SplitMix64 sequence from a seed.
OCTVOX_HD inline uint64_t random_bits(uint64_t seed, uint64_t n) {
  uint64_t bits = seed + (n + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

struct SurfaceSamples {
  Output points, normals, faces;
};

// The running total of the areas, in whole units, which add up alike in any order.
template <class Executor>
Buffer<int64_t> running_areas(Executor& executor, const Mesh& mesh) {
  const Buffer<double> areas = executor.template allocate<double>(mesh.face_count);
  double* const area = areas.data;
  executor.for_each(areas.size, [=] OCTVOX_HD(int64_t face) {
    const Point3 normal = mesh.triangle(face).normal();
    const double length =
        sqrt((normal[0] * normal[0] + normal[1] * normal[1]) + normal[2] * normal[2]);
    area[face] = length < INFINITY ? length : 0;
  });
  using Largest = Chosen<double, Choice::greatest>;
  const double largest =
      executor
          .template reduce<Largest>(areas.size,
                                    [=] OCTVOX_HD(int64_t face) { return Largest::of(area[face]); })
          .value;
  const double units = largest > 0 ? std::ldexp(1, 62 - bit_width(areas.size)) / largest : 0;
  return executor.template scan<int64_t>(
      areas.size, [=] OCTVOX_HD(int64_t face) { return static_cast<int64_t>(area[face] * units); });
}

// Gives nothing for a mesh of no area.
template <class T, class Executor>
std::optional<SurfaceSamples> sample_surface(Executor& executor, const Mesh& mesh, int64_t count,
                                             uint64_t seed) {
  const Buffer<int64_t> running = running_areas(executor, mesh);
  const int64_t* const after = running.data + 1;
  const int64_t total = executor.read(running.data + mesh.face_count);
  if (total == 0 && count > 0) return std::nullopt;

  const Buffer<int32_t> faces = executor.template allocate<int32_t>(count);
  int32_t* const face_of = faces.data;
  for_each_group(executor, count, [=] OCTVOX_HD(int64_t first, int lanes) {
    int64_t units[Executor::lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      const double share =
          static_cast<int64_t>(random_bits(seed, 2 * (first + lane)) >> 11) * 0x1p-53;
      units[lane] = lesser(static_cast<int64_t>(share * total), total - 1);
    }
    const auto is_past = [&](int lane, int32_t face) { return after[face] > units[lane]; };
    first_where_each(lanes, static_cast<int32_t>(mesh.face_count), is_past, face_of + first);
  });

  const Buffer<T> points = executor.template allocate<T>(3 * count);
  const Buffer<T> normals = executor.template allocate<T>(3 * count);
  T *const point = points.data, *const normal = normals.data;
  executor.for_each_heavy(count, [=] OCTVOX_HD(int64_t i) {
    const Triangle triangle = mesh.triangle_of(mesh.vertices.as<T>(), face_of[i]);
    const uint64_t bits = random_bits(seed, 2 * i + 1);
    // Two cuts in a unit length give three shares, and every set of three is as likely.
    const double one = static_cast<uint32_t>(bits) * 0x1p-32, other = (bits >> 32) * 0x1p-32;
    const double second = lesser(one, other), third = 1 - greater(one, other);
    const auto [p, q, r] = triangle.corners;
    for (int a = 0; a < 3; ++a) {
      point[3 * i + a] = static_cast<T>(p[a] + (second * (q[a] - p[a]) + third * (r[a] - p[a])));
    }
    const Point3 cross = triangle.normal();
    const VectorSum unit = unit_normal(cross[0], cross[1], cross[2]);
    for (int a = 0; a < 3; ++a) normal[3 * i + a] = static_cast<T>(unit.sums[a]);
  });
  return SurfaceSamples{Output::of(points, count, 3), Output::of(normals, count, 3),
                        Output::of(faces, count)};
}

}  // namespace octvox
