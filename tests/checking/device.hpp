// Stands in for a GPU, and turns the mistakes that a GPU would punish into failures:
//   memory is locked outside primitives, so the host cannot touch it;
//   each buffer ends at a locked page, and starts out as garbage;
//   elements are visited in shuffled order, and kernels run on fibres.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <new>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "fibres.hpp"
#include "ops/executor.hpp"

namespace octvox::checking {

class Device {
 public:
  // Small, so that small tests reach the code for what does not fit.
  static constexpr int most_threads = 128;

  template <class T>
  Buffer<T> allocate(int64_t count) {
    const std::size_t page = sysconf(_SC_PAGESIZE), bytes = count * sizeof(T);
    const std::size_t usable = divide_up(bytes, page) * page, mapped = usable + page;
    void* const base = mmap(nullptr, mapped, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) throw std::bad_alloc();
    std::generate_n(static_cast<uint64_t*>(base), usable / 8, std::ref(random_));
    mprotect(base, mapped, PROT_NONE);
    blocks_->emplace(base, usable);
    const auto release = [blocks = blocks_, mapped](void* block) {
      blocks->erase(block);
      munmap(block, mapped);
    };
    return {
        {base, release}, reinterpret_cast<T*>(static_cast<char*>(base) + usable - bytes), count};
  }

  template <class T>
  T* mailbox() {
    const Buffer<T> fresh = allocate<T>(1);
    mailbox_ = fresh.owner;
    return fresh.data;
  }

  template <class T>
  T wait_for(T* mailbox) {
    return download(Buffer<T>{{}, mailbox, 1})[0];
  }

  template <class T>
  std::vector<T> download(const Buffer<T>& buffer) {
    std::vector<T> elements(buffer.size);
    copy(elements.data(), buffer.data, elements.size() * sizeof(T));
    return elements;
  }

  template <class T>
  Buffer<T> upload(const std::vector<T>& elements) {
    const Buffer<T> buffer = allocate<T>(std::ssize(elements));
    copy(buffer.data, elements.data(), elements.size() * sizeof(T));
    return buffer;
  }

  void copy(void* to, const void* from, std::size_t bytes) {
    const Unlocked unlocked(*blocks_);
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  template <class F>
  void for_each(int64_t count, const F& f) {
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    const Unlocked unlocked(*blocks_);
    for (const int64_t i : order) f(i);
  }

  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, int64_t blocks, int threads, Arguments... arguments) {
    if (blocks <= 0) return;
    if (threads > most_threads) throw std::logic_error("a block has too many threads");
    Block block(blocks, threads, [&] { kernel(arguments...); }, random_);
    for_each(blocks, [&](int64_t number) { block.run(number); });
  }

  template <class T>
  void exclusive_sum(const Buffer<T>& values) {
    const Unlocked unlocked(*blocks_);
    std::exclusive_scan(values.data, values.data + values.size, values.data, T{0});
  }

  template <class Keep>
  Buffer<int32_t> select(int64_t count, const Keep& keep) {
    std::vector<int32_t> kept;
    for_each(count, [&](int64_t i) {
      if (keep(i)) kept.push_back(static_cast<int32_t>(i));
    });
    std::sort(kept.begin(), kept.end());
    kept.push_back(static_cast<int32_t>(count));
    return upload(kept);
  }

  // Like CUB's sorts, these two may leave their result in another buffer.

  void sort_in_place(Buffer<uint64_t>& entries, int low_bit, int high_bit) {
    move_elsewhere(entries);
    const Unlocked unlocked(*blocks_);
    uint64_t* const end = entries.data + entries.size;
    if (high_bit > 64 || low_bit >= high_bit ||
        std::any_of(entries.data, end, [&](uint64_t e) { return e >> (high_bit - 1) > 1; })) {
      throw std::logic_error("an entry has bits outside the range to be sorted");
    }
    std::stable_sort(entries.data, end,
                     [&](uint64_t a, uint64_t b) { return a >> low_bit < b >> low_bit; });
  }

  void sort_in_blocks(Buffer<uint64_t>& words, const Segments& segments) {
    move_elsewhere(words);
    for_each(segments.count, [&](int64_t s) {
      std::sort(words.data + segments.begin_of(s), words.data + segments.end_of(s));
    });
  }

 private:
  using Blocks = std::map<void*, std::size_t>;

  class Unlocked {
   public:
    explicit Unlocked(const Blocks& blocks) : blocks_(blocks) { protect(PROT_READ | PROT_WRITE); }
    ~Unlocked() { protect(PROT_NONE); }

   private:
    void protect(int access) const {
      for (const auto& [base, bytes] : blocks_) mprotect(base, bytes, access);
    }

    const Blocks& blocks_;
  };

  void move_elsewhere(Buffer<uint64_t>& words) {
    Buffer<uint64_t> moved = allocate<uint64_t>(words.size);
    copy(moved.data, words.data, words.size * sizeof(uint64_t));
    words = std::move(moved);
  }

  std::shared_ptr<Blocks> blocks_ = std::make_shared<Blocks>();
  std::shared_ptr<void> mailbox_;
  std::mt19937_64 random_{2024};
};

}  // namespace octvox::checking
