#include "cpu/segment_sort.hpp"

#include "cpu/digits.hpp"
#include "cpu/memory.hpp"
#include "cpu/radix_sort.hpp"
#include "cpu/segments.hpp"

namespace octvox::cpu {
namespace {

constexpr int64_t longest_in_cache = 1 << 16;

// Sorts words that take few different values, as labels do, or returns false.
bool sort_by_counting(uint64_t* words, int64_t count) {
  constexpr uint64_t most_labels = 256;
  uint64_t least = words[0], most = words[0];
  for (int64_t i = 1; i < count; ++i) {
    least = lesser(least, words[i]), most = greater(most, words[i]);
  }
  if (most - least >= most_labels) return false;
  uint32_t tally[most_labels];
  std::fill_n(tally, most - least + 1, 0);
  for (int64_t i = 0; i < count; ++i) ++tally[words[i] - least];
  for (uint64_t label = 0; label <= most - least; ++label) {
    words = std::fill_n(words, tally[label], least + label);
  }
  return true;
}

void sort_long(const Team& team, uint64_t* words, int64_t count, int low_bit) {
  if (std::is_sorted(words, words + count) || sort_by_counting(words, count)) return;
  const int bits = bit_width(varying_bits(words, count, words[0]));
  const uint64_t mask = ~uint64_t{0} >> (64 - bits), shared = words[0] & ~mask;
  const auto source = [=](int64_t first, int64_t rows, uint64_t* out) {
    for (int64_t i = 0; i < rows; ++i) out[i] = words[first + i] & mask;
  };
  const Buffer<uint64_t> sorted = radix_sort(team, count, source, low_bit, bits);
  for (int64_t i = 0; i < count; ++i) words[i] = sorted.data[i] | shared;
}

}  // namespace

void sort_segments(const Team& team, uint64_t* words, const Segments& segments, int low_bit) {
  PerWorker<uint64_t> spare(team.threads, lesser(segments.end, longest_in_cache));
  team.for_chunks(segments.end, 4096, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t s = segments.first_from(begin); segments.begin_of(s) < end; ++s) {
      uint64_t* const own = words + segments.begin_of(s);
      const int64_t count = segments.end_of(s) - segments.begin_of(s);
      if (count < fewest_for_radix) {
        insertion_sort(own, count, 0);
      } else if (count <= longest_in_cache && !sort_by_counting(own, count)) {
        const uint64_t* const sorted = sort_in_cache(own, spare.of(worker), count, low_bit);
        if (sorted != own) std::copy_n(sorted, count, own);
      }
    }
  });
  // Each segment too long for that holds one of these positions, and gets every thread.
  for (int64_t at = longest_in_cache; at < segments.end; at += longest_in_cache) {
    const int64_t s = segments.first_from(at + 1) - 1;
    const int64_t count = segments.end_of(s) - segments.begin_of(s);
    if (count > longest_in_cache && at - longest_in_cache <= segments.begin_of(s)) {
      sort_long(team, words + segments.begin_of(s), count, low_bit);
    }
  }
}

}  // namespace octvox::cpu
