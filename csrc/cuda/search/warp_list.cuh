// The best neighbours so far, in order, one in each lane of a warp.
#pragma once

#include "cuda/warp.cuh"
#include "rules/nearest.hpp"

namespace octvox::cuda {

// Each word costs a shuffle at every step, so the position comes along only if it is wanted.
template <class T, bool by_position>
struct Neighbour {
  T squared;
  int32_t labels[1 + by_position];

  __device__ static Neighbour of(T squared, int32_t row, int32_t position) {
    Neighbour neighbour{squared, {row}};
    if constexpr (by_position) neighbour.labels[1] = position;
    return neighbour;
  }

  __device__ static Neighbour none() { return of(top_of<T>, INT32_MAX, 0); }

  __device__ int32_t row() const { return labels[0]; }
  __device__ int32_t index() const { return labels[by_position]; }

  __device__ Neighbour in_lane(int source) const {
    return of(from_lane(squared, source), from_lane(labels[0], source),
              by_position ? from_lane(index(), source) : 0);
  }
};

template <class T, bool rows_first, bool by_position>
class WarpList {
 public:
  using Entry = Neighbour<T, by_position>;
  static constexpr bool by_row = rows_first;

  __device__ explicit WarpList(const Search<T>& search)
      : wanted_{search.wanted.farthest, by_row}, rows_(search.tree.points.rows) {}

  // Starts on the next `size` neighbours, after those that it held.
  __device__ void begin_next(int size) {
    passed_ = worst_, own_ = worst_ = Entry::none(), size_ = size;
  }

  __device__ const Entry& own() const { return own_; }
  __device__ bool is_full() const { return worst_.row() != INT32_MAX; }

  __device__ bool is_open(T squared, int32_t row) const {
    return (squared <= wanted_.farthest) &
           wanted_.precedes(squared, row, worst_.squared, worst_.row());
  }

  __device__ void visit(bool exists, T squared, int32_t position) {
    const Entry offer = Entry::of(squared, rows_[position], position);
    const bool is_better = exists & is_open(squared, offer.row()) & precedes(passed_, offer);
    unsigned better = lanes_where(is_better);
    if (better == 0) return;
    if (__popc(better) > 10) {
      merge(is_better ? offer : Entry::none());
    } else {
      for (; better != 0; better &= better - 1) insert(offer.in_lane(first_lane(better)));
    }
    worst_ = own_.in_lane(size_ - 1);
  }

 private:
  __device__ bool precedes(const Entry& one, const Entry& other) const {
    return wanted_.precedes(one.squared, one.row(), other.squared, other.row());
  }

  __device__ void insert(const Entry& entry) {
    const Entry before = own_.in_lane(lane() - 1);
    const bool follows_before = (lane() == 0) | precedes(before, entry);
    if (precedes(entry, own_)) own_ = follows_before ? entry : before;
  }

  // A bitonic network sorts the offers from worst to best. The better of each lane's two entries
  // are then the best of all, in a bitonic order.
  __device__ void merge(Entry offer) {
    OCTVOX_UNROLL
    for (int span = 2; span <= warp_lanes; span *= 2) {
      offer = order_bitonic(offer, span, (lane() & span) != 0);
    }
    own_ = order_bitonic(precedes(offer, own_) ? offer : own_, warp_lanes, true);
  }

  __device__ Entry order_bitonic(Entry entry, int span, bool best_first) const {
    OCTVOX_UNROLL
    for (int step = span / 2; step > 0; step /= 2) {
      const Entry other = entry.in_lane(lane() ^ step);
      const bool takes_better = ((lane() & step) == 0) == best_first;
      if (precedes(other, entry) == takes_better) entry = other;
    }
    return entry;
  }

  Wanted<T> wanted_;
  const int32_t* rows_;
  Entry own_, passed_, worst_ = Entry::of(-1, -1, 0);
  int size_ = 0;
};

}  // namespace octvox::cuda
