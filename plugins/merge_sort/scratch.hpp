// Lays out the scratch of a call. A plain output serves as one of the two arrays that its column goes back and forth
// between, so scratch is about the size of the input.
#pragma once

#include <kiln/sdk/merge_tuning.hpp>

#include "schedule.hpp"

namespace sorting {

// One of the caller's outputs.
struct Destination {
  bool plain;  // whether it is an array of the input's items, at `address`
  void* address;
};

class Scratch {
 public:
  // The result serves any count up to `n` whose passes fit in `room`.
  Scratch(kiln::Queue& queue, Count n, Room room) : queue_(queue), n_(n), room_(room) {}

  Workspace lay_out(const Records& records, Destination keys, Destination values, bool count_on_device) {
    Workspace workspace{};
    workspace.stash = {.keys = array_if(records.wide_keys, records.key_size),
                       .values = array_if(records.wide_values, records.value_size)};
    workspace.keys = records.wide_keys ? for_indices(keys) : for_items(keys, records.key_size);
    if (records.moved_value_size() > 0) {
      workspace.values = records.wide_values ? for_indices(values) : for_items(values, records.value_size);
    }
    workspace.cuts = queue_.scratch<Count>(room_.cuts);
    workspace.crossed = queue_.scratch<int>(room_.passes > 0 ? kMostPasses : 0);
    workspace.passes = queue_.scratch<PlannedPass>(count_on_device ? room_.passes : 0);
    workspace.room = room_;
    return workspace;
  }

 private:
  void* array_if(bool needed, int item_size) { return queue_.scratch(needed ? n_ * item_size : 0); }

  // An output that is not plain can only be written, and only once, so earlier passes need a second array in scratch.
  PingPong for_items(Destination output, int item_size) {
    void* const spare = array_if(room_.passes >= 1, item_size);
    if (output.plain) return {.last = output.address, .even = output.address, .odd = spare};
    return {.last = nullptr, .even = array_if(room_.passes >= 2, item_size), .odd = spare};
  }

  // The sorted indices end in scratch, where move_wide reads them. Until move_wide writes the wide column's output, a
  // plain one is free to be the indices' other array. That holds even in place, since the input is in the stash. The
  // output's items are larger than indices, which leaves room to align the indices to 16 bytes for bulk copies.
  PingPong for_indices(Destination output) {
    void* const order = array_if(true, kIndexSize);
    void* const aligned = reinterpret_cast<void*>(divide_up(reinterpret_cast<Count>(output.address), 16) * 16);
    return {.last = order, .even = order, .odd = output.plain ? aligned : array_if(room_.passes >= 1, kIndexSize)};
  }

  kiln::Queue& queue_;
  Count n_;
  Room room_;
};

}  // namespace sorting
