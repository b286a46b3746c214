#include "cpu/simd.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

namespace octvox::cpu {
namespace {

Level best_level() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return avx512 ? Level::avx512 : Level::avx2;
  }
#endif
  return Level::baseline;
}

std::atomic<Level> level = best_level();

}  // namespace

std::vector<std::string> supported_levels() {
  std::vector<std::string> names{"baseline", "avx2", "avx512"};
  names.resize(static_cast<std::size_t>(best_level()) + 1);
  return names;
}

void set_level(const std::string& name) {
  const std::vector<std::string> names = supported_levels();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw std::invalid_argument("this processor has no instruction-set level '" + name + "'");
  }
  level = static_cast<Level>(found - names.begin());
}

Level current_level() { return level.load(std::memory_order_relaxed); }

}  // namespace octvox::cpu
