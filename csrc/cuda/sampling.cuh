// Farthest-point sampling with one block of threads for each cloud.
//
// A cloud is cut into runs, each with a box and its own farthest point. A run belongs to one
// warp for good, and each of its points to one lane, so a sample needs just one barrier.
#pragma once

#include <vector>

#include "ops/sampling.hpp"
#include "ops/spatial_order.hpp"

namespace octvox::cuda {

inline constexpr int warp_lanes = 32;
inline constexpr unsigned whole_warp = 0xffffffff;

template <class T>
struct Run {
  T low[3], high[3];
  Farthest<T> farthest;

  __device__ bool is_reached_from(const T* at) const {
    T gaps[3];
    for (int a = 0; a < 3; ++a) gaps[a] = gap(low[a], high[a], at[a], at[a]);
    return squared_length(gaps[0], gaps[1], gaps[2]) < farthest.squared;
  }
};

template <class T>
struct SampledCloud {
  OrderedPoints<T> points;  // With no rows if the kernel is to copy them in the caller's order.
  View<T> source;
  T *squared, *copy;
  Run<T>* runs;
  const int32_t *start_rows, *start_positions;  // The second is a table from least_start on.
  int32_t starts, least_start;
  int64_t k;
  T least_squared;
  int32_t* indices;
  T* distances;

  // Long enough that no thread has many boxes to test.
  OCTVOX_HD int run_length() const { return points.count > 1 << 15 ? 4 * warp_lanes : warp_lanes; }
  OCTVOX_HD int64_t run_count() const { return divide_up(points.count, run_length()); }

  __device__ int32_t row_at(int64_t position) const {
    return points.rows ? points.rows[position] : static_cast<int32_t>(position);
  }

