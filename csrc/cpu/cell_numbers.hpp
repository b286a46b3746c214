// A hash table that numbers keys from 1 as they come. Once it is full, any other key is number 0.
#pragma once

#include <algorithm>

#include "cpu/memory.hpp"

namespace octvox::cpu {

class CellNumbers {
 public:
  // A key and a number up to `most` fit in one word together.
  explicit CellNumbers(int64_t most)
      : most_(most),
        bucket_bits_(lesser(bit_width(most) + 1, 32)),
        buckets_(allocate<uint64_t>(int64_t{1} << bucket_bits_)) {
    std::fill_n(buckets_.data, buckets_.size, 0);
  }

  int64_t count() const { return count_; }

  // Whether a key is new is a toss-up, so no branch depends on it.
  void number(const uint64_t* keys, int length, uint32_t* numbers) {
    uint64_t* const buckets = buckets_.data;  // Each holds a key above its number, or 0.
    const int number_bits = bit_width(most_), hash_shift = 64 - bucket_bits_;
    const uint64_t most = most_, last = buckets_.size - 1, mask = (uint64_t{1} << number_bits) - 1;
    uint32_t* const homes = numbers;
    for (int n = 0; n < length; ++n) homes[n] = keys[n] * 0x9e3779b97f4a7c15 >> hash_shift;
    uint64_t count = count_;
    for (int n = 0; n < length; ++n) {
      __builtin_prefetch(buckets + homes[lesser(n + 16, length - 1)]);
      const uint64_t tag = keys[n] << number_bits;
      uint64_t at = homes[n];
      while (((buckets[at] ^ tag) & -uint64_t{buckets[at] != 0}) > mask) [[unlikely]] {
        at = (at + 1) & last;
      }
      const uint64_t is_new = (buckets[at] == 0) & (count < most);
      count += is_new;
      numbers[n] = (buckets[at] |= (tag | count) & -is_new) & mask;
    }
    count_ = count;
  }

 private:
  int64_t most_, count_ = 0;
  int bucket_bits_;
  Buffer<uint64_t> buckets_;
};

}  // namespace octvox::cpu
