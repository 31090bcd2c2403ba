#pragma once

#include "common.hpp"

namespace peer {

// These are inclusive sums of items of 1, 4, 8 or 24 bytes.

// Segment s is [offsets[s], offsets[s + 1]). It needs CUB 3.6.
void segmented_scan(Temporary& temporary, Item item, const void* in, void* out, std::int64_t segments,
                    const std::int64_t* offsets);
bool has_segmented_scan();

void scan_by_key(Temporary& temporary, Item item, const std::uint32_t* keys, const void* in, void* out,
                 std::uint32_t n);

// A scan by key whose keys are not in memory, but are each item's index divided by `length`.
void scan_rows(Temporary& temporary, Item item, const void* in, void* out, std::uint32_t n, std::uint32_t length);

}  // namespace peer
