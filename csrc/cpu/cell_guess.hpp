// Cells of a small grid without division, for points that are clear of every wall.
#pragma once

#include <cmath>
#include <optional>

#include "rules/cell_key.hpp"

namespace octvox::cpu {

// Finds a position in float32 and adds 2^b, where 2^b is at least the number of cells. The
// mantissa then holds the position in fixed point, in units of u = 2^(b - 23) cells.
//
// The position is off by under 3.4u: four roundings of 2^-24 on a value under 2^b + 1/8 make
// 2.3u, the two in adding 2^b make u, and the exact formula's own error is far smaller. A point
// more than `margin` units from every wall is therefore in the cell that the formula gives.
template <class T>
class CellGuess {
 public:
  static std::optional<CellGuess> of(const CellKeys& keys) {
    CellGuess guess;
    int cell_bits = 0;
    for (const LatticeAxis& axis : keys.lattice.axes) {
      cell_bits = greater(cell_bits, KeyLayout::bits_of(axis));
    }
    if (cell_bits > 8) return std::nullopt;  // Too many points would be near a wall.
    guess.fraction_bits_ = 23 - cell_bits;
    const double base = 1 << cell_bits, units = 1 << guess.fraction_bits_;
    guess.base_bits_ = bits_as<uint32_t>(static_cast<float>(base));

    for (int a = 0; a < 3; ++a) {
      const LatticeAxis& axis = keys.lattice.axes[a];
      const double corner = axis.start + axis.offset * axis.size;
      if (!(axis.size > 1e-30 && axis.size < 1e30 && std::fabs(corner) < 1e30)) return std::nullopt;
      const T origin = static_cast<T>(corner);
      const double bias = (origin - corner) / axis.size;
      const double reach = lesser<double>(axis.cells, (axis.high - corner) / axis.size);
      const bool starts_inside = (axis.low - corner) / axis.size < 0.25 / units;
      if (std::fabs(bias) > 0.125 || std::fabs(axis.offset) > 0x1p24 || !starts_inside ||
          !(reach * units > 1)) {
        return std::nullopt;
      }
      guess.axes_[a] = {origin, static_cast<float>(1 / axis.size),
                        static_cast<float>(base + bias + margin / units),
                        static_cast<uint32_t>(reach * units), keys.layout.shift[a]};
    }
    return guess;
  }

  // Writes the keys, and says whether every one of them is certain.
  bool fill(const T* x, const T* y, const T* z, int64_t count, uint32_t* __restrict out) const {
    const uint32_t fraction_mask = (1u << fraction_bits_) - 1;
    uint32_t nearest_wall = ~0u, far_x = 0, far_y = 0, far_z = 0;
    const auto key_part = [&](const Axis& axis, T value, uint32_t& farthest) {
      const float position = static_cast<float>(value - axis.origin) * axis.scale + axis.shift;
      // Wraps to a huge number for a point before the grid, and is huge for NaN and infinity.
      const uint32_t fixed = bits_as<uint32_t>(position) - base_bits_;
      farthest = greater(farthest, fixed);
      nearest_wall = lesser(nearest_wall, fixed & fraction_mask);
      return fixed >> fraction_bits_ << axis.key_shift;
    };
    for (int64_t i = 0; i < count; ++i) {
      out[i] = key_part(axes_[0], x[i], far_x) | key_part(axes_[1], y[i], far_y) |
               key_part(axes_[2], z[i], far_z);
    }
    return nearest_wall >= 2 * margin && far_x < axes_[0].limit && far_y < axes_[1].limit &&
           far_z < axes_[2].limit;
  }

 private:
  // Positions are moved up by the margin, so that one test covers both sides of a wall.
  static constexpr uint32_t margin = 4;

  struct Axis {
    T origin;
    float scale, shift;
    uint32_t limit;
    int key_shift;
  };

  Axis axes_[3];
  int fraction_bits_;
  uint32_t base_bits_;
};

}  // namespace octvox::cpu
