#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define OCTVOX_HD __host__ __device__
#else
#define OCTVOX_HD
#endif

namespace octvox {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

// std::bit_cast, which device code cannot call.
template <class To, class From>
OCTVOX_HD To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
OCTVOX_HD T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
OCTVOX_HD T greater(T a, T b) {
  return a > b ? a : b;
}

// False for every integer.
template <class T>
OCTVOX_HD bool is_nan(T value) {
  return value != value;
}

OCTVOX_HD inline int64_t divide_up(int64_t count, int64_t step) {
  return (count + step - 1) / step;
}

}  // namespace octvox
