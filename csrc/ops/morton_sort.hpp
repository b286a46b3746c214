// The one Morton sort, which octrees, sampling and neighbours share. An entry has room for only
// so many levels, so crowded stretches of the order can be sorted again on new keys.
#pragma once

#include "ops/sorted_rows.hpp"
#include "rules/morton.hpp"

namespace octvox {

// Ordered by key and then by row, and not cut into segments.
template <class Executor>
SortedRows morton_sort(Executor& executor, const Array& points, const MortonKeys& keys) {
  const EntryFormat format(points.rows);
  const int low_bit = format.row_bits, high_bit = low_bit + 3 * keys.levels + 1;
  SortedRows sorted{
      format,
      executor.sort(points.rows, MortonEntries{points, keys, format}, low_bit, high_bit),
      {}};
  sorted.kept = count_kept(executor, sorted, keys.dropped());
  return sorted;
}

struct RowIn {
  const int32_t* rows;

  OCTVOX_HD int64_t operator()(int64_t position) const { return rows[position]; }
};

// The positions from `begin` up to `end`.
struct Stretch {
  int32_t begin, end;
};

// The rows of some stretches of an order, copied side by side so that they form segments.
struct PackedRows {
  Buffer<int32_t> starts, origins, rows;

  Segments segments() const { return {starts.data, starts.size - 1, rows.size}; }
  RowIn row_at() const { return {rows.data}; }
};

template <class Executor, class RowOf, class StretchOf>
PackedRows pack_rows(Executor& executor, RowOf row_of, int64_t count, StretchOf stretch_of) {
  PackedRows packed;
  packed.starts = executor.template scan<int32_t>(
      count, [=] OCTVOX_HD(int64_t s) { return stretch_of(s).end - stretch_of(s).begin; });
  packed.origins = executor.template allocate<int32_t>(count);
  packed.rows = executor.template allocate<int32_t>(executor.read(packed.starts.data + count));
  int32_t *const origins = packed.origins.data, *const rows = packed.rows.data;
  const Segments segments = packed.segments();
  executor.for_each(count, [=] OCTVOX_HD(int64_t s) { origins[s] = stretch_of(s).begin; });
  executor.for_each_member(segments, [=] OCTVOX_HD(int64_t s, int64_t i) {
    rows[i] = static_cast<int32_t>(row_of(origins[s] + (i - segments.begin_of(s))));
  });
  return packed;
}

// Gives the entries of each stretch the keys key_of(stretch, place in the packed rows), and
// sorts them. Such keys compare only within their own stretch, whose rows must ascend.
template <class Executor, class KeyOf>
void sort_again(Executor& executor, const Array& points, SortedRows& sorted,
                const PackedRows& packed, KeyOf key_of) {
  const Segments segments = packed.segments();
  const EntryFormat format = sorted.format;
  const int32_t *const rows = packed.rows.data, *const origins = packed.origins.data;
  Buffer<uint64_t> words = executor.template allocate<uint64_t>(segments.end);
  uint64_t *const fresh = words.data, *const entries = sorted.entries.data;
  executor.for_each_member(segments, [=] OCTVOX_HD(int64_t s, int64_t i) {
    points.prefetch(rows[lesser(i + 16, segments.end - 1)]);
    fresh[i] = format.entry(key_of(s, i), rows[i]);
  });
  executor.sort_segments(words, segments, format.row_bits);
  const uint64_t* const ordered = words.data;
  executor.for_each_member(segments, [=] OCTVOX_HD(int64_t s, int64_t i) {
    entries[origins[s] + (i - segments.begin_of(s))] = ordered[i];
  });
}

}  // namespace octvox
