// The first k neighbours of each query of a group.
//
// A point that any query wants becomes a candidate. Its key in each lane is its rank with its own
// number in the low bits, so that lists of keys are kept by minima and maxima alone. Keys that
// differ only in those bits may be out of order, and are settled exactly at the end.
#pragma once

#include <algorithm>

#include "cpu/lane_lists.hpp"
#include "cpu/memory.hpp"
#include "cpu/query_group.hpp"

namespace octvox::cpu {

// A greater k would leave too few bits for the rank.
inline constexpr int most_in_lanes = 512;

// Has room for more than an ordinary search needs. Only a crowd at one distance fills it.
inline int candidate_bits(int k) { return bit_width(8 * k + 300); }

template <class T>
struct CandidateRoom {
  static constexpr int lanes = 8, overrun = 32;

  explicit CandidateRoom(int k)
      : size((1 << candidate_bits(k)) + overrun),
        squared(allocate<T>(2 * size * lanes)),
        integers(allocate<int32_t>(4 * size * lanes)) {}

  int64_t size;
  Buffer<T> squared;
  Buffer<int32_t> integers;
};

template <class T, int bytes, bool by_row>
class Candidates {
 public:
  using Group = QueryGroup<T, bytes>;
  using Ints = typename Group::Ints;
  using Reals = typename Group::Reals;
  static constexpr int lanes = Group::lanes, batch = LaneLists<Ints>::batch;
  static constexpr int32_t none = LaneLists<Ints>::none;

  Candidates(const Search<T>& search, const Group& group, const CandidateRoom<T>& room, int k)
      : search_(search),
        group_(group),
        k_(k),
        number_mask_((1 << candidate_bits(k)) - 1),
        row_shift_(bit_width(search.tree.points.row_count)),
        squared_(room.squared.data),
        found_squared_(squared_ + room.size * lanes),
        ranks_(aligned(room.integers.data)),
        lists_(ranks_ + room.size, k),
        positions_(room.integers.data + 2 * room.size * lanes),
        found_positions_(positions_ + room.size),
        reach_(rank_of(search.wanted.farthest)),
        widest_((by_row ? 1 << 30 : reach_) | number_mask_),
        bounds_(group.members() ? every_lane<Ints>(widest_) : every_lane<Ints>(-1)) {}

  int32_t widest() const { return widest_; }

  Ints priorities(Ints ranks, int32_t first) const {
    if constexpr (!by_row) return ranks;
    const Ints rows = load<Ints>(search_.tree.least_rows() + first);
    return ranks <= reach_ ? rank_of_row(rows) : every_lane<Ints>(none);
  }

  Ints wants(Ints ranks, int32_t node) const {
    if constexpr (!by_row) return ranks <= bounds_;
    return (ranks <= reach_) & (rank_of_row(search_.tree.least_rows()[node]) <= bounds_);
  }

  bool visit(int32_t leaf) {
    const OrderedPoints<T> points = search_.tree.points;
    const T *const xs = points.axis(0), *const ys = points.axis(1), *const zs = points.axis(2);
    const Ints bounds = bounds_;
    const Group& group = group_;
    T* const all_squared = squared_;
    Ints* const all_ranks = ranks_;
    int32_t* const positions = positions_;
    int64_t count = count_;
    for (int64_t i = search_.tree.begin(leaf), end = search_.tree.end(leaf); i < end; ++i) {
      Reals squared[Group::parts];
      for (int p = 0; p < Group::parts; ++p) squared[p] = group.squared_to(p, xs[i], ys[i], zs[i]);
      Ints ranks = Group::ranks([&](int p) { return squared[p]; });
      if constexpr (by_row) {
        const Ints inside = within<Group>(squared, search_.wanted.farthest);
        ranks = inside ? every_lane<Ints>(rank_of_row(points.rows[i])) : every_lane<Ints>(none);
      }
      for (int p = 0; p < Group::parts; ++p) {
        store(all_squared + count * lanes + p * Group::part_lanes, squared[p]);
      }
      all_ranks[count] = ranks;
      positions[count] = static_cast<int32_t>(i);
      count += true_lanes(ranks > bounds) != (1u << lanes) - 1;
    }
    count_ = static_cast<int>(count);
    if (count_ > number_mask_) return false;
    if (count_ - listed_ < batch) return true;
    while (count_ - listed_ >= batch) list_batch();
    tighten();
    return true;
  }

