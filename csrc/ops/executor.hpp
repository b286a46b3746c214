// What an operation may ask of an executor. Only functions passed to a primitive may touch a
// buffer's contents, and they run in any order, many at once.
//
//   allocate<T>(n)                        a Buffer<T> holding garbage
//   read(pointer)                         one element, brought to the host
//   compute<T>(f)                         f(), likewise
//   for_each(n, f)                        f(i)
//   for_each_heavy(n, f)                  the same where each call is a loop of its own
//   for_each_stretch(n, f)                f(begin, end), for work done `lanes` elements at a time
//   transform(n, source, f)               f(i, source(i)), for sources worth computing in blocks
//   select(n, keep)                       the ascending i with keep(i), and then n, as int32
//   scan<T>(n, size_of)                   the n + 1 running totals of size_of(i), from 0
//   reduce<State>(n, state_of)            the merge of every state_of(i), in any order
//   bounding_box(points)                  a Box
//   histogram(n, key_of, bins)            Buffer<uint32_t>
//   sort(n, entry_of, low_bit, high_bit)  Buffer<uint64_t>, stable, on those bits alone
//   sort_segments(buffer, segments, bit)  each segment ascending; words that agree from that
//                                         bit up, if one is given, ascend already; any after
//                                         the last segment may be lost
//   for_each_member(segments, f)          f(segment, position)
//   fold_segments(segments, row_of, r)    a reducer over each segment's rows
//   fold_table(n, voxel_of, voxels, r)    the same without sorting; returns false to decline
//   fold_tree(tree, r)                    a reducer over the rows of each node of an octree
//   fold_means(tree, means)               optional: centroids and normals in one go
//   visit_in_tables(rays, most, visits)   optional: rays' cells without sorting; may decline
//   for_each_cloud(sizes, f)              f(executor, i), on the host
//   boxes_together(clouds), voxels_together(jobs), octrees_together(jobs),
//   trees_together<T>(clouds)
//                                         if takes_clouds_together: a Batch of those done at once
//
// Searching, sampling and a detector's voxels have a kernel for each kind of executor:
//   find_neighbours(search, slots)        as rules/nearest.hpp does for each query
//   count_neighbours(search, counts)      likewise, by row
//   sample(jobs)                          see ops/sampling.hpp
//   seat_rows(scan, job)                  see ops/hard_voxelize.hpp
//   scratch_elements                      how much to work on at a time, where there is a choice
//   fewest_ordered_queries                below this, queries are taken as they come
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rules/host_device.hpp"

namespace octvox {

template <class T>
struct Buffer {
  std::shared_ptr<void> owner;
  T* data = nullptr;
  int64_t size = 0;

  // Its first elements, which it then no longer has. Both keep the memory alive.
  Buffer split_off(int64_t count) {
    data += count, size -= count;
    return {owner, data - count, count};
  }
};

// A result for each cloud, where there is one yet.
template <class Result>
using Batch = std::vector<std::optional<Result>>;

// Segment s holds the positions from starts[s] up to starts[s + 1], and the last ends at `end`.
// None is empty.
struct Segments {
  const int32_t* starts;
  int64_t count, end;

  OCTVOX_HD int64_t begin_of(int64_t s) const { return starts[s]; }
  OCTVOX_HD int64_t end_of(int64_t s) const { return starts[s + 1]; }

  // The first segment that starts at or after a position.
  OCTVOX_HD int64_t first_from(int64_t position) const {
    return first_where(count, [&](int64_t s) { return starts[s] >= position; });
  }

  // The segment of a position. This much works among empty segments too.
  OCTVOX_HD int64_t holding(int64_t position) const { return first_from(position + 1) - 1; }
};

struct SamePosition {
  OCTVOX_HD int64_t operator()(int64_t position) const { return position; }
};

// f(first, count) for groups of up to the executor's `lanes` elements.
template <class Executor, class F>
void for_each_group(Executor& executor, int64_t count, const F& f) {
  executor.for_each_stretch(count, [=] OCTVOX_HD(int64_t begin, int64_t end) {
    for (; begin < end; begin += Executor::lanes) {
      f(begin, static_cast<int>(lesser<int64_t>(Executor::lanes, end - begin)));
    }
  });
}

// Counting in a table beats sorting while the table stays in cache and is not mostly empty.
// A 16-cube always counts, and no grid beyond a 128-cube does.
inline bool table_pays(uint64_t bins, int64_t rows) {
  const int64_t affordable = greater<int64_t>(rows, lesser<int64_t>(6 * rows, 1 << 18));
  return bins <= static_cast<uint64_t>(lesser<int64_t>(affordable, 1 << 21) + 4097);
}

}  // namespace octvox
