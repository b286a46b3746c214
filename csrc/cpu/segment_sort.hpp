#pragma once

#include "cpu/team.hpp"
#include "ops/executor.hpp"

namespace octvox::cpu {

// Sorts the words of each segment in place. Those that agree from low_bit up must ascend already.
void sort_segments(const Team& team, uint64_t* words, const Segments& segments, int low_bit);

}  // namespace octvox::cpu
