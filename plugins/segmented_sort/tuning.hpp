// Chooses the sizes of segmented_sort's kernels from the items' sizes and the architecture.
#pragma once

#include <kiln/sdk/merge_tuning.hpp>

#include "layout.hpp"

namespace segment_sort {

struct Tuning {
  explicit Tuning(const kiln::Shapes& shapes)
      : records(shapes),
        shape(TileTuning(shapes, records).shape()),
        piece(piece_for(records, shapes["op"].indirect != 0)),
        tags(records.wide_keys ? 0 : tags_for(shapes, records.moved_size())),
        short_share(tags > 0 ? tags : short_share_for(shapes, records.moved_size())),
        short_blocks(std::clamp(shapes.shared_limit() / (short_bytes() + kSystemBytes), 1, kMostShortBlocks)) {}

  int longest_short() const { return 32 * short_share; }
  int short_bytes() const { return short_bytes_for(short_share, records.moved_size()); }
  int tile_bytes() const { return kiln::merge_buffers_bytes(shape.capacity, records.moved_size()); }
  // A thread of the transpose kernel holds up to 8 records in registers.
  int patch_records() const { return kMoveThreads * (records.moved_size() <= 8 ? 8 : 4); }
  int patch_bytes() const { return kiln::merge_buffers_bytes(patch_capacity(patch_records()), records.moved_size()); }

  Records records;
  TileShape shape;   // of sort_listed and merge_long
  int piece;         // the records that a thread sorts in registers
  int tags;          // of each lane, or 0 if tag_sort.cuh is not used
  int short_share;   // sort_short gives a segment a lane for every so many records
  int short_blocks;  // of sort_short on one multiprocessor

 private:
  // This leaves each thread of sort_short 64 registers.
  static constexpr int kMostShortBlocks = 8;
  // The shared memory that the system takes for each block.
  static constexpr int kSystemBytes = 1024;

  // Insertion costs each record a quarter as many comparisons and swaps as the piece has records. So pieces are shorter
  // where those are dear: for large records, and for comparators that read global memory.
  static int piece_for(const Records& records, bool indirect) {
    if (records.moved_size() > 24) return 3;
    return records.moved_size() > 12 || records.wide_keys || indirect ? 5 : 9;
  }

  // Longer shares need fewer merge path searches, but more shared memory, which leaves room for fewer warps.
  static int short_share_for(const kiln::Shapes& shapes, int record_size) {
    int share = record_size <= 8 ? 17 : record_size <= 16 ? 9 : 5;
    while (share > 3 && short_bytes_for(share, record_size) > kiln::shared_per_block(shapes, 2)) share -= 2;
    return share;
  }

  // Keys need ranks to have tags.
  static int tags_for(const kiln::Shapes& shapes, int record_size) {
    const auto rank_bits = shapes["op"].rank_bits;
    const auto tags = static_cast<int>(std::bit_floor<unsigned>(short_share_for(shapes, record_size)));
    return rank_bits > 0 && rank_bits <= 64 && tags >= 4 ? tags : 0;
  }

  static int short_bytes_for(int share, int record_size) {
    return kiln::merge_buffers_bytes(kShortThreads / 32 * warp_places(32 * share), record_size);
  }
};

}  // namespace segment_sort
