// The most frequent value, found on ordinals so that one routine serves every type.
#pragma once

#include "rules/reducers.hpp"

namespace octvox {

inline constexpr uint64_t sign_bit = uint64_t{1} << 63;

// Ordinals sort as their values do. Both zeros share one, and every NaN gets this one.
inline constexpr uint64_t nan_ordinal = ~uint64_t{0};

template <class T>
OCTVOX_HD uint64_t to_ordinal(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = bits_as<uint64_t>(value + 0.0);
    return is_nan(value) ? nan_ordinal : bits & sign_bit ? ~bits : bits | sign_bit;
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? sign_bit : 0);
  }
}

template <class T>
OCTVOX_HD T from_ordinal(uint64_t ordinal) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(bits_as<double>(ordinal & sign_bit ? ordinal ^ sign_bit : ~ordinal));
  } else {
    return static_cast<T>(ordinal ^ (std::is_signed_v<T> ? sign_bit : 0));
  }
}

struct OrdinalRange {
  uint64_t least = ~uint64_t{0}, greatest = 0;

  OCTVOX_HD void merge(const OrdinalRange& other) {
    least = lesser(least, other.least);
    greatest = greater(greatest, other.greatest);
  }
};

// The longest run in a stretch of sorted ordinals; the earliest on a tie.
struct LongestRun {
  struct Run {
    uint64_t ordinal = nan_ordinal;
    int64_t length = 0;
  };
  Run first, last, longest;

  OCTVOX_HD void merge(const LongestRun& later) {
    if (later.first.length == 0) return;
    const bool continues = last.ordinal == later.first.ordinal;
    const Run joined{later.first.ordinal, later.first.length + (continues ? last.length : 0)};
    if (first.length == 0 || first.ordinal == joined.ordinal) first = joined;
    last = later.last.ordinal == joined.ordinal ? joined : later.last;
    if (joined.length > longest.length) longest = joined;
    if (later.longest.length > longest.length) longest = later.longest;
  }
};

// Reads ordinals that are sorted within each voxel, and writes every `stride`-th result.
template <class T>
struct SortedMode {
  using State = LongestRun;
  static constexpr int64_t channels = 1;
  View<uint64_t> values;
  T* out;
  int64_t stride;

  OCTVOX_HD void add(State& state, int64_t position, int64_t) const {
    const LongestRun::Run one{values(position, 0), 1};
    if (!is_nan(from_ordinal<T>(one.ordinal))) state.merge({one, one, one});
  }

  OCTVOX_HD void finish(const State& state, int64_t voxel, int64_t) const {
    out[voxel * stride] = from_ordinal<T>(state.longest.ordinal);
  }
};

}  // namespace octvox
