// Chooses which kernels a call of segmented_sort needs, how long their tiles are, and how much room their lists take.
#pragma once

#include "tuning.hpp"

namespace segment_sort {

// What the host knows of a call's segments. A count on the device is replaced by its bound.
struct Call {
  Count n;
  Count segments;
  Count longest;  // No segment has more items.
  bool equal_lengths;
  Count stride;
};

// How a call's segments reach the kernels that sort them.
enum class Route {
  all_short,      // sort_short is the whole sort.
  block_each,     // They are few and none is long, so sort_listed gives each a block.
  equal_lengths,  // sort_listed finds them by their numbers, and passes follow if they are long.
  listed,         // sort_short sorts the short ones, and lists the others for sort_listed and the passes.
};

class Needs {
  // Listing segments takes a memset and a launch of its own. A small call is done sooner with a block for each segment,
  // as long as there are at most this many segments for each block that the GPU holds at once.
  static constexpr Count kMostUnlistedPerBlock = 2;
  // A block is slow to sort a long tile, so a small input is sorted sooner in short ones. But a pass takes as long as
  // giving each thread about this many records, so a segment that short is never cut into tiles.
  static constexpr int kMostPerThreadUncut = 41;
  // With equal lengths, the first pass brings no lists with it. It then pays from this many records for each thread, if
  // the GPU has the room to sort each segment in at least kFewestTilesForCut tiles at once.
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
  // The GPU holds this many `blocks` of sort_listed, and of merge_long.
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

  Route route() const {
    const bool few = !any_long() && call_.segments <= (call_.equal_lengths ? 1 : kMostUnlistedPerBlock) * blocks_;
    // A block sorts a short segment sooner than a warp does only by counting. Between offsets, most segments may be
    // far shorter than the longest.
    const bool may_count = few && call_.stride == 1 && (!call_.equal_lengths || call_.longest <= kLongestCounted);
    if (call_.longest <= tuning_.longest_short() && !transposes() && !may_count) return Route::all_short;
    if (few) return Route::block_each;
    return call_.equal_lengths ? Route::equal_lengths : Route::listed;
  }

  int passes() const { return any_long() ? passes_for(most_tiles_each(), tuning_.shape.most_ways) : 0; }

  // For segments that are not listed: the smallest class of team that can sort any of them, or kAllLong.
  int sole_class() const {
    if (any_long()) return kAllLong;
    int team_class = 0;
    while (call_.longest > longest_for_team(tuning_.shape, team_class)) ++team_class;
    return team_class;
  }

  // The blocks of sort_listed.
  Count listed_grid() const {
    if (route() == Route::block_each) return std::max<Count>(call_.segments, 1);
    const Count most_parts = call_.equal_lengths ? std::max(call_.segments, most_long_tiles())
                                                 : most_long_tiles() + most_longer_than(tuning_.longest_short());
    return std::clamp<Count>(most_parts, 1, blocks_);
  }

  // Takes the scratch for lists that hold whatever the segments are, as long as they do not overlap, and zeroes their
  // counters if anything counts.
  Lists make_lists(kiln::Queue& queue) const {
    if (route() == Route::all_short || route() == Route::block_each) return {};
    const bool listed = route() == Route::listed;
    Lists lists{};
    lists.counters = queue.scratch<Counters>(1);
    if (listed || takes_tickets()) queue.zero(lists.counters);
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

 private:
  bool any_long() const { return call_.longest > longest_medium_; }
  // With equal lengths, whether there are more jobs than blocks.
  bool takes_tickets() const {
    return (any_long() ? most_long_tiles() : ceil_div(call_.segments, kMostTeams >> sole_class())) > blocks_;
  }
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
