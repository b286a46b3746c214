// The neighbours of one query. Every faster route must give what these functions give.
#pragma once

#include "rules/box_tree.hpp"
#include "rules/reducers.hpp"

namespace octvox {

template <class T>
struct Wanted {
  T farthest;   // The greatest squared distance of a neighbour. Negative for an empty ball.
  bool by_row;  // The first rows, instead of the nearest.

  OCTVOX_HD bool precedes(T squared, int32_t row, T other_squared, int32_t other_row) const {
    return by_row || squared == other_squared ? row < other_row : squared < other_squared;
  }
};

// Where each query's neighbours go: k slots, or those between two offsets.
template <class T>
struct Slots {
  T* distances;
  int32_t* indices;
  int64_t k;
  const int64_t* offsets = nullptr;
  // For use within a kernel: queries and neighbours go by position instead of by row, and
  // the distances are scratch.
  bool by_position = false;

  OCTVOX_HD int64_t begin_of(int64_t query) const { return offsets ? offsets[query] : query * k; }

  OCTVOX_HD int64_t size_of(int64_t query) const {
    return offsets ? offsets[query + 1] - offsets[query] : k;
  }

  OCTVOX_HD void pad(int64_t query, int64_t found) const {
    for (int64_t i = begin_of(query) + found, end = begin_of(query + 1); i < end; ++i) {
      distances[i] = top_of<T>, indices[i] = -1;
    }
  }
};

// The queries at the positions from `first` up to `end`, against one tree.
template <class T>
struct Search {
  BoxTree<T> tree;
  OrderedPoints<T> queries;
  Wanted<T> wanted;
  int64_t first, end;

  OCTVOX_HD int64_t query_at(int64_t position, const Slots<T>& slots) const {
    return slots.by_position ? position - first : queries.rows[position];
  }
};

// Calls visit(position, squared distance) for the points of each leaf that could hold one for
// which is_open(squared distance, row). Goes to the most promising child first.
template <class T, class IsOpen, class Visit>
OCTVOX_HD void walk_tree(const Search<T>& search, int64_t query, IsOpen is_open, Visit visit) {
  const BoxTree<T>& tree = search.tree;
  const int32_t* const least_rows = tree.least_rows();
  T at[3];
  for (int a = 0; a < 3; ++a) at[a] = search.queries.axis(a)[query];

  struct Branch {
    T squared;
    int32_t node;
  };
  Branch stack[BoxTree<T>::most_levels * BoxTree<T>::fan_out];
  stack[0] = {0, tree.root()};
  for (int size = 1; size > 0;) {
    const auto [to_node, node] = stack[--size];
    if (!is_open(to_node, least_rows[node])) continue;
    const int bottom = size;
    for (int32_t i = tree.begin(node), end = tree.end(node); i < end; ++i) {
      if (node < tree.leaves) {
        visit(i, tree.points.squared_distance(i, at));
      } else if (const T squared = tree.squared_distance(i, at); is_open(squared, least_rows[i])) {
        int place = size++;
        for (; place > bottom; --place) {
          const Branch below = stack[place - 1];
          if (search.wanted.precedes(squared, least_rows[i], below.squared, least_rows[below.node]))
            break;
          stack[place] = below;
        }
        stack[place] = {squared, i};
      }
    }
  }
}

template <class T>
OCTVOX_HD int32_t count_neighbours(const Search<T>& search, int64_t query) {
  int32_t count = 0;
  const T farthest = search.wanted.farthest;
  walk_tree(
      search, query, [&](T squared, int32_t) { return squared <= farthest; },
      [&](int32_t, T squared) { count += squared <= farthest; });
  return count;
}

// The best neighbours so far, in the slots where they will end up, with the worst first.
template <class T>
struct NeighbourHeap {
  Wanted<T> wanted;
  const int32_t* rows;
  T* squared;
  int32_t* positions;
  int64_t size = 0;

  OCTVOX_HD bool precedes(T distance, int32_t row, int64_t slot) const {
    return wanted.precedes(distance, row, squared[slot], rows[positions[slot]]);
  }

  OCTVOX_HD void push(T distance, int32_t position) {
    int64_t slot = size++;
    for (; slot > 0 && !precedes(distance, rows[position], (slot - 1) / 2); slot = (slot - 1) / 2) {
      put(slot, squared[(slot - 1) / 2], positions[(slot - 1) / 2]);
    }
    put(slot, distance, position);
  }

  OCTVOX_HD void replace_worst(T distance, int32_t position) {
    int64_t slot = 0;
    for (int64_t child = 1; child < size; slot = child, child = 2 * child + 1) {
      child += child + 1 < size && precedes(squared[child], rows[positions[child]], child + 1);
      if (!precedes(distance, rows[position], child)) break;
      put(slot, squared[child], positions[child]);
    }
    put(slot, distance, position);
  }

  OCTVOX_HD void sort() {
    while (--size > 0) {
      const T distance = squared[size];
      const int32_t position = positions[size];
      put(size, squared[0], positions[0]);
      replace_worst(distance, position);
    }
  }

  OCTVOX_HD void put(int64_t slot, T distance, int32_t position) {
    squared[slot] = distance, positions[slot] = position;
  }
};

template <class T>
OCTVOX_HD void find_neighbours(const Search<T>& search, int64_t position, const Slots<T>& slots) {
  const int64_t query = search.query_at(position, slots);
  const int64_t begin = slots.begin_of(query), k = slots.size_of(query);
  if (k == 0) return;
  const int32_t* const rows = search.tree.points.rows;
  NeighbourHeap<T> heap{search.wanted, rows, slots.distances + begin, slots.indices + begin};
  // A node's least row settles ties, so a crowd at one distance is never walked through.
  const auto is_open = [&](T squared, int32_t row) {
    return squared <= search.wanted.farthest && (heap.size < k || heap.precedes(squared, row, 0));
  };
  walk_tree(search, position, is_open, [&](int32_t point, T squared) {
    if (!is_open(squared, rows[point])) return;
    heap.size < k ? heap.push(squared, point) : heap.replace_worst(squared, point);
  });

  const int64_t found = heap.size;
  heap.sort();
  for (int64_t i = 0; i < found; ++i) {
    heap.squared[i] = static_cast<T>(sqrt(static_cast<double>(heap.squared[i])));
    if (!slots.by_position) heap.positions[i] = rows[heap.positions[i]];
  }
  slots.pad(query, found);
}

}  // namespace octvox
