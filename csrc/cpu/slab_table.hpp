// Counters for the cells of a slab of a lattice, a few cells thick along x.
//
// They lie in pages, each made when first touched, so that only a small directory spans the slab.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/lanes.hpp"
#include "cpu/memory.hpp"

namespace octvox::cpu {

inline constexpr int slab_width = 32;

// A slab's counted cells, in order.
struct SlabCells {
  struct Cell {
    uint32_t place, count;  // The place is y above the bits of z.
  };
  Buffer<Cell> cells;
  int64_t starts[slab_width + 1];  // Of each x.
};

class alignas(64) SlabTable {
 public:
  static constexpr int page_bits = 3, page_height = 1 << page_bits;

  static int z_bits(int64_t nz) { return greater(bit_width(nz - 1), page_bits); }
  static int64_t directory_size(int64_t ny, int64_t nz) { return ny << (z_bits(nz) - page_bits); }

  SlabTable(int64_t ny, int64_t nz)
      : row_bits_(z_bits(nz) - page_bits), directory_(allocate<Page*>(directory_size(ny, nz))) {
    std::fill_n(directory_.data, directory_.size, nullptr);
  }

  // A function of x, y and z that adds one to a cell.
  auto counter() {
    return
        [this, directory = directory_.data, row_bits = row_bits_](int64_t x, int64_t y, int64_t z) {
          const int64_t slot = (y << row_bits) + (z >> page_bits);
          Page* page = directory[slot];
          if (!page) [[unlikely]]
            page = open(slot);
          ++page->counts[x][z % uint64_t{page_height}];
        };
  }

  // Leaves the other empty.
  void absorb(SlabTable& other) {
    for (const int32_t slot : other.slots_) {
      const Page& from = *std::exchange(other.directory_.data[slot], nullptr);
      Page& to = directory_.data[slot] ? *directory_.data[slot] : *open(slot);
      for (int x = 0; x < slab_width; ++x) {
        store(to.counts[x], load<Column>(to.counts[x]) + load<Column>(from.counts[x]));
      }
    }
    other.slots_.clear();
  }

  // Leaves the table empty.
  SlabCells take() {
    std::sort(slots_.begin(), slots_.end());
    SlabCells slab{};
    Column tallies[slab_width] = {};
    for (const int32_t slot : slots_) {
      for (int x = 0; x < slab_width; ++x) {
        tallies[x] -= load<Column>(directory_.data[slot]->counts[x]) != 0;
      }
    }
    for (int x = 0; x < slab_width; ++x) {
      slab.starts[x + 1] = slab.starts[x];
      for (int z = 0; z < page_height; ++z) slab.starts[x + 1] += tallies[x][z];
    }
    slab.cells = allocate<SlabCells::Cell>(slab.starts[slab_width]);
    SlabCells::Cell* next[slab_width];
    for (int x = 0; x < slab_width; ++x) next[x] = slab.cells.data + slab.starts[x];
    for (const int32_t slot : slots_) {
      const Page& page = *std::exchange(directory_.data[slot], nullptr);
      for (int half = 0; half < slab_width; half += 8) {
        for_each_bit(counted(page.counts[half]), [&](int bit) {
          const int x = half + bit / page_height, z = bit % page_height;
          *next[x]++ = {static_cast<uint32_t>(slot << page_bits | z), page.counts[x][z]};
        });
      }
    }
    slots_.clear();
    return slab;
  }

 private:
  struct alignas(64) Page {
    uint32_t counts[slab_width][page_height];
  };
  using Column = Vector<int32_t, 4 * page_height>;
  static constexpr std::size_t pages_a_block = 256;

  // A bit for each of 64 counts that is not zero.
  static uint64_t counted(const uint32_t* counts) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 4) {
      bits |= uint64_t{true_lanes(load<Vector<int32_t, 16>>(counts + i) != 0)} << i;
    }
    return bits;
  }

  OCTVOX_RARE Page* open(int64_t slot) {
    const std::size_t number = slots_.size();
    if (number == blocks_.size() * pages_a_block) blocks_.push_back(allocate<Page>(pages_a_block));
    slots_.push_back(static_cast<int32_t>(slot));
    Page* const page = blocks_[number / pages_a_block].data + number % pages_a_block;
    *page = {};
    return directory_.data[slot] = page;
  }

  int row_bits_;
  Buffer<Page*> directory_;
  std::vector<int32_t> slots_;  // Those of the directory that have a page.
  std::vector<Buffer<Page>> blocks_;
};

}  // namespace octvox::cpu
