#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "kiln/c/memory.h"
#include "kiln/cpp/call.hpp"

namespace kiln {

// An array in a target's memory, for hosts that have no GPU allocator of their own. Copies use the executor's stream
// and wait.
template <class T>
class Buffer {
 public:
  // Uninitialised.
  Buffer(const Executor& on, std::size_t count) : on_(on), count_(count), items_(nullptr, Free{on.target}) {
    if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) throw Error(KILN_ERROR_MEMORY, "buffer too large");
    void* memory = nullptr;
    check(kiln_allocate(on.target, count * sizeof(T), &memory));
    items_.reset(static_cast<T*>(memory));
  }
  Buffer(const Executor& on, std::span<const T> items) : Buffer(on, items.size()) { write(items); }

  T* data() const { return items_.get(); }
  std::int64_t size() const { return static_cast<std::int64_t>(count_); }

  void write(std::span<const T> items, std::size_t first = 0) const {
    copy(at(first, items.size()), items.data(), items.size());
  }
  std::vector<T> read(std::size_t first, std::size_t count) const {
    const T* from = at(first, count);
    std::vector<T> items(count);
    copy(items.data(), from, count);
    return items;
  }
  std::vector<T> read() const { return read(0, count_); }

 private:
  struct Free {
    kiln_target target;
    void operator()(T* items) const { kiln_free(target, items); }
  };

  T* at(std::size_t first, std::size_t count) const {
    if (first > count_ || count > count_ - first) throw Error(KILN_ERROR_ARGUMENT, "range past the end of the buffer");
    return data() + first;
  }
  void copy(T* to, const T* from, std::size_t count) const {
    check(kiln_copy(on_.target, to, from, count * sizeof(T), on_.stream));
  }

  Executor on_;
  std::size_t count_;
  std::unique_ptr<T, Free> items_;
};

template <class T>
Buffer(const Executor&, const std::vector<T>&) -> Buffer<T>;

}  // namespace kiln
