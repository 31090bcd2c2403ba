#pragma once

#include "common.hpp"

namespace peer {

// Segment s is [offsets[s], offsets[s + 1]). `longest` is a hint, or 0. Only CUB 3.6 and later can use it.
void segmented_reduce(Temporary& temporary, Item item, const void* in, void* out, std::int64_t segments,
                      const std::int64_t* offsets, std::size_t longest);
bool segmented_reduce_takes_hints();

}  // namespace peer