  __device__ int32_t start(int64_t i) const {
    return points.rows ? start_positions[start_rows[i] - least_start] : start_rows[i];
  }
};

template <class T>
__device__ Farthest<T> farthest_in_warp(Farthest<T> best) {
  for (int step = warp_lanes / 2; step > 0; step /= 2) {
    const Farthest<T> other{__shfl_xor_sync(whole_warp, best.squared, step),
                            __shfl_xor_sync(whole_warp, best.row, step),
                            __shfl_xor_sync(whole_warp, best.position, step)};
    if (other.beats(best)) best = other;
  }
  return best;
}

// Sets each point of a run to squared_of(position). Every lane gets the farthest.
template <class T, class SquaredOf>
__device__ Farthest<T> update_run(const SampledCloud<T>& cloud, int64_t run, SquaredOf squared_of) {
  const int64_t first = run * cloud.run_length();
  const int64_t end = lesser<int64_t>(first + cloud.run_length(), cloud.points.count);
  Farthest<T> best;
  for (int64_t i = first + threadIdx.x % warp_lanes; i < end; i += warp_lanes) {
    const Farthest<T> own{squared_of(i), cloud.row_at(i), static_cast<int32_t>(i)};
    cloud.squared[i] = own.squared;
    if (own.beats(best)) best = own;
  }
  return farthest_in_warp(best);
}

template <class T>
__device__ void prepare_runs(const SampledCloud<T>& cloud) {
  const int64_t count = cloud.points.count, stride = count + OrderedPoints<T>::padding;
  for (int64_t run = threadIdx.x / warp_lanes; run < cloud.run_count();
       run += blockDim.x / warp_lanes) {
    const Farthest<T> farthest = update_run(cloud, run, [&](int64_t i) {
      return cloud.points.rows ? top_of<T>
                               : copy_if_finite(cloud.source, i, cloud.copy + i, stride);
    });
    if (threadIdx.x % warp_lanes == 0) cloud.runs[run].farthest = farthest;
  }
  __syncthreads();
  for (int64_t run = threadIdx.x; run < cloud.run_count(); run += blockDim.x) {
    const int64_t first = run * cloud.run_length();
    const auto length = static_cast<int>(lesser<int64_t>(cloud.run_length(), count - first));
    for (int a = 0; a < 3; ++a) {
      cloud.runs[run].low[a] = least_of(cloud.points.axis(a) + first, length);
      cloud.runs[run].high[a] = greatest_of(cloud.points.axis(a) + first, length);
    }
  }
  __syncthreads();
}

// Makes a point sample number `slot`, and gives the farthest point of this warp's runs.
// Neighbouring runs go to different warps, because a sample reaches them together.
template <class T>
__device__ Farthest<T> take_sample(const SampledCloud<T>& cloud, int32_t position, int64_t slot) {
  const int lane = threadIdx.x % warp_lanes, warps = blockDim.x / warp_lanes;
  const T at[3] = {cloud.points.axis(0)[position], cloud.points.axis(1)[position],
                   cloud.points.axis(2)[position]};
  const auto squared_of = [&](int64_t i) -> T {
    if (i != position) return lesser(cloud.points.squared_distance(i, at), cloud.squared[i]);
    cloud.indices[slot] = cloud.row_at(i);
    cloud.distances[slot] = static_cast<T>(sqrt(static_cast<double>(cloud.squared[i])));
    return taken<T>;
  };

  Farthest<T> best;
  for (int64_t first = threadIdx.x / warp_lanes; first < cloud.run_count(); first += blockDim.x) {
    const int64_t own = first + lane * warps;
    const bool exists = own < cloud.run_count();
    const bool is_reached =
        exists && (own == position / cloud.run_length() || cloud.runs[own].is_reached_from(at));
    for (unsigned left = __ballot_sync(whole_warp, is_reached); left != 0; left &= left - 1) {
      const int owner = __ffs(left) - 1;
      const Farthest<T> farthest = update_run(cloud, first + owner * warps, squared_of);
      if (lane == owner) cloud.runs[own].farthest = farthest;
    }
    if (exists && cloud.runs[own].farthest.beats(best)) best = cloud.runs[own].farthest;
  }
  return farthest_in_warp(best);
}

template <class T>
__global__ void __launch_bounds__(1024) sampling_kernel(const SampledCloud<T>* clouds) {
  // Samples use the two halves in turn, so a warp that runs ahead overwrites nothing in use.
  // Shared memory cannot have a constructor.
  __shared__ T squared[2][warp_lanes];
  __shared__ int32_t rows[2][warp_lanes], positions[2][warp_lanes];
  const SampledCloud<T> cloud = clouds[blockIdx.x];
  const unsigned lane = threadIdx.x % warp_lanes, warp = threadIdx.x / warp_lanes;
  prepare_runs(cloud);

  Farthest<T> next;
  for (int64_t i = 0; i < cloud.k; ++i) {
    if (i >= cloud.starts && next.squared < cloud.least_squared) return;
    next = take_sample(cloud, i < cloud.starts ? cloud.start(i) : next.position, i);
    const int half = i % 2;
    if (lane == 0) {
      squared[half][warp] = next.squared;
      rows[half][warp] = next.row, positions[half][warp] = next.position;
    }
    __syncthreads();
    if (lane < blockDim.x / warp_lanes) {
      next = {squared[half][lane], rows[half][lane], positions[half][lane]};
    }
    next = farthest_in_warp(next);
  }
}

// Carves each cloud's scratch out of shared buffers, so that a batch costs few allocations.
template <class T, class Executor>
void launch_sampling(Executor& executor, std::vector<SampledCloud<T>>& clouds,
                     const std::vector<int32_t>& start_rows) {
  const auto reals_of = [](const SampledCloud<T>& cloud) {
    return (cloud.points.rows ? 1 : 4) * (cloud.points.count + OrderedPoints<T>::padding);
  };
  int64_t reals = 0, runs = 0, most_runs = 0;
  for (const SampledCloud<T>& cloud : clouds) {
    reals += reals_of(cloud), runs += cloud.run_count();
    most_runs = greater(most_runs, cloud.run_count());
  }
  const Buffer<T> real_buffer = executor.template allocate<T>(reals);
  const Buffer<Run<T>> run_buffer = executor.template allocate<Run<T>>(runs);
  const Buffer<int32_t> start_buffer = executor.upload(start_rows);
  int64_t starts = reals = runs = 0;
  for (SampledCloud<T>& cloud : clouds) {
    cloud.squared = real_buffer.data + reals;
    if (!cloud.points.rows)
      cloud.points.coordinates = cloud.copy = cloud.squared + cloud.points.count;
    cloud.runs = run_buffer.data + runs, cloud.start_rows = start_buffer.data + starts;
    reals += reals_of(cloud), runs += cloud.run_count(), starts += cloud.starts;
  }
  const Buffer<SampledCloud<T>> described = executor.upload(clouds);
  const auto threads =
      static_cast<int>(lesser<int64_t>(most_runs * warp_lanes, Executor::most_threads));
  executor.launch(sampling_kernel<T>, described.size, threads, described.data);
}

template <class T, class Executor>
void sample(Executor& executor, const std::vector<SampleJob<T>>& jobs) {
  std::vector<SampledCloud<T>> clouds;
  std::vector<int32_t> start_rows;
  std::vector<std::pair<SpatialOrder<T>, StartPositions>> kept_alive;
  for (const SampleJob<T>& job : jobs) {
    SampledCloud<T> cloud{};
    cloud.points.count = job.points.rows, cloud.source = job.points.template as<T>();
    cloud.starts = static_cast<int32_t>(job.starts.size());
    cloud.k = job.k, cloud.least_squared = job.least_squared;
    cloud.indices = job.indices, cloud.distances = job.distances;
    if (pruning_pays(job.points.rows, job.k)) {
      const SpatialOrder<T> order = spatial_order<T>(executor, job.points, warp_lanes);
      const StartPositions starts =
          StartPositions::of(executor, RowIn{order.rows.data}, order.seams.count(), job.starts);
      cloud.points = order.view();
      cloud.start_positions = starts.table.data, cloud.least_start = starts.least_row;
      kept_alive.emplace_back(order, starts);
    }
    if (cloud.points.count == 0) continue;
    start_rows.insert(start_rows.end(), job.starts.begin(), job.starts.end());
    clouds.push_back(cloud);
  }
  if (!clouds.empty()) launch_sampling(executor, clouds, start_rows);
}

}  // namespace octvox::cuda
