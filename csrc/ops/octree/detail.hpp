// Which nodes hold more surface detail than a tolerance allows. Every point has to pass, so
// that a thin pole is not lost in a wide flat field.
#pragma once

#include "ops/morton_sort.hpp"
#include "rules/plane.hpp"

namespace octvox {

// A test gives each row a vector, fits something to a node's vectors, and finds those that stray.

struct PlaneTest {
  Array values;  // The points.
  double scale;  // Brings offsets near 1, so that their squares stay in range.
  double tolerance;

  OCTVOX_HD VectorSum vector_of(int64_t row, int64_t first_row) const {
    VectorSum offset;
    for (int a = 0; a < 3; ++a) {
      offset.sums[a] = (values.real(row, a) - values.real(first_row, a)) * scale;
    }
    return offset;
  }

  // The normal, and then the plane's height along it. Points on a line lie in any plane.
  OCTVOX_HD VectorSum fit(const Moments& moments) const {
    VectorSum plane = PlaneFit::of(moments.covariance(), 0).normal();
    plane.sums[3] = 0;
    for (int a = 0; a < 3; ++a) plane.sums[3] += plane.sums[a] * moments.mean(a);
    return plane;
  }

  OCTVOX_HD bool strays(const double* offset, const VectorSum& plane) const {
    return fabs(dot(offset, plane.sums) - plane.sums[3]) > tolerance * scale;
  }
};

struct NormalTest {
  Array values;  // The normals.
  double sine;   // Of the widest angle allowed from the dominant axis, either way along it.

  OCTVOX_HD VectorSum vector_of(int64_t row, int64_t) const {
    return unit_normal(values.real(row, 0), values.real(row, 1), values.real(row, 2));
  }

  OCTVOX_HD VectorSum fit(const Moments& moments) const {
    return moments.products.trace() > 0 ? moments.products.dominant_axis() : VectorSum{};
  }

  OCTVOX_HD bool strays(const double* unit, const VectorSum& axis) const {
    const double along = dot(unit, axis.sums);
    return dot(unit, unit) - along * along > sine * sine;
  }
};

template <class Test>
struct FitOf {
  using State = Moments;
  static constexpr int64_t channels = 1;
  View<double> values;
  Test test;
  VectorSum* fits;

  OCTVOX_HD void add(State& state, int64_t i, int64_t) const {
    state.merge(Moments::of(values(i, 0), values(i, 1), values(i, 2)));
  }

  OCTVOX_HD void finish(const State& state, int64_t s, int64_t) const { fits[s] = test.fit(state); }
};

// Sets splits[nodes[s]] for each segment s that fails the test.
template <class Executor, class Test>
void mark_detailed(Executor& executor, const PackedRows& packed, Test test, const int32_t* nodes,
                   std::uint8_t* splits) {
  const Segments segments = packed.segments();
  const Buffer<double> vector_buffer = executor.template allocate<double>(3 * segments.end);
  const Buffer<VectorSum> fit_buffer = executor.template allocate<VectorSum>(segments.count);
  double* const vectors = vector_buffer.data;
  VectorSum* const fits = fit_buffer.data;
  const int32_t* const rows = packed.rows.data;
  executor.for_each_member(segments, [=] OCTVOX_HD(int64_t s, int64_t i) {
    test.values.prefetch(rows[lesser(i + 16, segments.end - 1)]);
    const VectorSum vector = test.vector_of(rows[i], rows[segments.begin_of(s)]);
    for (int a = 0; a < 3; ++a) vectors[3 * i + a] = vector.sums[a];
  });
  executor.fold_segments(segments, SamePosition{}, FitOf<Test>{{vectors, 3, 1}, test, fits});
  executor.for_each_member(segments, [=] OCTVOX_HD(int64_t s, int64_t i) {
    if (test.strays(vectors + 3 * i, fits[s])) splits[nodes[s]] = 1;
  });
}

}  // namespace octvox
