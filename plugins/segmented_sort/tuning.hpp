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

// What a call needs, for `segments` segments in `n` items, of which none is longer than `longest`.
class Needs {
  // A block is slow to sort a long tile, so a small input is sorted sooner in short ones. But a pass takes as long as
  // giving each thread about this many records, so a segment that short is never cut into tiles.
  static constexpr int kMostPerThreadUncut = 41;
  // Tiles are as short as one pass allows, while that gives each thread at most this many records.
  static constexpr int kMostPerThreadForOnePass = 33;
  // Shorter tiles than this would only make their cuts slow to find.
  static constexpr int kShortestTile = 1024;

 public:
  // The GPU holds this many `blocks` of sort_listed.
  Needs(const Tuning& tuning, Count blocks, Count segments, Count n, Count longest)
      : tuning_(tuning), segments_(segments), n_(n), longest_(longest) {
    const TileShape& shape = tuning.shape;
    const Count for_one_pass = ceil_div(longest, shape.most_ways);
    const Count for_all_blocks = ceil_div(n, blocks);
    const bool one_pass = for_one_pass <= Count{kMostPerThreadForOnePass} * shape.threads;
    const Count wanted = std::max({for_all_blocks, one_pass ? for_one_pass : 0, Count{kShortestTile}});
    longest_tile_ = std::min(wanted, shape.longest_tile(shape.most_ways));
    longest_medium_ = std::min<Count>(std::max(wanted, Count{kMostPerThreadUncut} * shape.threads),
                                      longest_for_team(shape, kClasses - 1));
  }

  bool all_short() const { return longest_ <= tuning_.longest_short(); }
  bool any_long() const { return longest_ > longest_medium_; }
  int passes() const { return any_long() ? passes_for(ceil_div(longest_, longest_tile_), tuning_.shape.most_ways) : 0; }

  // A class for all the segments, if none is long. Even the longest fit in the buffers together, or else all the items
  // do. In the second case one segment may have most of the items, so a team has at least half of a block.
  int sole_class() const {
    const TileShape& shape = tuning_.shape;
    int team_class = 0;
    while (longest_ > longest_for_team(shape, team_class)) ++team_class;
    constexpr int kHalves = kClasses - 2;
    return n_ + 4 * shape.granule <= shape.capacity ? std::min(team_class, kHalves) : team_class;
  }

  // Takes the scratch for lists that hold whatever the segments are, as long as they do not overlap.
  Lists make_lists(kiln::Queue& queue) const {
    Lists lists{};
    lists.counters = queue.zeroed_scratch<Counters>(1);
    Count shorter = tuning_.longest_short();  // than any segment of the class
    for (int c = 0; c < kClasses; ++c) {
      lists.medium[c] = make_list<Segment>(queue, most_longer_than(shorter));
      shorter = std::max<Count>(shorter, longest_for_team(tuning_.shape, c));
    }
    lists.long_segments = make_list<LongSegment>(queue, most_longer_than(longest_medium_));
    lists.long_tiles = make_list<LongTile>(queue, most_long_tiles());
    lists.longest_medium = static_cast<int>(longest_medium_);
    lists.longest_tile = static_cast<int>(longest_tile_);
    return lists;
  }

  // Each long segment rounds its number of tiles up.
  Count most_long_tiles() const { return any_long() ? n_ / longest_tile_ + most_longer_than(longest_medium_) : 0; }
  Count most_jobs() const { return most_long_tiles() + most_longer_than(tuning_.longest_short()); }

 private:
  Count most_longer_than(Count length) const { return longest_ > length ? std::min(segments_, n_ / (length + 1)) : 0; }

  template <class T>
  static List<T> make_list(kiln::Queue& queue, Count room) {
    return {.entries = queue.scratch<T>(room), .room = static_cast<unsigned>(room)};
  }

  const Tuning& tuning_;
  Count segments_;
  Count n_;
  Count longest_;
  Count longest_tile_;
  Count longest_medium_;
};

}  // namespace segment_sort
