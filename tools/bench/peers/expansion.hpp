#pragma once

#include "common.hpp"

namespace peer {

// The peers are told the total, so they need not write it.
struct Expansion {
  Item item;  // u8, u32, u64 or s24
  const void* in;
  const void* counts;
  bool wide_counts;  // int64, or else int32
  void* out;
  std::int32_t n;
  std::int32_t total;
};

// CUB has no expansion of its own. Each of these turns the counts into offsets with a scan. Then the first uses
// DeviceCopy::Batched, as CUB's manual does to decode runs. The second searches the offsets for each copy, and the
// third gives each item a thread, which suits only small counts.
void expand_by_batched_copy(Temporary& temporary, const Expansion& e);
void expand_by_search(Temporary& temporary, const Expansion& e);
void expand_by_item(Temporary& temporary, const Expansion& e);

}  // namespace peer
