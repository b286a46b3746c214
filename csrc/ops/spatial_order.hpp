// A Morton order in which no cell is crowded, however the points are spread.
#pragma once

#include "ops/morton_sort.hpp"
#include "rules/box_tree.hpp"
#include "rules/reducers.hpp"

namespace octvox {

// How strongly each element of a sequence is parted from the one before it: by the highest bit
// in which their entries differ, with a later round of sorting weaker than any earlier one.
struct Seams {
  static constexpr int64_t margin = 16;  // Unbreakable seams before the first and after the last.
  static constexpr std::int16_t strongest = INT16_MAX, per_round = 128;

  Buffer<std::int16_t> padded;

  int64_t count() const { return padded.size - 2 * margin; }
  std::int16_t* data() const { return padded.data + margin; }

  // A round narrows a cell a thousandfold, so 255 are enough for all of float64.
  OCTVOX_HD static std::int16_t between(uint64_t entry, uint64_t next, int round) {
    return static_cast<std::int16_t>((255 - round) * per_round + bit_width(entry ^ next));
  }

  template <class Executor, class StrengthOf>
  static Seams of(Executor& executor, int64_t count, StrengthOf strength_of) {
    const Seams seams{executor.template allocate<std::int16_t>(count + 2 * margin)};
    std::int16_t* const out = seams.data();
    executor.for_each(greater<int64_t>(count - 1, 0),
                      [=] OCTVOX_HD(int64_t i) { out[i + 1] = strength_of(i + 1); });
    executor.for_each(margin, [=] OCTVOX_HD(int64_t i) {
      out[-1 - i] = out[count + i] = strongest;
      if (i == 0) out[0] = strongest;
    });
    return seams;
  }
};

template <class T>
struct SpatialOrder {
  Buffer<T> coordinates;
  Buffer<int32_t> rows;
  Seams seams;  // Only where a tree is yet to be cut from it.

  OrderedPoints<T> view() const {
    constexpr int64_t padding = OrderedPoints<T>::padding;
    return {coordinates.data, rows.data, coordinates.size / 3 - padding, rows.size - padding};
  }
};

template <class T>
struct SegmentBoxes {
  using State = Box;
  static constexpr int64_t channels = 1;
  View<T> values;
  Box* out;

  OCTVOX_HD void add(Box& box, int64_t row, int64_t) const {
    box.merge(Box::around(values(row, 0), values(row, 1), values(row, 2)));
  }

