#pragma once

#include "common.hpp"

namespace peer {

// Keys compare word by word. Values have the type of the keys, and may be null.
struct Sort {
  Item item;
  const void* keys_in;
  const void* values_in;
  void* keys_out;
  void* values_out;
  std::uint32_t n;
};

void merge_sort(Temporary& temporary, const Sort& s);
void radix_sort(Temporary& temporary, const Sort& s);

// The u32 keys are offsets into `text`, of strings that end in 0.
void string_sort(Temporary& temporary, const Sort& s, const unsigned char* text);

}  // namespace peer
