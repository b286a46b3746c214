// One kernel, compiled for each instruction-set level and chosen at run time.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

namespace octvox::cpu {

enum class Level { baseline, avx2, avx512 };

// The levels that this processor has, lowest first.
std::vector<std::string> supported_levels();

// Throws std::invalid_argument for a level that this processor lacks.
void set_level(const std::string& name);

Level current_level();

template <int bytes>
using VectorBytes = std::integral_constant<int, bytes>;

template <class T, int bytes>
using Vector [[gnu::vector_size(bytes)]] = T;

template <class V, class T>
[[gnu::always_inline]] inline V load(const T* from) {
  V vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class T, class V>
[[gnu::always_inline]] inline void store(T* to, V vector) {
  std::memcpy(to, &vector, sizeof vector);
}

// `flatten` compiles all that the kernel calls into these wrappers. No wider instruction can
// then end up in a template that the linker shares with a lower level.
template <class Kernel>
[[gnu::flatten, gnu::noinline]] void at_baseline(const Kernel& kernel) {
  kernel(VectorBytes<16>{});
}

#ifdef __x86_64__
template <class Kernel>
[[gnu::flatten, gnu::target("avx2,popcnt,lzcnt,bmi,bmi2")]] void at_avx2(const Kernel& kernel) {
  kernel(VectorBytes<32>{});
}

template <class Kernel>
[[gnu::flatten, gnu::target("avx2,popcnt,lzcnt,bmi,bmi2,avx512f,avx512vl,avx512bw,avx512dq")]] void
at_avx512(const Kernel& kernel) {
  kernel(VectorBytes<64>{});
}
#endif

// Calls kernel(VectorBytes<n>{}) at the current level.
template <class Kernel>
void with_simd(const Kernel& kernel) {
#ifdef __x86_64__
  switch (current_level()) {
    case Level::avx512: return at_avx512(kernel);
    case Level::avx2: return at_avx2(kernel);
    case Level::baseline: break;
  }
#endif
  at_baseline(kernel);
}

}  // namespace octvox::cpu
