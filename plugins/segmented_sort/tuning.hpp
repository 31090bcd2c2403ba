// Chooses the sizes of segmented_sort's kernels, and which of them a call needs.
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

// What the host knows of a call's segments. A count on the device is replaced by its bound.
struct Call {
  Count n;
  Count segments;
  Count longest;  // No segment has more items.
  bool equal_lengths;
  Count stride;
};

// Which kernels a call needs, how long their tiles are, and how much room their lists take.
class Needs {
  // A block is slow to sort a long tile, so a small input is sorted sooner in short ones. But a pass takes as long as
  // giving each thread about this many records, so a segment that short is never cut into tiles...
  static constexpr int kMostPerThreadUncut = 41;
  // ...except that a pass adds fewer launches to a call with no lists. There it pays from this many records for each
  // thread, if the GPU has the room to sort each segment in at least kFewestTilesForCut tiles at once.
  static constexpr int kMostPerThreadUncutUnlisted = 17;
  static constexpr int kFewestTilesForCut = 4;
  // Tiles are as short as one pass allows, while that gives each thread at most this many records.
  static constexpr int kMostPerThreadForOnePass = 33;
  // Shorter tiles than this would only make their cuts slow to find.
  static constexpr int kShortestTile = 1024;
  // A warp of sort_short uses most of each sector that it loads only if it takes several neighbouring segments at once,
  // as it does up to this length, or else if their stride is at most the second number.
  static constexpr int kLongestUntransposed = 128;
  static constexpr int kMostDenseStride = 4;

 public:
  // The GPU holds this many `blocks` of sort_listed.
  Needs(const Tuning& tuning, Count blocks, const Call& call) : tuning_(tuning), call_(call), blocks_(blocks) {
    const TileShape& shape = tuning.shape;
    const Count longest_tile = shape.longest_tile(shape.most_ways);
    const Count for_one_pass = ceil_div(call.longest, shape.most_ways);
    const bool one_pass = for_one_pass <= Count{kMostPerThreadForOnePass} * shape.threads;
    // A tile for each multiprocessor makes fewer levels of merging than one for each block.
    const Count for_multiprocessors = ceil_div(call.n * shape.blocks, blocks);
    const Count for_gpu = for_multiprocessors <= longest_tile ? for_multiprocessors : ceil_div(call.n, blocks);
    const Count wanted = std::max({for_gpu, one_pass ? for_one_pass : 0, Count{kShortestTile}});
    longest_tile_ = std::min(wanted, longest_tile);

    Count uncut = Count{kMostPerThreadUncut} * shape.threads;
    if (call.equal_lengths) {
      uncut = std::clamp(kFewestTilesForCut * wanted, Count{kMostPerThreadUncutUnlisted} * shape.threads, uncut);
    }
    longest_medium_ = std::min<Count>(std::max(wanted, uncut), longest_for_team(shape, kClasses - 1));
  }

  bool transposes() const {
    if (call_.stride == 1) return false;
    return call_.longest > tuning_.longest_short() ||
           (call_.longest > kLongestUntransposed && call_.stride > kMostDenseStride);
  }
  bool all_short() const { return call_.longest <= tuning_.longest_short() && !transposes(); }
  bool any_long() const { return call_.longest > longest_medium_; }
  int passes() const { return any_long() ? passes_for(most_tiles_each(), tuning_.shape.most_ways) : 0; }

  // The smallest class of team that can sort any of the segments, or kAllLong.
  int sole_class() const {
    if (any_long()) return kAllLong;
    int team_class = 0;
    while (call_.longest > longest_for_team(tuning_.shape, team_class)) ++team_class;
    return team_class;
  }

  // The jobs of sort_listed, if all segments are of the sole class.
  Count unlisted_jobs() const {
    return any_long() ? most_long_tiles() : ceil_div(call_.segments, kMostTeams >> sole_class());
  }

  // Takes the scratch for lists that hold whatever the segments are, as long as they do not overlap. Unless they are
  // `listed`, only the tiles have a list. The counters are not zeroed.
  Lists make_lists(kiln::Queue& queue, bool listed) const {
    Lists lists{};
    lists.counters = queue.scratch<Counters>(listed || any_long() || call_.segments > blocks_ ? 1 : 0);
    Count shorter = tuning_.longest_short();  // than any segment of the class
    for (int c = 0; listed && c < kClasses; ++c) {
      lists.medium[c] = make_list<Segment>(queue, most_longer_than(shorter));
      shorter = std::max<Count>(shorter, longest_for_team(tuning_.shape, c));
    }
    if (listed) lists.long_segments = make_list<LongSegment>(queue, most_longer_than(longest_medium_));
    lists.long_tiles = make_list<LongTile>(queue, most_long_tiles());
    lists.longest_medium = static_cast<int>(longest_medium_);
    lists.longest_tile = static_cast<int>(longest_tile_);
    return lists;
  }

  // Each long segment rounds its number of tiles up.
  Count most_long_tiles() const {
    if (!any_long()) return 0;
    const Count segments = most_longer_than(longest_medium_);
    return call_.equal_lengths ? segments * most_tiles_each() : call_.n / longest_tile_ + segments;
  }
  Count most_jobs() const { return most_long_tiles() + most_longer_than(tuning_.longest_short()); }

 private:
  Count most_tiles_each() const { return ceil_div(call_.longest, longest_tile_); }
  Count most_longer_than(Count length) const {
    if (call_.longest <= length) return 0;
    return std::min(call_.segments, call_.n / (call_.equal_lengths ? call_.longest : length + 1));
  }

  template <class T>
  static List<T> make_list(kiln::Queue& queue, Count room) {
    return {.entries = queue.scratch<T>(room), .room = static_cast<unsigned>(room)};
  }

  const Tuning& tuning_;
  Call call_;
  Count blocks_;
  Count longest_tile_;
  Count longest_medium_;
};

}  // namespace segment_sort
