// A full tree whose keys fit in an entry, built from the leaves up: each level is one pass over
// the level below.
#pragma once

#include "ops/morton_sort.hpp"
#include "ops/octree/nodes.hpp"

namespace octvox {

template <class Key>
struct KeyedLevel {
  Buffer<int32_t> firsts;  // Each node's first member in the level below, or first position.
  Buffer<Key> keys;
};

// Merges neighbours whose words agree from bit `shift` up.
template <class Key, class Executor, class Word>
KeyedLevel<Key> merge_words(Executor& executor, const Word* words, int64_t count, int shift) {
  KeyedLevel<Key> level;
  level.firsts = executor.select(count, [=] OCTVOX_HD(int64_t i) {
    return i == 0 || (words[i] ^ words[i - 1]) >> shift != 0;
  });
  level.keys = executor.template allocate<Key>(level.firsts.size - 1);
  const int32_t* const firsts = level.firsts.data;
  Key* const keys = level.keys.data;
  executor.for_each(level.keys.size, [=] OCTVOX_HD(int64_t node) {
    keys[node] = static_cast<Key>(words[firsts[node]] >> shift);
  });
  return level;
}

template <class Key, class Executor>
void write_coords(Executor& executor, const Buffer<Key>& level_keys, int32_t* coords) {
  const Key* const keys = level_keys.data;
  executor.for_each(level_keys.size, [=] OCTVOX_HD(int64_t i) {
    const Key key = keys[i];
    for (int a = 0; a < 3; ++a) coords[3 * i + a] = gather_bits(key >> (2 - a));
  });
}

// A Key has room for three bits a level.
template <class Key, class Executor>
TreeShape full_tree(Executor& executor, const SortedRows& sorted, int depth) {
  std::vector<KeyedLevel<Key>> levels(depth + 1);
  levels[depth] =
      merge_words<Key>(executor, sorted.entries.data, sorted.kept, sorted.format.row_bits);
  for (int d = depth; d > 0; --d) {
    levels[d - 1] = merge_words<Key>(executor, levels[d].keys.data, levels[d].keys.size, 3);
  }
  TreeShape tree{{}, {0}, {}, levels[depth].firsts, {}};
  for (const KeyedLevel<Key>& level : levels) {
    tree.level_starts.push_back(tree.level_starts.back() + level.keys.size);
  }
  tree.nodes = Nodes::allocate(executor, tree.level_starts.back());

  const NodeView nodes = tree.nodes.view();
  const auto total = static_cast<int32_t>(tree.nodes.count());
  executor.for_each(1, [=] OCTVOX_HD(int64_t) { nodes.children[total] = total; });
  for (int d = depth; d >= 0; --d) {
    const int64_t first = tree.level_starts[d], count = levels[d].keys.size;
    const auto below = static_cast<int32_t>(first + count);
    const int32_t* const firsts = levels[d].firsts.data;
    if (d == depth) {
      executor.for_each(count, [=] OCTVOX_HD(int64_t i) {
        nodes.starts[first + i] = firsts[i], nodes.ends[first + i] = firsts[i + 1];
        nodes.children[first + i] = total;
      });
    } else {
      executor.for_each(count, [=] OCTVOX_HD(int64_t i) {
        const int32_t child = below + firsts[i], last_child = below + firsts[i + 1] - 1;
        nodes.starts[first + i] = nodes.starts[child];
        nodes.ends[first + i] = nodes.ends[last_child];
        nodes.children[first + i] = child;
      });
    }
    write_coords(executor, levels[d].keys, nodes.coords + 3 * first);
    levels[d] = {};
  }
  return tree;
}

}  // namespace octvox
