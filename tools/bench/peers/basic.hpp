#pragma once

#include "common.hpp"

namespace peer {

// These add word by word, and `for_each` adds 1 to each word. `transform` doubles an item if `in2` is null.
void reduce(Temporary& temporary, Item item, const void* in, void* out, std::uint32_t n);
void scan(Temporary& temporary, Item item, const void* in, void* out, std::uint32_t n);
void transform(Temporary& temporary, Item item, const void* in, const void* in2, void* out, std::uint32_t n);
void for_each(Temporary& temporary, Item item, void* items, std::uint32_t n);

}  // namespace peer
