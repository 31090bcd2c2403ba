#pragma once

#include "common.hpp"

namespace peer {

enum class Number { u8, u16, u32, u64, f32, f64 };

struct RadixSort {
  Number key;
  std::size_t value_size;  // 0 for keys alone
  const void* keys_in;
  const void* values_in;
  void* keys_out;
  void* values_out;
  std::uint32_t n;
  int end_bit;
};

void sort_by_digits(Temporary& temporary, const RadixSort& s);

}  // namespace peer
