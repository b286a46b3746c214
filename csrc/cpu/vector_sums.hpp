// Centroids and mean normals, with a row's x, y, z and count in one SIMD register.
// Rows are still added one by one and in order, so the bits are those of the plain fold.
#pragma once

#include <algorithm>

#include "cpu/shuffles.hpp"
#include "ops/executor.hpp"
#include "rules/reducers.hpp"

namespace octvox::cpu {

template <class Reducer>
concept SumsVectors = std::is_same_v<typename Reducer::State, VectorSum>;

inline constexpr int64_t window = 256;

using Sums = Vector<double, sizeof(VectorSum)>;

// What each of a window's rows adds. This form works them out first, several at a time.
template <class Reducer, class RowOf>
class Terms {
 public:
  static constexpr int64_t fetch_ahead = window;

  Terms(const Reducer& reducer, RowOf row_of, int64_t begin, int64_t length) {
    alignas(64) std::remove_cvref_t<decltype(reducer.values(0, 0))> in[3][window];
    alignas(64) double out[4][window];
    const int64_t padded = divide_up(length, 4) * 4;
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; ++i) {
      const int64_t row = row_of(begin + i);
      for (int a = 0; a < 3; ++a) in[a][i] = reducer.values(row, a);
    }
    for (int64_t i = length; i < padded; ++i) in[0][i] = in[1][i] = in[2][i] = 0;
    for (int64_t i = 0; i < padded; ++i) {
      const VectorSum term = Reducer::term(in[0][i], in[1][i], in[2][i]);
      for (int k = 0; k < 4; ++k) out[k][i] = term.sums[k];
    }
    for (int64_t i = 0; i < padded; i += 4) {
      transpose_square(&out[0][i], window, terms_ + 4 * i, 4);
    }
  }

  Sums operator[](int64_t i) const { return load<Sums>(terms_ + 4 * i); }

 private:
  alignas(64) double terms_[4 * window];
};

// A centroid's term is the row itself, and is read when needed.
template <class T, class RowOf>
class Terms<Centroid<T>, RowOf> {
 public:
  static constexpr int64_t fetch_ahead = 32;

  Terms(const Centroid<T>& reducer, RowOf row_of, int64_t begin, int64_t)
      : values_(reducer.values), row_of_(row_of), begin_(begin) {}

  Sums operator[](int64_t i) const {
    const int64_t row = row_of_(begin_ + i);
    return Sums{values_(row, 0), values_(row, 1), values_(row, 2), 1};
  }

 private:
  View<T> values_;
  RowOf row_of_;
  int64_t begin_;
};

// Reads `sums` up to a multiple of four.
template <class Reducer>
void finish_sums(const Reducer& reducer, const double* sums, int64_t first, int64_t count) {
  alignas(64) double in[4][window];
  for (int64_t s = 0; s < count; s += 4) transpose_square(sums + 4 * s, 4, &in[0][s], window);
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int64_t s = 0; s < count; ++s) {
    reducer.finish({{in[0][s], in[1][s], in[2][s], in[3][s]}}, first + s, 0);
  }
}

template <SumsVectors Reducer>
void add_to_table(const Reducer reducer, int64_t first, int64_t count, const int32_t* voxels,
                  typename Reducer::State* table) {
  for (int64_t done = 0; done < count; done += window) {
    const int64_t length = lesser(window, count - done);
    const Terms<Reducer, SamePosition> terms(reducer, {}, first + done, length);
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; ++i) {
      double* const sums = table[voxels[done + i]].sums;
      store(sums, load<Sums>(sums) + terms[i]);
    }
  }
}

// Adds up runs of terms, one run to a slot, with no branch on where a run ends.
struct RunSums {
  static constexpr std::uint8_t last_step = 4;  // For a run's last term. Any other has 0.
  double* slot = nullptr;
  Sums running{};

  void add(Sums term, int64_t step) {
    using Bits = Vector<int64_t, sizeof(Sums)>;
    // Indexed by the step: keeps the running sum, or clears it.
    alignas(64) static constexpr int64_t carry[8] = {-1, -1, -1, -1, 0, 0, 0, 0};
    running += term;
    store(slot, running);
    slot += step;
    running = reinterpret_cast<Sums>(reinterpret_cast<Bits>(running) & load<Bits>(carry + step));
  }
};

// Folds the segments from `first` up to `end`.
template <class RowOf, SumsVectors Reducer>
void sum_segments(const Segments segments, int64_t first, int64_t end, const RowOf row_of,
                  const Reducer reducer) {
  const auto values = reducer.values;
  const int64_t stop = segments.begin_of(end);
  RunSums runs;
  for (int64_t begin = segments.begin_of(first); begin < stop; begin += window) {
    const int64_t length = lesser(window, stop - begin);
    // Seen as segments of their own, these starts are where each of ours ends.
    const Segments rest{segments.starts + first + 1, lesser(window, end - first), 0};
    const int64_t ended = rest.first_from(begin + length + 1);
    std::uint8_t steps[window] = {};
#pragma GCC unroll 4
    for (int64_t s = 0; s < ended; ++s) steps[rest.starts[s] - 1 - begin] = RunSums::last_step;

    const Terms<Reducer, RowOf> terms(reducer, row_of, begin, length);
    alignas(64) double sums[4 * window];
    runs.slot = sums;
    const int64_t ahead = lesser(begin + terms.fetch_ahead, segments.end - length);
    const auto add_rows = [&](int columns_fetched) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < length; ++i) {
        for (int c = 0; c < columns_fetched; ++c)
          __builtin_prefetch(&values(row_of(ahead + i), 2 * c % 3));
        runs.add(terms[i], steps[i]);
      }
    };
    if (segments.end * sizeof(values(0, 0)) < (1 << 20)) {  // Still in cache from the sort.
      add_rows(0);
    } else if (values.column_stride == 1) {
      add_rows(2);  // The first and last: a row may cross into a second cache line.
    } else {
      add_rows(3);
    }
    finish_sums(reducer, sums, first, ended);
    first += ended;
  }
}

}  // namespace octvox::cpu
