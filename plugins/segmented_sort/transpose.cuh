// Segments with a stride are sorted in a transposed copy, unless they are short. A block that read one of them where it
// lies would use one item of each 32-byte sector that it loads.
//
//   the caller's items, [outer, length, stride]        the copy, [outer, stride, length]
//
//   a0 b0 c0
//   a1 b1 c1                                           a0 a1 a2 a3 b0 b1 b2 b3 c0 c1 c2 c3
//   a2 b2 c2
//   a3 b3 c3
//
// The kernel runs twice: from the inputs to the copy before the sort, and from the copy to the outputs after it. A
// block moves a patch of records through shared memory, so that both its loads and its stores are coalesced.
#pragma once

#include "columns.cuh"

namespace segment_sort {

using PatchBuffers = Types<patch_capacity(constant::patch_records)>::Buffers;

// A patch: items [first, first + length) of each of several neighbouring segments.
class Patch {
 public:
  KILN_INLINE Patch(const Patches& patches, Axis axis, unsigned number) : axis_(axis), shape_(patches) {
    const unsigned row = number / patches.across;
    const Count outer = row / patches.along;
    const Count first = Count(row % patches.along) << patches.length_bits;
    const Count segment = Count(number % patches.across) << patches.width_bits;
    item_ = (outer * axis.length + first) * axis.stride + segment;
    position_ = (outer * axis.stride + segment) * axis.length + first;
    length_ = items_before(axis.length, first, 1 << patches.length_bits);
    width_ = items_before(axis.stride, segment, 1 << patches.width_bits);
  }

  // Where a record of the patch lies.
  struct Spot {
    bool exists;  // A patch at the array's edge is not full.
    Count index;  // in global memory
    int place;    // in shared memory
  };

  // These two number the records so that neighbours lie side by side: in the caller's items, or else in the copy.
  KILN_INLINE Spot in_items(int r) const {
    const int segment = r & ((1 << shape_.width_bits) - 1);
    const int i = r >> shape_.width_bits;
    return spot(segment, i, item_ + i * axis_.stride + segment);
  }
  KILN_INLINE Spot in_copy(int r) const {
    const int segment = r >> shape_.length_bits;
    const int i = r & ((1 << shape_.length_bits) - 1);
    return spot(segment, i, position_ + segment * axis_.length + i);
  }

 private:
  // The padding after each segment prevents bank conflicts in both orders.
  KILN_INLINE Spot spot(int segment, int i, Count index) const {
    const int pitch = (1 << shape_.length_bits) + (32 >> shape_.width_bits);
    return {.exists = segment < width_ && i < length_, .index = index, .place = segment * pitch + i};
  }

  Axis axis_;
  Patches shape_;
  Count item_;      // of its first record
  Count position_;  // of that record in the copy
  int length_;
  int width_;  // in segments
};

// The block moves a patch. `from(r)` and `to(r)` give the Spot of record number r on either side.
KILN_INLINE void move_patch(auto from, auto read, auto to, auto write) {
  constexpr int kPerThread = constant::patch_records / kMoveThreads;
  PatchBuffers::Record held[kPerThread]{};
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) {
    if (const Patch::Spot spot = from(threadIdx.x + k * kMoveThreads); spot.exists) held[k] = read(spot.index);
  }
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) PatchBuffers::store(from(threadIdx.x + k * kMoveThreads).place, held[k]);
  __syncthreads();
#pragma unroll 2
  for (int r = threadIdx.x; r < constant::patch_records; r += kMoveThreads) {
    if (const Patch::Spot spot = to(r); spot.exists) write(spot.index, PatchBuffers::load(spot.place));
  }
}

extern "C" __global__ void __launch_bounds__(kMoveThreads)
    transpose(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::values_in values_in,
              arg::values_out values_out, arg::segments segment_count, Axis axis, Patches patches, Workspace workspace,
              bool sorted) {
  if constexpr (constant::columns != 0) {
    if (arg::n::on_device() || arg::segments::on_device()) {
      kiln::check_equal_lengths(segment_count, n, axis.length, axis.stride);
    }
    Key* const keys = global_column<Key>(workspace.transposed.keys);
    Value* const values = static_cast<Value*>(workspace.transposed.values);
    const Inputs inputs{{keys_in}, {values_in}};
    const Outputs outputs(keys_out, values_out, workspace.order);
    const auto read_input = [&](Count i) { return inputs.read<PatchBuffers>(i); };
    const auto write_output = [&](Count i, const PatchBuffers::Record& record) { outputs.write(i, record); };
    const auto read_copy = [&](Count i) { return PatchBuffers::Record{keys[i], has_values ? values[i] : Value{}}; };
    const auto write_copy = [&](Count i, const PatchBuffers::Record& record) {
      keys[i] = record.key;
      if constexpr (has_values) values[i] = record.value;
    };

    for_own_tiles(segment_count, patches.count(segment_count, axis), [&](unsigned number) {
      const Patch patch(patches, axis, number);
      const auto in_items = [&](int r) { return patch.in_items(r); };
      const auto in_copy = [&](int r) { return patch.in_copy(r); };
      if (sorted) {
        move_patch(in_copy, read_copy, in_items, write_output);
      } else {
        move_patch(in_items, read_input, in_copy, write_copy);
      }
    });
  }
}

}  // namespace segment_sort
