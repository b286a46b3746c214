// Which cell a point lies in. Every faster route must give what these functions give.
#pragma once

#include <cmath>

#include "rules/host_device.hpp"

namespace octvox {

struct LatticeAxis {
  double start, size;
  double offset;     // A whole number: the cell that counts as cell 0.
  double low, high;  // Finite, so NaN and infinity are never inside.
  int32_t cells;

  OCTVOX_HD bool contains(double value) const { return (value >= low) & (value <= high); }

  OCTVOX_HD uint64_t cell(double value) const {
    const double raw = floor((value - start) / size) - offset;
    const double clamped = lesser(greater(raw, 0.0), cells - 1.0);
    // Adding 2^52 leaves the integer in the low bits: unlike a cast, this vectorises everywhere.
    return bits_as<uint64_t>(clamped + 0x1p52) & 0x7fffffff;
  }
};

struct Lattice {
  LatticeAxis axes[3];
};

}  // namespace octvox
