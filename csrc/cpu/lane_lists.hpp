// A sorted list of the least keys in each lane, kept with no branch that depends on a key.
#pragma once

#include "cpu/lanes.hpp"

namespace octvox::cpu {

// The comparisons of Batcher's network that merge sorted runs of `run` keys until `size` are.
template <int run, int size>
constexpr auto merging_network() {
  struct {
    int pairs[32][2] = {}, count = 0;
  } network;
  for (int width = run; width < size; width *= 2) {
    for (int step = width; step > 0; step /= 2) {
      for (int low = step % width; low + step < size; ++low) {
        const bool pairs_up = (low - step % width) / step % 2 == 0;
        if (!pairs_up || low / (2 * width) != (low + step) / (2 * width)) continue;
        network.pairs[network.count][0] = low;
        network.pairs[network.count++][1] = low + step;
      }
    }
  }
  return network;
}

template <int run, int size, class Keys>
void merge_runs(Keys* keys) {
  static constexpr auto network = merging_network<run, size>();
  OCTVOX_UNROLL
  for (int i = 0; i < network.count; ++i) {
    const Keys a = keys[network.pairs[i][0]], b = keys[network.pairs[i][1]];
    keys[network.pairs[i][0]] = lesser(a, b), keys[network.pairs[i][1]] = greater(a, b);
  }
}

template <class Keys>
class LaneLists {
 public:
  static constexpr int batch = 8;
  static constexpr int32_t none = INT32_MAX;

  static int room_for(int length) { return static_cast<int>(divide_up(length, batch)) * batch + 1; }

  // Keeps the least `length` keys and the next one, in room_for(length) vectors.
  LaneLists(Keys* room, int length) : keys_(room), capacity_(room_for(length) - 1) {
    for (int i = 0; i <= capacity_; ++i) keys_[i] = every_lane<Keys>(none);
  }

  const Keys& operator[](int place) const { return keys_[place]; }

  // Sorts key_of(0) up to key_of(batch), and passes them down the list a batch at a time.
  template <class KeyOf>
  void add(const KeyOf& key_of) {
    Keys both[2 * batch];
    Keys* const passing = both + batch;
    OCTVOX_UNROLL
    for (int i = 0; i < batch; ++i) passing[i] = key_of(i);
    merge_runs<1, batch>(passing);
    Keys* const end = keys_ + filled_;
    for (Keys* held = keys_; held < end; held += batch) {
      OCTVOX_UNROLL
      for (int i = 0; i < batch; ++i) both[i] = held[i];
      merge_runs<batch, 2 * batch>(both);
      OCTVOX_UNROLL
      for (int i = 0; i < batch; ++i) held[i] = both[i];
    }
    if (filled_ == capacity_) {
      *end = lesser(*end, passing[0]);
      return;
    }
    OCTVOX_UNROLL
    for (int i = 0; i < batch; ++i) end[i] = passing[i];
    filled_ += batch;
  }

 private:
  Keys* keys_;
  int capacity_, filled_ = 0;
};

}  // namespace octvox::cpu
