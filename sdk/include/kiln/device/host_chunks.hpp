// For host variants: cuts a range of items into chunks, and has core run those on its threads.
//
// The chunks' edges depend only on the count and the items' size. So an algorithm that groups its operands by chunk
// gives the same bits with any number of threads.
//
// Core defines the constant kiln::host::kThreadSafe for each build. It is false if an operator or an iterator of the
// call may touch what another item's call does. The chunks then run in order on the calling thread.
#pragma once

#include "kiln/jit/host_service.hpp"
#include "kiln/jit/host_spin.hpp"

// For a lambda that a loop needs inlined to be vectorised. GCC's `flatten` does not reach a nested generic one.
#define KILN_INLINE_LAMBDA __attribute__((always_inline))

namespace kiln::host {

constexpr Count smaller(Count a, Count b) { return a < b ? a : b; }
constexpr Count larger(Count a, Count b) { return a > b ? a : b; }
constexpr Count divide_up(Count a, Count b) { return (a + b - 1) / b; }

// All ones if `condition` holds, and otherwise 0. The compiler cannot see that, and so cannot turn arithmetic on this
// mask back into a branch.
KILN_INLINE Count mask_if(bool condition) {
  Count mask = -Count{condition};
  asm("" : "+r"(mask));
  return mask;
}

// Up to this many items make one chunk if they fit in one, and then never wake a thread.
constexpr Count kSmallInput = 1024;
// A chunk of this size takes some microseconds, which hides the cost of taking it. It also stays in a core's L2 cache,
// and fits in Range::buffer with room to spare.
constexpr Count kChunkBytes = 128 << 10;

struct Chunks {
  // `n` items of `item_bytes` each. A shorter input gets shorter chunks, down to `least` items, so that there are still
  // about as many as are `wanted` for the threads.
  static Chunks of(Count n, Count item_bytes, Count least = kSmallInput, Count wanted = 64) {
    Count size = n <= kSmallInput ? kSmallInput : least;
    while (size * wanted < n && size < kChunkBytes) size *= 2;
    while (size > 1 && size * item_bytes > kChunkBytes) size /= 2;
    return {n, size};
  }

  Count count() const { return divide_up(n, size); }

  Count n;
  Count size;  // of each but the last
};

// The items [first, end) that one thread works on. They are whole chunks.
struct Range {
  // With Order::in_turn, the threads take chunks in rotation. So this one's next chunk is probably that many items on.
  Count distance_to_next() const { return threads * (end - first); }

  Count first;
  Count end;
  // If it is true, all earlier items are done, and no other thread is at work. Otherwise, a range of
  // Order::in_turn is a single chunk.
  bool alone;
  int threads;  // that may be at work
  // kiln::jit::kShareBufferBytes of memory for this range alone, aligned for any item.
  void* buffer;
  const Count* first_failure;
  Count first_chunk;
  Count end_chunk;
};

// How many threads will share work that reads and writes `bytes`. It is only for cuts that do not change the result.
inline int threads_for(Count bytes) {
  return kThreadSafe ? jit::kiln_host_service.threads_for(jit::kiln_host_service, bytes) : 1;
}

enum class Order { any, in_turn };

// Calls `body(range)` for ranges that together hold each item once. `bytes` is about what they read and write in all.
//
// Capture Kiln's arguments by value. Each range gets a copy of `body` on its own stack, and only then can the compiler
// see that stores do not change the arguments, and vectorise a loop.
template <Order When = Order::any, class Body>
void for_chunks(Chunks chunks, Count bytes, const Body& body) {
  struct Context {
    Chunks chunks;
    const Body& body;
  };
  const auto run = [](const void* opaque, const jit::Share& share) __attribute__((flatten)) {
    const auto& context = *static_cast<const Context*>(opaque);
    const Body own = context.body;
    own(Range{.first = share.first * context.chunks.size,
              .end = smaller(share.end * context.chunks.size, context.chunks.n),
              .alone = !kThreadSafe || share.alone,
              .threads = share.threads,
              .buffer = share.buffer,
              .first_failure = share.first_failure,
              .first_chunk = share.first,
              .end_chunk = share.end});
  };
  static jit::JobHistory history;
  const Context context{chunks, body};
  if (chunks.n == 0) return;
  jit::kiln_host_service.run(jit::kiln_host_service, {.body = run,
                                                      .context = &context,
                                                      .chunks = chunks.count(),
                                                      .serial = !kThreadSafe,
                                                      .in_order = When == Order::in_turn,
                                                      .items = chunks.n,
                                                      .bytes = bytes,
                                                      .history = &history});
}

// A value that passes from each chunk to the next, such as the number of items kept so far. It lets a scan or a
// compaction cross memory once: a thread works on its chunk, takes its turn with the value, and then finishes the chunk
// from its cache. Use it with Order::in_turn.
template <class T>
class alignas(64) Carry {
 public:
  // Waits until all the chunks before `chunk` have had their turn. The caller then has `value` to itself.
  void await(const Range& range, Count chunk) const {
    for (Count round = 0; __atomic_load_n(&turn_, __ATOMIC_ACQUIRE) != chunk; ++round) {
      // Core discards this exception for that of the chunk which failed.
      if (__atomic_load_n(range.first_failure, __ATOMIC_RELAXED) < chunk) throw chunk;
      jit::spin(round);
    }
  }
  void pass_to(Count chunk) { __atomic_store_n(&turn_, chunk, __ATOMIC_RELEASE); }

 private:
  Count turn_ = 0;

 public:
  T value;
};

// Plain memory, with the interface of an input and an output.
template <class T>
struct Span {
  using Item = T;
  static constexpr bool present = true;

  KILN_INLINE const T& operator[](Count i) const { return items[i]; }
  KILN_INLINE void store(Count i, const T& item) const { items[i] = item; }
  KILN_INLINE bool contiguous() const { return true; }
  KILN_INLINE T* address(Count i) const { return items + i; }

  T* items;
};

// A vector store that starts inside an array of the buffer may reach this far past its end.
constexpr Count kSlackBytes = 32;

// Takes an array of `count` items from the front of a range's buffer.
template <class T>
KILN_INLINE Span<T> carve(void*& buffer, Count count) {
  constexpr Count kMostAlignment = 128;
  T* const items = static_cast<T*>(buffer);
  buffer = static_cast<char*>(buffer) + divide_up(count * sizeof(T) + kSlackBytes, kMostAlignment) * kMostAlignment;
  return {items};
}

// The bytes that an item of an optional parameter takes.
template <class Items>
constexpr Count kItemBytes = Items::present ? sizeof(typename Items::Item) : 0;

}  // namespace kiln::host
