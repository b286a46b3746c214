#pragma once

#include "cpu/team.hpp"
#include "ops/executor.hpp"

namespace octvox::cpu {

// Sorts the words of each segment in place.
void sort_segments(const Team& team, uint64_t* words, const Segments& segments);

}  // namespace octvox::cpu
