#pragma once

#include "common.hpp"

namespace peer {

// Values are u32. `unique` takes keys alone if they are null.
struct Compaction {
  Item item;
  const void* keys_in;
  const void* values_in;
  void* keys_out;
  void* values_out;
  std::int64_t* count_out;
  std::int32_t n;
};

void unique(Temporary& temporary, const Compaction& c);
// Keeps the keys whose first word is not 0.
void select(Temporary& temporary, const Compaction& c);
// Keeps the u32 keys whose flag in `mask` is true.
void select_by_mask(Temporary& temporary, const Compaction& c, const bool* mask);
void reduce_by_key(Temporary& temporary, const Compaction& c);
std::size_t widest_key_to_reduce_by();

}  // namespace peer
