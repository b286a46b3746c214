#pragma once

#include "cpu/team.hpp"
#include "ops/sampling.hpp"

namespace octvox::cpu {

template <class T>
void sample(const Team& team, const std::vector<SampleJob<T>>& jobs);

}  // namespace octvox::cpu
