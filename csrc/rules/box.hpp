#pragma once

#include <cmath>

#include "rules/host_device.hpp"

namespace octvox {

// The bounding box of the finite rows. With none, low is above high.
struct Box {
  double low[3] = {INFINITY, INFINITY, INFINITY};
  double high[3] = {-INFINITY, -INFINITY, -INFINITY};

  // x - x is 0 for a finite x and NaN otherwise. Serves numbers and SIMD vectors alike.
  template <class T>
  OCTVOX_HD static T zero_if_finite(T x, T y, T z) {
    return (x - x) + (y - y) + (z - z);
  }

  OCTVOX_HD static Box around(double x, double y, double z) {
    return zero_if_finite(x, y, z) == 0 ? Box{{x, y, z}, {x, y, z}} : Box{};
  }

  OCTVOX_HD double longest_side() const {
    return greater(greater(high[0] - low[0], high[1] - low[1]), high[2] - low[2]);
  }

  OCTVOX_HD void merge(const Box& other) {
    for (int a = 0; a < 3; ++a) {
      low[a] = lesser(low[a], other.low[a]);
      high[a] = greater(high[a], other.high[a]);
    }
  }
};

}  // namespace octvox
