// Lays out the scratch of a call. A plain output serves as one of the two arrays that its column goes back and forth
// between, so scratch is about the size of the input.
#pragma once

#include <kiln/sdk.hpp>

#include "schedule.hpp"

namespace radix {

// The caller's keys, or its values.
struct Column {
  Column(const kiln_shape& in, const kiln_shape& out)
      : item_size(in.item_size),
        plain_in(in.contiguous != 0),
        plain_out(out.contiguous != 0),
        may_overlap(in.in_memory != 0 && out.in_memory != 0) {}

  // Its part of a call's Workspace, whose arrays in scratch have these numbers of items.
  template <class In, class Out>
  void lay_out(kiln::Queue& queue, Workspace& workspace, void* Arrays::*own, const In& in, const Out& out,
               Count spare_items, Count second_items) const {
    if (item_size == 0) return;
    workspace.input.*own = plain_in ? in.address() : nullptr;
    workspace.result.*own = plain_out ? out.address() : nullptr;
    workspace.spare.*own = queue.scratch(spare_items * item_size);
    workspace.second.*own = plain_out ? out.address() : queue.scratch(second_items * item_size);
    workspace.in_place |= plain_in && plain_out ? in.address() == out.address() : may_overlap;
  }

  Count item_size;  // 0 if there are no values
  bool plain_in;    // It is an array of the items, and no other iterator.
  bool plain_out;
  bool may_overlap;
};

// The larger parts of what lay_out_lists() takes.
constexpr Count list_bytes(const Room& room) {
  return 2 * room.segments * Count{sizeof(Segment)} + 4 * (2 * room.chunks + room.tiles) +
         8 * (room.buckets + room.counts + room.row_words) + room.table_bytes;
}

// What those may take: a tenth of the input, and a few MiB.
constexpr Count most_list_bytes(Count n, Count record_size) { return n * record_size / 10 + (4 << 20); }

// The look-back takes 8 bytes for each digit of each tile. Where tiles have few bytes, segments get fewer digits.
inline void limit_digits(Limits& limits, Count n, Count record_size) {
  constexpr int kFewestDigits = 32;
  while (limits.digits > kFewestDigits && list_bytes(Schedule(limits, n).room()) > most_list_bytes(n, record_size)) {
    limits.digits = 1 << --limits.digit_bits;
  }
}

// Takes the lists and the pools, and zeroes what count_root needs.
inline void lay_out_lists(kiln::Queue& queue, Workspace& workspace, const Limits& limits, Count n, Count record_size) {
  const Schedule schedule(limits, n);
  const Room room = schedule.room();
  const auto used = [&] { return divide_up(static_cast<Count>(queue.scratch_used()), 256) * 256; };
  const Count start = used();
  std::byte* const zeroed = queue.zeroed_scratch(sizeof(Control) + schedule.root_counters() * sizeof(Wide));
  workspace.control = reinterpret_cast<Control*>(zeroed);
  workspace.root_counts = zeroed != nullptr ? reinterpret_cast<Wide*>(zeroed + sizeof(Control)) : nullptr;
  workspace.passes = queue.scratch<Split>(kMostPasses);
  workspace.segments = queue.scratch<Segment>(2 * room.segments);
  workspace.chunk_owners = queue.scratch<unsigned>(2 * room.chunks);
  workspace.most_segments = room.segments;
  workspace.most_chunks = room.chunks;
  workspace.tile_owners = queue.scratch<unsigned>(room.tiles);
  workspace.buckets = queue.scratch<Bucket>(room.buckets);
  workspace.counts = queue.scratch<Wide>(room.counts + 1);  // They are zeroed in pairs.
  workspace.rows = queue.scratch<Wide>(room.row_words + 1);
  workspace.tables = queue.scratch<unsigned char>(room.table_bytes);
  if (limits.digits == kMostDigits) return;
  // A smaller count, with more digits, may take all that the lists may. Scratch for a count must serve every smaller
  // one.
  constexpr Count kSmallerParts = 512 << 10;
  queue.scratch(larger(start + most_list_bytes(n, record_size) + kSmallerParts - used(), 0));
}

}  // namespace radix
