// Counters for the cells of a slab of a lattice, a few cells thick along x.
//
// They lie in pages, each made when first touched and found by hashing, so a slab's size is free.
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

  explicit SlabTable(int64_t nz) : row_bits_(z_bits(nz) - page_bits) { resize_directory(10); }

  void count(int64_t x, int64_t y, int64_t z) {
    ++page_at(static_cast<uint32_t>((y << row_bits_) + (z >> page_bits)))
          .counts[x][z % uint64_t{page_height}];
  }

  // Leaves the other empty.
  void absorb(SlabTable& other) {
    for (const auto& [slot, page] : other.pages_) {
      const Page& from = *page;
      Page& to = page_at(slot);
      for (int x = 0; x < slab_width; ++x) {
        store(to.counts[x], load<Column>(to.counts[x]) + load<Column>(from.counts[x]));
      }
    }
    other.clear();
  }

  // Leaves the table empty.
  SlabCells take() {
    std::ranges::sort(pages_, {}, &Entry::slot);
    SlabCells slab{};
    Column tallies[slab_width] = {};
    for (const Entry& entry : pages_) {
      for (int x = 0; x < slab_width; ++x) tallies[x] -= load<Column>(entry.page->counts[x]) != 0;
    }
    for (int x = 0; x < slab_width; ++x) {
      slab.starts[x + 1] = slab.starts[x];
      for (int z = 0; z < page_height; ++z) slab.starts[x + 1] += tallies[x][z];
    }
    slab.cells = allocate<SlabCells::Cell>(slab.starts[slab_width]);
    SlabCells::Cell* next[slab_width];
    for (int x = 0; x < slab_width; ++x) next[x] = slab.cells.data + slab.starts[x];
    for (const Entry& entry : pages_) {
      const Page& page = *entry.page;
      for (int half = 0; half < slab_width; half += 8) {
        for_each_bit(counted(page.counts[half]), [&](int bit) {
          const int x = half + bit / page_height, z = bit % page_height;
          *next[x]++ = {entry.slot << page_bits | z, page.counts[x][z]};
        });
      }
    }
    clear();
    return slab;
  }

 private:
  struct alignas(64) Page {
    uint32_t counts[slab_width][page_height];
  };
  struct Entry {
    uint32_t slot = vacant;  // Its y, above its z in pages.
    Page* page = nullptr;
  };
  static constexpr uint32_t vacant = ~0u;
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

  std::size_t home_of(uint32_t slot) const { return slot * 0x9e3779b97f4a7c15 >> hash_shift_; }

  Page& page_at(uint32_t slot) {
    const Entry& entry = directory_[home_of(slot)];
    return entry.slot == slot ? *entry.page : find_or_make(slot);
  }

  Entry& entry_for(uint32_t slot) {
    std::size_t at = home_of(slot);
    while (directory_[at].slot != slot && directory_[at].slot != vacant) {
      at = (at + 1) & (directory_.size() - 1);
    }
    return directory_[at];
  }

  OCTVOX_RARE Page& find_or_make(uint32_t slot) {
    if (Page* const found = entry_for(slot).page) return *found;
    const std::size_t number = pages_.size();
    if (8 * number > directory_.size()) resize_directory(bit_width(directory_.size()));
    if (number == blocks_.size() * pages_a_block) blocks_.push_back(allocate<Page>(pages_a_block));
    pages_.push_back({slot, blocks_[number / pages_a_block].data + number % pages_a_block});
    entry_for(slot) = pages_.back();
    return *pages_.back().page = {};
  }

  void resize_directory(int bits) {
    directory_.assign(std::size_t{1} << bits, {});
    hash_shift_ = 64 - bits;
    for (const Entry& entry : pages_) entry_for(entry.slot) = entry;
  }

  // Keeps room for as many pages again, which the next slab is likely to need.
  void clear() {
    const int bits = greater(bit_width(8 * pages_.size()), 6);
    pages_.clear();
    resize_directory(bits);
  }

  int64_t row_bits_, hash_shift_ = 0;  // Of a type that a store to a count cannot change.
  std::vector<Entry> directory_, pages_;
  std::vector<Buffer<Page>> blocks_;
};

}  // namespace octvox::cpu
