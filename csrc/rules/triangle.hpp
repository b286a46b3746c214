// What a triangle meets. Every faster route must give what these functions give.
#pragma once

#include "rules/box.hpp"
#include "rules/orientation.hpp"

namespace octvox {

struct Triangle {
  Point3 corners[3];

  OCTVOX_HD const Point3& operator[](int corner) const { return corners[corner]; }

  OCTVOX_HD double least(int a) const {
    return lesser(lesser(corners[0][a], corners[1][a]), corners[2][a]);
  }

  OCTVOX_HD double greatest(int a) const {
    return greater(greater(corners[0][a], corners[1][a]), corners[2][a]);
  }

  OCTVOX_HD bool is_finite() const {
    const auto zero = [&](int i) {
      return Box::zero_if_finite(corners[i][0], corners[i][1], corners[i][2]);
    };
    return zero(0) + zero(1) + zero(2) == 0;
  }

  // By the right-hand rule, and twice the area long.
  OCTVOX_HD Point3 normal() const {
    const auto [p, q, r] = corners;
    Point3 cross;
    for (int w = 0; w < 3; ++w) {
      const int u = (w + 1) % 3, v = (w + 2) % 3;
      cross.at[w] = (q[u] - p[u]) * (r[v] - p[v]) - (q[v] - p[v]) * (r[u] - p[u]);
    }
    return cross;
  }
};

// Whether a triangle shares a point with a closed cube that its bounding box does. Only an edge
// seen down an axis, or the plane, can then separate them. Holds for no area too.
OCTVOX_HD OCTVOX_RARE inline bool touches(const Triangle& triangle, const Point3& low,
                                          double side) {
  Point3 front, back;  // The cube's corners that are farthest along the normal, and against it.
  OCTVOX_NO_UNROLL
  for (int a = 0; a < 3; ++a) {
    const Point2 seen[3] = {triangle[0].along(a), triangle[1].along(a), triangle[2].along(a)};
    const double inward = signed_area(seen[0], seen[1], seen[2]) < 0 ? -1 : 1;
    OCTVOX_NO_UNROLL
    for (int edge = 0; edge < 3; ++edge) {
      const Point2 p = seen[edge], q = seen[(edge + 1) % 3];
      Point2 innermost = low.along(a);
      if (inward * (q.v - p.v) < 0) innermost.u += side;
      if (inward * (q.u - p.u) > 0) innermost.v += side;
      if (inward * signed_area(p, q, innermost) < 0) return false;
    }
    front.at[a] = inward > 0 ? low[a] + side : low[a];
    back.at[a] = inward > 0 ? low[a] : low[a] + side;
  }
  const auto [p, q, r] = triangle.corners;
  return signed_volume(p, q, r, front) >= 0 && signed_volume(p, q, r, back) <= 0;
}

// Where a line along an axis passes through a triangle, or NaN. The line counts as moved a little
// along u, and far less along v, so that it never meets an edge.
OCTVOX_HD inline double crossing(const Triangle& triangle, int axis, Point2 line) {
  double weighted = 0, weights = 0;
  int lefts = 0, rights = 0;
  for (int i = 0; i < 3; ++i) {
    const Point2 p = triangle[(i + 1) % 3].along(axis), q = triangle[(i + 2) % 3].along(axis);
    const double area = signed_area(p, q, line);
    const double side = area != 0 ? area : p.v != q.v ? p.v - q.v : q.u - p.u;
    lefts += side > 0, rights += side < 0;
    weighted += area * (triangle[i][axis] - triangle[0][axis]), weights += area;
  }
  return lefts == 3 || rights == 3 ? triangle[0][axis] + weighted / weights : NAN;
}

}  // namespace octvox
