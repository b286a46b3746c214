// The first voxels that a scan reaches, each padded out from its first rows.
#pragma once

#include <vector>

#include "ops/output.hpp"
#include "ops/sorted_rows.hpp"
#include "rules/detector.hpp"
#include "rules/reducers.hpp"

namespace octvox {

struct HardJob {
  DetectorLattice lattice;
  int64_t max_points, max_voxels;
};

// A voxel's rows are those of `count` entries from `first`.
struct HardVoxel {
  int32_t first, count;
};

struct HardPlan {
  EntryFormat format{0};
  Buffer<uint64_t> entries;
  Buffer<HardVoxel> voxels;
  int64_t kept = 0;
};

template <class Executor>
HardPlan plan_hard_voxels(Executor& executor, const Array& scan, const HardJob& job) {
  const EntryFormat format(scan.rows);
  const uint64_t dropped = job.lattice.dropped();
  HardPlan plan{format,
                executor.sort(scan.rows, DetectorEntries{scan, job.lattice, format},
                              format.row_bits, format.row_bits + bit_width(dropped)),
                {}};
  // For each row that is the first of its cell, its place among the entries.
  const Buffer<int32_t> places = executor.template allocate<int32_t>(scan.rows);
  const uint64_t* const entries = plan.entries.data;
  int32_t* const place = places.data;
  executor.for_each(scan.rows, [=] OCTVOX_HD(int64_t i) {
    const uint64_t key = format.key(entries[i]);
    const bool is_first = key != dropped && (i == 0 || key != format.key(entries[i - 1]));
    place[format.row(entries[i])] = is_first ? static_cast<int32_t>(i) : -1;
  });
  const Buffer<int32_t> firsts =
      executor.select(scan.rows, [=] OCTVOX_HD(int64_t row) { return place[row] >= 0; });

  plan.voxels = executor.template allocate<HardVoxel>(lesser(firsts.size - 1, job.max_voxels));
  const int32_t* const first_row = firsts.data;
  const int64_t rows = scan.rows, max_points = job.max_points;
  HardVoxel* const voxels = plan.voxels.data;
  plan.kept = executor
                  .template reduce<Sum<int32_t>>(
                      plan.voxels.size,
                      [=] OCTVOX_HD(int64_t v) {
                        const int32_t first = place[first_row[v]];
                        const int64_t count =
                            first_where(lesser(max_points, rows - first), [&](int64_t i) {
                              return format.key(entries[first + i] ^ entries[first]) != 0;
                            });
                        voxels[v] = {first, static_cast<int32_t>(count)};
                        return Sum<int32_t>::of(voxels[v].count);
                      })
                  .result();
  return plan;
}

template <class T>
struct HardOutputs {
  T* padded;
  int32_t* coords;
  int64_t* counts;
  int coord_columns;
};

template <class Executor, class T>
void fill_hard_voxels(Executor& executor, const Array& scan, const HardJob& job,
                      const HardPlan& plan, int32_t number, const HardOutputs<T> out) {
  const View<T> rows = scan.as<T>();
  const RowAt row_at{plan.entries.data, plan.format};
  const HardVoxel* const voxels = plan.voxels.data;
  const int64_t columns = scan.columns;
  executor.for_each_heavy(plan.voxels.size, [=] OCTVOX_HD(int64_t v) {
    const auto [first, count] = voxels[v];
    T* const padded = out.padded + v * job.max_points * columns;
    for (int64_t i = 0; i < job.max_points * columns; ++i) padded[i] = 0;
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t c = 0; c < columns; ++c) padded[i * columns + c] = rows(row_at(first + i), c);
    }
    int32_t* const end = out.coords + (v + 1) * out.coord_columns;
    end[-out.coord_columns] = number;
    for (int a = 0; a < 3; ++a) end[-1 - a] = job.lattice.cell(a, static_cast<float>(padded[a]));
    out.counts[v] = count;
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
  std::vector<HardPlan> plans(scans.size());
  executor.for_each_cloud(
      sizes, [&](auto& own, int64_t i) { plans[i] = plan_hard_voxels(own, scans[i], job); });
  int64_t dropped = 0;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    firsts.push_back(firsts.back() + plans[i].voxels.size);
    dropped += sizes[i] - plans[i].kept;
  }

  const int64_t count = firsts.back(), width = job.max_points * scans[0].columns;
  const int coord_columns = 3 + numbered;
  const Buffer<T> padded = executor.template allocate<T>(count * width);
  const Buffer<int32_t> coords = executor.template allocate<int32_t>(count * coord_columns);
  const Buffer<int64_t> counts = executor.template allocate<int64_t>(count);
  executor.for_each_cloud(sizes, [&](auto& own, int64_t i) {
    const HardOutputs<T> out{padded.data + firsts[i] * width,
                             coords.data + firsts[i] * coord_columns, counts.data + firsts[i],
                             coord_columns};
    fill_hard_voxels(own, scans[i], job, plans[i], static_cast<int32_t>(i), out);
  });
  return {Output::of(padded, count, width), Output::of(coords, count, coord_columns),
          Output::of(counts, count), dropped};
}

}  // namespace octvox