  OCTVOX_HD void finish(const Box& box, int64_t segment, int64_t) const { out[segment] = box; }
};

// The box to lay the first keys over. It leaves out far strays, which would put all the other
// points in one cell: a few rows spread over the cloud show where those are.
template <class Executor>
Box main_box(Executor& executor, const Array& points) {
  const Box whole = executor.bounding_box(points);
  constexpr int64_t samples = 64;
  if (points.rows < 16 * samples) return whole;
  Box most = executor.template reduce<Box>(samples, [=] OCTVOX_HD(int64_t i) {
    const int64_t row = (2 * i + 1) * points.rows / (2 * samples) + i % 7 + 1;
    return Box::around(points.real(row, 0), points.real(row, 1), points.real(row, 2));
  });
  const double side = most.longest_side();
  if (!(side > 0 && whole.longest_side() > 16 * side)) return whole;
  for (int a = 0; a < 3; ++a) {
    most.low[a] = greater(most.low[a] - side, whole.low[a]);
    most.high[a] = lesser(most.high[a] + side, whole.high[a]);
  }
  return most;
}

// Sorts each cell of more than `crowd` points on keys over its own box. False if there is none.
template <class T, class Executor>
bool spread_crowds(Executor& executor, const Array& points, SortedRows& sorted, const Seams& seams,
                   int64_t crowd, int round) {
  std::int16_t* const strengths = seams.data();
  const int row_bits = sorted.format.row_bits;
  const Buffer<int32_t> cells = executor.select(sorted.kept, [=] OCTVOX_HD(int64_t i) {
    return (strengths[i] & (Seams::per_round - 1)) > row_bits;
  });
  const int32_t* const starts = cells.data;
  const Buffer<int32_t> crowded = executor.select(cells.size - 1, [=] OCTVOX_HD(int64_t cell) {
    return starts[cell + 1] - starts[cell] > crowd;
  });
  if (crowded.size == 1) return false;

  const int32_t* const chosen = crowded.data;
  const PackedRows packed = pack_rows(
      executor, sorted.row_at(), crowded.size - 1,
      [=] OCTVOX_HD(int64_t s) { return Stretch{starts[chosen[s]], starts[chosen[s] + 1]}; });
  const Segments segments = packed.segments();
  const Buffer<Box> box_buffer = executor.template allocate<Box>(segments.count);
  const Buffer<MortonKeys> key_buffer = executor.template allocate<MortonKeys>(segments.count);
  Box* const boxes = box_buffer.data;
  MortonKeys* const keys = key_buffer.data;
  executor.fold_segments(segments, packed.row_at(), SegmentBoxes<T>{points.as<T>(), boxes});
  executor.for_each(segments.count,
                    [=] OCTVOX_HD(int64_t s) { keys[s] = MortonKeys::over(boxes[s], 10); });

  const int32_t *const rows = packed.rows.data, *const origins = packed.origins.data;
  sort_again(executor, points, sorted, packed, [=] OCTVOX_HD(int64_t s, int64_t i) {
    // Copies of one point stay in row order, each in a cell of its own.
    return boxes[s].longest_side() > 0 ? keys[s].of_row(points, rows[i]) : static_cast<uint64_t>(i);
  });
  const uint64_t* const entries = sorted.entries.data;
  executor.for_each_member(segments, [=] OCTVOX_HD(int64_t s, int64_t i) {
    const int64_t at = origins[s] + (i - segments.begin_of(s));
    if (at > origins[s]) strengths[at] = Seams::between(entries[at - 1], entries[at], round);
  });
  return true;
}

struct SpreadRows {
  SortedRows sorted;
  Seams seams;
};

// `leaf_size` is about how many points the caller will take together, in any order.
template <class T, class Executor>
SpreadRows spread_rows(Executor& executor, const Array& points, int64_t leaf_size) {
  // Enough levels for a surface that is far denser in some places than in others.
  const int levels =
      lesser(bit_width(points.rows / leaf_size) / 2 + 4, levels_beside(EntryFormat(points.rows)));
  SortedRows sorted =
      morton_sort(executor, points, MortonKeys::over(main_box(executor, points), levels));
  const uint64_t* const entries = sorted.entries.data;
  const Seams seams = Seams::of(executor, sorted.kept, [=] OCTVOX_HD(int64_t i) {
    return Seams::between(entries[i - 1], entries[i], 0);
  });
  int round = 1;
  while (round < 255 && spread_crowds<T>(executor, points, sorted, seams, 2 * leaf_size, round))
    ++round;
  return {sorted, seams};
}

template <class T, class Executor>
SpatialOrder<T> spatial_order(Executor& executor, const Array& points, int64_t leaf_size) {
  const auto [sorted, seams] = spread_rows<T>(executor, points, leaf_size);
  const int64_t kept = sorted.kept, stride = kept + OrderedPoints<T>::padding;
  const SpatialOrder<T> order{executor.template allocate<T>(3 * stride),
                              executor.template allocate<int32_t>(points.rows + stride - kept),
                              seams};
  T* const out = order.coordinates.data;
  int32_t* const rows = order.rows.data;
  const RowAt row_at = sorted.row_at();
  const View<T> values = points.as<T>();
  executor.for_each(points.rows,
                    [=] OCTVOX_HD(int64_t i) { rows[i] = static_cast<int32_t>(row_at(i)); });
  executor.for_each(stride - kept, [=] OCTVOX_HD(int64_t i) {
    rows[points.rows + i] = 0;
    for (int a = 0; a < 3; ++a) out[a * stride + kept + i] = 0;
  });
  executor.for_each(kept, [=] OCTVOX_HD(int64_t i) {
    values.prefetch(rows[i + OrderedPoints<T>::padding]);
    for (int a = 0; a < 3; ++a) out[a * stride + i] = values(rows[i], a);
  });
  return order;
}

}  // namespace octvox
