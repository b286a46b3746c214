#include "cpu/search.hpp"

#include <optional>

#include "cpu/candidates.hpp"

namespace octvox::cpu {
namespace {

// f(first, end, worker) for stretches of queries that each take about as long as `neighbours` do.
template <class T, class F>
void for_queries(const Team& team, const Search<T>& search, int64_t neighbours, const F& f) {
  const int64_t count = search.end - search.first,
                step = std::clamp<int64_t>(16384 / neighbours, 1, 256);
  team.sized_for(count * (neighbours + 16))
      .run(divide_up(count, step), [&](int64_t task, int worker) {
        const int64_t first = search.first + task * step;
        f(first, lesser(first + step, search.end), worker);
      });
}

template <class T>
bool repeat_answer(const Search<T>& search, int64_t position, const Slots<T>& slots) {
  for (int a = 0; a < 3; ++a) {
    if (search.queries.axis(a)[position] != search.queries.axis(a)[position - 1]) return false;
  }
  const int64_t query = search.query_at(position, slots);
  const int64_t from = slots.begin_of(search.query_at(position - 1, slots));
  std::copy_n(slots.distances + from, slots.size_of(query),
              slots.distances + slots.begin_of(query));
  std::copy_n(slots.indices + from, slots.size_of(query), slots.indices + slots.begin_of(query));
  return true;
}

template <class T, int bytes, bool by_row>
bool answer_in_lanes(const Search<T>& search, const QueryGroup<T, bytes>& group, int64_t first,
                     const Slots<T>& slots, const CandidateRoom<T>& room) {
  int64_t k = 0;
  for (int lane = 0; lane < group.size(); ++lane) {
    const int64_t query = search.query_at(first + lane, slots);
    k = greater(k, lesser(slots.size_of(query), search.tree.points.count));
    for (int64_t slot = slots.begin_of(query), i = 0; i < lesser<int64_t>(k, 64); i += 8) {
      __builtin_prefetch(slots.distances + slot + i, 1);
      __builtin_prefetch(slots.indices + slot + i, 1);
    }
  }
  if (k == 0 || k > most_in_lanes) return k == 0;
  Candidates<T, bytes, by_row> candidates(search, group, room, static_cast<int>(k));
  if (!group.walk(candidates, !by_row)) return false;
  candidates.write(first, slots);
  return true;
}

template <class T, int bytes, bool by_row>
void answer(const Search<T> search, int64_t first, int64_t end, const Slots<T> slots,
            const CandidateRoom<T>& room) {
  QueryGroup<T, bytes> group(search);
  // Where the lanes fail they are likely to again, so each failure in a row rests them longer.
  int rest = 0, failures = 0;
  for (int64_t position = first; position < end;) {
    if (position > first && repeat_answer(search, position, slots)) {
      ++position;
      continue;
    }
    if (--rest < 0) {
      group.gather(position, end);
      if (answer_in_lanes<T, bytes, by_row>(search, group, position, slots, room)) {
        position += group.size();
        failures = 0;
        continue;
      }
      rest = 4 << failures++ * 2;
    }
    octvox::find_neighbours(search, position++, slots);
  }
}

template <class T, int bytes>
struct Counter {
  using Group = QueryGroup<T, bytes>;
  using Ints = typename Group::Ints;
  const Search<T>& search;
  const Group& group;
  Ints counts{};

  int32_t widest() const { return rank_of(search.wanted.farthest); }
  Ints priorities(Ints ranks, int32_t) const { return ranks; }
  Ints wants(Ints ranks, int32_t) const { return (ranks <= widest()) & group.members(); }

  bool visit(int32_t leaf) {
    const OrderedPoints<T>& points = search.tree.points;
    for (int64_t i = search.tree.begin(leaf), end = search.tree.end(leaf); i < end; ++i) {
      typename Group::Reals squared[Group::parts];
      for (int p = 0; p < Group::parts; ++p) {
        squared[p] = group.squared_to(p, points.axis(0)[i], points.axis(1)[i], points.axis(2)[i]);
      }
      counts -= within<Group>(squared, search.wanted.farthest);
    }
    return true;
  }
};

}  // namespace

template <class T>
void find_neighbours(const Team& team, const Search<T>& search, const Slots<T>& slots) {
  const int64_t rows = search.queries.row_count;
  if (search.first == search.end) return;
  const int64_t usual = slots.offsets ? (slots.begin_of(rows) - slots.begin_of(0)) / rows : slots.k;
  const int most =
      slots.offsets ? most_in_lanes : static_cast<int>(lesser<int64_t>(slots.k, most_in_lanes));
  std::vector<std::optional<CandidateRoom<T>>> rooms(team.threads);
  for_queries(team, search, usual + 1, [&](int64_t first, int64_t end, int worker) {
    if (!rooms[worker]) rooms[worker].emplace(most);
    const auto run = [&]<bool by_row>(std::bool_constant<by_row>) {
      with_simd([&]<int bytes>(VectorBytes<bytes>) {
        answer<T, bytes, by_row>(search, first, end, slots, *rooms[worker]);
      });
    };
    search.wanted.by_row ? run(std::true_type{}) : run(std::false_type{});
  });
}

template <class T>
void count_neighbours(const Team& team, const Search<T>& search, int32_t* counts) {
  for_queries(team, search, 16, [&](int64_t first, int64_t end, int) {
    with_simd([&]<int bytes>(VectorBytes<bytes>) {
      QueryGroup<T, bytes> group(search);
      for (int64_t position = first; position < end; position += group.size()) {
        group.gather(position, end);
        Counter<T, bytes> counter{search, group};
        group.walk(counter, true);
        for (int lane = 0; lane < group.size(); ++lane) {
          counts[search.queries.rows[position + lane]] = counter.counts[lane];
        }
      }
    });
  });
}

template void find_neighbours(const Team&, const Search<float>&, const Slots<float>&);
template void find_neighbours(const Team&, const Search<double>&, const Slots<double>&);
template void count_neighbours(const Team&, const Search<float>&, int32_t*);
template void count_neighbours(const Team&, const Search<double>&, int32_t*);

}  // namespace octvox::cpu
