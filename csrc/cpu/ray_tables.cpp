// Rays counted slab by slab. A slab is one thread's, stays in cache, and gives its cells in their
// final order, so nothing is sorted and nothing is merged.
#include "cpu/ray_tables.hpp"

#include <atomic>

#include "cpu/slab_table.hpp"

namespace octvox::cpu {
namespace {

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

  template <class F>
  void for_each_in(int64_t slab, const F& f) const {
    for (int64_t b = 0; b < bundles.size; ++b) {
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

SlabCells count_slab(const Team& team, const RaysBySlab& rays, WorldCell origin, int64_t slab,
                     SlabTable& table) {
  origin.at[0] += slab * slab_width;
  SlabCells cells;
  with_simd([&](auto) {
    int64_t walked = 0;
    rays.for_each_in(slab, [&](Ray ray) {
      if (++walked % 256 == 0) team.interrupts->poll();
      ray.cut(0, origin[0], origin[0] + slab_width);
      ray.walk(origin, table.counter());
    });
    cells = table.take();
  });
  return cells;
}

Visits join_slabs(const Team& team, std::vector<SlabCells>& slabs, int z_bits) {
  std::vector<int64_t> firsts{0};
  for (const SlabCells& slab : slabs) firsts.push_back(firsts.back() + slab.cells.size);
  const Visits visits{allocate<int32_t>(3 * firsts.back()), allocate<int64_t>(firsts.back())};
  team.sized_for(firsts.back()).run(std::ssize(slabs), [&](int64_t number, int) {
    const SlabCells slab = std::move(slabs[number]);
    int32_t* __restrict const coords = visits.coords.data + 3 * firsts[number];
    int64_t* __restrict const counts = visits.counts.data + firsts[number];
    with_simd([&](auto) {
      for (int x = 0; x < slab_width; ++x) {
        for (int64_t i = slab.starts[x]; i < slab.starts[x + 1]; ++i) {
          const auto [place, count] = slab.cells.data[i];
          coords[3 * i] = static_cast<int32_t>(number * slab_width + x);
          coords[3 * i + 1] = place >> z_bits, coords[3 * i + 2] = place & ((1 << z_bits) - 1);
          counts[i] = count;
        }
      }
    });
  });
  return visits;
}

}  // namespace

bool visit_in_tables(const Team& team, const Rays& given, int64_t most_cells,
                     std::optional<Visits>& visits) {
  const auto& [x_axis, y_axis, z_axis] = given.lattice.axes;
  // A lone ray takes a page or a slab for every few cells, so none may be very long.
  for (const LatticeAxis& axis : given.lattice.axes) {
    if (axis.cells == 0 || axis.cells > 1 << 18) return false;
  }
  const int64_t slab_count = divide_up(x_axis.cells, slab_width);
  const int64_t directory = SlabTable::directory_size(y_axis.cells, z_axis.cells);
  if (directory > 1 << 22) return false;
  const RaysBySlab rays(team, given);
  // Clearing a directory, and looking for each slab's rays, must cost less than the rays do.
  if (directory + slab_count * (rays.bundles.size + 16) > 4 * rays.steps + 4096) return false;

  std::vector<std::optional<SlabTable>> tables(team.threads);
  std::vector<SlabCells> slabs(slab_count);
  std::atomic<int64_t> found = 0;
  team.sized_for(rays.steps).run(slab_count, [&](int64_t slab, int worker) {
    if (found > most_cells) return;
    if (!tables[worker]) tables[worker].emplace(y_axis.cells, z_axis.cells);
    slabs[slab] = count_slab(team, rays, given.origin(), slab, *tables[worker]);
    found += slabs[slab].cells.size;
  });
  if (found <= most_cells) visits = join_slabs(team, slabs, SlabTable::z_bits(z_axis.cells));
  return true;
}

}  // namespace octvox::cpu
