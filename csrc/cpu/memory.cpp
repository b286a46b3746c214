#include "cpu/memory.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <new>
#include <vector>

namespace octvox::cpu {
namespace {

constexpr std::size_t smallest_kept = std::size_t{32} << 10;  // malloc reuses smaller ones well.
constexpr std::size_t huge_page = std::size_t{2} << 20;

class IdleBlocks {
 public:
  // Never destroyed: results may be released while the process exits.
  static IdleBlocks& instance() {
    static IdleBlocks* const blocks = new IdleBlocks;
    return *blocks;
  }

  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto match = std::find_if(blocks_.rbegin(), blocks_.rend(),
                                    [&](const Block& block) { return block.bytes == bytes; });
    if (match == blocks_.rend()) return nullptr;
    void* const data = match->data;
    blocks_.erase(std::next(match).base());
    total_ -= bytes;
    return data;
  }

  void keep(void* data, std::size_t bytes) {
    if (bytes > idle_limit) return std::free(data);
    const std::lock_guard lock(mutex_);
    while (total_ + bytes > idle_limit || blocks_.size() == most_blocks) {
      std::free(blocks_.front().data);
      total_ -= blocks_.front().bytes;
      blocks_.erase(blocks_.begin());
    }
    blocks_.push_back({data, bytes});
    total_ += bytes;
  }

 private:
  struct Block {
    void* data;
    std::size_t bytes;
  };
  static constexpr std::size_t most_blocks = 256;

  IdleBlocks() {
    blocks_.reserve(most_blocks);  // keep() runs in destructors, and must not throw.
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  std::mutex mutex_;
  std::vector<Block> blocks_;  // Oldest first.
  std::size_t total_ = 0;
};

// Made at load time, so that no fork can catch the construction half done.
IdleBlocks& idle = IdleBlocks::instance();

void* allocate_fresh(std::size_t bytes) {
  const bool huge = bytes >= 2 * huge_page;
  void* data = nullptr;
  if (posix_memalign(&data, huge ? huge_page : 64, bytes) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (huge) madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return data;
}

}  // namespace

std::shared_ptr<void> allocate_bytes(std::size_t bytes) {
  if (bytes < smallest_kept) {
    return {::operator new(bytes), [](void* data) { ::operator delete(data); }};
  }
  // Eight sizes to each doubling, so that clouds of about the same size share blocks.
  const std::size_t step = std::bit_floor(bytes) / 8;
  bytes = (bytes + step - 1) / step * step;
  void* const reused = idle.take(bytes);
  return {reused ? reused : allocate_fresh(bytes), [bytes](void* data) { idle.keep(data, bytes); }};
}

}  // namespace octvox::cpu
