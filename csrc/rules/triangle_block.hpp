// Which cubes of a 4 x 4 x 4 block a triangle touches, as bit 16x + 4y + z of a word.
//
// All are tested at once in float64, in a loop that vectorises, and the few that come within
// rounding of a tie go to the exact test.
#pragma once

#include "rules/triangle.hpp"

namespace octvox {

// The cubes with x under counts[0], and so on.
OCTVOX_HD inline uint64_t block_corner(const int counts[3]) {
  const uint64_t column = (1u << counts[2]) - 1;
  const uint64_t layer = column * 0x1111 & ((1u << 4 * counts[1]) - 1);
  return layer * 0x0001000100010001 & ~uint64_t{0} >> (64 - 16 * counts[0]);
}

// A direction, scaled so that it separates the triangle from the cube at (x, y, z) where
// |weights . (x, y, z) + bias| is over 1.
template <int dimensions>
struct Separator {
  double weights[dimensions], bias;
};

struct BlockTest {
  Separator<2> edges[3][3];  // By the axis that they are seen down.
  Separator<3> plane;
  double edge_error, plane_error;

  OCTVOX_HD BlockTest(const Triangle& triangle, const Point3& low, double side) {
    const double shrink = 1 / side;
    double from[3][3], step[3][3], extent = 4, longest = 0;  // The first cube's centre is at 0.
    OCTVOX_UNROLL
    for (int i = 0; i < 9; ++i) {
      const int corner = i / 3, a = i % 3;
      from[corner][a] = (triangle[corner][a] - low[a]) * shrink - 0.5;
      step[corner][a] = (triangle[(corner + 1) % 3][a] - triangle[corner][a]) * shrink;
      extent = greater(extent, fabs(from[corner][a]));
      longest = greater(longest, fabs(step[corner][a]));
    }
    edge_error = 0x1p-44 * extent;

    double normal[3], breadth = 0;
    OCTVOX_UNROLL
    for (int i = 0; i < 9; ++i) {
      const int a = i / 3, edge = i % 3, u = (a + 1) % 3, v = (a + 2) % 3;
      const double du = step[edge][u], dv = step[edge][v];
      const double height = du * step[(edge + 1) % 3][v] - dv * step[(edge + 1) % 3][u];
      // An edge along a wall says no more than the bounding box does, and would tie.
      const double scale = du * dv == 0 ? 0 : 2 / (fabs(du) + fabs(dv) + fabs(height));
      const double middle = du * from[edge][v] - dv * from[edge][u] + height / 2;
      edges[a][edge] = {{-dv * scale, du * scale}, -middle * scale};
      if (edge == 0) normal[a] = height, breadth += fabs(height);
    }

    // Nor does a plane along a wall, and two corners in one place have none.
    bool is_needless = false;
    OCTVOX_UNROLL
    for (int i = 0; i < 3; ++i) {
      is_needless |= (step[0][i] == 0) & (step[1][i] == 0);
      is_needless |= (step[i][0] == 0) & (step[i][1] == 0) & (step[i][2] == 0);
    }
    const double scale = is_needless ? 0 : 2 / greater(breadth, 0x1p-600);
    const double middle = normal[0] * from[0][0] + normal[1] * from[0][1] + normal[2] * from[0][2];
    plane = {{normal[0] * scale, normal[1] * scale, normal[2] * scale}, -middle * scale};
    plane_error = edge_error * longest * longest * scale;
  }

  // The cubes that are apart from the triangle for certain, and those that may be.
  OCTVOX_HD void find_apart(uint64_t& surely, uint64_t& perhaps) const {
    uint64_t sure = 0, unsure = 0;
    const auto note = [&](double distance, double error, uint64_t cubes) {
      sure |= distance > 1 + error ? cubes : 0;
      unsure |= distance > 1 - error ? cubes : 0;
    };
    for (uint64_t pair = 0; pair < 16; ++pair) {
      const uint64_t i = pair >> 2, j = pair & 3, one = 1;
      const double u = bits_as<double>(i | 0x4330000000000000) - 0x1p52;
      const double v = bits_as<double>(j | 0x4330000000000000) - 0x1p52;
      const uint64_t rods[3] = {uint64_t{0x0001000100010001} << pair,
                                uint64_t{0x1111} << (16 * j + i), uint64_t{0xf} << 4 * pair};
      OCTVOX_UNROLL
      for (int a = 0; a < 3; ++a) {
        const auto distance = [&](const Separator<2>& edge) {
          return fabs(edge.weights[0] * u + edge.weights[1] * v + edge.bias);
        };
        note(greater(greater(distance(edges[a][0]), distance(edges[a][1])), distance(edges[a][2])),
             edge_error, rods[a]);
      }
      const double in_layer = plane.weights[1] * u + plane.weights[2] * v + plane.bias;
      OCTVOX_UNROLL
      for (int x = 0; x < 4; ++x) {
        note(fabs(in_layer + plane.weights[0] * x), plane_error, one << 16 * x << pair);
      }
    }
    surely = sure, perhaps = unsure;
  }
};

// `candidates` all meet the triangle's bounding box. `side` is a power of two.
OCTVOX_HD inline uint64_t touched_cubes(const Triangle& triangle, const Point3& low, double side,
                                        uint64_t candidates) {
  uint64_t surely, perhaps;
  BlockTest(triangle, low, side).find_apart(surely, perhaps);
  uint64_t touched = candidates & ~perhaps;
  for_each_bit(candidates & perhaps & ~surely, [&](int bit) {
    const Point3 corner{
        {low[0] + side * (bit >> 4), low[1] + side * (bit >> 2 & 3), low[2] + side * (bit & 3)}};
    touched |= uint64_t{touches(triangle, corner, side)} << bit;
  });
  return touched;
}

}  // namespace octvox
