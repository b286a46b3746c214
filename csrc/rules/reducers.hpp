// How the rows of a voxel become one value. A reducer has
//   values, channels           what it reads, and how many independent results a voxel has
//   State                      empty when default-constructed; merge() appends a later stretch
//   add(state, row, channel)   called in an order that depends on the data alone
//   finish(state, voxel, channel)
// and, if it skips some voxels, wants(voxel).
#pragma once

#include <cmath>
#include <limits>

#include "rules/array.hpp"

namespace octvox {

template <class Reducer>
constexpr bool is_selective = requires(const Reducer& reducer) { reducer.wants(0); };

template <class Reducer>
OCTVOX_HD bool is_wanted(const Reducer& reducer, [[maybe_unused]] int64_t voxel) {
  if constexpr (is_selective<Reducer>) {
    return reducer.wants(voxel);
  } else {
    return true;
  }
}

// The sum of some 3-vectors, then how many there were. A reducer with this state also has
// term(x, y, z), which is what one row adds.
struct VectorSum {
  double sums[4] = {};

  OCTVOX_HD void merge(const VectorSum& later) {
    for (int i = 0; i < 4; ++i) sums[i] += later.sums[i];
  }
};

template <class T>
struct Centroid {
  using State = VectorSum;
  static constexpr int64_t channels = 1;
  View<T> values;
  T* out;

  OCTVOX_HD static VectorSum term(T x, T y, T z) { return {{x, y, z, 1.0}}; }

  OCTVOX_HD void add(State& state, int64_t row, int64_t) const {
    state.merge(term(values(row, 0), values(row, 1), values(row, 2)));
  }

  OCTVOX_HD void finish(const State& state, int64_t voxel, int64_t) const {
    for (int a = 0; a < 3; ++a) out[3 * voxel + a] = static_cast<T>(state.sums[a] / state.sums[3]);
  }
};

// One channel of a feature, folded by a statistic below. NaN values never reach the statistic.
template <class T, class Statistic>
struct FeatureReducer {
  using State = Statistic;
  using Result = typename Statistic::Result;
  View<T> values;
  int64_t channels;
  Result* out;

  OCTVOX_HD void add(State& state, int64_t row, int64_t channel) const {
    const T value = values(row, channel);
    if (is_nan(value)) return;
    if constexpr (requires { state.row; }) {
      state.merge({value, static_cast<int32_t>(row)});
    } else {
      state.merge(State::of(value));
    }
  }

  OCTVOX_HD void finish(const State& state, int64_t voxel, int64_t channel) const {
    out[voxel * channels + channel] = state.result();
  }
};

template <class T>
struct Mean {
  using Result = std::conditional_t<std::is_floating_point_v<T>, T, double>;
  double total = 0, count = 0;

  OCTVOX_HD static Mean of(T value) { return {static_cast<double>(value), 1}; }
  OCTVOX_HD void merge(const Mean& later) { total += later.total, count += later.count; }
  OCTVOX_HD Result result() const { return static_cast<Result>(total / count); }
};

// Integer totals wrap, so they are right whenever the final sum fits in int64.
template <class T>
struct Sum {
  using Result = std::conditional_t<std::is_floating_point_v<T>, T, int64_t>;
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, uint64_t>;
  Total total = 0;

  OCTVOX_HD static Sum of(T value) { return {static_cast<Total>(value)}; }
  OCTVOX_HD void merge(const Sum& later) { total += later.total; }
  OCTVOX_HD Result result() const { return static_cast<Result>(total); }
};

// What a voxel with only NaN values gets. Integer voxels always have a value.
template <class T>
OCTVOX_HD T missing() {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(NAN);
  } else {
    return 0;
  }
}

template <class T>
inline constexpr T top_of = std::is_floating_point_v<T> ? std::numeric_limits<T>::infinity()
                                                        : std::numeric_limits<T>::max();

template <class T>
inline constexpr T bottom_of =
    std::is_floating_point_v<T> ? -top_of<T> : std::numeric_limits<T>::lowest();

enum class Choice { least, greatest };

template <class T, Choice choice>
struct Chosen {
  using Result = T;
  T value = choice == Choice::least ? top_of<T> : bottom_of<T>;
  bool found = false;

  OCTVOX_HD static Chosen of(T value) { return {value, true}; }

  OCTVOX_HD void merge(const Chosen& later) {
    if constexpr (choice == Choice::least) value = lesser(later.value, value);
    if constexpr (choice == Choice::greatest) value = greater(later.value, value);
    found |= later.found;
  }

  OCTVOX_HD Result result() const { return found ? value : missing<T>(); }
};

// Goes by row, because the children of a tree's node are not merged in row order.
template <class T>
struct First {
  using Result = T;
  T value = missing<T>();
  int32_t row = INT32_MAX;

  OCTVOX_HD void merge(const First& other) {
    value = other.row < row ? other.value : value;
    row = lesser(other.row, row);
  }

  OCTVOX_HD Result result() const { return value; }
};

}  // namespace octvox
