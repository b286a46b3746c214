// The cells of a ray: those of its two ends, and each that holds some length of it.
//
// Every cell but the first is entered through a wall, and where that happens follows from the wall
// alone. So each axis's walls are taken on their own, and no error builds up along the way.
#pragma once

#include "rules/lattice.hpp"
#include "rules/orientation.hpp"

namespace octvox {

// A cell with its lattice's offset on.
struct WorldCell {
  int64_t at[3];

  OCTVOX_HD int64_t operator[](int axis) const { return at[axis]; }
};

class Ray {
 public:
  // Its first and last cells, which cutting moves along the line.
  WorldCell first, last;

  // The part inside the lattice. Returns false if there is none, or an end is not finite.
  OCTVOX_HD bool set(const Lattice& lattice, const Point3& start, const Point3& end) {
    const auto cell_of = [](const LatticeAxis& axis, double place) {
      return static_cast<int64_t>(floor(place)) - (place == axis.offset + axis.cells);
    };
    for (int a = 0; a < 3; ++a) {
      if ((start[a] - start[a]) + (end[a] - end[a]) != 0) return false;
      const LatticeAxis& axis = lattice.axes[a];
      from_.at[a] = axis.place(start[a]), to_.at[a] = axis.place(end[a]);
      first.at[a] = cell_of(axis, from_[a]), last.at[a] = cell_of(axis, to_[a]);
    }
    for (int a = 0; a < 3; ++a) {
      const auto low = static_cast<int64_t>(lattice.axes[a].offset);
      if (!cut(a, low, low + lattice.axes[a].cells)) return false;
    }
    return true;
  }

  OCTVOX_HD int64_t least(int a) const { return lesser(first[a], last[a]); }
  OCTVOX_HD int64_t greatest(int a) const { return greater(first[a], last[a]); }
  OCTVOX_HD int64_t walls(int a) const { return greatest(a) - least(a); }
  OCTVOX_HD int64_t most_cells() const { return 1 + walls(0) + walls(1) + walls(2); }

  // Keeps the cells from `low` up to `end` on an axis. Returns false if there are none.
  OCTVOX_HD bool cut(int a, int64_t low, int64_t end) {
    if (greatest(a) < low || least(a) >= end) return false;
    if (first[a] < low || first[a] >= end) first = cross(a, first[a] < low ? low : end).after;
    if (last[a] < low || last[a] >= end) last = cross(a, last[a] < low ? low : end).before;
    return true;
  }

  // visit(x, y, z) once for each cell, counted from `origin`, in no particular order.
  template <class Visit>
  OCTVOX_HD void walk(const WorldCell& origin, Visit visit) const {
    const auto visit_first = [&](const Ray& ray) {
      visit(ray.first[0] - origin[0], ray.first[1] - origin[1], ray.first[2] - origin[2]);
    };
    visit_first(*this);
    // A sensor at zero is on three walls. Leaving through them at once spares each ray their ties.
    Ray rest = *this;
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a)
      rest.first.at[a] -= from_.at[a] == first.at[a] && last[a] < first[a];
    if (rest.most_cells() < most_cells()) visit_first(rest);
    rest.walk_walls<0>(origin, visit), rest.walk_walls<1>(origin, visit);
    rest.walk_walls<2>(origin, visit);
  }

 private:
  struct Crossing {
    WorldCell before, after;
    bool is_shared;  // Whether a wall of an earlier axis is crossed at the same point.
  };

  // A coordinate in fixed point, from one wall of another axis to the next.
  struct Progress {
    static constexpr int fraction_bits = 31;
    int64_t value, step;
    uint32_t doubt;  // The value is too high, by less than this.

    OCTVOX_HD bool is_sure() const { return (value & ((1u << fraction_bits) - 1)) >= doubt; }
    OCTVOX_HD int64_t cell() const { return value >> fraction_bits; }
  };

