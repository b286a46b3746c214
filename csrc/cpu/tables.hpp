// Counting and folding rows straight into tables, for grids small enough to stay in cache.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "cpu/memory.hpp"
#include "cpu/point_kernels.hpp"
#include "cpu/team.hpp"
#include "cpu/vector_sums.hpp"
#include "rules/reducers.hpp"

namespace octvox::cpu {

inline constexpr int64_t table_chunk = 4096;

// Neighbouring points of a scan share a cell, and each increment would wait for the one before.
// Taking keys from eight distant places in turn lets them overlap.
inline void tally_keys(const uint32_t* keys, int64_t count, uint32_t* tally) {
  constexpr int parts = 8;
  const int64_t part = count / parts;
  for (int64_t i = 0; i < part; ++i) {
    uint32_t batch[parts];
    for (int p = 0; p < parts; ++p) batch[p] = keys[p * part + i];
    for (int p = 0; p < parts; ++p) ++tally[batch[p]];
  }
  for (int64_t i = parts * part; i < count; ++i) ++tally[keys[i]];
}

template <class KeyOf>
Buffer<uint32_t> histogram(const Team& team, int64_t rows, const KeyOf& key_of, int64_t bins) {
  // Each worker has its own table. Beyond the first two, they take 4 bytes a row at most.
  const int64_t most_tables = greater<int64_t>(rows / bins, bins <= 2 * rows ? 2 : 1);
  const Team counters{static_cast<int>(lesser<int64_t>(most_tables, team.sized_for(rows).threads)),
                      team.interrupts};
  PerWorker<uint32_t> tables(counters.threads, bins);
  const auto table_of = [&](int worker) {
    if (!tables.if_made(worker).data) std::fill_n(tables.of(worker), bins, 0);
    return tables.of(worker);
  };
  counters.for_chunks(rows, table_chunk, [&](int64_t begin, int64_t end, int worker) {
    alignas(64) uint32_t keys[table_chunk];
    fill(key_of, begin, end - begin, keys);
    tally_keys(keys, end - begin, table_of(worker));
  });
  uint32_t* const total = table_of(0);
  if (counters.threads == 1) return tables.if_made(0);
  team.for_chunks(bins, 4 * table_chunk, [&](int64_t begin, int64_t end, int) {
    for (int worker = 1; worker < counters.threads; ++worker) {
      const uint32_t* const part = tables.if_made(worker).data;
      for (int64_t bin = begin; part && bin < end; ++bin) total[bin] += part[bin];
    }
  });
  return tables.if_made(0);
}

template <class Reducer>
void add_to_table(const Reducer reducer, int64_t first, int64_t count, const int32_t* voxels,
                  typename Reducer::State* table) {
  if (reducer.channels == 1) {
    for (int64_t i = 0; i < count; ++i) {
      if (is_selective<Reducer> && (voxels[i] < 0 || !is_wanted(reducer, voxels[i]))) continue;
      reducer.add(table[voxels[i]], first + i, 0);
    }
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    auto* const states = table + voxels[i] * reducer.channels;
    for (int64_t c = 0; c < reducer.channels; ++c) reducer.add(states[c], first + i, c);
  }
}

// Rows are cut into stripes, each folded into its own table, and the tables merged in order.
// The stripes depend on the data alone, so the thread count changes no bit of the result.
template <class Reducer>
bool fold_table(const Team& team, int64_t rows, const TableVoxels& voxel_of, int64_t voxels,
                const Reducer& reducer) {
  using State = typename Reducer::State;
  constexpr int64_t most_stripes = 32, shortest_stripe = 2 * table_chunk;
  const int64_t channels = reducer.channels;
  const int64_t slots = (voxels + 1) * channels;  // Dropped rows fall into a spare first voxel.
  const int64_t table_bytes = greater<int64_t>(1, slots * sizeof(State));
  if (table_bytes > greater<int64_t>(4 * rows, 1 << 18)) return false;
  const int64_t stripes = std::bit_floor(static_cast<uint64_t>(std::clamp<int64_t>(
      lesser(8 * rows / table_bytes, rows / greater(shortest_stripe, 2 * voxels)), 1,
      most_stripes)));

  const Buffer<State> tables = allocate<State>(stripes * slots);
  team.run(stripes, [&](int64_t stripe, int) {
    State* const table = tables.data + stripe * slots;
    std::uninitialized_fill_n(table, slots, State{});
    const int64_t end = rows * (stripe + 1) / stripes;
    for (int64_t begin = rows * stripe / stripes; begin < end; begin += table_chunk) {
      team.interrupts->poll();
      const int64_t count = lesser(table_chunk, end - begin);
      alignas(64) int32_t voxel[table_chunk];
      fill(voxel_of, begin, count, voxel);
      with_simd([&](auto) { add_to_table(reducer, begin, count, voxel, table + channels); });
    }
  });

  team.sized_for(stripes * slots).run(divide_up(voxels, 256), [&](int64_t task, int) {
    for (int64_t v = task * 256; v < lesser(voxels, (task + 1) * 256); ++v) {
      for (int64_t c = 0; is_wanted(reducer, v) && c < channels; ++c) {
        const State* const parts = tables.data + (v + 1) * channels + c;
        State state = parts[0];
        for (int64_t stripe = 1; stripe < stripes; ++stripe) state.merge(parts[stripe * slots]);
        reducer.finish(state, v, c);
      }
    }
  });
  return true;
}

}  // namespace octvox::cpu
