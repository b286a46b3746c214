// Which cubes of a 4 x 4 x 4 block a triangle touches, as bit 16x + 4y + z of a word.
//
// The separating axes are tried in float64, for several triangles side by side in loops that
// vectorise. The few cubes that come within rounding of a tie go to the exact test.
#pragma once

#include "rules/triangle.hpp"

namespace octvox {

// The cubes with x under counts[0], and so on.
OCTVOX_HD inline uint64_t block_corner(const int counts[3]) {
  const uint64_t column = (1u << counts[2]) - 1;
  const uint64_t layer = column * 0x1111 & ((1u << 4 * counts[1]) - 1);
  return layer * 0x0001000100010001 & ~uint64_t{0} >> (64 - 16 * counts[0]);
}

template <int lanes>
class BlockTests {
 public:
  // `side` is a cube's, and a power of two. The candidates are a block_corner, and all meet the
  // triangle's bounding box.
  OCTVOX_HD void set(int lane, const Triangle& triangle, const Point3& low, double side,
                     uint64_t candidates) {
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a) {
      for (int i = 0; i < 3; ++i) corners_[i][a][lane] = triangle[i][a];
      low_[a][lane] = low[a];
    }
    side_[lane] = side, candidates_[lane] = candidates;
  }

  // For the first `count` lanes.
  OCTVOX_HD void run(int count) {
    uint64_t wanted = 0;
    for (int lane = 0; lane < count; ++lane) wanted |= candidates_[lane];
    for (int lane = 0; lane < count; ++lane) prepare(lane);
    try_edges<0>(wanted, count), try_edges<1>(wanted, count), try_edges<2>(wanted, count);
    for (int column = 0; column < 16; ++column) {
      if (wanted >> 4 * column & 0xf) try_plane(column, count);
    }
  }

  OCTVOX_HD uint64_t touched(int lane) const {
    uint64_t cubes = candidates_[lane] & ~perhaps_apart_[lane];
    const uint64_t in_doubt = candidates_[lane] & perhaps_apart_[lane] & ~apart_[lane];
    if (in_doubt == 0 || only_ties(lane)) return cubes | in_doubt;
    for_each_bit(in_doubt, [&](int bit) {
      Triangle triangle;
      Point3 low;
      OCTVOX_UNROLL
      for (int a = 0; a < 3; ++a) {
        for (int i = 0; i < 3; ++i) triangle.corners[i].at[a] = corners_[i][a][lane];
        low.at[a] = low_[a][lane] + side_[lane] * (bit >> (4 - 2 * a) & 3);
      }
      cubes |= uint64_t{touches(triangle, low, side_[lane])} << bit;
    });
    return cubes;
  }

 private:
  // With corners on sixteenths of a cell, a gap is 2^-12 or more before it is scaled. Within 512
  // cells the error is under 2^-14, so whatever is in doubt is a tie, and touches.
  OCTVOX_HD bool only_ties(int lane) const {
    bool is_coarse = side_[lane] == 1;
    OCTVOX_UNROLL
    for (int n = 0; n < 9; ++n) {
      const double corner = corners_[n / 3][n % 3][lane];
      is_coarse &= (16 * corner == floor(16 * corner)) & (fabs(corner - low_[n % 3][lane]) < 512);
    }
    return is_coarse;
  }

