#include <algorithm>
#include <cfloat>

#include "cpu/cell_guess.hpp"
#include "cpu/point_block.hpp"
#include "cpu/point_kernels.hpp"

namespace octvox::cpu {
namespace {

// A world lattice admits every finite value and was fitted to the points, so it neither drops
// nor clamps. Returns false, leaving `out` unusable, if a row is not finite.
template <class Block, class Word, class ToWord>
bool fill_on_world_lattice(const CellKeys& keys, const Block& block, int64_t count,
                           Word* __restrict out, ToWord to_word) {
  const decltype(block.x) columns[3] = {block.x, block.y, block.z};
  uint64_t stray_bits = 0;
  for (int64_t i = 0; i < count; ++i) {
    uint64_t key = 0;
    for (int a = 0; a < 3; ++a) {
      const uint64_t cell = as_integer(keys.lattice.axes[a].unclamped_cell(columns[a][i]));
      stray_bits |= cell & ~keys.layout.mask[a];
      key |= cell << keys.layout.shift[a];
    }
    out[i] = to_word(key, i);
  }
  return stray_bits == 0;
}

// Each block takes the quickest route that holds for it. Points that spoil a route come in
// crowds, so one that fails is soon given up.
template <class T, int bytes, class Word, class ToWord>
void fill_words(const CellKeys keys, int64_t first, int64_t count, Word* __restrict out,
                const ToWord to_word) {
  constexpr bool for_table = std::is_same_v<Word, uint32_t>;
  const auto guess = for_table ? CellGuess<T>::of(keys) : std::nullopt;
  int guesses_left = guess ? 3 : 0;
  bool is_world = std::ranges::all_of(keys.lattice.axes, [](const LatticeAxis& axis) {
    return axis.low == -DBL_MAX && axis.high == DBL_MAX;
  });
  for (const int64_t end = first + count; first < end; first += block_rows, out += block_rows) {
    const int64_t rows = lesser(block_rows, end - first);
    const PointBlock<T, bytes> block(keys.points, first, rows);
    const auto word = [=](uint64_t key, int64_t i) { return to_word(key, first + i); };
    if constexpr (for_table) {
      if (guesses_left > 0 && guess->fill(block.x, block.y, block.z, rows, out)) continue;
      --guesses_left;
    }
    is_world = is_world && fill_on_world_lattice(keys, block, rows, out, word);
    if (is_world) continue;
    for (int64_t i = 0; i < rows; ++i)
      out[i] = word(keys.of(block.x[i], block.y[i], block.z[i]), i);
  }
}

}  // namespace

void fill(const CellKeys& source, int64_t first, int64_t count, uint32_t* out) {
  // A table is indexed by these, so they stay in range even if another thread changes the points.
  const auto to_word = [last = static_cast<uint32_t>(source.layout.dropped)](uint64_t key,
                                                                             int64_t) {
    return lesser(static_cast<uint32_t>(key), last);
  };
  with_points(source.points, [&]<class T, int bytes>(T, VectorBytes<bytes>) {
    fill_words<T, bytes>(source, first, count, out, to_word);
  });
}

void fill(const CellEntries& source, int64_t first, int64_t count, uint64_t* out) {
  const auto to_word = [format = source.format](uint64_t key, int64_t row) {
    return format.entry(key, row);
  };
  with_points(source.keys.points, [&]<class T, int bytes>(T, VectorBytes<bytes>) {
    fill_words<T, bytes>(source.keys, first, count, out, to_word);
  });
}

void fill(const TableVoxels& source, int64_t first, int64_t count, int32_t* out) {
  fill(source.keys, first, count, reinterpret_cast<uint32_t*>(out));
  for (int64_t i = 0; i < count; ++i) out[i] = source.voxel_of_key[out[i]];
}

}  // namespace octvox::cpu
