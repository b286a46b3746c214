// Walking and folding sorted rows, a cache-sized block of whole segments at a time.
#pragma once

#include <algorithm>
#include <memory>

#include "cpu/simd.hpp"
#include "cpu/team.hpp"
#include "cpu/vector_sums.hpp"
#include "ops/executor.hpp"
#include "rules/reducers.hpp"

namespace octvox::cpu {

inline constexpr int64_t segment_block = 512;

// f(first, end) for the segments that start in each stretch of segment_block positions.
template <class F>
void for_segment_blocks(const Team& team, const Segments& segments, const F& f) {
  team.for_chunks(segments.end, 8 * segment_block, [&](int64_t begin, int64_t end, int) {
    int64_t first = segments.first_from(begin);
    for (; begin < end; begin += segment_block) {
      const Segments nearby{segments.starts + first, lesser(segment_block, segments.count - first),
                            0};
      const int64_t count = nearby.first_from(begin + segment_block);
      if (count > 0) f(first, first + count);
      first += count;
    }
  });
}

// The positions of a block's segments but its last, which may be of any length. A loop over
// each short segment would mispredict its end every time; walking these does not branch.
class ShortSegments {
 public:
  ShortSegments(const Segments& segments, int64_t first, int64_t last)
      : begin_(segments.begin_of(first)), length_(segments.begin_of(last) - begin_) {
    std::fill_n(is_start_, segment_block, 0);
    for (int64_t s = first + 1; s < last; ++s) is_start_[segments.begin_of(s) - begin_] = 1;
  }

  // f(segment - first, position)
  template <class F>
  void walk(const F& f) const {
    int64_t slot = 0;
    for (int64_t i = 0; i < length_; ++i) f(slot += is_start_[i], begin_ + i);
  }

 private:
  int64_t begin_, length_;
  std::uint8_t is_start_[segment_block];
};

template <class F>
void for_each_member(const Team& team, const Segments& segments, const F& f) {
  for_segment_blocks(team, segments, [&](int64_t first, int64_t end) {
    with_simd([&](auto) {
      const F visit = f;
      const int64_t last = end - 1;
      ShortSegments(segments, first, last).walk([&](int64_t slot, int64_t position) {
        visit(first + slot, position);
      });
      for (int64_t i = segments.begin_of(last); i < segments.end_of(last); ++i) visit(last, i);
    });
  });
}

// Either route adds a segment's rows in order, so both give the same bits.
template <class RowOf, class Reducer>
void fold_block(const Segments segments, int64_t first, int64_t end, const RowOf row_of,
                const Reducer reducer) {
  using State = typename Reducer::State;
  const auto prefetch = [&](int64_t position, int64_t channel) {
    const int64_t row = row_of(lesser(position + 24, segments.end - 1));
    __builtin_prefetch(&reducer.values(row, channel));
  };
  const int64_t last = end - 1;
  const bool short_segments =
      segments.begin_of(last) - segments.begin_of(first) < 12 * (last - first);
  if (short_segments && !is_selective<Reducer>) {
    const ShortSegments members(segments, first, last);
    alignas(64) std::byte storage[segment_block * sizeof(State)];
    State* const states = reinterpret_cast<State*>(storage);
    for (int64_t channel = 0; channel < reducer.channels; ++channel) {
      std::uninitialized_fill_n(states, last - first, State{});
      members.walk([&](int64_t slot, int64_t position) {
        prefetch(position, channel);
        reducer.add(states[slot], row_of(position), channel);
      });
      for (int64_t s = first; s < last; ++s) reducer.finish(states[s - first], s, channel);
    }
    first = last;
  }
  for (int64_t s = first; s < end; ++s) {
    if (!is_wanted(reducer, s)) continue;
    for (int64_t channel = 0; channel < reducer.channels; ++channel) {
      State state;
      for (int64_t i = segments.begin_of(s), stop = segments.end_of(s); i < stop; ++i) {
        prefetch(i, channel);
        reducer.add(state, row_of(i), channel);
      }
      reducer.finish(state, s, channel);
    }
  }
}

template <class RowOf, SumsVectors Reducer>
void fold_segments(const Team& team, const Segments& segments, const RowOf& row_of,
                   const Reducer& reducer) {
  team.for_chunks(segments.end, 8 * segment_block, [&](int64_t begin, int64_t end, int) {
    const int64_t first = segments.first_from(begin), stop = segments.first_from(end);
    if (first == stop) return;
    with_simd([&](auto) { sum_segments(segments, first, stop, row_of, reducer); });
  });
}

template <class RowOf, class Reducer>
void fold_segments(const Team& team, const Segments& segments, const RowOf& row_of,
                   const Reducer& reducer) {
  for_segment_blocks(team, segments, [&](int64_t first, int64_t end) {
    with_simd([&](auto) { fold_block(segments, first, end, row_of, reducer); });
  });
}

}  // namespace octvox::cpu