  // Each axis is scaled so that it separates the triangle from the cube at (x, y, z) where
  // |weights . (x, y, z) + bias| is over 1.
  OCTVOX_HD void prepare(int lane) {
    const double shrink = 1 / side_[lane];
    double from[3][3], step[3][3], extent = 4, longest = 0;  // The first cube's centre is at 0.
    OCTVOX_UNROLL
    for (int n = 0; n < 9; ++n) {
      const int i = n / 3, a = n % 3;
      from[i][a] = (corners_[i][a][lane] - low_[a][lane]) * shrink - 0.5;
      step[i][a] = (corners_[(i + 1) % 3][a][lane] - corners_[i][a][lane]) * shrink;
      extent = greater(extent, fabs(from[i][a])), longest = greater(longest, fabs(step[i][a]));
    }

    double normal[3];
    OCTVOX_UNROLL
    for (int n = 0; n < 9; ++n) {
      const int a = n / 3, i = n % 3, u = (a + 1) % 3, v = (a + 2) % 3;
      const double du = step[i][u], dv = step[i][v];
      const double height = du * step[(i + 1) % 3][v] - dv * step[(i + 1) % 3][u];
      const double reciprocal = 2 / (fabs(du) + fabs(dv) + fabs(height));
      // An edge along a wall says no more than the bounding box does, and would tie.
      const double scale = du * dv == 0 ? 0 : reciprocal;
      edges_[a][i][0][lane] = -dv * scale, edges_[a][i][1][lane] = du * scale;
      edges_[a][i][2][lane] = (dv * from[i][u] - du * from[i][v] - height / 2) * scale;
      if (i == 0) normal[a] = height;
    }

    // Nor does a plane along a wall, and two corners in one place have none.
    double thinnest = INFINITY;
    OCTVOX_UNROLL
    for (int i = 0; i < 3; ++i) {
      thinnest = lesser(thinnest, fabs(step[0][i]) + fabs(step[1][i]));
      thinnest = lesser(thinnest, fabs(step[i][0]) + fabs(step[i][1]) + fabs(step[i][2]));
    }
    const double reciprocal = 2 / (fabs(normal[0]) + fabs(normal[1]) + fabs(normal[2]) + 0x1p-700);
    const double scale = thinnest == 0 ? 0 : reciprocal;
    OCTVOX_UNROLL
    for (int a = 0; a < 3; ++a) plane_[a][lane] = normal[a] * scale;
    plane_[3][lane] =
        -(normal[0] * from[0][0] + normal[1] * from[0][1] + normal[2] * from[0][2]) * scale;

    // Either is several times what rounding can do.
    edge_error_[lane] = 0x1p-44 * extent;
    plane_error_[lane] = edge_error_[lane] * longest * longest * scale;
    apart_[lane] = perhaps_apart_[lane] = 0;
  }

  // distance_of(i) is that of cube `first + i * step`, and of the three after it `along` a rod.
  template <int step, int along, class DistanceOf>
  OCTVOX_HD void note_four(int lane, int first, double error, DistanceOf distance_of) {
    constexpr uint64_t half_rod = 1 | 1 << along, rod = half_rod | half_rod << 2 * along;
    const auto beyond = [&](double limit) {
      uint64_t cubes = 0;
      OCTVOX_UNROLL
      for (int i = 0; i < 4; ++i) {
        cubes |= distance_of(i) > limit ? rod << first << i * step : 0;
      }
      return cubes;
    };
    const uint64_t apart = beyond(1 + error), perhaps_apart = beyond(1 - error);
    apart_[lane] |= apart, perhaps_apart_[lane] |= perhaps_apart;
  }

  // The edges as seen down an axis rule out whole rods of cubes along it.
  template <int a>
  OCTVOX_HD void try_edges(uint64_t wanted, int count) {
    constexpr int along = 16 >> 2 * a, u_step = 16 >> 2 * ((a + 1) % 3),
                  v_step = 16 >> 2 * ((a + 2) % 3);
    for (int u = 0; u < 4 && wanted >> u * u_step & 1; ++u) {
      for (int lane = 0; lane < count; ++lane) {
        note_four<v_step, along>(lane, u * u_step, edge_error_[lane], [&](int v) {
          const auto of_edge = [&](int i) {
            const auto& edge = edges_[a][i];
            return fabs(edge[0][lane] * u + edge[2][lane] + edge[1][lane] * v);
          };
          return greater(greater(of_edge(0), of_edge(1)), of_edge(2));
        });
      }
    }
  }

  OCTVOX_HD void try_plane(int column, int count) {
    for (int lane = 0; lane < count; ++lane) {
      const double foot =
          plane_[0][lane] * (column / 4) + plane_[1][lane] * (column % 4) + plane_[3][lane];
      note_four<1, 0>(lane, 4 * column, plane_error_[lane],
                      [&](int z) { return fabs(foot + plane_[2][lane] * z); });
    }
  }

  alignas(lanes > 1 ? 64 : 8) double corners_[3][3][lanes];
  double low_[3][lanes], side_[lanes];
  double edges_[3][3][3][lanes];  // Seen down each axis, each edge's two weights and its bias.
  double plane_[4][lanes], edge_error_[lanes], plane_error_[lanes];
  uint64_t candidates_[lanes], apart_[lanes], perhaps_apart_[lanes];
};

}  // namespace octvox
