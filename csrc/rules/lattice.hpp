// Which cell a point lies in. Every faster route must give what these functions give.
#pragma once

#include <cmath>

#include "rules/host_device.hpp"

namespace octvox {

// Converts a whole number from 0 up to 2^52. Anything else, NaN included, gives 2^52 or more.
// Unlike a cast, this is always defined, and vectorises on every processor.
OCTVOX_HD inline uint64_t as_integer(double whole) {
  return bits_as<uint64_t>(whole + 0x1p52) ^ bits_as<uint64_t>(0x1p52);
}

struct LatticeAxis {
  double start, size;
  double offset;     // A whole number: the cell that counts as cell 0.
  double low, high;  // Finite, so NaN and infinity are never inside.
  int32_t cells;

  OCTVOX_HD bool contains(double value) const { return (value >= low) & (value <= high); }

  OCTVOX_HD double unclamped_cell(double value) const {
    return floor((value - start) / size) - offset;
  }

  OCTVOX_HD uint64_t cell(double value) const {
    return as_integer(lesser(greater(unclamped_cell(value), 0.0), cells - 1.0));
  }

  // A value in units of cells, with the offset still on, since taking it off would round.
  // Nothing inside is rounded to outside, and no product of three places underflows.
  OCTVOX_HD double place(double value) const {
    double quotient = (value - start) / size;
    if (contains(value)) quotient = lesser(quotient, offset + cells);
    if (contains(value)) quotient = greater(quotient, offset);
    const bool is_tiny = (quotient != 0) & (fabs(quotient) < 0x1p-200);
    return is_tiny ? copysign(0x1p-200, quotient) : quotient;
  }
};

struct Lattice {
  LatticeAxis axes[3];

  OCTVOX_HD bool contains(double x, double y, double z) const {
    const bool has_x = axes[0].contains(x), has_y = axes[1].contains(y),
               has_z = axes[2].contains(z);
    return has_x & has_y & has_z;
  }
};

}  // namespace octvox
