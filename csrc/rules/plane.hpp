// The plane that fits some points best.
#pragma once

#include "rules/normals.hpp"

namespace octvox {

OCTVOX_HD inline double dot(const double* a, const double* b) {
  return (a[0] * b[0] + a[1] * b[1]) + a[2] * b[2];
}

// Sums over offsets from any one nearby point, which keep their digits at survey coordinates.
struct Moments {
  VectorSum offsets;
  Scatter products;

  OCTVOX_HD static Moments of(double x, double y, double z) {
    return {{{x, y, z, 1.0}}, Scatter::of(x, y, z)};
  }

  OCTVOX_HD void merge(const Moments& later) {
    offsets.merge(later.offsets), products.merge(later.products);
  }

  OCTVOX_HD double mean(int axis) const { return offsets.sums[axis] / offsets.sums[3]; }

  OCTVOX_HD Scatter covariance() const {
    const double share = 1 / offsets.sums[3];
    const auto [x, y, z, count] = offsets.sums;
    Scatter result = products;
    result.merge(Scatter::of(x, y, z).scaled(-share));
    return result.scaled(share);
  }
};

// The most by which rounding to T can have moved a value.
template <class T>
OCTVOX_HD double rounding_of(double value) {
  const double power_of_two = bits_as<double>(bits_as<uint64_t>(value) & uint64_t{0x7ff} << 52);
  return power_of_two * (sizeof(T) == 4 ? 0x1p-24 : 0x1p-53);
}

// The variance that rounding alone could give points near (x, y, z), on the axes where they vary.
template <class T>
OCTVOX_HD double rounding_variance(const Scatter& covariance, double x, double y, double z) {
  const double dx = covariance.xx > 0 ? rounding_of<T>(x) : 0,
               dy = covariance.yy > 0 ? rounding_of<T>(y) : 0,
               dz = covariance.zz > 0 ? rounding_of<T>(z) : 0;
  return (dx * dx + dy * dy) + dz * dz;
}

// The cofactors of a covariance, whose dominant axis is its axis of least variance: the normal.
struct PlaneFit {
  Scatter cofactors;
  bool has_plane;  // Not if the points are as good as on one line.

  OCTVOX_HD static PlaneFit of(const Scatter& covariance, double noise_variance) {
    const double scale = 1 / covariance.trace();
    const auto [xx, yy, zz, xy, xz, yz] = covariance.scaled(scale);
    const Scatter cofactors{yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy,
                            xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz};
    // Near a line, their trace is the variance across it over the variance along it.
    const double least = greater(1e-10, lesser(noise_variance * scale, 0.1));
    return {cofactors, cofactors.trace() > least};
  }

  // Of unit length with its largest part positive, or zeros.
  OCTVOX_HD VectorSum normal() const { return has_plane ? cofactors.dominant_axis() : VectorSum{}; }
};

}  // namespace octvox
