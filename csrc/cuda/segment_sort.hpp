// Sorting each segment. The device's own sort gives a segment one block at most, so if one holds
// much of the work, all are sorted together instead: by their words, and then by segment.
#pragma once

#include <bit>

#include "ops/sorted_rows.hpp"
#include "rules/reducers.hpp"

namespace octvox::cuda {

struct SetBits {
  uint64_t bits = 0;

  OCTVOX_HD void merge(const SetBits& other) { bits |= other.bits; }
};

// Stable rounds of an entry's worth of bits, on just the span in which the words differ.
template <class Executor>
void sort_segments_together(Executor& executor, Buffer<uint64_t>& words, const Segments& segments,
                            int low_bit) {
  const int64_t count = segments.end;
  const uint64_t* const given = words.data;
  const SetBits differing = executor.template reduce<SetBits>(
      count, [=] OCTVOX_HD(int64_t i) { return SetBits{given[i] ^ given[0]}; });
  const int end_bit = bit_width(differing.bits);
  int bit = greater(low_bit, std::countr_zero(differing.bits));
  if (bit >= end_bit) return;

  const EntryFormat format(count);
  const int low = format.row_bits, room = 64 - low;
  Buffer<uint64_t> order;
  for (; bit < end_bit; bit += room) {
    const RowAt earlier{order.data, format};
    const int bits = lesser(room, end_bit - bit);
    const auto entry_of = [=] OCTVOX_HD(int64_t i) {
      const int64_t position = earlier.entries ? earlier(i) : i;
      return format.entry(given[position] >> bit & ((uint64_t{1} << bits) - 1), position);
    };
    order = executor.sort(count, entry_of, low, low + bits);
  }
  if (segments.count > 1) {
    const RowAt by_word{order.data, format};
    const auto entry_of = [=] OCTVOX_HD(int64_t i) {
      return format.entry(segments.holding(by_word(i)), by_word(i));
    };
    order = executor.sort(count, entry_of, low, low + bit_width(segments.count - 1));
  }
  uint64_t* const sorted = order.data;
  executor.for_each(count, [=] OCTVOX_HD(int64_t i) { sorted[i] = given[format.row(sorted[i])]; });
  words = order;
}

template <class Executor>
void sort_segments(Executor& executor, Buffer<uint64_t>& words, const Segments& segments,
                   int low_bit) {
  using Longest = Chosen<int64_t, Choice::greatest>;
  const int64_t fair_share = segments.end / 64 + 8 * Executor::most_threads;
  const auto length_of = [=] OCTVOX_HD(int64_t s) {
    return Longest::of(segments.end_of(s) - segments.begin_of(s));
  };
  if (segments.end > fair_share &&
      executor.template reduce<Longest>(segments.count, length_of).value > fair_share) {
    sort_segments_together(executor, words, segments, low_bit);
  } else {
    executor.sort_in_blocks(words, segments);
  }
}

}  // namespace octvox::cuda
