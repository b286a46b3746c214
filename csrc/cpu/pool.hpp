// A small thread pool that wakes fast and starts afresh in a forked child.
#pragma once

#include <cstdint>

namespace octvox::cpu {

struct Tasks {
  std::int64_t count;
  void (*run)(const void* context, std::int64_t task, int worker);
  const void* context;
};

// Runs every task once, on the calling thread (worker 0) and up to `workers - 1` others, and
// rethrows the first exception. While the pool serves another call, the caller does all the work.
void run_tasks(const Tasks& tasks, int workers);

}  // namespace octvox::cpu
