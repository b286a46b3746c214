// Areas and volumes whose signs are exact. Each is worked out in float64, and again without any
// rounding if its terms nearly cancel.
#pragma once

#include <cmath>

#include "rules/host_device.hpp"

namespace octvox {

// A rounded result and what the rounding lost.
struct Unrounded {
  double parts[2];

  OCTVOX_HD static Unrounded sum(double a, double b) {
    const double total = a + b, from_b = total - a;
    return {{total, (a - (total - from_b)) + (b - from_b)}};
  }

  OCTVOX_HD static Unrounded product(double a, double b) { return {{a * b, fma(a, b, -(a * b))}}; }
};

// A total of up to `most_terms`, kept as ascending parts whose bits do not overlap.
template <int most_terms>
class ExactTotal {
 public:
  OCTVOX_HD void add_product(const Unrounded& a, const Unrounded& b) {
    OCTVOX_NO_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (a.parts[i / 2] == 0 || b.parts[i % 2] == 0) continue;
      const Unrounded product = Unrounded::product(a.parts[i / 2], b.parts[i % 2]);
      add(product.parts[1]), add(product.parts[0]);
    }
  }

  OCTVOX_HD void add_product(const Unrounded& a, const Unrounded& b, const Unrounded& c) {
    OCTVOX_NO_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (a.parts[i / 2] == 0 || b.parts[i % 2] == 0) continue;
      add_product(Unrounded::product(a.parts[i / 2], b.parts[i % 2]), c);
    }
  }

  OCTVOX_HD double rounded() const {
    double total = 0;
    for (int i = 0; i < count_; ++i) total += parts_[i];
    return total;
  }

 private:
  OCTVOX_HD void add(double term) {
    if (term == 0) return;
    int kept = 0;
    OCTVOX_NO_UNROLL
    for (int i = 0; i < count_; ++i) {
      const Unrounded sum = Unrounded::sum(term, parts_[i]);
      if (sum.parts[1] != 0) parts_[kept++] = sum.parts[1];
      term = sum.parts[0];
    }
    if (term != 0) parts_[kept++] = term;
    count_ = kept;
  }

  double parts_[most_terms];
  int count_ = 0;
};

struct Point2 {
  double u, v;
};

struct Point3 {
  double at[3];

  OCTVOX_HD double operator[](int axis) const { return at[axis]; }

  // As seen down an axis, from its positive end.
  OCTVOX_HD Point2 along(int axis) const { return {at[(axis + 1) % 3], at[(axis + 2) % 3]}; }
};

OCTVOX_HD OCTVOX_RARE inline double exact_area(Point2 a, Point2 b, Point2 c) {
  ExactTotal<16> total;
  total.add_product(Unrounded::sum(b.u, -a.u), Unrounded::sum(c.v, -a.v));
  total.add_product(Unrounded::sum(a.v, -b.v), Unrounded::sum(c.u, -a.u));
  return total.rounded();
}

// Twice the area, to ten digits or more, and positive if c is to the left of a to b.
OCTVOX_HD inline double signed_area(Point2 a, Point2 b, Point2 c) {
  const double left = (b.u - a.u) * (c.v - a.v), right = (b.v - a.v) * (c.u - a.u);
  const bool is_clear = fabs(left - right) >= 0x1p-14 * (fabs(left) + fabs(right));
  return is_clear ? left - right : exact_area(a, b, c);
}

OCTVOX_HD OCTVOX_RARE inline double exact_volume(const Point3& a, const Point3& b, const Point3& c,
                                                 const Point3& d) {
  ExactTotal<192> total;
  OCTVOX_NO_UNROLL
  for (int w = 0; w < 3; ++w) {
    const int u = (w + 1) % 3, v = (w + 2) % 3;
    const Unrounded height = Unrounded::sum(d[w], -a[w]);
    total.add_product(Unrounded::sum(b[u], -a[u]), Unrounded::sum(c[v], -a[v]), height);
    total.add_product(Unrounded::sum(a[v], -b[v]), Unrounded::sum(c[u], -a[u]), height);
  }
  return total.rounded();
}

// Positive if d is on the side from which a, b and c run anticlockwise.
OCTVOX_HD inline double signed_volume(const Point3& a, const Point3& b, const Point3& c,
                                      const Point3& d) {
  double volume = 0, size = 0;
  for (int w = 0; w < 3; ++w) {
    const int u = (w + 1) % 3, v = (w + 2) % 3;
    const double left = (b[u] - a[u]) * (c[v] - a[v]), right = (b[v] - a[v]) * (c[u] - a[u]);
    volume += (left - right) * (d[w] - a[w]);
    size += (fabs(left) + fabs(right)) * fabs(d[w] - a[w]);
  }
  return fabs(volume) >= 0x1p-48 * size ? volume : exact_volume(a, b, c, d);
}

}  // namespace octvox
