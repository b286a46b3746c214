// Farthest-point sampling of large clouds, many samples a round.
//
// A cloud is cut into runs, each with a box, and the runs are dealt out to groups. Each group
// posts its few farthest points, and the farthest of its others. One block then samples among the
// posted points for as long as the winner beats all those others: distances only fall, so each
// winner is the farthest of the whole cloud. Then the groups bring the runs within reach up to
// date, and post again.
#pragma once

#include "cuda/reduce.cuh"
#include "cuda/sampling/held_points.cuh"
#include "ops/sorted_rows.hpp"

namespace octvox::cuda {

inline constexpr int run_share = 4, run_length = run_share * warp_lanes;
inline constexpr int posts_a_group = 8, posts_a_thread = 4;

template <class T>
struct Run {
  T low[3], high[3];
  T coordinates[3][run_length], squared[run_length];
  int32_t rows[run_length];

  __device__ T squared_distance(const T* to) const {
    return squared_to_box(to, [&](int a) { return low[a]; }, [&](int a) { return high[a]; });
  }
};

template <class T, int groups>
struct Round {
  static constexpr int posts = groups * posts_a_group;

  int32_t begin, end;  // The numbers of the samples that it took.
  bool is_last;
  Sample<T> samples[posts];
  Farthest<T> posted[posts], unposted[groups];
};

template <class T, int groups>
struct LargeCloud {
  SampledCloud<T> cloud;
  RowAt order;  // With no entries for the caller's order.
  Run<T>* runs;
  Round<T, groups>* round;

  OCTVOX_HD int32_t run_count() const { return (cloud.rows - 1) / run_length + 1; }

