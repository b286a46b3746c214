// Averaging normals: first their mean, then their dominant axis where the mean will not do.
#pragma once

#include "rules/reducers.hpp"

namespace octvox {

// A mean this short is rounding error, and has no direction.
inline constexpr double cancelled_length = 1e-12;

// The unit vector with a count of one, or nothing for a zero or non-finite normal.
template <class T>
OCTVOX_HD VectorSum unit_normal(T given_x, T given_y, T given_z) {
  double x = given_x, y = given_y, z = given_z;
  if constexpr (sizeof(T) == sizeof(double)) {
    // An exact scaling that keeps the squares in range, as those of float32 always are.
    const double size = fabs(x) + fabs(y) + fabs(z);
    const double rescale = size > 0x1p400 ? 0x1p-600 : size < 0x1p-400 ? 0x1p600 : 1;
    x *= rescale, y *= rescale, z *= rescale;
  }
  const double scale = 1 / sqrt((x * x + y * y) + z * z);
  const bool usable = (scale > 0) & (scale < INFINITY);
  x *= scale, y *= scale, z *= scale;
  return {{usable ? x : 0, usable ? y : 0, usable ? z : 0, usable ? 1.0 : 0}};
}

template <class T>
struct MeanNormal {
  using State = VectorSum;
  static constexpr int64_t channels = 1;
  View<T> values;
  T *normals, *coherence;

  OCTVOX_HD static VectorSum term(T x, T y, T z) { return unit_normal(x, y, z); }

  OCTVOX_HD void add(State& state, int64_t row, int64_t) const {
    state.merge(term(values(row, 0), values(row, 1), values(row, 2)));
  }

  OCTVOX_HD void finish(const State& state, int64_t voxel, int64_t) const {
    const auto [x, y, z, count] = state.sums;
    const double length = sqrt((x * x + y * y) + z * z);
    const bool directed = length > cancelled_length * count;
    const double reciprocal = 1 / length, mean_length = lesser(length / count, 1.0);
    const double scale = directed ? reciprocal : 0;
    for (int a = 0; a < 3; ++a) normals[3 * voxel + a] = static_cast<T>(state.sums[a] * scale);
    coherence[voxel] = static_cast<T>(directed ? mean_length : 0);
  }
};

// The sum of n n^T over unit normals n, which is blind to their signs.
struct Scatter {
  double xx = 0, yy = 0, zz = 0, xy = 0, xz = 0, yz = 0;

  OCTVOX_HD static Scatter of(double x, double y, double z) {
    return {x * x, y * y, z * z, x * y, x * z, y * z};
  }

  OCTVOX_HD void merge(const Scatter& later) {
    xx += later.xx, yy += later.yy, zz += later.zz;
    xy += later.xy, xz += later.xz, yz += later.yz;
  }

  OCTVOX_HD double trace() const { return (xx + yy) + zz; }

  OCTVOX_HD Scatter scaled(double s) const {
    return {xx * s, yy * s, zz * s, xy * s, xz * s, yz * s};
  }

  OCTVOX_HD Scatter squared() const {
    return {xx * xx + xy * xy + xz * xz, xy * xy + yy * yy + yz * yz, xz * xz + yz * yz + zz * zz,
            xx * xy + xy * yy + xz * yz, xx * xz + xy * yz + xz * zz, xy * xz + yy * yz + yz * zz};
  }

  // Repeated squaring leaves only the leading eigenvector, in every column. The result is that
  // vector with its largest part positive. The trace must not be zero.
  OCTVOX_HD VectorSum dominant_axis() const {
    Scatter power = *this;
    for (int round = 0; round < 12; ++round) {
      power = power.scaled(1 / power.trace()).squared().squared().squared();
      if (power.trace() > 0.95) break;  // The other eigenvalues are now under 1e-17 of the first.
    }
    const auto [pxx, pyy, pzz, pxy, pxz, pyz] = power;
    return pxx >= pyy && pxx >= pzz ? unit_normal(pxx, pxy, pxz)
           : pyy >= pzz             ? unit_normal(pxy, pyy, pyz)
                                    : unit_normal(pxz, pyz, pzz);
  }
};

// A reducer but for what it does with the result.
template <class T>
struct NormalScatter {
  using State = Scatter;
  static constexpr int64_t channels = 1;
  View<T> values;

  OCTVOX_HD void add(State& state, int64_t row, int64_t) const {
    const VectorSum unit = unit_normal(values(row, 0), values(row, 1), values(row, 2));
    state.merge(Scatter::of(unit.sums[0], unit.sums[1], unit.sums[2]));
  }
};

// Runs after MeanNormal, and replaces the means of incoherent voxels.
template <class T>
struct DominantAxis : NormalScatter<T> {
  T* normals;
  const T* coherence;
  double least_coherence;

  OCTVOX_HD bool wants(int64_t voxel) const { return coherence[voxel] < least_coherence; }

  OCTVOX_HD void finish(const Scatter& state, int64_t voxel, int64_t) const {
    if (state.trace() == 0) return;
    const VectorSum axis = state.dominant_axis();
    T* normal = normals + 3 * voxel;
    double along_mean = 0;
    for (int a = 0; a < 3; ++a) along_mean += axis.sums[a] * normal[a];
    // A mean at right angles to the axis gives no sign, so rounding must not pick one.
    const double sign = along_mean < -1e-6 ? -1 : 1;
    for (int a = 0; a < 3; ++a) normal[a] = static_cast<T>(sign * axis.sums[a]);
  }
};

}  // namespace octvox
