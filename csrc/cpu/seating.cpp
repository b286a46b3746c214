// A detector's voxels by a hash table of the cells seen so far. That has to go in order, on one
// thread, so it is given only the streaks of rows in one cell, and all threads do the rest.
#include "cpu/seating.hpp"

#include <span>

#include "cpu/cell_numbers.hpp"
#include "cpu/point_block.hpp"
#include "cpu/select.hpp"

namespace octvox::cpu {
namespace {

struct alignas(64) Chunk {
  static constexpr int length = 2048;
  uint64_t keys[length];       // Of each streak.
  uint32_t numbers[length];    // Its voxel, from 1.
  int32_t slots[length];       // That of its first row.
  int32_t rows[length];        // Those that lie in a cell.
  int32_t starts[length + 1];  // Of each streak among them, and then their number.
  int streaks;

  int inside() const { return starts[streaks]; }

  template <class T, int bytes>
  void find_streaks(const Array& scan, const DetectorLattice lattice, int64_t first, int count) {
    alignas(64) uint64_t of_row[length], of_kept[length];
    for (int done = 0; done < count; done += block_rows) {
      const int64_t left = lesser<int64_t>(block_rows, count - done);
      const PointBlock<T, bytes> block(scan, first + done, left);
      for (int64_t i = 0; i < left; ++i) {
        of_row[done + i] = lattice.key(block.x[i], block.y[i], block.z[i]);
      }
    }
    const int kept = list_where(count, first, rows,
                                [&](int64_t i) { return of_row[i] != lattice.layout.dropped; });
    for (int n = 0; n < kept; ++n) of_kept[n] = of_row[rows[n] - first];
    const int found = list_where(kept, 0, starts,
                                 [&](int64_t n) { return n == 0 || of_kept[n] != of_kept[n - 1]; });
    for (int s = 0; s < found; ++s) keys[s] = of_kept[starts[s]];
    streaks = found, starts[found] = kept;
  }

  void take_slots(int32_t* counts, uint64_t* voxel_keys) {
    for (int s = 0, end = streaks; s < end; ++s) {
      const uint32_t number = numbers[s];
      slots[s] = counts[number];
      counts[number] += starts[s + 1] - starts[s], voxel_keys[number] = keys[s];
    }
  }

  void write_seats(int32_t max_points, Seat* out) const {
    std::uint8_t is_start[length] = {};
    for (int s = 1, end = streaks; s < end; ++s) is_start[starts[s]] = 1;
    for (int n = 0, s = 0, end = inside(); n < end; ++n) {
      s += is_start[n];
      const int32_t slot = slots[s] + (n - starts[s]), number = numbers[s];
      out[n] = {rows[n], (number & -(slot < max_points)) - 1, slot};
    }
  }

  template <class Keep>
  static int list_where(int count, int64_t first, int32_t* out, const Keep& keep) {
    std::uint8_t bits[length / 8];
    const int kept = count > 0 ? note_kept(keep, 0, count, bits) : 0;
    expand_bits(bits, first, out, out + kept);
    return kept;
  }
};

}  // namespace

Seating seat_rows(const Team& team, const Array& scan, const HardJob& job) {
  const Buffer<Chunk> chunks = allocate<Chunk>(divide_up(scan.rows, Chunk::length));
  team.for_chunks(scan.rows, Chunk::length, [&](int64_t begin, int64_t end, int) {
    with_points(scan, [&]<class T, int bytes>(T, VectorBytes<bytes>) {
      chunks.data[begin / Chunk::length].find_streaks<T, bytes>(scan, job.lattice, begin,
                                                                end - begin);
    });
  });
  std::vector<int64_t> firsts{0};
  int64_t streaks = 0;
  for (const Chunk& chunk : std::span(chunks.data, chunks.size)) {
    firsts.push_back(firsts.back() + chunk.inside());
    streaks += chunk.streaks;
  }

  const int64_t most_voxels = lesser<int64_t>(streaks, job.max_voxels);
  CellNumbers numbers(most_voxels);
  Seating seating{allocate<Seat>(firsts.back()), allocate<uint64_t>(most_voxels + 1),
                  allocate<int32_t>(most_voxels + 1)};
  std::fill_n(seating.counts.data, seating.counts.size, 0);
  with_simd([&](auto) {
    for (Chunk& chunk : std::span(chunks.data, chunks.size)) {
      team.interrupts->poll();
      numbers.number(chunk.keys, chunk.streaks, chunk.numbers);
      chunk.take_slots(seating.counts.data, seating.keys.data);
    }
    seating.keys.split_off(1), seating.counts.split_off(1);
    seating.keys.size = seating.counts.size = numbers.count();
    const int32_t max_points = job.max_points;
    int32_t seated = 0;
    for (int32_t& count : std::span(seating.counts.data, seating.counts.size)) {
      seated += count = lesser(count, max_points);
    }
    seating.seated = seated;
  });

  team.sized_for(scan.rows).run(chunks.size, [&](int64_t c, int) {
    chunks.data[c].write_seats(job.max_points, seating.seats.data + firsts[c]);
  });
  return seating;
}

}  // namespace octvox::cpu
