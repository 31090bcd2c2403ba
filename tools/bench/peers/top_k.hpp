// The largest k floats of each row, with their indices.
#pragma once

#include "common.hpp"

namespace peer {

struct TopK {
  int key_bytes;  // 2, 4 or 8
  const void* keys_in;
  void* keys_out;
  std::int32_t* indices_out;
  std::int64_t rows;
  std::int64_t length;
  std::int64_t k;
};

// Whether the peers were compiled with CUB 3.6 or later. Otherwise the next three do nothing.
bool has_top_k();

// For one row. Its results come in no order, and ties are broken differently from run to run.
void top_k(Temporary& temporary, const TopK& call);
// The same for 4-byte keys, followed by a radix sort of the results.
void sorted_top_k(Temporary& temporary, const TopK& call);
// For rows of 4-byte keys. Its results are sorted, but ties are broken as above. It is compiled for the length and k of
// each benchmark case, and does nothing for others.
void batched_top_k(Temporary& temporary, const TopK& call);

// Whether the outputs are the first k of each row's stable sort. It waits for the stream.
bool is_top_k(const TopK& call, cudaStream_t stream);

}  // namespace peer
