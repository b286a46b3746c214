// The best neighbours so far, in order, one in each lane of a warp.
#pragma once

#include "cuda/warp.cuh"
#include "rules/nearest.hpp"

namespace octvox::cuda {

// Each word costs a shuffle at every step, so the position comes along only if it is wanted.
template <class T, bool by_position>
struct Neighbour {
  Words<T> distance;  // As words, which leave no padding to be shuffled too.
  int32_t labels[1 + by_position];

  __device__ static Neighbour of(T squared, int32_t row, int32_t position) {
    Neighbour neighbour{Words<T>::of(squared), {row}};
    if constexpr (by_position) neighbour.labels[1] = position;
    return neighbour;
  }

  __device__ static Neighbour none() { return of(top_of<T>, INT32_MAX, 0); }

  __device__ T squared() const { return distance.value(); }
  __device__ int32_t row() const { return labels[0]; }
  __device__ int32_t index() const { return labels[by_position]; }
};

template <class T, bool rows_first, bool by_position>
class WarpList {
 public:
  using Entry = Neighbour<T, by_position>;
  static constexpr bool by_row = rows_first;

  __device__ explicit WarpList(T farthest) : farthest_(farthest) {}

  // Starts on the next `size` neighbours, after those that it held. False if there can be none.
  __device__ bool begin_next(int size) {
    const bool is_first = size_ == 0, was_full = worst_.row() != INT32_MAX;
    least_rank_ = is_first ? 0 : rank_of(worst_) + 1;
    own_ = worst_ = Entry::none(), size_ = size;
    return is_first || was_full;
  }

  __device__ const Entry& own() const { return own_; }

  __device__ bool is_open(T squared, int32_t row) const {
    return (squared <= farthest_) & precedes(Entry::of(squared, row, 0), worst_);
  }

  __device__ void visit(bool exists, T squared, int32_t row, int32_t position) {
    const Entry offer = Entry::of(squared, row, position);
    const bool is_wanted = is_open(squared, row), is_new = rank_of(offer) >= least_rank_;
    const bool is_better = exists & is_wanted & is_new;
    unsigned better = lanes_where(is_better);
    if (better == 0) return;
    if (__popc(better) > 8) {
      merge(is_better ? offer : Entry::none());
    } else {
      for (; better != 0; better &= better - 1) insert(from_lane(offer, first_lane(better)));
    }
    worst_ = from_lane(own_, size_ - 1);
  }

 private:
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  using Rank = std::conditional_t<by_row, uint32_t,
                                  std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>>;

  // Wanted::precedes as one integer, which compares in far fewer instructions.
  __device__ static Rank rank_of(const Entry& entry) {
    const auto row = static_cast<uint32_t>(entry.row());
    if constexpr (by_row) {
      return row;
    } else {
      return Rank{bits_as<Bits>(entry.distance)} << 8 * sizeof(T) | row;
    }
  }

  __device__ static bool precedes(const Entry& one, const Entry& other) {
    return rank_of(one) < rank_of(other);
  }

  __device__ void insert(const Entry& entry) {
    const Entry before = from_lane(own_, lane() - 1);
    const bool follows_before = precedes(before, entry) || lane() == 0;
    if (precedes(entry, own_)) own_ = follows_before ? entry : before;
  }

  // A bitonic network sorts the offers from worst to best. The better of each lane's two entries
  // are then the best of all, in a bitonic order.
  __device__ void merge(Entry offer) {
    OCTVOX_UNROLL
    for (int half = 1; half < warp_lanes; half *= 2) {
      offer = order_bitonic(order_pairs(offer, 2 * half - 1, half, false), half, false);
    }
    own_ = order_bitonic(precedes(offer, own_) ? offer : own_, warp_lanes, true);
  }

  __device__ static Entry order_bitonic(Entry entry, int span, bool best_first) {
    OCTVOX_UNROLL
    for (int step = span / 2; step > 0; step /= 2) {
      entry = order_pairs(entry, step, step, best_first);
    }
    return entry;
  }

  // Partners differ in the bits of `flipped`, of which `highest` says who comes second.
  __device__ static Entry order_pairs(Entry entry, int flipped, int highest, bool best_first) {
    const Entry other = from_partner(entry, flipped);
    const bool takes_better = ((lane() & highest) == 0) == best_first;
    return precedes(other, entry) == takes_better ? other : entry;
  }

  T farthest_;
  Entry own_ = Entry::none(), worst_ = own_;
  Rank least_rank_ = 0;
  int size_ = 0;
};

}  // namespace octvox::cuda
