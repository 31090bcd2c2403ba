// Calls the operator once for each copy of a window, and stores the results. Neighbouring threads take neighbouring
// copies, so the work is even and the stores are coalesced, whatever the counts are.
#pragma once

#include "tile_copies.cuh"

using Result = arg::out::Item;

// For results that pack into 16-byte words. A thread computes a pack of them, and stores it from its registers.
//
//   | `head` single results | `packs` whole packs | more single results |
template <class AnyWindow>
KILN_INLINE void write_from_registers(const AnyWindow& window, const arg::in& in, const arg::out& out, Count place,
                                      const arg::op& op) {
  constexpr int K = arg::out::pack;
  const auto result = [&](int i, int source) {
    const Copy copy = window.copy(i, source, in);
    return op(copy.item, copy.rank);
  };
  const int head = first_lane<K>([&](int i) { return i < window.size() && out.wide(place + i); });
  const int packs = head < K ? (window.size() - head) / K : 0;

  // The first few threads sit out the first round. If the output starts at a cache line, each warp's store then does.
  constexpr int kPacksInLine = 8;
  const int idle = unsigned(place + head) / K % kPacksInLine;
#pragma unroll 1
  for (int p = threadIdx.x - idle; p < packs; p += threads) {
    if (p < 0) continue;
    const int i = head + p * K;
    const unsigned heads = window.heads_from(i);
    int source = window.source_of(i);
    arg::out::Pack pack;
#pragma unroll
    for (int k = 0; k < K; ++k) {
      if (k > 0) source += heads >> k & 1;
      pack.items[k] = result(i + k, source);
    }
    out.store_pack(place + i, pack);
  }

#pragma unroll 1
  for (int single = threadIdx.x; single < window.size() - packs * K; single += threads) {
    const int i = single < head ? single : single + packs * K;
    out.store(place + i, result(i, window.source_of(i)));
  }
}

// For other results, which are staged in shared memory so that every store to global memory covers whole sectors.
template <class AnyWindow>
KILN_INLINE void write_through_shared(const AnyWindow& window, const arg::in& in, const arg::out& out, Count place,
                                      const arg::op& op, const Layout& layout) {
#pragma unroll 1
  for (int first = 0; first < window.size(); first += layout.staged) {
    // A bulk copy needs the results to be misaligned as the output is.
    const int skew = !kWholeWords<Result> && out.flat() ? misalignment(out.address(place + first)) : 0;
    Result* const results = dynamic_shared<Result>(layout.results + skew);
    const int count = min(layout.staged, window.size() - first);
    constexpr int kBatch = !holds_items && sizeof(Item) <= 32 ? 2 : 1;  // the loads from global memory in flight
    if (first > 0) __syncthreads();
    in_batches<threads, kBatch>(
        threadIdx.x, count, [&](int i) { return window.copy(first + i, window.source_of(first + i), in); },
        [&](int i, const Copy& copy) { store_item(results, i, op(copy.item, copy.rank)); });
    store_tile<threads, kStorePieceBytes>(out, place + first, results, count);
  }
}

// Writes the window's results to `out`, from `place` on. The whole block calls it.
template <class AnyWindow>
KILN_INLINE void write_window(const AnyWindow& window, const arg::in& in, const arg::out& out, Count place,
                              const arg::op& op, const Layout& layout) {
  if constexpr (constant::stages_results) {
    write_through_shared(window, in, out, place, op, layout);
  } else {
    write_from_registers(window, in, out, place, op);
  }
}
