// Merging many states into one, and bounding boxes.
#pragma once

#include <vector>

#include "cuda/warp.cuh"
#include "ops/executor.hpp"
#include "rules/array.hpp"
#include "rules/box.hpp"

namespace octvox::cuda {

// The block's merge of state_of(i), where each thread takes every `stride`-th from its `first`.
template <class State, class StateOf>
__device__ State merge_strided(int64_t first, int64_t count, int64_t stride,
                               const StateOf& state_of) {
  State state;
  OCTVOX_UNROLL_BY_FOUR
  for (int64_t i = first; i < count; i += stride) state.merge(state_of(i));
  return merge_in_block(state);
}

template <class State, class StateOf>
__global__ void reduce_kernel(int64_t count, const StateOf state_of, State* of_blocks) {
  const State state = merge_strided<State>(thread_in_grid(), count, threads_in_grid(), state_of);
  if (threadIdx.x == 0) of_blocks[blockIdx.x] = state;
}

template <class T>
struct ElementOf {
  const T* elements;

  __device__ T operator()(int64_t i) const { return elements[i]; }
};

template <class State, class Device, class StateOf>
State reduce(Device& device, int64_t count, const StateOf& state_of) {
  constexpr int threads = Device::most_threads / 2;
  const int64_t blocks = lesser<int64_t>(divide_up(count, 8 * threads), 4 * threads);
  State* const answer = device.template mailbox<State>();
  if (blocks <= 1) {
    device.launch(reduce_kernel<State, StateOf>, 1, block_for(count, threads), count, state_of,
                  answer);
  } else {
    const Buffer<State> parts = device.template allocate<State>(blocks);
    device.launch(reduce_kernel<State, StateOf>, blocks, threads, count, state_of, parts.data);
    device.launch(reduce_kernel<State, ElementOf<State>>, 1, block_for(blocks, threads), blocks,
                  ElementOf<State>{parts.data}, answer);
  }
  return device.wait_for(answer);
}

template <class T>
struct BoxOfRow {
  View<T> points;

  __device__ Box operator()(int64_t row) const {
    return Box::around(points(row, 0), points(row, 1), points(row, 2));
  }
};

template <class Device>
Box bounding_box(Device& device, const Array& points) {
  return visit_real(points, [&]<class T>(View<T> values) {
    return reduce<Box>(device, points.rows, BoxOfRow<T>{values});
  });
}

template <class T>
__device__ Box box_in_block(const Array& points) {
  return merge_strided<Box>(threadIdx.x, points.rows, blockDim.x, BoxOfRow<T>{points.as<T>()});
}

static __global__ void cloud_boxes_kernel(const Array* clouds, Box* boxes) {
  const Array points = clouds[blockIdx.x];
  const Box box =
      points.dtype.bytes == 4 ? box_in_block<float>(points) : box_in_block<double>(points);
  if (threadIdx.x == 0) boxes[blockIdx.x] = box;
}

// A block for each cloud.
template <class Device>
std::vector<Box> cloud_boxes(Device& device, const std::vector<Array>& clouds) {
  const Buffer<Array> described = device.upload(clouds);
  const Buffer<Box> boxes = device.template allocate<Box>(described.size);
  device.launch(cloud_boxes_kernel, boxes.size, Device::most_threads / 2, described.data,
                boxes.data);
  return device.download(boxes);
}

}  // namespace octvox::cuda