  // A sample reaches neighbouring runs together, so they go to different groups.
  __device__ static int32_t first_run() { return blockIdx.x % groups + groups * warp_in_block(); }
  __device__ static int32_t run_step() { return groups * warps_a_block(); }
};

// A block for each group of each cloud.
template <class T, int groups>
__global__ void fill_runs_kernel(const LargeCloud<T, groups>* clouds) {
  const LargeCloud<T, groups> large = clouds[blockIdx.x / groups];
  if (blockIdx.x % groups == 0 && threadIdx.x == 0) {
    large.round->end = 0, large.round->is_last = false;
  }
  for (int32_t number = large.first_run(); number < large.run_count(); number += large.run_step()) {
    Run<T>& run = large.runs[number];
    Box box;
    for (int place = lane(); place < run_length; place += warp_lanes) {
      const int32_t position = number * run_length + place;
      const bool is_ordered = large.order.entries && position < large.cloud.rows;
      HeldPoints<T, 1> point;
      point.load(0, large.cloud, is_ordered ? large.order(position) : position);
      const T* const at = point.at[0];
      for (int a = 0; a < 3; ++a) run.coordinates[a][place] = at[a];
      run.squared[place] = point.squared[0], run.rows[place] = point.rows[0];
      if (point.squared[0] >= 0) box.merge(Box::around(at[0], at[1], at[2]));
    }
    box = merge_in_warp(box);
    for (int a = 0; a < 3 && lane() == 0; ++a) run.low[a] = box.low[a], run.high[a] = box.high[a];
  }
}

// Gives the number after the last sample that it takes.
template <class T, int groups>
__device__ int32_t sample_posted(const SampledCloud<T>& cloud, const Round<T, groups>& round,
                                 int32_t first, BlockVote<T>& vote) {
  Farthest<T> own[posts_a_thread];
  OCTVOX_UNROLL
  for (int i = 0; i < posts_a_thread; ++i) {
    own[i] = round.posted[i * blockDim.x + threadIdx.x];
    OCTVOX_UNROLL
    for (int j = i; j > 0; --j) {
      const Farthest<T> earlier = own[j - 1], later = own[j];
      if (later.row < earlier.row) own[j - 1] = later, own[j] = earlier;
    }
  }
  HeldPoints<T, posts_a_thread> held;
  OCTVOX_UNROLL
  for (int i = 0; i < posts_a_thread; ++i) {
    held.load(i, cloud, own[i].row);
    held.squared[i] = own[i].squared;
  }
  static_assert(posts_a_group >= posts_a_thread, "there must be a thread for each group");
  const Farthest<T> rival = vote(round.unposted[threadIdx.x % groups]);
  return sample_held(cloud, held, first, rival, vote);
}

// A block for each cloud, with a thread for every `posts_a_thread` posts.
template <class T, int groups>
__global__ void choose_kernel(const LargeCloud<T, groups>* clouds) {
  const SampledCloud<T> cloud = clouds[blockIdx.x].cloud;
  Round<T, groups>& round = *clouds[blockIdx.x].round;
  if (round.is_last) return;
  const int32_t begin = round.end;
  int32_t end = begin;
  BlockVote<T> vote;
  if (begin >= cloud.starts) {
    end = sample_posted(cloud, round, begin, vote);
  } else if (const int32_t first = finite_start(cloud, vote); first >= 0) {
    end += lesser(cloud.starts - begin, int32_t{round.posts});
    for (int32_t i = begin + threadIdx.x; i < end; i += blockDim.x) {
      cloud.indices[i] = i == 0 ? first : cloud.start_rows[i];
    }
  }
  __syncthreads();
  for (int32_t i = threadIdx.x; i < end - begin; i += blockDim.x) {
    round.samples[i] = Sample<T>::of(cloud, cloud.indices[begin + i]);
  }
  if (threadIdx.x == 0) round.begin = begin, round.end = end, round.is_last = begin == end;
}

// Applies a round's samples, in order, to one run, and writes the distances of those that it holds.
// Gives this lane's points, whose coordinates are read only if some sample reaches the run.
template <class T, int groups>
__device__ HeldPoints<T, run_share> update_run(Run<T>& run, const Round<T, groups>& round,
                                               T* distances) {
  HeldPoints<T, run_share> held;
  OCTVOX_UNROLL
  for (int i = 0; i < run_share; ++i) {
    held.squared[i] = run.squared[i * warp_lanes + lane()];
    held.rows[i] = run.rows[i * warp_lanes + lane()];
  }
  const T reach = greatest_in_warp(greatest_of(held.squared, run_share));
  const int32_t count = round.end - round.begin;
  bool is_reached = false;
  for (int32_t first = 0; first < count; first += warp_lanes) {
    const int32_t own = first + lane();
    unsigned left =
        lanes_where(own < count && run.squared_distance(round.samples[own].at) <= reach);
    if (left != 0 && !is_reached) {
      is_reached = true;
      OCTVOX_UNROLL
      for (int i = 0; i < run_share; ++i) {
        for (int a = 0; a < 3; ++a) held.at[i][a] = run.coordinates[a][i * warp_lanes + lane()];
      }
    }
    for (; left != 0; left &= left - 1) {
      const int32_t number = first + first_lane(left);
      const Sample<T> sample = round.samples[number];
      const T squared = held.take(sample.row);
      if (squared >= 0) distances[round.begin + number] = static_cast<T>(sqrt(squared));
      held.approach(sample);
    }
  }
  OCTVOX_UNROLL
  for (int i = 0; i < run_share; ++i) {
    if (is_reached) run.squared[i * warp_lanes + lane()] = held.squared[i];
  }
  return held;
}

// A block for each group of each cloud. A thread posts one point at most.
template <class T, int groups, int most_threads>
__global__ void __launch_bounds__(most_threads) update_kernel(const LargeCloud<T, groups>* clouds) {
  const LargeCloud<T, groups> large = clouds[blockIdx.x / groups];
  Round<T, groups>& round = *large.round;
  if (round.is_last) return;
  Farthest<T> best, second;
  for (int32_t number = large.first_run(); number < large.run_count(); number += large.run_step()) {
    const auto held = update_run(large.runs[number], round, large.cloud.distances);
    OCTVOX_UNROLL
    for (int i = 0; i < run_share; ++i) {
      const Farthest<T> point{held.squared[i], held.rows[i]};
      if (point.beats(second)) second = point.beats(best) ? best : point;
      if (point.beats(best)) best = point;
    }
  }

  const int group = blockIdx.x % groups;
  BlockVote<T> vote;
  bool has_posted = false;
  for (int post = 0; post < posts_a_group; ++post) {
    const Farthest<T> winner = vote(has_posted ? Farthest<T>{} : best);
    has_posted |= winner.row == best.row;
    if (threadIdx.x == 0) round.posted[group * posts_a_group + post] = winner;
  }
  const Farthest<T> unposted = vote(has_posted ? second : best);
  if (threadIdx.x == 0) round.unposted[group] = unposted;
}

}  // namespace octvox::cuda
