// Farthest-point sampling among points that one block holds in its registers.
#pragma once

#include "cuda/warp.cuh"
#include "ops/sampling.hpp"

namespace octvox::cuda {

// A SampleJob as kernels see it.
template <class T>
struct SampledCloud {
  View<T> points;
  int32_t rows, k;
  int32_t starts, first_start;
  const int32_t* start_rows;  // Null for a lone start.
  T least_squared;
  int32_t* indices;
  T* distances;
};

template <class T>
struct Sample {
  T at[3];
  int32_t row;

  __device__ static Sample of(const SampledCloud<T>& cloud, int32_t row) {
    return {{cloud.points(row, 0), cloud.points(row, 1), cloud.points(row, 2)}, row};
  }
};

// Finds the farthest of the threads' points, with one barrier. Calls use the two halves of its
// memory in turn, so a warp that runs ahead overwrites nothing in use.
template <class T>
class BlockVote {
 public:
  __device__ Farthest<T> operator()(Farthest<T> own) {
    own = in_warp(own);
    if (lane() == 0) posts_[half_ + warp_in_block()] = {own.squared, own.row};
    __syncthreads();
    const Post post = posts_[half_ + read_];
    half_ ^= warp_lanes;
    return in_warp({post.squared, post.row});
  }

 private:
  struct alignas(2 * sizeof(T)) Post {
    T squared;
    int32_t row;
  };

  __device__ static Post* shared_posts() {
    __shared__ Post posts[2 * warp_lanes];
    return posts;
  }

  __device__ static Farthest<T> in_warp(Farthest<T> own) {
    const T squared = greatest_in_warp(own.squared);
    return {squared, least_in_warp(own.squared == squared ? own.row : INT32_MAX)};
  }

  Post* posts_ = shared_posts();
  int half_ = 0, read_ = lesser(lane(), warps_a_block() - 1);
};

// The row that a cloud's first start stands for, or -1 if no row is finite.
template <class T>
__device__ int32_t finite_start(const SampledCloud<T>& cloud, BlockVote<T>& vote) {
  const int32_t own =
      steps_to_finite(cloud.points, cloud.rows, cloud.first_start, threadIdx.x, blockDim.x);
  return row_after(cloud.rows, cloud.first_start, vote({0, own}).row);
}

// One thread's points. Every index is a constant once unrolled, which keeps them in registers.
template <class T, int count>
struct HeldPoints {
  T at[count][3], squared[count];
  int32_t rows[count];

  // A row past the cloud's end holds no point.
  __device__ void load(int i, const SampledCloud<T>& cloud, int32_t row) {
    rows[i] = row, at[i][0] = at[i][1] = at[i][2] = 0;
    squared[i] = row < cloud.rows ? copy_if_finite(cloud.points, row, at[i], 1) : taken<T>;
  }

  __device__ void approach(const Sample<T>& sample) {
    OCTVOX_UNROLL
    for (int i = 0; i < count; ++i) {
      const T* const to = sample.at;
      squared[i] =
          fmin(squared[i], squared_length(at[i][0] - to[0], at[i][1] - to[1], at[i][2] - to[2]));
    }
  }

  // Marks a row as a sample. Gives its squared distance until then, or `taken` if it is not here.
  __device__ T take(int32_t row) {
    T before = taken<T>;
    OCTVOX_UNROLL
    for (int i = 0; i < count; ++i) {
      before = rows[i] == row ? squared[i] : before;
      squared[i] = rows[i] == row ? taken<T> : squared[i];
    }
    return before;
  }

  // Rows must ascend. Pairs are compared side by side, since a sample waits for the whole chain.
  template <int first = 0, int end = count>
  __device__ Farthest<T> farthest() const {
    if constexpr (end - first == 1) {
      return {squared[first], rows[first]};
    } else {
      const Farthest<T> low = farthest<first, (first + end) / 2>();
      const Farthest<T> high = farthest<(first + end) / 2, end>();
      const bool is_high = high.squared > low.squared;
      return {is_high ? high.squared : low.squared, is_high ? high.row : low.row};
    }
  }
};

// Takes samples from number `first` on, for as long as they beat `rival`, the farthest point that
// the block does not hold. Writes their rows and squared distances, and gives the next number.
template <class T, int count>
__device__ int32_t sample_held(const SampledCloud<T>& cloud, HeldPoints<T, count>& held,
                               int32_t first, Farthest<T> rival, BlockVote<T>& vote) {
  // Every row beats this one's, so the least distance that is allowed beats it too.
  if (rival.squared < cloud.least_squared) rival = {cloud.least_squared, INT32_MAX};
  for (int32_t i = first; i < cloud.k; ++i) {
    const Farthest<T> own = held.farthest(), next = vote(own);
    if (!next.beats(rival)) return i;
    const Sample<T> sample = Sample<T>::of(cloud, next.row);
    if (own.row == next.row) {
      cloud.indices[i] = next.row, cloud.distances[i] = next.squared;
      held.take(next.row);
    }
    held.approach(sample);
  }
  return cloud.k;
}

// A block for each cloud, which it holds whole.
template <class T, int count, int most_threads>
__global__ void __launch_bounds__(most_threads) small_clouds_kernel(const SampledCloud<T>* clouds) {
  const SampledCloud<T> cloud = clouds[blockIdx.x];
  HeldPoints<T, count> held;
  OCTVOX_UNROLL
  for (int i = 0; i < count; ++i) held.load(i, cloud, i * blockDim.x + threadIdx.x);

  BlockVote<T> vote;
  const int32_t first = finite_start(cloud, vote);
  if (first < 0) return;
  for (int32_t i = 0; i < cloud.starts; ++i) {
    const int32_t row = i == 0 ? first : cloud.start_rows[i];
    const T squared = held.take(row);
    if (squared >= 0) cloud.indices[i] = row, cloud.distances[i] = squared;
    held.approach(Sample<T>::of(cloud, row));
  }
  const int32_t end = sample_held(cloud, held, cloud.starts, {}, vote);
  __syncthreads();
  for (int32_t i = threadIdx.x; i < end; i += blockDim.x) {
    cloud.distances[i] = static_cast<T>(sqrt(cloud.distances[i]));
  }
}

}  // namespace octvox::cuda