  // Writes the neighbours of the group's queries, the first of which is at `first`.
  void write(int64_t first, const Slots<T>& slots) {
    if (listed_ < count_) {
      for (int i = 0; i < batch; ++i) ranks_[count_ + i] = every_lane<Ints>(none);
      list_batch();
      tighten();
    }
    Ints counts{}, doubtful{};
    for (int i = 0; i < k_; ++i) {
      const Ints counted = lists_[i] <= bounds_;
      counts -= counted;
      doubtful |= counted & ((lists_[i] ^ lists_[i + 1]) <= number_mask_);
    }
    for (int lane = 0; lane < group_.size(); ++lane) {
      int found = counts[lane];
      for (int i = 0; i < found; ++i) recall(lists_[i][lane] & number_mask_, lane, i);
      if (doubtful[lane]) found = settle(lane, found);
      const int64_t query = search_.query_at(first + lane, slots);
      found = static_cast<int>(lesser<int64_t>(found, slots.size_of(query)));
      while (found > 0 && found_squared_[found - 1] > search_.wanted.farthest) --found;

      T* __restrict const distances = slots.distances + slots.begin_of(query);
      int32_t* __restrict const indices = slots.indices + slots.begin_of(query);
      if (slots.by_position) {
        for (int i = 0; i < found; ++i) indices[i] = found_positions_[i];
      } else {
        const int32_t* const rows = search_.tree.points.rows;
        for (int i = 0; i < found; ++i) indices[i] = rows[found_positions_[i]];
        for (int i = 0; i < found; ++i) distances[i] = std::sqrt(found_squared_[i]);
      }
      slots.pad(query, found);
    }
  }

 private:
  static Ints* aligned(int32_t* room) {
    return reinterpret_cast<Ints*>((reinterpret_cast<std::uintptr_t>(room) + sizeof(Ints) - 1) &
                                   -sizeof(Ints));
  }

  // Rows fill the 30 bits from the top down, so that few are lost to the candidate's number.
  template <class Rows>
  Rows rank_of_row(Rows rows) const {
    return row_shift_ < 30 ? rows << (30 - row_shift_) : rows >> (row_shift_ - 30);
  }

  void list_batch() {
    const Ints first = every_lane<Ints>(listed_);
    lists_.add([&](int i) { return (ranks_[listed_ + i] & ~number_mask_) | (first + i); });
    listed_ += batch;
  }

  void tighten() {
    bounds_ = lesser(bounds_, lists_[k_ - 1] | number_mask_);
    widest_ = greatest_lane(bounds_)[0];
  }

  void recall(int candidate, int lane, int slot) const {
    found_squared_[slot] = squared_[candidate * lanes + lane];
    found_positions_[slot] = positions_[candidate];
  }

  // Adds the candidates that only their number kept off the list, and sorts exactly.
  int settle(int lane, int found) const {
    if (lists_[k_][lane] <= bounds_[lane]) {
      const int32_t last = lists_[k_ - 1][lane];
      for (int candidate = (last & number_mask_) + 1; candidate < count_; ++candidate) {
        if ((ranks_[candidate][lane] ^ last) <= number_mask_) recall(candidate, lane, found++);
      }
    }
    const int32_t* const rows = search_.tree.points.rows;
    for (int i = 1; i < found; ++i) {
      const T squared = found_squared_[i];
      const int32_t position = found_positions_[i];
      int slot = i;
      for (; slot > 0 && search_.wanted.precedes(squared, rows[position], found_squared_[slot - 1],
                                                 rows[found_positions_[slot - 1]]);
           --slot) {
        found_squared_[slot] = found_squared_[slot - 1];
        found_positions_[slot] = found_positions_[slot - 1];
      }
      found_squared_[slot] = squared, found_positions_[slot] = position;
    }
    return found;
  }

  const Search<T>& search_;
  const Group& group_;
  const int k_;
  const int32_t number_mask_, row_shift_;
  T *const squared_, *const found_squared_;
  Ints* const ranks_;
  LaneLists<Ints> lists_;
  int32_t *const positions_, *const found_positions_;
  const int32_t reach_;
  int32_t widest_;
  Ints bounds_;  // The highest key that each query still has a use for.
  int count_ = 0, listed_ = 0;
};

}  // namespace octvox::cpu
