// The passes over the points themselves, shaped for SIMD.
#pragma once

#include "rules/box.hpp"
#include "rules/cell_key.hpp"
#include "rules/morton.hpp"

namespace octvox::cpu {

Box box_of_rows(const Array& points, int64_t first, int64_t count);

// Each fill() writes source(first + i) to out[i], for i under count.
void fill(const CellKeys& source, int64_t first, int64_t count, uint32_t* out);
void fill(const CellEntries& source, int64_t first, int64_t count, uint64_t* out);
void fill(const MortonEntries& source, int64_t first, int64_t count, uint64_t* out);
void fill(const TableVoxels& source, int64_t first, int64_t count, int32_t* out);

template <class Source, class T>
void fill(const Source& source, int64_t first, int64_t count, T* out) {
  if constexpr (requires { source.voxel_of; }) {
    // A source built on the rows' voxels gets them in bulk.
    static_assert(sizeof(T) == sizeof(int32_t));
    fill(source.voxel_of, first, count, reinterpret_cast<int32_t*>(out));
    for (int64_t i = 0; i < count; ++i) {
      out[i] = static_cast<T>(source.of(first + i, static_cast<int32_t>(out[i])));
    }
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(source(first + i));
  }
}

}  // namespace octvox::cpu
