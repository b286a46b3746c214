// One pass splits on the top bits into runs that fit in cache. Low-digit passes sort each run.
#include "cpu/radix_sort.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "cpu/memory.hpp"
#include "cpu/segments.hpp"
#include "cpu/simd.hpp"

namespace octvox::cpu {
namespace {

constexpr int widest_digit = 11;
constexpr int64_t wanted_run = 2048;
constexpr int64_t longest_run = 1 << 16;  // Longer ones are split again.
constexpr int64_t shortest_radix_run = 24;

int bit_width(int64_t count) { return std::bit_width(static_cast<uint64_t>(count)); }

struct Digit {
  int shift, bits;

  int64_t bins() const { return int64_t{1} << bits; }
  Digit after(int digits) const { return {shift + digits * bits, bits}; }
  uint64_t of(uint64_t entry) const { return (entry >> shift) & (bins() - 1); }
};

// Counts several digits in one pass, so that their increments overlap.
template <int digits>
void count_digits(const uint64_t* entries, int64_t count, Digit first, uint32_t* tallies) {
#pragma GCC unroll 2
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t entry = entries[i];
    for (int d = 0; d < digits; ++d) ++tallies[d * first.bins() + first.after(d).of(entry)];
  }
}

// Reading eight entries, then their places, then writing them, is twice as fast as doing one at
// a time: no load has to wait behind a store whose address is still unknown.
void scatter(const uint64_t* from, int64_t count, Digit digit, uint32_t* next, uint64_t* to) {
  constexpr int batch = 8;
  int64_t i = 0;
  for (; i + batch <= count; i += batch) {
    uint64_t entries[batch];
    uint32_t places[batch];
    for (int k = 0; k < batch; ++k) entries[k] = from[i + k];
    for (int k = 0; k < batch; ++k) places[k] = next[digit.of(entries[k])]++;
    for (int k = 0; k < batch; ++k) to[places[k]] = entries[k];
  }
  for (; i < count; ++i) to[next[digit.of(from[i])]++] = from[i];
}

void insertion_sort(uint64_t* entries, int64_t count, int low_bit) {
  for (int64_t i = 1; i < count; ++i) {
    const uint64_t entry = entries[i];
    int64_t j = i;
    for (; j > 0 && entries[j - 1] >> low_bit > entry >> low_bit; --j) entries[j] = entries[j - 1];
    entries[j] = entry;
  }
}

// Sorts entries whose bits from high_bit up are all the same.
void sort_run(uint64_t* entries, uint64_t* scratch, int64_t count, int low_bit, int high_bit) {
  if (count < shortest_radix_run) return insertion_sort(entries, count, low_bit);
  with_simd([=](auto) {
    uint64_t varying = 0;
    for (int64_t i = 0; i < count; ++i) varying |= entries[i] ^ entries[0];
    const int bits = lesser<int>(high_bit, std::bit_width(varying)) - low_bit;
    if (bits <= 0) return;
    const int passes = static_cast<int>(divide_up(bits, lesser(widest_digit, bit_width(count))));
    const int digit_bits = static_cast<int>(divide_up(bits, passes));

    uint64_t *from = entries, *to = scratch;
    for (int done = 0; done < passes; done += 3) {
      const Digit first = Digit{low_bit, digit_bits}.after(done);
      const int digits = lesser(3, passes - done);
      uint32_t tallies[3 << widest_digit];
      std::fill_n(tallies, digits * first.bins(), 0);
      if (digits == 1) count_digits<1>(from, count, first, tallies);
      if (digits == 2) count_digits<2>(from, count, first, tallies);
      if (digits == 3) count_digits<3>(from, count, first, tallies);
      for (int d = 0; d < digits; ++d) {
        if (first.after(d).of(varying) == 0) continue;
        uint32_t* const next = tallies + d * first.bins();
        std::exclusive_scan(next, next + first.bins(), next, uint32_t{0});
        scatter(from, count, first.after(d), next, to);
        std::swap(from, to);
      }
    }
    if (from != entries) std::copy_n(from, count, entries);
  });
}

class Sorter {
 public:
  Sorter(const Team& team, int low_bit) : team_(team), low_bit_(low_bit), scratch_(team.threads) {}

