// Runs a __global__ kernel unchanged, with a fibre for each thread. Each warp in turn, in shuffled
// order, gets as far ahead as barriers let it, so a missing barrier changes the answer. Threads
// that part ways at a barrier or a shuffle are an error.
#pragma once

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __launch_bounds__(...)
#define __shared__ static thread_local

struct Dimension {
  unsigned x;
};

inline thread_local Dimension threadIdx, blockIdx, blockDim, gridDim;

namespace octvox::checking {

class Block {
 public:
  static constexpr unsigned lanes = 32;
  using Words = std::array<std::uint32_t, lanes>;

  Block(unsigned blocks, unsigned threads, std::function<void()> kernel, std::mt19937_64& random)
      : fibres_(threads), kernel_(std::move(kernel)), random_(random) {
    if (threads == 0 || threads % lanes != 0) throw std::logic_error("a block needs whole warps");
    gridDim.x = blocks, blockDim.x = threads;
  }

  void run(unsigned number) {
    running_ = this, blockIdx.x = number;
    do {
      for (const unsigned warp : shuffled(blockDim.x / lanes)) run_warp(warp * lanes);
    } while (common_stop(0, blockDim.x) != Stop::end);
  }

  static void barrier() { running_->yield(Stop::barrier); }

  // Gives what each lane of this warp passed.
  static const Words& exchange(std::uint32_t word) {
    Block& block = *running_;
    block.posted_[threadIdx.x % lanes] = word;
    block.yield(Stop::exchange);
    return block.delivered_;
  }

 private:
  enum class Stop { exchange, barrier, end };

  // A context only starts a fibre. Switching by contexts would cost a system call each time.
  struct Fibre {
    static constexpr std::size_t stack_bytes = 1 << 15;
    std::unique_ptr<char[]> stack;
    jmp_buf place;
    Stop stop;
  };

  [[noreturn, gnu::noinline]] static void start(Fibre& fibre) {
    ucontext_t context;
    getcontext(&context);
    fibre.stack.reset(new char[Fibre::stack_bytes]);
    context.uc_stack.ss_sp = fibre.stack.get(), context.uc_stack.ss_size = Fibre::stack_bytes;
    const auto for_every_block = [] {
      for (;;) running_->kernel_(), running_->yield(Stop::end);
    };
    makecontext(&context, for_every_block, 0);
    setcontext(&context);
    std::abort();
  }

  [[gnu::noinline]] void resume(Fibre& fibre) {
    if (_setjmp(scheduler_) != 0) return;
    if (!fibre.stack) start(fibre);
    _longjmp(fibre.place, 1);
  }

  [[gnu::noinline]] void yield(Stop stop) {
    Fibre& fibre = fibres_[threadIdx.x];
    fibre.stop = stop;
    if (_setjmp(fibre.place) == 0) _longjmp(scheduler_, 1);
  }

  void run_warp(unsigned first) {
    const std::vector<unsigned> order = shuffled(lanes);
    do {
      for (const unsigned lane : order) resume(fibres_[threadIdx.x = first + lane]);
      delivered_ = posted_;
    } while (common_stop(first, first + lanes) == Stop::exchange);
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
  jmp_buf scheduler_;
  Words posted_{}, delivered_{};
};

}  // namespace octvox::checking

inline void __syncthreads() { octvox::checking::Block::barrier(); }

inline int __ffs(unsigned bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }
inline int __popc(unsigned bits) { return std::popcount(bits); }

inline unsigned atomicAdd(unsigned* word, unsigned more) {
  return std::exchange(*word, *word + more);
}

inline unsigned atomicCAS(unsigned* word, unsigned expected, unsigned fresh) {
  return std::exchange(*word, *word == expected ? fresh : *word);
}

// The rest are for whole warps only.

inline unsigned __shfl_sync(unsigned, unsigned word, unsigned lane) {
  return octvox::checking::Block::exchange(word)[lane % 32];
}

inline unsigned __shfl_xor_sync(unsigned lanes, unsigned word, unsigned bits) {
  return __shfl_sync(lanes, word, threadIdx.x ^ bits);
}

inline unsigned __ballot_sync(unsigned, bool vote) {
  const auto& votes = octvox::checking::Block::exchange(vote);
  unsigned bits = 0;
  for (unsigned lane = 0; lane < votes.size(); ++lane) bits |= votes[lane] << lane;
  return bits;
}
