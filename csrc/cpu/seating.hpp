#pragma once

#include "cpu/team.hpp"
#include "ops/hard_voxelize.hpp"

namespace octvox::cpu {

Seating seat_rows(const Team& team, const Array& scan, const HardJob& job);

}  // namespace octvox::cpu
