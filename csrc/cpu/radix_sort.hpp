#pragma once

#include <functional>

#include "cpu/team.hpp"
#include "ops/executor.hpp"

namespace octvox::cpu {

// Writes the entries from `first` on, `count` of them, to `out`.
using EntrySource = std::function<void(int64_t first, int64_t count, uint64_t* out)>;

// A stable sort on the bits in [low_bit, high_bit). Higher bits must be zero.
// Takes eight bytes an entry of scratch.
Buffer<uint64_t> radix_sort(const Team& team, int64_t count, const EntrySource& source, int low_bit,
                            int high_bit);

}  // namespace octvox::cpu
