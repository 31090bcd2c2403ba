// The sizes that follow from the keys and the architecture.
#pragma once

#include <kiln/device/merge_layout.hpp>
#include <kiln/sdk.hpp>

#include "sample.hpp"

namespace top {

struct Tuning {
  explicit Tuning(const kiln::Shapes& shapes) {
    const kiln_shape& keys = shapes["keys_in"];
    const auto size = static_cast<int>(keys.item_size);
    const int alignment = std::max(static_cast<int>(keys.item_alignment), 4);
    const auto rank_bits = shapes["op"].rank_bits;
    built_in_order = rank_bits > 0;
    ranked = built_in_order && rank_bits <= 32 && size <= 4;
    record_size = alignment + static_cast<int>(divide_up(size, alignment)) * alignment;
    wide_keys = record_size > kLargestRecord;
    if (wide_keys) record_size = 2 * sizeof(Position);
    key_size = size;

    // A lane loads up to 128 bytes of a stretch. Each key is one more inlined copy of the comparator, so a caller's own
    // gets fewer.
    const int pack = wide_keys ? 1 : static_cast<int>(keys.pack);
    packs = std::clamp(std::min((ranked ? 32 : 16) / pack, 128 / (pack * size)), 1, 8);
    stretch = 32 * packs * pack;

    // Two large blocks share a multiprocessor, so that one reads while the other sorts.
    constexpr int kLeastPerThread = 7;
    const int bytes = kiln::shared_per_block(shapes, 2) - kStaticBytes;
    large = {.threads = 512, .per_thread = per_thread(512, bytes, 11)};
    while (large.per_thread < kLeastPerThread && large.threads > kSmallBlockThreads) {
      large = {.threads = large.threads / 2, .per_thread = per_thread(large.threads / 2, bytes, 13)};
    }
    small = {.threads = kSmallBlockThreads,
             .per_thread = per_thread(kSmallBlockThreads, kiln::shared_per_block(shapes, 8), 9)};
  }

  void describe(kiln::Recipe& recipe, bool strided) const {
    recipe.constant("strided", strided ? 1 : 0);
    recipe.constant("ranked", ranked ? 1 : 0);
    if (recipe.arch() == 0) return;
    recipe.constant("built_in_order", built_in_order ? 1 : 0);
    recipe.constant("wide_keys", wide_keys ? 1 : 0);
    recipe.constant("record_size", record_size);
    recipe.constant("packs", packs);
    recipe.constant("threads", large.threads);
    recipe.constant("per_thread", large.per_thread);
    recipe.constant("small_per_thread", small.per_thread);
    // A warp waits for memory and for its shuffles, so it needs many others beside it. sm_75 holds only 32.
    recipe.constant("warp_kernel_blocks", ranked && recipe.arch() > 75 ? 12 : 8);
  }

  // Each record of the two buffers has a byte for its bin.
  int shared_bytes(BlockShape block) const { return kiln::merge_buffers_bytes(block.capacity(), record_size + 1); }

  // The greatest length, up to `limit`, for which a block is all but sure to need no fallback.
  static Count longest_for(BlockShape block, Count k, Count limit) {
    Count length = std::min(limit, kSectionLength);
    while (!Sampler::fits(block, length, k)) length = std::max<Count>(length / 2, block.capacity());
    return length;
  }

  // The greatest length, up to `longest`, for which one block is faster than lists, in a call that reads `items` in
  // all. A block reads at about a sixtieth of the whole GPU's speed, and the lists' kernels take some microseconds to
  // start.
  Count longest_for_large_block(Count k, Count items, Count longest) const {
    constexpr Count kBytesWhileListsStart = 320 << 10;
    return longest_for(large, k, std::min(kBytesWhileListsStart / key_size + items / 64, longest));
  }

  bool built_in_order;
  bool ranked;
  bool wide_keys;
  int key_size;
  int record_size;
  int packs;    // that a lane loads in each stretch of the filter
  int stretch;  // in keys
  BlockShape large{};
  BlockShape small{};

 private:
  static constexpr int kLargestRecord = 32;
  static constexpr int kStaticBytes = 512;  // for the sort's bins, beyond what shared_per_block() allows

  // The most records for each thread that fit in `bytes`. An odd number spares a merge bank conflicts.
  int per_thread(int threads, int bytes, int most) const {
    const int fit = (bytes - kiln::merge_buffers_bytes(0, record_size)) / (2 * threads * (record_size + 1));
    return std::clamp((fit - 1) | 1, 3, most);
  }
};

// The parameters that both algorithms have.
template <class... Options>
using IndicesOut = kiln::CountsOutput<"indices_out", kiln::Optional, Options...>;

inline void check_values(const kiln::Shapes& shapes) {
  if (shapes["values_in"].present != shapes["values_out"].present) {
    throw kiln::Error(KILN_ERROR_ARGUMENT, "give both 'values_in' and 'values_out', or neither");
  }
}

}  // namespace top
