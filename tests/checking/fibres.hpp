// Runs a __global__ kernel unchanged, with a fibre for each thread. Each warp in turn, in shuffled
// order, gets as far ahead as barriers let it, so a missing barrier changes the answer. Threads
// that part ways at a barrier or a shuffle are an error.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ static thread_local

struct Dimension {
  unsigned x;
};

inline thread_local Dimension threadIdx, blockIdx, blockDim;

namespace octvox::checking {

class Block {
 public:
  static constexpr unsigned lanes = 32;
  using Words = std::array<std::uint64_t, lanes>;

  Block(unsigned threads, std::function<void()> kernel, std::mt19937_64& random)
      : fibres_(threads), kernel_(std::move(kernel)), random_(random) {
    if (threads == 0 || threads > 1024 || threads % lanes != 0) {
      throw std::logic_error("a block needs from 1 to 32 whole warps");
    }
  }

  void run(unsigned number) {
    running_ = this, blockIdx.x = number, blockDim.x = fibres_.size();
    for (Fibre& fibre : fibres_) fibre.begin(&scheduler_);
    do {
      for (const unsigned warp : shuffled(blockDim.x / lanes)) run_warp(warp * lanes);
    } while (common_stop(0, blockDim.x) != Stop::end);
  }

  static void barrier() { running_->yield(Stop::barrier); }

  // Gives what each lane of this warp passed.
  static const Words& exchange(std::uint64_t word) {
    running_->posted_[threadIdx.x % lanes] = word;
    running_->yield(Stop::exchange);
    return running_->delivered_;
  }

 private:
  enum class Stop { exchange, barrier, end };

  struct Fibre {
    static constexpr std::size_t stack_bytes = 1 << 16;
    std::unique_ptr<char[]> stack{new char[stack_bytes]};
    ucontext_t context;
    Stop stop;

    void begin(ucontext_t* afterwards) {
      getcontext(&context);
      context.uc_stack.ss_sp = stack.get(), context.uc_stack.ss_size = stack_bytes;
      context.uc_link = afterwards;
      makecontext(&context, [] { running_->kernel_(); }, 0);
    }
  };

  void run_warp(unsigned first) {
    const std::vector<unsigned> order = shuffled(lanes);
    do {
      for (const unsigned lane : order) {
        Fibre& fibre = fibres_[threadIdx.x = first + lane];
        fibre.stop = Stop::end;
        swapcontext(&scheduler_, &fibre.context);
      }
      delivered_ = posted_;
    } while (common_stop(first, first + lanes) == Stop::exchange);
  }

  void yield(Stop stop) {
    fibres_[threadIdx.x].stop = stop;
    swapcontext(&fibres_[threadIdx.x].context, &scheduler_);
  }

  Stop common_stop(unsigned first, unsigned end) const {
    for (unsigned i = first; i < end; ++i) {
      if (fibres_[i].stop != fibres_[first].stop) throw std::logic_error("threads parted ways");
    }
    return fibres_[first].stop;
  }

  std::vector<unsigned> shuffled(unsigned count) {
    std::vector<unsigned> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    return order;
  }

  static inline thread_local Block* running_;
  std::vector<Fibre> fibres_;
  std::function<void()> kernel_;
  std::mt19937_64& random_;
  ucontext_t scheduler_;
  Words posted_{}, delivered_{};
};

}  // namespace octvox::checking

inline void __syncthreads() { octvox::checking::Block::barrier(); }

inline int __ffs(unsigned bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }

// These two are for whole warps only.

template <class T>
T __shfl_xor_sync(unsigned, T value, int step) {
  std::uint64_t word = 0;
  std::memcpy(&word, &value, sizeof value);
  const auto& words = octvox::checking::Block::exchange(word);
  std::memcpy(&value, &words[(threadIdx.x ^ step) % words.size()], sizeof value);
  return value;
}

inline unsigned __ballot_sync(unsigned, bool vote) {
  const auto& votes = octvox::checking::Block::exchange(vote);
  unsigned bits = 0;
  for (unsigned lane = 0; lane < votes.size(); ++lane) bits |= votes[lane] << lane;
  return bits;
}
