// Rays placed on their lattice, and a quick way to those that reach a slab.
#pragma once

#include <atomic>
#include <numeric>

#include "cpu/slab_table.hpp"
#include "cpu/team.hpp"
#include "ops/rays.hpp"

namespace octvox::cpu {

// The slabs that a ray reaches, or that any of several do.
struct Reach {
  int32_t first = INT32_MAX, last = -1;

  bool holds(int64_t slab) const { return first <= slab && slab <= last; }
  void merge(const Reach& other) {
    *this = {lesser(first, other.first), greater(last, other.last)};
  }
};

struct RaysBySlab {
  static constexpr int64_t bundle = 64;
  Buffer<Ray> rays;
  Buffer<Reach> reaches, bundles;
  std::atomic<int64_t> steps = 0;

  RaysBySlab(const Team& team, const Rays& given)
      : rays(allocate<Ray>(given.ends.rows)),
        reaches(allocate<Reach>(rays.size)),
        bundles(allocate<Reach>(divide_up(rays.size, bundle))) {
    std::fill_n(bundles.data, bundles.size, Reach{});
    team.for_chunks(rays.size, 16 * bundle, [&](int64_t begin, int64_t end, int) {
      with_simd([&](auto) { steps += place(given, begin, end); });
    });
  }

  // About how many bundles' worth of rays reach each slab.
  std::vector<int64_t> loads(int64_t slabs) const {
    std::vector<int64_t> changes(slabs + 1);
    for (int64_t row = 0; row < rays.size; row += bundle) {
      const auto [first, last] = reaches.data[row];
      if (first <= last) ++changes[first], --changes[last + 1];
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return changes;
  }

  template <class F>
  void for_each_in(int64_t slab, int64_t first_bundle, int64_t end_bundle, const F& f) const {
    for (int64_t b = first_bundle; b < lesser(end_bundle, bundles.size); ++b) {
      if (!bundles.data[b].holds(slab)) continue;
      for (int64_t row = b * bundle; row < lesser(rays.size, (b + 1) * bundle); ++row) {
        if (reaches.data[row].holds(slab)) f(rays.data[row]);
      }
    }
  }

 private:
  int64_t place(const Rays given, int64_t begin, int64_t end) const {
    const auto slab_of = [&](int64_t x) {
      return static_cast<int32_t>((x - given.origin()[0]) / slab_width);
    };
    int64_t cells = 0;
    for (int64_t row = begin; row < end; ++row) {
      Ray& ray = rays.data[row];
      reaches.data[row] = {};
      if (!given.get(row, ray)) continue;
      reaches.data[row] = {slab_of(ray.least(0)), slab_of(ray.greatest(0))};
      bundles.data[row / bundle].merge(reaches.data[row]);
      cells += ray.most_cells();
    }
    return cells;
  }
};

}  // namespace octvox::cpu
