#pragma once

#include "cpu/team.hpp"
#include "ops/means.hpp"
#include "ops/octree/nodes.hpp"

namespace octvox::cpu {

// What fold_tree would give for each of the reducers, from one visit to each point.
void fold_means(const Team& team, const TreeShape& tree, const Means& means);

}  // namespace octvox::cpu
