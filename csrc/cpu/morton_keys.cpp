#include "cpu/point_block.hpp"
#include "cpu/point_kernels.hpp"

namespace octvox::cpu {
namespace {

// Word holds a key. Up to ten levels fit in 32 bits, which doubles the lanes.
template <class Word, class T, int bytes>
void fill_entries(const MortonEntries source, int64_t first, int64_t count,
                  uint64_t* __restrict out) {
  const MortonKeys& keys = source.keys;
  const auto dropped = static_cast<Word>(keys.dropped());
  for (const int64_t end = first + count; first < end; first += block_rows, out += block_rows) {
    const int64_t rows = lesser(block_rows, end - first);
    const PointBlock<T, bytes> block(source.points, first, rows);
    const T* const columns[3] = {block.x, block.y, block.z};
    alignas(64) int32_t cells[3][block_rows];
    for (int a = 0; a < 3; ++a) {
      const LatticeAxis axis = keys.lattice.axes[a];
      for (int64_t i = 0; i < rows; ++i) {
        const double value = columns[a][i], place = axis.unclamped_cell(value);
        // Minus one marks a value outside.
        const double cell = lesser(greater(place, 0.0), axis.cells - 1.0);
        cells[a][i] = static_cast<int32_t>(axis.contains(value) ? cell : -1.0);
      }
    }
    for (int64_t i = 0; i < rows; ++i) {
      const auto bits = [&](int a) { return static_cast<Word>(cells[a][i] >> keys.finer_levels); };
      const Word key = interleave(bits(0), bits(1), bits(2));
      const bool outside = (cells[0][i] | cells[1][i] | cells[2][i]) < 0;
      out[i] = source.format.entry(outside ? dropped : key, first + i);
    }
  }
}

}  // namespace

void fill(const MortonEntries& source, int64_t first, int64_t count, uint64_t* out) {
  with_points(source.points, [&]<class T, int bytes>(T, VectorBytes<bytes>) {
    source.keys.levels <= 10 ? fill_entries<uint32_t, T, bytes>(source, first, count, out)
                             : fill_entries<uint64_t, T, bytes>(source, first, count, out);
  });
}

}  // namespace octvox::cpu
