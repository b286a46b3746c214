// The mode of one channel of a feature in every voxel.
#pragma once

#include "ops/grouping.hpp"
#include "rules/mode.hpp"

namespace octvox {

// One bin for each pair of a voxel and a label, after a first `labels` bins for dropped rows.
template <class T>
struct LabelKeys {
  TableVoxels voxel_of;
  View<T> values;
  uint64_t least, labels;

  OCTVOX_HD uint64_t of(int64_t row, int32_t voxel) const {
    return (voxel + 1) * labels + (to_ordinal(values(row, 0)) - least);
  }

  OCTVOX_HD uint64_t operator()(int64_t row) const { return of(row, voxel_of(row)); }
};

// For integer labels in a short range on a small grid, which need no sort. Otherwise false.
template <class Executor, class T>
bool mode_by_counting(Executor& executor, Grouping<Executor>& grouping, View<T> values,
                      int64_t rows, T* out, int64_t stride) {
  const std::optional<TableVoxels> voxel_of = grouping.table();
  if (!voxel_of) return false;
  const auto range = executor.template reduce<OrdinalRange>(rows, [=] OCTVOX_HD(int64_t row) {
    return OrdinalRange{to_ordinal(values(row, 0)), to_ordinal(values(row, 0))};
  });
  const uint64_t least = range.least, labels = range.greatest - least + 1;
  const uint64_t bins = (grouping.voxels() + 1) * labels;
  if (range.greatest - least > INT32_MAX || !table_pays(bins, rows)) return false;

  const auto histogram =
      executor.histogram(rows, LabelKeys<T>{*voxel_of, values, least, labels}, bins);
  const uint32_t* const tallies = histogram.data + labels;
  executor.for_each(grouping.voxels(), [=] OCTVOX_HD(int64_t voxel) {
    const uint32_t* const tally = tallies + voxel * labels;
    uint64_t best = 0;
    for (uint64_t label = 1; label < labels; ++label) {
      if (tally[label] > tally[best]) best = label;
    }
    out[voxel * stride] = from_ordinal<T>(least + best);
  });
  return true;
}

template <class Executor, class RowOf, class T>
void mode_by_sorting(Executor& executor, const Segments& segments, RowOf row_at, View<T> values,
                     T* out, int64_t stride) {
  Buffer<uint64_t> ordinals = executor.template allocate<uint64_t>(segments.end);
  uint64_t* const gathered = ordinals.data;
  executor.for_each(segments.end, [=] OCTVOX_HD(int64_t position) {
    gathered[position] = to_ordinal(values(row_at(position), 0));
  });
  executor.sort_segments(ordinals, segments);
  executor.fold_segments(segments, SamePosition{},
                         SortedMode<T>{{ordinals.data, 1, 0}, out, stride});
}

template <class Executor, class T>
void find_modes(Executor& executor, Grouping<Executor>& grouping, const Array& feature, T* out) {
  if (grouping.voxels() == 0) return;
  for (int64_t channel = 0; channel < feature.columns; ++channel) {
    const View<T> values = feature.as<T>().from(channel);
    if constexpr (std::is_integral_v<T>) {
      if (mode_by_counting(executor, grouping, values, feature.rows, out + channel,
                           feature.columns)) {
        continue;
      }
    }
    const SortedRows& sorted = grouping.sorted();
    mode_by_sorting(executor, sorted.segments(), sorted.row_at(), values, out + channel,
                    feature.columns);
  }
}

}  // namespace octvox
