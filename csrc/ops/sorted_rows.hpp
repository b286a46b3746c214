// Rows grouped into voxels by sorting: the route for any grid.
#pragma once

#include <utility>

#include "ops/executor.hpp"
#include "rules/cell_key.hpp"

namespace octvox {

struct RowAt {
  const uint64_t* entries;
  EntryFormat format;

  OCTVOX_HD int64_t operator()(int64_t position) const { return format.row(entries[position]); }
};

// The same, for a pass that goes on to read each row's point.
struct PointRowAt {
  RowAt row_at;
  Array points;

  OCTVOX_HD int64_t operator()(int64_t position) const {
    points.prefetch(row_at(lesser(position + 24, points.rows - 1)));
    return row_at(position);
  }
};

// Ordered by cell, then by row. Dropped rows come last, past `kept`.
struct SortedRows {
  EntryFormat format;
  Buffer<uint64_t> entries;
  Buffer<int32_t> starts;
  int64_t kept = 0;

  Segments segments() const { return {starts.data, starts.size - 1, kept}; }
  RowAt row_at() const { return {entries.data, format}; }
};

// The first axis of the longest stretch, ending at end_axis, whose key fits in an entry.
// Any one axis fits, since cells and rows are both under 2^31.
inline int first_fitting_axis(const Lattice& lattice, int end_axis, EntryFormat format) {
  int room = 63 - format.row_bits, axis = end_axis;
  while (axis > 0 && (room -= KeyLayout::bits_of(lattice.axes[axis - 1])) >= 0) --axis;
  return axis;
}

// An extent too wide for one key is sorted in stable rounds, z first and x last.
// Leaves `keys` as those of the last round.
template <class Executor>
Buffer<uint64_t> sort_by_cell(Executor& executor, CellKeys& keys, int axis, EntryFormat format) {
  const int64_t rows = keys.points.rows;
  const int low_bit = format.row_bits;
  Buffer<uint64_t> entries =
      executor.sort(rows, CellEntries{keys, format}, low_bit, low_bit + keys.layout.bits());
  while (axis > 0) {
    const int end_axis = std::exchange(axis, first_fitting_axis(keys.lattice, axis, format));
    keys.layout = KeyLayout(keys.lattice, axis, end_axis);
    const CellEntries entry_of{keys, format};
    const PointRowAt row_at{{entries.data, format}, keys.points};
    entries = executor.sort(
        rows, [=] OCTVOX_HD(int64_t position) { return entry_of(row_at(position)); }, low_bit,
        low_bit + keys.layout.bits());
  }
  return entries;
}

// Where each voxel starts when the keys hold only the axes in `leading`: the others are looked up.
template <class Executor>
Buffer<int32_t> wide_starts(Executor& executor, const SortedRows& sorted, const CellKeys& leading) {
  const CellKeys trailing{leading.points, leading.lattice, KeyLayout(leading.lattice, 1, 3)};
  const Buffer<uint64_t> rest = executor.template allocate<uint64_t>(sorted.kept);
  uint64_t* const rests = rest.data;
  const RowAt row_at = sorted.row_at();
  const PointRowAt point_row_at{row_at, leading.points};
  executor.for_each(sorted.kept,
                    [=] OCTVOX_HD(int64_t i) { rests[i] = trailing(point_row_at(i)); });
  return executor.select(sorted.kept, [=] OCTVOX_HD(int64_t i) {
    return i == 0 || rests[i] != rests[i - 1] ||
           row_at.format.key(row_at.entries[i] ^ row_at.entries[i - 1]) != 0;
  });
}

template <class Executor>
int64_t count_kept(Executor& executor, const SortedRows& sorted, uint64_t dropped_key) {
  const RowAt row_at = sorted.row_at();
  const int64_t rows = sorted.entries.size;
  return executor.template compute<int64_t>([=] OCTVOX_HD() {
    const auto is_dropped = [&](int64_t i) {
      return row_at.format.key(row_at.entries[i]) == dropped_key;
    };
    return rows > 0 && is_dropped(rows - 1) ? first_where(rows, is_dropped) : rows;
  });
}

template <class Executor>
SortedRows sort_rows(Executor& executor, const Array& points, const Lattice& lattice) {
  const EntryFormat format(points.rows);
  const int first_axis = first_fitting_axis(lattice, 3, format);
  CellKeys keys{points, lattice, KeyLayout(lattice, first_axis, 3)};
  SortedRows sorted{format, sort_by_cell(executor, keys, first_axis, format), {}};
  sorted.kept = count_kept(executor, sorted, keys.layout.dropped);
  const uint64_t* const entries = sorted.entries.data;
  sorted.starts = first_axis > 0 ? wide_starts(executor, sorted, keys)
                                 : executor.select(sorted.kept, [=] OCTVOX_HD(int64_t i) {
                                     return i == 0 || format.key(entries[i] ^ entries[i - 1]) != 0;
                                   });
  return sorted;
}

}  // namespace octvox