  OCTVOX_HD int64_t heading(int a) const { return last[a] < first[a] ? -1 : 1; }
  OCTVOX_HD double slope(int b, int a) const { return (to_[b] - from_[b]) / (to_[a] - from_[a]); }

  // Coordinate b at a wall of axis a, to within the error.
  OCTVOX_HD double estimate(int b, int a, int64_t wall) const {
    return from_[b] + (wall - from_[a]) * slope(b, a);
  }

  OCTVOX_HD double error(int b) const { return 0x1p-49 * (fabs(from_[b]) + fabs(to_[b])); }

  OCTVOX_HD Crossing cross(int a, int64_t wall) const {
    Crossing crossing{first, first, false};
    OCTVOX_UNROLL
    for (int b = 0; b < 3; ++b) {
      int64_t beside = wall;  // The cell on b or, if a wall of b is crossed too, that wall.
      bool is_crossed = b == a;
      if (b != a) {
        if (walls(b) == 0) continue;
        const double place = estimate(b, a, wall), nearest = rint(place);
        double beyond = place - nearest;
        if (fabs(beyond) <= error(b)) {
          beyond = heading(a) * -signed_area({from_[a], from_[b]}, {to_[a], to_[b]},
                                             {static_cast<double>(wall), nearest});
        }
        beside = static_cast<int64_t>(nearest) - (beyond < 0);
        is_crossed = beyond == 0 && beside > least(b) && beside <= greatest(b);
        beside = lesser(beside, greatest(b));
        crossing.is_shared |= is_crossed && b < a;
      }
      crossing.before.at[b] = beside - (is_crossed && heading(b) > 0);
      crossing.after.at[b] = beside - (is_crossed && heading(b) < 0);
    }
    return crossing;
  }

  OCTVOX_HD OCTVOX_RARE Crossing cross_in_doubt(int a, int64_t wall) const {
    return cross(a, wall);
  }

  OCTVOX_HD Progress progress(int b, int a, int64_t wall, int64_t origin) const {
    constexpr double one = int64_t{1} << Progress::fraction_bits;
    const int64_t base = (least(b) - origin) << Progress::fraction_bits;
    if (walls(b) == 0) return {base, 0, 0};
    // A slope too steep to hold is never used: the ray leaves before a second wall.
    const double step = lesser(greater(heading(a) * slope(b, a), -one), one);
    const int64_t margin =
        static_cast<int64_t>((error(b) + 0x1p-50 * walls(b)) * one) + walls(a) + 2;
    return {base + static_cast<int64_t>((estimate(b, a, wall) - least(b)) * one) + margin,
            static_cast<int64_t>(step * one),
            static_cast<uint32_t>(lesser<int64_t>(2 * margin + 1, UINT32_MAX))};
  }

  template <int a, class Visit>
  OCTVOX_HD void walk_walls(const WorldCell& origin, Visit& visit) const {
    if (walls(a) == 0) return;
    constexpr int b = (a + 1) % 3, c = (a + 2) % 3;
    const int64_t step = heading(a), to_wall = step < 0, stop = last[a] - origin[a];
    Progress along_b = progress(b, a, first[a] + step + to_wall, origin[b]);
    Progress along_c = progress(c, a, first[a] + step + to_wall, origin[c]);
    int64_t cell[3];
    cell[a] = first[a] - origin[a];
    do {
      cell[a] += step, cell[b] = along_b.cell(), cell[c] = along_c.cell();
      if (along_b.is_sure() && along_c.is_sure()) [[likely]] {
        visit(cell[0], cell[1], cell[2]);
      } else if (const Crossing exact = cross_in_doubt(a, origin[a] + cell[a] + to_wall);
                 !exact.is_shared) {
        visit(exact.after[0] - origin[0], exact.after[1] - origin[1], exact.after[2] - origin[2]);
      }
      along_b.value += along_b.step, along_c.value += along_c.step;
    } while (cell[a] != stop);
  }

  Point3 from_, to_;  // Places on the lattice.
};

}  // namespace octvox
