// A detector's voxels by a stable sort, which keeps the rows that a pass in order would keep.
#pragma once

#include "ops/hard_voxelize.hpp"

namespace octvox::cuda {

struct SeatTally {
  int32_t seated = 0, voxels = 0;

  OCTVOX_HD void merge(const SeatTally& other) { seated += other.seated, voxels += other.voxels; }
};

template <class Executor>
Seating seat_rows(Executor& executor, const Array& scan, const HardJob& job) {
  const EntryFormat format(scan.rows);
  const int64_t rows = scan.rows, most_voxels = lesser<int64_t>(rows, job.max_voxels);
  const auto entry_of = [=] OCTVOX_HD(int64_t row) {
    const auto value = [&](int a) { return static_cast<float>(scan.real(row, a)); };
    return format.entry(job.lattice.key(value(0), value(1), value(2)), row);
  };
  const Buffer<uint64_t> sorted =
      executor.sort(rows, entry_of, format.row_bits, format.row_bits + job.lattice.layout.bits());
  const uint64_t *const entries = sorted.data, dropped = job.lattice.layout.dropped;

  // At each row that is the first of its cell, how many such rows come before it.
  const Buffer<int32_t> numbers = executor.template allocate<int32_t>(rows);
  int32_t* const number = numbers.data;
  executor.for_each(rows, [=] OCTVOX_HD(int64_t i) {
    const uint64_t key = format.key(entries[i]);
    number[format.row(entries[i])] =
        key != dropped && (i == 0 || key != format.key(entries[i - 1]));
  });
  executor.exclusive_sum(numbers);

  Seating seating{executor.template allocate<Seat>(rows),
                  executor.template allocate<uint64_t>(most_voxels),
                  executor.template allocate<int32_t>(most_voxels)};
  Seat* const seats = seating.seats.data;
  uint64_t* const keys = seating.keys.data;
  int32_t* const counts = seating.counts.data;
  executor.for_each(rows, [=] OCTVOX_HD(int64_t i) {
    const uint64_t key = format.key(entries[i]);
    const auto slot =
        static_cast<int32_t>(first_where(lesser<int64_t>(i, job.max_points), [&](int64_t back) {
          return format.key(entries[i - 1 - back]) != key;
        }));
    const int32_t voxel = number[format.row(entries[i - slot])];
    const bool is_seated = key != dropped && slot < job.max_points && voxel < job.max_voxels;
    seats[i] = {static_cast<int32_t>(format.row(entries[i])), is_seated ? voxel : -1, slot};
    if (is_seated &&
        (slot + 1 == job.max_points || i + 1 == rows || format.key(entries[i + 1]) != key)) {
      keys[voxel] = key, counts[voxel] = slot + 1;
    }
  });
  const SeatTally tally = executor.template reduce<SeatTally>(rows, [=] OCTVOX_HD(int64_t i) {
    return SeatTally{seats[i].voxel >= 0, seats[i].voxel >= 0 && seats[i].slot == 0};
  });
  seating.keys.size = seating.counts.size = tally.voxels;
  seating.seated = tally.seated;
  return seating;
}

}  // namespace octvox::cuda
