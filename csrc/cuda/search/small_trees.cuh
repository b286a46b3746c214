// The BoxTrees of small clouds, all in one launch with a block for each. A block sorts its cloud in
// shared memory and cuts it into full nodes. Keys are coarse, since a cloud this small is quickly
// searched even if a stray point puts all the rest in one cell.
#pragma once

#include <vector>

#include "cuda/reduce.cuh"
#include "ops/box_tree.hpp"

namespace octvox::cuda {

// The sizes of a tree whose nodes are all full, but for the last of each level.
template <class T>
struct FullNodes {
  static constexpr int fan_out = BoxTree<T>::fan_out, padding = OrderedPoints<T>::padding;
  int32_t count, leaves, nodes;

  OCTVOX_HD explicit FullNodes(int64_t points)
      : count(static_cast<int32_t>(points)), leaves(parents_of(count)), nodes(leaves) {
    int32_t level = leaves;
    do nodes += level = parents_of(level);
    while (level > 1);
  }

  OCTVOX_HD static int32_t parents_of(int32_t members) { return (members + fan_out - 1) / fan_out; }

  int64_t coordinates() const { return 3 * (count + padding); }
  int64_t boxes() const { return 6 * (nodes + fan_out); }
  int64_t links() const { return 3 * (nodes + fan_out); }
};

// Each array has room for a cloud whose rows are all finite.
template <class T>
struct SmallTree {
  Array points;
  T *coordinates, *boxes;
  int32_t *rows, *links;
};

// A bitonic network, for a power of two. It begins and ends with a barrier.
__device__ inline void sort_in_block(uint32_t* words, int count) {
  __syncthreads();
  for (int span = 2; span <= count; span *= 2) {
    for (int step = span / 2; step > 0; step /= 2) {
      for (int pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
        const int low = 2 * pair - (pair & (step - 1));
        const uint32_t one = words[low], other = words[low + step];
        if ((one > other) == ((low & span) == 0)) words[low] = other, words[low + step] = one;
      }
      __syncthreads();
    }
  }
}

// Writes the rows and coordinates in Morton order, and gives how many are finite.
template <int most_rows, class T>
__device__ int32_t order_in_block(const SmallTree<T>& out) {
  constexpr int levels = 6, row_bits = 31 - 3 * levels, padding = OrderedPoints<T>::padding;
  static_assert(most_rows <= 1 << row_bits);
  __shared__ uint32_t entries[most_rows];
  const auto rows = static_cast<int>(out.points.rows);
  const int padded = 1 << bit_width(greater(rows - 1, 0));
  const MortonKeys keys = MortonKeys::over(box_in_block<T>(out.points), levels);
  Sum<int32_t> finite;
  for (int row = threadIdx.x; row < padded; row += blockDim.x) {
    const uint64_t key = row < rows ? keys.of_row(out.points, row) : keys.dropped();
    entries[row] = static_cast<uint32_t>(key << row_bits | row);
    finite.total += key != keys.dropped();
  }
  const auto count = static_cast<int32_t>(merge_in_block(finite).total);
  sort_in_block(entries, padded);

  for (int i = threadIdx.x; i < rows + padding; i += blockDim.x) {
    const int32_t row = out.rows[i] = i < rows ? entries[i] % (1 << row_bits) : 0;
    for (int a = 0; a < 3 && i < count + padding; ++a) {
      out.coordinates[a * (count + padding) + i] =
          i < count ? out.points.template as<T>()(row, a) : 0;
    }
  }
  return count;
}

template <int most_threads, class T>
__global__ void __launch_bounds__(most_threads)
    small_trees_kernel(const SmallTree<T>* trees, int32_t* counts) {
  constexpr int fan_out = BoxTree<T>::fan_out;
  const SmallTree<T> out = trees[blockIdx.x];
  const FullNodes<T> sizes(order_in_block<8 * most_threads>(out));
  const TreeWriter<T> writer{{{out.coordinates, out.rows, sizes.count, out.points.rows},
                              out.boxes,
                              out.links,
                              sizes.leaves,
                              sizes.nodes},
                             out.boxes,
                             out.links};
  if (threadIdx.x == 0) counts[blockIdx.x] = sizes.count;
  if (threadIdx.x < fan_out) writer.pad(threadIdx.x);
  int32_t first_member = 0, members = sizes.count;
  for (int32_t first = 0; first < sizes.nodes; first += members) {
    __syncthreads();
    for (int32_t i = threadIdx.x; i < sizes.parents_of(members); i += blockDim.x) {
      writer.bound(first + i, first_member + i * fan_out,
                   first_member + lesser((i + 1) * fan_out, members));
    }
    first_member = first, members = sizes.parents_of(members);
  }
}

template <class Device>
inline constexpr int64_t small_tree_rows = 8 * Device::most_threads;

template <class T, class Device>
std::vector<BuiltTree<T>> build_small_trees(Device& device, const std::vector<Array>& clouds) {
  constexpr int padding = OrderedPoints<T>::padding;
  int64_t reals = 0, integers = 0, most_rows = 0;
  for (const Array& points : clouds) {
    const FullNodes<T> room(points.rows);
    reals += room.coordinates() + room.boxes(), integers += points.rows + padding + room.links();
    most_rows = greater(most_rows, points.rows);
  }
  Buffer<T> real_room = device.template allocate<T>(reals);
  Buffer<int32_t> integer_room = device.template allocate<int32_t>(integers);
  std::vector<BuiltTree<T>> built;
  std::vector<SmallTree<T>> trees;
  for (const Array& points : clouds) {
    const FullNodes<T> room(points.rows);
    const BuiltTree<T>& tree =
        built.emplace_back(BuiltTree<T>{{real_room.split_off(room.coordinates()),
                                         integer_room.split_off(points.rows + padding),
                                         {}},
                                        real_room.split_off(room.boxes()),
                                        integer_room.split_off(room.links()),
                                        0,
                                        0});
    trees.push_back({points, tree.order.coordinates.data, tree.boxes.data, tree.order.rows.data,
                     tree.links.data});
  }

  const Buffer<SmallTree<T>> described = device.upload(trees);
  const Buffer<int32_t> counts = device.template allocate<int32_t>(described.size);
  device.launch(small_trees_kernel<Device::most_threads, T>, described.size,
                block_for(most_rows / 2, Device::most_threads), described.data, counts.data);
  auto tree = built.begin();
  for (const int32_t count : device.download(counts)) {
    const FullNodes<T> sizes(count);
    tree->order.coordinates.size = sizes.coordinates();
    tree->boxes.size = sizes.boxes(), tree->links.size = sizes.links();
    tree->leaves = sizes.leaves, tree->nodes = sizes.nodes;
    ++tree;
  }
  return built;
}

}  // namespace octvox::cuda