  // Sorts what `source` writes to `from` into `to`.
  void sort(const EntrySource& source, uint64_t* from, uint64_t* to, int64_t count, int high_bit) {
    const int bits =
        lesser(high_bit - low_bit_, lesser(widest_digit, bit_width(count / wanted_run)));
    const Digit digit{high_bit - bits, bits};
    const std::vector<uint32_t> starts = split(source, from, to, count, digit);
    if (digit.shift == low_bit_) return;

    team_.run(digit.bins(), [&](int64_t bin, int worker) {
      const int64_t length = starts[bin + 1] - starts[bin];
      if (length > longest_run) return;
      Buffer<uint64_t>& scratch = scratch_[worker];
      if (!scratch.data) scratch = allocate<uint64_t>(longest_run);
      sort_run(to + starts[bin], scratch.data, length, low_bit_, digit.shift);
    });
    for (int64_t bin = 0; bin < digit.bins(); ++bin) {
      const int64_t length = starts[bin + 1] - starts[bin];
      if (length <= longest_run) continue;
      uint64_t* const run = to + starts[bin];
      const auto copy_run = [run](int64_t first, int64_t rows, uint64_t* out) {
        std::copy_n(run + first, rows, out);
      };
      const int run_high_bit = highest_varying_bit(run, length);
      if (run_high_bit > low_bit_) sort(copy_run, from + starts[bin], run, length, run_high_bit);
    }
  }

 private:
  int highest_varying_bit(const uint64_t* entries, int64_t count) const {
    std::vector<uint64_t> varying(team_.threads);
    team_.for_chunks(count, 1 << 14, [&](int64_t begin, int64_t end, int worker) {
      uint64_t bits = 0;
      for (int64_t i = begin; i < end; ++i) bits |= entries[i] ^ entries[0];
      varying[worker] |= bits;
    });
    return std::bit_width(std::reduce(varying.begin(), varying.end(), uint64_t{0}, std::bit_or{}));
  }

  // A stable pass on one digit. Returns where each bin starts, and the end.
  std::vector<uint32_t> split(const EntrySource& source, uint64_t* from, uint64_t* to,
                              int64_t count, Digit digit) const {
    constexpr int64_t step = 2048;
    const int64_t bins = digit.bins();
    const int64_t chunk = greater<int64_t>(2 * step, divide_up(count, 8 * team_.threads));
    const int64_t chunks = divide_up(count, chunk);
    const int64_t row = bins + 16;  // No two chunks share a cache line.
    const Buffer<uint32_t> next = allocate<uint32_t>(chunks * row);

    team_.for_chunks(count, chunk, [&](int64_t begin, int64_t end, int) {
      uint32_t* const tally = next.data + begin / chunk * row;
      std::fill_n(tally, bins, 0);
      for (; begin < end; begin += step) {
        team_.interrupts->poll();
        const int64_t rows = lesser(step, end - begin);
        source(begin, rows, from + begin);
        with_simd([=](auto) { count_digits<1>(from + begin, rows, digit, tally); });
      }
    });

    std::vector<uint32_t> starts(bins + 1);
    uint32_t total = 0;
    for (int64_t bin = 0; bin < bins; ++bin) {
      for (int64_t c = 0; c < chunks; ++c) total += std::exchange(next.data[c * row + bin], total);
      starts[bin + 1] = total;
    }

    team_.for_chunks(count, chunk, [&](int64_t begin, int64_t end, int) {
      uint32_t* const cursors = next.data + begin / chunk * row;
      for (; begin < end; begin += step) {
        team_.interrupts->poll();
        with_simd(
            [=](auto) { scatter(from + begin, lesser(step, end - begin), digit, cursors, to); });
      }
    });
    return starts;
  }

  Team team_;
  int low_bit_;
  std::vector<Buffer<uint64_t>> scratch_;  // One for each worker.
};

void sort_words(uint64_t* words, int64_t count) {
  if (count < shortest_radix_run) return insertion_sort(words, count, 0);
  const auto [least_at, greatest_at] = std::minmax_element(words, words + count);
  const uint64_t least = *least_at, spread = *greatest_at - least;
  constexpr uint64_t most_labels = 256;
  if (spread >= most_labels) return std::sort(words, words + count);
  uint32_t tally[most_labels];
  std::fill_n(tally, spread + 1, 0);
  for (int64_t i = 0; i < count; ++i) ++tally[words[i] - least];
  for (uint64_t label = 0; label <= spread; ++label) {
    words = std::fill_n(words, tally[label], least + label);
  }
}

}  // namespace

Buffer<uint64_t> radix_sort(const Team& team, int64_t count, const EntrySource& source, int low_bit,
                            int high_bit) {
  Buffer<uint64_t> sorted = allocate<uint64_t>(count);
  const Buffer<uint64_t> scratch = allocate<uint64_t>(count);
  if (count < 2 * Team::elements_a_worker) {
    source(0, count, sorted.data);
    sort_run(sorted.data, scratch.data, count, low_bit, high_bit);
  } else {
    Sorter(team.sized_for(count), low_bit).sort(source, scratch.data, sorted.data, count, high_bit);
  }
  return sorted;
}

void sort_segments(const Team& team, uint64_t* words, const Segments& segments) {
  for_segment_blocks(team, segments, [&](int64_t first, int64_t end) {
    for (int64_t s = first; s < end; ++s) {
      sort_words(words + segments.begin_of(s), segments.end_of(s) - segments.begin_of(s));
    }
  });
}

}  // namespace octvox::cpu
