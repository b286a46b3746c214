// Rays counted slab by slab. A slab stays in cache and gives its cells in their final order, so
// no cell is ever sorted.
#include "cpu/ray_tables.hpp"

#include "cpu/rays_by_slab.hpp"

namespace octvox::cpu {
namespace {

class SlabCounter {
 public:
  SlabCounter(const Team& team, const Rays& given, const RaysBySlab& rays)
      : team_(team), given_(given), rays_(rays), tables_(team.threads) {}

  SlabCells alone(int64_t slab, int worker) {
    for (int64_t part = 0; part < parts(); ++part) add(slab, part, worker);
    return take(worker);
  }

  SlabCells together(int64_t slab) {
    team_.run(parts(), [&](int64_t part, int worker) { add(slab, part, worker); });
    for (int worker = 1; worker < team_.threads; ++worker) {
      if (tables_[worker]) table(0).absorb(*tables_[worker]);
    }
    return take(0);
  }

 private:
  static constexpr int64_t bundles_a_part = 16;

  int64_t parts() const { return divide_up(rays_.bundles.size, bundles_a_part); }

  SlabTable& table(int worker) {
    return tables_[worker] ? *tables_[worker]
                           : tables_[worker].emplace(given_.lattice.axes[2].cells);
  }

  void add(int64_t slab, int64_t part, int worker) {
    team_.interrupts->poll();
    SlabTable& own = table(worker);
    with_simd([&](auto) {
      WorldCell origin = given_.origin();
      origin.at[0] += slab * slab_width;
      rays_.for_each_in(slab, part * bundles_a_part, (part + 1) * bundles_a_part, [&](Ray ray) {
        ray.cut(0, origin[0], origin[0] + slab_width);
        ray.walk(origin, [&](int64_t x, int64_t y, int64_t z) { own.count(x, y, z); });
      });
    });
  }

  SlabCells take(int worker) {
    SlabTable& own = table(worker);
    SlabCells cells;
    with_simd([&](auto) { cells = own.take(); });
    return cells;
  }

  const Team& team_;
  const Rays& given_;
  const RaysBySlab& rays_;
  std::vector<std::optional<SlabTable>> tables_;
};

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
    if (axis.cells == 0 || axis.cells > 1 << 17) return false;
  }
  const int64_t slab_count = divide_up(x_axis.cells, slab_width);
  if (bit_width(y_axis.cells - 1) + SlabTable::z_bits(z_axis.cells) > 32) return false;
  const RaysBySlab rays(team, given);
  // Looking for each slab's rays must cost less than the rays do.
  if (slab_count * (rays.bundles.size + 16) > 4 * rays.steps + 4096) return false;

  // A slab around the sensor may be more than a thread's share. All threads count such a one.
  const Team counters = team.sized_for(rays.steps);
  const std::vector<int64_t> loads = rays.loads(slab_count);
  const int64_t most_alone = greater(
      std::reduce(loads.begin(), loads.end()) / (4 * counters.threads), rays.bundles.size / 4);
  SlabCounter counter(counters, given, rays);
  std::vector<SlabCells> slabs(slab_count);
  std::atomic<int64_t> found = 0;
  for (int64_t slab = 0; slab < slab_count && found <= most_cells; ++slab) {
    if (loads[slab] > most_alone) found += (slabs[slab] = counter.together(slab)).cells.size;
  }
  counters.run(slab_count, [&](int64_t slab, int worker) {
    if (loads[slab] > most_alone || found > most_cells) return;
    found += (slabs[slab] = counter.alone(slab, worker)).cells.size;
  });
  if (found <= most_cells) visits = join_slabs(team, slabs, SlabTable::z_bits(z_axis.cells));
  return true;
}

}  // namespace octvox::cpu
