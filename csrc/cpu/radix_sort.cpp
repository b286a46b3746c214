// One pass splits the entries on their top bits into runs that fit in cache, and each run is then
// sorted there. Main memory is written twice and read once, however many bits there are.
#include "cpu/radix_sort.hpp"

#include <vector>

#include "cpu/digits.hpp"
#include "cpu/memory.hpp"
#include "cpu/simd.hpp"
#include "cpu/streaks.hpp"

namespace octvox::cpu {
namespace {

constexpr int64_t wanted_run = 2048;
constexpr int64_t longest_run = 1 << 16;  // Longer ones are split again.

// What is sorted: the entries themselves, or streaks of them.
struct Words {
  int entry_low_bit;
  bool are_streaks;

  int extra_bits() const { return are_streaks ? streaks::length_bits : 0; }

  uint64_t* write(const uint64_t* words, int64_t count, uint64_t* out, uint64_t* stop) const {
    return are_streaks ? streaks::unpack(words, count, out, stop) : std::copy_n(words, count, out);
  }
};

// Whether packing streaks would pay, going by a few short samples.
bool has_streaks(const EntrySource& source, int64_t count, int low_bit) {
  constexpr int64_t samples = 8, length = 64;
  int64_t words = 0;
  for (int64_t s = 0; s < samples; ++s) {
    uint64_t entries[length];
    source((count - length) * (2 * s + 1) / (2 * samples), length, entries);
    words += streaks::pack(entries, length, low_bit);
  }
  return 3 * words < 2 * samples * length;
}

// Words ordered by one digit within each chunk. A thread writes only its own chunks, and only
// in cache: scattering across the whole array would have threads fight over its cache lines.
class SplitChunks {
 public:
  SplitChunks(const Team& team, const EntrySource& source, uint64_t* store, int64_t count,
              Digit digit, Words words)
      : store_(store),
        chunk_(std::clamp<int64_t>(64 * digit.bins(), 4096, longest_run / 2)),
        chunks_(divide_up(count, chunk_)),
        row_(digit.bins() + 16),
        ends_(allocate<uint32_t>(chunks_ * row_)),
        starts_(digit.bins() + 1) {
    PerWorker<uint64_t> scratch(team.threads, chunk_);
    std::vector<int32_t> sizes(team.threads * row_);
    team.for_chunks(count, chunk_, [&](int64_t begin, int64_t end, int worker) {
      uint64_t* const entries = scratch.of(worker);
      source(begin, end - begin, entries);
      with_simd([&](auto) {
        split(begin / chunk_, entries, end - begin, digit, words, &sizes[worker * row_]);
      });
    });
    for (int64_t bin = 0; bin < digit.bins(); ++bin) {
      starts_[bin + 1] = starts_[bin];
      for (int w = 0; w < team.threads; ++w) starts_[bin + 1] += sizes[w * row_ + bin];
    }
  }

  // Where each bin's entries go in the sorted order. Here a segment may be empty.
  Segments runs() const { return {starts_.data(), std::ssize(starts_) - 1, starts_.back()}; }

  // f(words, count) for each chunk's part of a bin, in order.
  template <class F>
  void for_pieces(int64_t bin, const F& f) const {
    for (int64_t c = 0; c < chunks_; ++c) {
      const int64_t later = lesser(c + 4, chunks_ - 1);
      const uint64_t* const piece = store_ + later * chunk_ + ends_of(later)[bin - 1];
      for (int line = 0; line < 8; ++line) __builtin_prefetch(piece + 8 * line);
      f(store_ + c * chunk_ + ends_of(c)[bin - 1], ends_of(c)[bin] - ends_of(c)[bin - 1]);
    }
  }

 private:
  // Adds the number of entries in each bin to `sizes`.
  void split(int64_t chunk, uint64_t* entries, int64_t count, Digit digit, Words words,
             int32_t* sizes) const {
    uint32_t* const tally = ends_of(chunk);
    std::fill_n(tally - 1, digit.bins() + 1, 0);
    if (words.are_streaks) {
      count = streaks::pack(entries, count, words.entry_low_bit);
      digit.shift += words.extra_bits();
      for (int64_t i = 0; i < count; ++i) {
        const uint64_t bin = digit.of(entries[i]);
        ++tally[bin];
        sizes[bin] += static_cast<int32_t>(streaks::length_of(entries[i]));
      }
    } else {
      count_digits<1>(entries, count, digit, tally);
      for (int64_t bin = 0; bin < digit.bins(); ++bin) sizes[bin] += tally[bin];
    }
    scatter(entries, count, digit, tally, store_ + chunk * chunk_);
  }

