#include "cpu/pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace octvox::cpu {
namespace {

constexpr int most_workers = 256;

// Longer than the gap between two kernels of one call, and about what a wake-up costs.
constexpr auto spin_time = std::chrono::microseconds(100);

// Polls, giving way now and then in case the awaited thread needs this core.
template <class Condition>
bool spin_until(Condition done) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  do {
    for (int i = 0; i < 256; ++i) {
      if (done()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

class Pool {
 public:
  bool try_run(const Tasks& tasks, int workers) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    workers = 1 + hire(std::min(workers, most_workers) - 1);
    tasks_ = tasks;
    workers_ = workers;
    for (int w = 0; w < workers; ++w) {
      shares_[w].next.store(tasks.count * w / workers, std::memory_order_relaxed);
      shares_[w].end = tasks.count * (w + 1) / workers;
    }
    failed_.store(false, std::memory_order_relaxed);
    finished_.store(0, std::memory_order_relaxed);
    open_seats_ = workers - 1;
    wake(work_posted_, idle_sleepers_);

    work(0);
    // Helpers that have not arrived by now are not waited for.
    const int helpers = workers - 1 - open_seats_.exchange(0);
    const auto all_back = [&] { return finished_ == helpers; };
    while (!all_back()) wait(work_finished_, waiting_callers_, all_back);

    const std::exception_ptr error = std::exchange(error_, nullptr);
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // A worker's own stretch of tasks, which keeps its data in its cache from pass to pass.
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  // How many of the wanted helpers there are. The system may refuse some.
  int hire(int wanted) noexcept {
    try {
      for (; helpers_ < wanted; ++helpers_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
    }
    return std::min(helpers_, wanted);
  }

  [[noreturn]] void serve() {
    for (;;) {
      wait(work_posted_, idle_sleepers_, [&] { return open_seats_ > 0; });
      int seat = open_seats_;
      if (seat == 0 || !open_seats_.compare_exchange_strong(seat, seat - 1)) continue;
      work(seat);
      ++finished_;
      wake(work_finished_, waiting_callers_);
    }
  }

  void work(int worker) noexcept {
    try {
      for (int i = 0; i < workers_; ++i) {
        Share& share = shares_[(worker + i) % workers_];
        while (!failed_.load(std::memory_order_relaxed)) {
          const std::int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
          if (task >= share.end) break;
          tasks_.run(tasks_.context, task, worker);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  // May return early: a helper woken too late for one job then spins for the next.
  // A sleeper registers before its last look, and a waker looks for sleepers after its change,
  // all in sequentially consistent order, so one of them sees the other.
  template <class Condition>
  void wait(std::condition_variable& signal, std::atomic<int>& sleepers, Condition done) {
    if (spin_until(done)) return;
    std::unique_lock lock(mutex_);
    ++sleepers;
    if (!done()) signal.wait(lock);
    --sleepers;
  }

  void wake(std::condition_variable& signal, const std::atomic<int>& sleepers) {
    if (sleepers == 0) return;
    {
      const std::lock_guard lock(mutex_);
    }
    signal.notify_all();
  }

  std::atomic<bool> busy_ = false;
  int helpers_ = 0, workers_ = 0;
  Tasks tasks_{};
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  Share shares_[most_workers];
  alignas(64) std::atomic<int> open_seats_ = 0;
  alignas(64) std::atomic<int> finished_ = 0;
  alignas(64) std::atomic<int> idle_sleepers_ = 0, waiting_callers_ = 0;
  std::mutex mutex_;
  std::condition_variable work_posted_, work_finished_;
};

// Pools are never destroyed. A forked child has none of the helpers, and abandons the parent's.
Pool* pool = [] {
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
  return new Pool;
}();

}  // namespace

void run_tasks(const Tasks& tasks, int workers) {
  if (workers > 1 && pool->try_run(tasks, workers)) return;
  for (std::int64_t task = 0; task < tasks.count; ++task) tasks.run(tasks.context, task, 0);
}

}  // namespace octvox::cpu
