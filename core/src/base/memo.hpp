#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <unordered_map>

#include "base/fork.hpp"
#include "base/hash.hpp"

namespace kiln::core {

// Remembers the most recently used values by hash. Threads that want the same missing value make it once, and no lock
// is held meanwhile. A failure reaches all who waited, and is not remembered.
template <class Value>
class Memo {
 public:
  explicit Memo(std::size_t capacity) : capacity_(capacity) {}

  template <class Make>
  Value get(const Hash& key, Make&& make) {
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = entries_.find(key); found != entries_.end() && found->second.value) {
        found->second.used.store(clock_, std::memory_order_relaxed);
        return *found->second.value;
      }
    }
    return wait_or_make(key, make);
  }

  void forget(const Hash& key) {
    typename Entries::node_type forgotten;  // Destroyed once the lock is released.
    const std::scoped_lock lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end() && found->second.value) {
      forgotten = entries_.extract(found);
    }
  }

 private:
  struct Entry {
    std::shared_future<Value> pending;
    std::optional<Value> value;
    std::atomic<std::uint64_t> used;
  };
  using Entries = std::unordered_map<Hash, Entry, Hash::Bucket>;

  template <class Make>
  Value wait_or_make(const Hash& key, Make& make) {
    std::unique_lock lock(mutex_);
    const auto [position, mine] = entries_.try_emplace(key);
    if (!mine) {
      const std::shared_future<Value> pending = position->second.pending;
      lock.unlock();
      return pending.get();
    }
    std::promise<Value> promise;
    position->second.pending = promise.get_future();
    lock.unlock();
    try {
      Value value = make();
      promise.set_value(value);
      std::optional<Value> evicted;  // Destroyed once the lock is released.
      const std::unique_lock finishing(mutex_);
      Entry& entry = entries_[key];
      entry.value = value;
      entry.used = ++clock_;
      if (entries_.size() > capacity_) evicted = evict();
      return value;
    } catch (...) {
      promise.set_exception(std::current_exception());
      lock.lock();
      entries_.erase(key);
      throw;
    }
  }

  std::optional<Value> evict() {
    const auto age = [](const auto& item) { return item.second.value ? item.second.used.load() : UINT64_MAX; };
    return std::move(entries_.extract(std::ranges::min_element(entries_, {}, age)).mapped().value);
  }

  std::size_t capacity_;
  std::uint64_t clock_ = 0;
  Entries entries_;
  // A forked child has none of the threads that were making values.
  ForkSafe<std::shared_mutex> mutex_{
      [this] { std::erase_if(entries_, [](const auto& item) { return !item.second.value; }); }};
};

}  // namespace kiln::core
