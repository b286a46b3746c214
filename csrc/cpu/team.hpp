// The threads that one call may use, and its way of noticing Ctrl-C.
#pragma once

#include <chrono>
#include <thread>

#include "cpu/pool.hpp"
#include "rules/host_device.hpp"

namespace octvox::cpu {

class Interrupts {
 public:
  // `check` runs on the constructing thread alone, and throws to end the call.
  explicit Interrupts(void (*check)()) : check_(check) {}

  // Cheap enough for every few thousand elements.
  void poll() {
    if (std::this_thread::get_id() != caller_ || ++polls_ % 16 != 0) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_check_) return;
    // The first look only starts the clock, so that a short call never waits for the GIL.
    if (next_check_.time_since_epoch().count() != 0) check_();
    next_check_ = now + std::chrono::milliseconds(50);
  }

 private:
  void (*check_)();
  std::thread::id caller_ = std::this_thread::get_id();
  unsigned polls_ = 0;
  std::chrono::steady_clock::time_point next_check_{};
};

struct Team {
  // Fewer elements than this are done sooner than a helper can be told of them.
  static constexpr int64_t elements_a_worker = 4096;

  int threads;
  Interrupts* interrupts;

  Team alone() const { return {1, interrupts}; }

  // The same team, less the threads that a job of this many elements cannot keep busy.
  Team sized_for(int64_t elements) const {
    return {static_cast<int>(
                greater<int64_t>(1, lesser<int64_t>(threads, elements / elements_a_worker))),
            interrupts};
  }

  // f(task, worker), where worker is under `threads`.
  template <class F>
  void run(int64_t tasks, const F& f) const {
    const auto polled = [&](int64_t task, int worker) {
      interrupts->poll();
      f(task, worker);
    };
    const auto call = [](const void* context, int64_t task, int worker) {
      (*static_cast<decltype(&polled)>(context))(task, worker);
    };
    run_tasks({tasks, call, &polled}, static_cast<int>(lesser<int64_t>(threads, tasks)));
  }

  // f(begin, end, worker) for each stretch of `chunk` elements.
  template <class F>
  void for_chunks(int64_t count, int64_t chunk, const F& f) const {
    sized_for(count).run(divide_up(count, chunk), [&](int64_t task, int worker) {
      f(task * chunk, lesser(count, (task + 1) * chunk), worker);
    });
  }
};

}  // namespace octvox::cpu
