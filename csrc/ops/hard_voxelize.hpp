// The first voxels that a scan reaches, each padded out from its first rows.
#pragma once

#include <vector>

#include "ops/output.hpp"
#include "rules/detector.hpp"

namespace octvox {

struct HardJob {
  DetectorLattice lattice;
  int32_t max_points, max_voxels;
};

// Where a row goes. A voxel of -1 means nowhere.
struct Seat {
  int32_t row, voxel, slot;
};

// What an executor's seat_rows gives for a scan.
struct Seating {
  Buffer<Seat> seats;
  Buffer<uint64_t> keys;  // Of each voxel.
  Buffer<int32_t> counts;
  int64_t seated = 0;
};

template <class T>
struct HardOutputs {
  T* padded;
  int32_t* coords;
  int64_t* counts;
};

template <int coord_columns, class Executor, class T>
void fill_hard_voxels(Executor& executor, const Array& scan, const HardJob& job,
                      const Seating& seating, int32_t number, const HardOutputs<T> out) {
  const View<T> rows = scan.as<T>();
  const int64_t columns = scan.columns, max_points = job.max_points, voxels = seating.keys.size;
  executor.for_each(voxels * max_points * columns, [=] OCTVOX_HD(int64_t i) { out.padded[i] = 0; });
  const Seat* const seats = seating.seats.data;
  executor.for_each(seating.seats.size, [=] OCTVOX_HD(int64_t i) {
    const auto [row, voxel, slot] = seats[i];
    if (voxel < 0) return;
    T* const to = out.padded + (voxel * max_points + slot) * columns;
    // Most scans have four or five columns, which are too few to pay for a loop.
    OCTVOX_UNROLL
    for (int c = 0; c < 5; ++c) {
      if (c < 3 || c < columns) to[c] = rows(row, c);
    }
    for (int64_t c = 5; c < columns; ++c) to[c] = rows(row, c);
  });
  const KeyLayout layout = job.lattice.layout;
  const uint64_t* const keys = seating.keys.data;
  const int32_t* const counts = seating.counts.data;
  executor.for_each(voxels, [=] OCTVOX_HD(int64_t voxel) {
    const uint64_t key = keys[voxel];
    const int32_t all[4] = {number, layout.unpack(2, key), layout.unpack(1, key),
                            layout.unpack(0, key)};
    for (int c = 0; c < coord_columns; ++c) {
      out.coords[voxel * coord_columns + c] = all[4 - coord_columns + c];
    }
    out.counts[voxel] = counts[voxel];
  });
}

struct HardVoxels {
  Output padded, coords, counts;
  int64_t dropped = 0;
};

// The scans have one precision and as many columns. If `numbered`, coords start with the scan.
template <class T, class Executor>
HardVoxels hard_voxelize(Executor& executor, const std::vector<Array>& scans, const HardJob& job,
                         bool numbered) {
  std::vector<int64_t> sizes, firsts{0};
  for (const Array& scan : scans) sizes.push_back(scan.rows);
  std::vector<Seating> seatings(scans.size());
  executor.for_each_cloud(
      sizes, [&](auto& own, int64_t i) { seatings[i] = own.seat_rows(scans[i], job); });
  int64_t dropped = 0;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    firsts.push_back(firsts.back() + seatings[i].keys.size);
    dropped += sizes[i] - seatings[i].seated;
  }

  const int64_t count = firsts.back(), width = job.max_points * scans[0].columns;
  const int coord_columns = 3 + numbered;
  const Buffer<T> padded = executor.template allocate<T>(count * width);
  const Buffer<int32_t> coords = executor.template allocate<int32_t>(count * coord_columns);
  const Buffer<int64_t> counts = executor.template allocate<int64_t>(count);
  executor.for_each_cloud(sizes, [&](auto& own, int64_t i) {
    const HardOutputs<T> out{padded.data + firsts[i] * width,
                             coords.data + firsts[i] * coord_columns, counts.data + firsts[i]};
    const auto number = static_cast<int32_t>(i);
    numbered ? fill_hard_voxels<4>(own, scans[i], job, seatings[i], number, out)
             : fill_hard_voxels<3>(own, scans[i], job, seatings[i], number, out);
  });
  return {Output::of(padded, count, width), Output::of(coords, count, coord_columns),
          Output::of(counts, count), dropped};
}

}  // namespace octvox
