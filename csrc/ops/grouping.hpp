// The occupied cells of a cloud, and the means to visit each one's rows.
#pragma once

#include <optional>

#include "ops/sorted_rows.hpp"

namespace octvox {

// Small grids are counted in a table, and others sorted. Both number voxels in key order, so
// a table may still hand a reduction over to a sort.
template <class Executor>
class Grouping {
 public:
  Buffer<int32_t> coords;
  Buffer<int64_t> counts;
  int64_t dropped = 0;

  Grouping(Executor& executor, const Array& points, const Lattice& lattice, bool will_reduce)
      : executor_(executor), points_(points), lattice_(lattice) {
    const bool narrow = first_fitting_axis(lattice, 3, EntryFormat(points.rows)) == 0;
    if (narrow) keys_ = CellKeys{points, lattice, KeyLayout(lattice, 0, 3)};
    // Each reduction looks every row up in the table again, so it takes more rows to pay.
    if (narrow && table_pays(keys_->layout.dropped + 1, points.rows / (will_reduce ? 8 : 1))) {
      count_in_table();
    } else {
      count_sorted();
    }
  }

  int64_t voxels() const { return counts.size; }

  const SortedRows& sorted() {
    if (!sorted_) sorted_ = sort_rows(executor_, points_, lattice_);
    return *sorted_;
  }

  std::optional<TableVoxels> table() {
    if (!occupied_) return std::nullopt;
    if (!voxel_of_key_.data) fill_table();
    return TableVoxels{*keys_, voxel_of_key_.data};
  }

  template <class Reducer>
  void reduce(const Reducer& reducer) {
    const std::optional<TableVoxels> voxel_of = table();
    if (voxel_of && executor_.fold_table(points_.rows, *voxel_of, voxels(), reducer)) return;
    executor_.fold_segments(sorted().segments(), sorted().row_at(), reducer);
  }

  Buffer<int32_t> inverse() {
    Buffer<int32_t> result = executor_.template allocate<int32_t>(points_.rows);
    int32_t* const out = result.data;
    if (const std::optional<TableVoxels> voxel_of = table()) {
      executor_.transform(points_.rows, *voxel_of,
                          [=] OCTVOX_HD(int64_t row, int32_t voxel) { out[row] = voxel; });
      return result;
    }
    const RowAt row_at = sorted().row_at();
    const int64_t kept = sorted().kept;
    executor_.for_each_member(sorted().segments(), [=] OCTVOX_HD(int64_t voxel, int64_t position) {
      out[row_at(position)] = static_cast<int32_t>(voxel);
    });
    executor_.for_each(dropped, [=] OCTVOX_HD(int64_t i) { out[row_at(kept + i)] = -1; });
    return result;
  }

  // The steps below are public only because nvcc allows no device lambda in a private member.

  void count_in_table() {
    const KeyLayout layout = keys_->layout;
    const Buffer<uint32_t> histogram =
        executor_.histogram(points_.rows, *keys_, layout.dropped + 1);
    const uint32_t* const tally = histogram.data;
    dropped = executor_.read(tally + layout.dropped);
    occupied_ =
        executor_.select(layout.dropped, [=] OCTVOX_HD(int64_t key) { return tally[key] != 0; });
    const int32_t* const keys = occupied_->data;
    const Cells out = allocate_voxels(occupied_->size - 1);
    executor_.for_each(voxels(), [=] OCTVOX_HD(int64_t voxel) {
      out.write(voxel, layout, keys[voxel]);
      out.counts[voxel] = tally[keys[voxel]];
    });
  }

  void count_sorted() {
    const Segments segments = sorted().segments();
    const RowAt row_at = sorted().row_at();
    const Cells out = allocate_voxels(segments.count);
    dropped = points_.rows - segments.end;
    if (keys_) {
      const KeyLayout layout = keys_->layout;
      executor_.for_each(voxels(), [=] OCTVOX_HD(int64_t voxel) {
        out.write(voxel, layout, row_at.format.key(row_at.entries[segments.begin_of(voxel)]));
        out.counts[voxel] = segments.end_of(voxel) - segments.begin_of(voxel);
      });
      return;
    }
    const Array points = points_;
    const Lattice lattice = lattice_;
    executor_.for_each(voxels(), [=] OCTVOX_HD(int64_t voxel) {
      const int64_t row = PointRowAt{row_at, points}(segments.begin_of(voxel));
      for (int a = 0; a < 3; ++a) {
        out.coords[3 * voxel + a] = static_cast<int32_t>(lattice.axes[a].cell(points.real(row, a)));
      }
      out.counts[voxel] = segments.end_of(voxel) - segments.begin_of(voxel);
    });
  }

  void fill_table() {
    voxel_of_key_ = executor_.template allocate<int32_t>(keys_->layout.dropped + 1);
    int32_t* const table = voxel_of_key_.data;
    const int32_t* const keys = occupied_->data;
    executor_.for_each(voxel_of_key_.size, [=] OCTVOX_HD(int64_t key) { table[key] = -1; });
    executor_.for_each(voxels(), [=] OCTVOX_HD(int64_t voxel) {
      table[keys[voxel]] = static_cast<int32_t>(voxel);
    });
  }

  struct Cells {
    int32_t* coords;
    int64_t* counts;

    OCTVOX_HD void write(int64_t voxel, const KeyLayout& layout, uint64_t key) const {
      for (int a = 0; a < 3; ++a) coords[3 * voxel + a] = layout.unpack(a, key);
    }
  };

 private:
  Cells allocate_voxels(int64_t count) {
    coords = executor_.template allocate<int32_t>(3 * count);
    counts = executor_.template allocate<int64_t>(count);
    return {coords.data, counts.data};
  }

  Executor& executor_;
  Array points_;
  Lattice lattice_;
  std::optional<CellKeys> keys_;             // Unless the extent is too wide for one key.
  std::optional<Buffer<int32_t>> occupied_;  // Each voxel's key, if counted in a table.
  Buffer<int32_t> voxel_of_key_;
  std::optional<SortedRows> sorted_;
};

}  // namespace octvox
