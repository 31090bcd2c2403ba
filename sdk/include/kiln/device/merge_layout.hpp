// The size of a kiln::MergeBuffers, which host code needs for a kernel's launch.
#pragma once

namespace kiln {

// Each column of a MergeBuffers starts at a multiple of this many bytes, and as many lie unused before the first.
constexpr int kMergeAlignment = 128;

// The dynamic shared memory of a MergeBuffers, where a key and its value have `record_size` bytes together. Beside the
// records, it has room to align the columns, and for the record that a merge may load beyond either end.
constexpr int merge_buffers_bytes(int capacity, int record_size) {
  return 2 * capacity * record_size + 4 * kMergeAlignment;
}

}  // namespace kiln
