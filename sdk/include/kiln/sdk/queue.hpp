#pragma once

#include <concepts>

#include "kiln/sdk/build.hpp"

namespace kiln {

// Where `run` puts its work. `run` is first replayed on a queue that only adds up its requests for scratch, so it must
// do nothing but call the queue.
class Queue {
 public:
  // `arguments` are those of the call. With no `queue`, it only measures.
  Queue(const kiln_services& services, const kiln_argument* arguments, kiln_queue* queue = nullptr,
        void* scratch = nullptr)
      : services_(services), arguments_(arguments), queue_(queue), scratch_(static_cast<std::byte*>(scratch)) {}

  // Memory of the target that holds garbage, and lasts until this launch's work is done. It is null for no items.
  template <class T = std::byte>
  T* scratch(Count items) {
    if (items == 0) return nullptr;
    const std::size_t offset = next_offset();
    used_ = offset + items * sizeof(T);
    return queue_ != nullptr ? reinterpret_cast<T*>(scratch_ + offset) : nullptr;
  }

  template <class T = std::byte>
  T* zeroed_scratch(Count items) {
    T* memory = scratch<T>(items);
    zero(memory, items);
    return memory;
  }

  template <class T>
  void zero(T* memory, Count items = 1) {
    if (queue_ != nullptr) ServiceFailure::check(services_.queue_zero(queue_, memory, items * sizeof(T)));
  }
  template <Name N, class T, class... Options>
  void zero(const Pointer<N, T, Options...>& memory, Count items = 1) {
    zero(memory.get(), items);
  }

  // The arguments are parameters of `run`, and plain values of exactly the kernel's types. No blocks do nothing.
  template <class... Args>
  void launch(const Kernel& kernel, Count blocks, const Args&... args) {
    enqueue(kernel, blocks, 0, args...);
  }

  // Lets the kernel start while the one before it ends. It must call kiln::wait_for_previous_kernel().
  template <class... Args>
  void launch_dependent(const Kernel& kernel, Count blocks, const Args&... args) {
    enqueue(kernel, blocks, KILN_LAUNCH_DEPENDENT, args...);
  }

  // Enqueues a child, with an address for each term::array and an integer for each term::size among its arguments.
  // A child's own scratch is needed only while it runs, so later children and later requests reuse that memory.
  template <class... Blanks>
  void call(const Child& child, const Blanks&... given) {
    const std::array<std::int64_t, sizeof...(Blanks)> blanks{blank(given)...};
    if (queue_ != nullptr) {
      return ServiceFailure::check(services_.queue_child(queue_, child.get(), arguments_, blanks.data(), blanks.size(),
                                                         scratch_ != nullptr ? scratch_ + next_offset() : nullptr));
    }
    std::size_t bytes = 0;
    ServiceFailure::check(services_.child_scratch_size(child.get(), arguments_, blanks.data(), blanks.size(), &bytes));
    if (bytes > 0) peak_ = std::max(peak_, next_offset() + bytes);
  }

  std::size_t scratch_used() const { return std::max(used_, peak_); }

 private:
  static constexpr std::size_t kAlignment = 256;

  std::size_t next_offset() const { return (used_ + kAlignment - 1) / kAlignment * kAlignment; }

  static std::int64_t blank(const void* address) { return reinterpret_cast<std::intptr_t>(address); }
  template <std::convertible_to<Count> T>
  static std::int64_t blank(const T& size) {
    static_assert(
        !requires { requires T::kMayBeOnDevice; },
        "a Size<\"n\", OnDevice> cannot fill a blank, which would get its bound: give the child the term "
        "\"n\" in place of term::size(), or pass Count(n) if the bound is meant");
    return size;
  }

  template <class T>
  static kiln_argument argument(const T& value) {
    if constexpr (requires { T::row(); }) {
      return value.argument;
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      return {&value, sizeof(T)};  // NOLINT(bugprone-sizeof-expression): T may well be a pointer
    }
  }

  template <class... Args>
  void enqueue(const Kernel& kernel, Count blocks, std::uint32_t flags, const Args&... args) {
    if (queue_ == nullptr) return;
    const std::array<kiln_argument, sizeof...(Args)> arguments{argument(args)...};
    ServiceFailure::check(
        services_.queue_launch(queue_, kernel.get(), blocks, flags, arguments.data(), arguments.size()));
  }

  const kiln_services& services_;
  const kiln_argument* arguments_;
  kiln_queue* queue_;
  std::byte* scratch_;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;  // the end of the children's scratch
};

}  // namespace kiln
