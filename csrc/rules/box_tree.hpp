// Points in a spatial order, the tree of boxes over them, and the one way to measure distance.
#pragma once

#include "rules/host_device.hpp"

namespace octvox {

// Every step rounds monotonically, so a box is never farther than a point inside it.
// This and gap() serve numbers and SIMD vectors alike.
template <class T>
OCTVOX_HD T squared_length(T x, T y, T z) {
  return (x * x + y * y) + z * z;
}

// How far apart two intervals are, or zero if they meet.
template <class T>
OCTVOX_HD T gap(T low, T high, T other_low, T other_high) {
#ifdef __CUDA_ARCH__
  return fmax(fmax(low - other_high, other_low - high), T{});  // Half the instructions there.
#else
  return greater(greater(low - other_high, other_low - high), T{});
#endif
}

// From a point to the box whose sides are low_of(axis) and high_of(axis).
template <class T, class LowOf, class HighOf>
OCTVOX_HD T squared_to_box(const T* point, LowOf low_of, HighOf high_of) {
  T gaps[3];
  for (int a = 0; a < 3; ++a) gaps[a] = gap<T>(low_of(a), high_of(a), point[a], point[a]);
  return squared_length(gaps[0], gaps[1], gaps[2]);
}

// The finite points come first, by axis. `rows` goes on past them with the other rows.
template <class T>
struct OrderedPoints {
  static constexpr int64_t padding = 16;  // Zeros after each axis, so that a vector may overrun.

  const T* coordinates;
  const int32_t* rows;
  int64_t count, row_count;

  OCTVOX_HD const T* axis(int a) const { return coordinates + a * (count + padding); }

  OCTVOX_HD T squared_distance(int64_t position, const T* to) const {
    return squared_length(axis(0)[position] - to[0], axis(1)[position] - to[1],
                          axis(2)[position] - to[2]);
  }
};

// Nodes are numbered level by level: the leaves first, and last the root, which is no leaf.
// Each holds those from begin() up to end(): a leaf positions, and any other node its children.
template <class T>
struct BoxTree {
  static constexpr int fan_out = 16;
  static constexpr int most_levels = 20;  // Each has at most a third of the nodes below it.

  OrderedPoints<T> points;
  const T* boxes;        // Six rows of `nodes` values, each padded with fan_out zeros.
  const int32_t* links;  // Three such rows.
  int32_t leaves, nodes;

  OCTVOX_HD int64_t stride() const { return nodes + fan_out; }
  OCTVOX_HD int32_t root() const { return nodes - 1; }
  OCTVOX_HD const T* low(int a) const { return boxes + a * stride(); }
  OCTVOX_HD const T* high(int a) const { return boxes + (3 + a) * stride(); }
  OCTVOX_HD const int32_t* begins() const { return links; }
  OCTVOX_HD const int32_t* ends() const { return links + stride(); }
  OCTVOX_HD int32_t begin(int32_t node) const { return begins()[node]; }
  OCTVOX_HD int32_t end(int32_t node) const { return ends()[node]; }
  OCTVOX_HD const int32_t* least_rows() const { return links + 2 * stride(); }

  OCTVOX_HD T squared_distance(int32_t node, const T* to) const {
    return squared_to_box(
        to, [&](int a) { return low(a)[node]; }, [&](int a) { return high(a)[node]; });
  }
};

}  // namespace octvox
