// Neighbour search with a query in each SIMD lane.
#pragma once

#include "cpu/team.hpp"
#include "rules/nearest.hpp"

namespace octvox::cpu {

template <class T>
void find_neighbours(const Team& team, const Search<T>& search, const Slots<T>& slots);

template <class T>
void count_neighbours(const Team& team, const Search<T>& search, int32_t* counts);

}  // namespace octvox::cpu