  // Where each bin ends within a chunk. A zero comes before the first.
  uint32_t* ends_of(int64_t chunk) const { return ends_.data + chunk * row_ + 1; }

  uint64_t* store_;
  int64_t chunk_, chunks_;
  int64_t row_;  // Padded, so that no two threads' tallies share a cache line.
  Buffer<uint32_t> ends_;
  std::vector<int32_t> starts_;
};

// Writes every run to its place in `out`, sorted unless it is too long for the cache.
void finish_runs(const Team& team, const SplitChunks& split, Words words, uint64_t* out) {
  const Segments runs = split.runs();
  PerWorker<uint64_t> scratch(team.threads, 2 * lesser(runs.end, longest_run));
  // Shared out by position, so that a thread sorts what it goes on to read in later passes.
  team.for_chunks(runs.end, wanted_run, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t run = runs.first_from(begin); runs.begin_of(run) < end; ++run) {
      uint64_t *target = out + runs.begin_of(run), *const stop = out + runs.end_of(run);
      if (stop - target > longest_run) {
        split.for_pieces(run, [&](const uint64_t* piece, int64_t count) {
          target = words.write(piece, count, target, stop);
        });
      } else if (target < stop) {
        uint64_t *const first = scratch.of(worker), *last = first;
        split.for_pieces(run, [&](const uint64_t* piece, int64_t count) {
          last = std::copy_n(piece, count, last);
        });
        with_simd([&](auto) {
          const int low_bit = words.entry_low_bit + words.extra_bits();
          words.write(sort_in_cache(first, last, last - first, low_bit), last - first, target,
                      stop);
        });
      }
    }
  });
}

int highest_varying_bit(const Team& team, const uint64_t* entries, int64_t count) {
  std::vector<uint64_t> varying(team.threads);
  team.for_chunks(count, 1 << 14, [&](int64_t begin, int64_t end, int worker) {
    varying[worker] |= varying_bits(entries + begin, end - begin, entries[0]);
  });
  return bit_width(std::reduce(varying.begin(), varying.end(), uint64_t{0}, std::bit_or{}));
}

// The source is read in full before `out` is written, so it may read from there.
void sort_into(const Team& team, const EntrySource& source, uint64_t* store, uint64_t* out,
               int64_t count, int low_bit, int high_bit, bool streaks_fit) {
  const int bits = std::min({high_bit - low_bit, widest_digit, bit_width(count / wanted_run)});
  const Words words{low_bit, streaks_fit && has_streaks(source, count, low_bit)};
  const SplitChunks split(team, source, store, count, {high_bit - bits, bits}, words);
  finish_runs(team, split, words, out);

  const Segments runs = split.runs();
  for (int64_t run = 0; run < runs.count; ++run) {
    uint64_t* const entries = out + runs.begin_of(run);
    const int64_t length = runs.end_of(run) - runs.begin_of(run);
    if (length <= longest_run) continue;
    const int top = highest_varying_bit(team, entries, length);
    const auto copy = [entries](int64_t first, int64_t rows, uint64_t* to) {
      std::copy_n(entries + first, rows, to);
    };
    if (top > low_bit) sort_into(team, copy, store, entries, length, low_bit, top, streaks_fit);
  }
}

}  // namespace

Buffer<uint64_t> radix_sort(const Team& team, int64_t count, const EntrySource& source, int low_bit,
                            int high_bit) {
  const Buffer<uint64_t> first = allocate<uint64_t>(count), second = allocate<uint64_t>(count);
  uint64_t* sorted = first.data;
  if (count < 2 * Team::elements_a_worker) {
    source(0, count, first.data);
    with_simd([&](auto) { sorted = sort_in_cache(first.data, second.data, count, low_bit); });
  } else {
    const bool streaks_fit = high_bit + streaks::length_bits <= 64;
    sort_into(team.sized_for(count), source, second.data, first.data, count, low_bit, high_bit,
              streaks_fit);
  }
  return sorted == first.data ? first : second;
}

}  // namespace octvox::cpu
