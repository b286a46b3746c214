#pragma once

#include "cpu/team.hpp"
#include "ops/rays.hpp"

namespace octvox::cpu {

// Returns false to decline. Leaves `visits` empty if there are too many cells.
bool visit_in_tables(const Team& team, const Rays& rays, int64_t most_cells,
                     std::optional<Visits>& visits);

}  // namespace octvox::cpu
