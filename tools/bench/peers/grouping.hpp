#pragma once

#include "common.hpp"

namespace peer {

struct Grouping {
  const std::uint32_t* keys_in;
  const std::uint32_t* values_in;
  std::uint32_t* keys_out;
  std::uint32_t* values_out;
  std::int64_t* count_out;
  std::int32_t n;
};

// Reads no values, and writes the runs' lengths to `values_out`.
void run_length_encode(Temporary& temporary, const Grouping& g);

// Each sorts the pairs into temporary memory, and then adds up the values of each key.
void group_by_merge_sort(Temporary& temporary, const Grouping& g);
void group_by_radix_sort(Temporary& temporary, const Grouping& g);

}  // namespace peer
