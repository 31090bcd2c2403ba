// What the host code and the kernels of radix_sort agree on. radix_sort.cuh explains the terms.
#pragma once

namespace radix {

using Count = long long;
using Wide = unsigned long long;

constexpr int kMostDigits = 256;
constexpr int kRootThreads = 1024;  // in a block of count_root
constexpr int kFewThreads = 1024;   // in a block of sort_few
constexpr int kLongestSlice = 128;  // of the records that such a block writes
constexpr int kPlanBytes = 3200;    // of dynamic shared memory that the plan needs, beside 8 for each cell and one more
// A sample can miss most of a segment's range. From this level on, a segment's bins therefore cover all the ranks that
// it may hold, so that each level narrows the range or cuts the size by a known factor.
constexpr int kSampledLevels = 4;
constexpr int kMostLevels = 32;
constexpr int kMostPasses = 15;  // from the lowest digit: 64 bits in digits of 5, and two copies
// Levels up to this one have at most 256 segments, so scratch can be generous to them: each segment may have many bins
// and digits, however short it is.
constexpr int kLastGenerousLevel = 1;

// The shared memory for one column of a tile. It has room for the items to be misaligned, and keeps the next one
// aligned.
constexpr int column_bytes(int items, int item_size) { return (items * item_size + 16 + 127) / 128 * 128; }

// The bits of a rank that the call sorts by.
struct BitRange {
  Wide mask;  // after the shift
  int shift;
};

// The keys and the values in global memory. A null one stands for the caller's iterator.
struct Arrays {
  void* keys;
  void* values;
};

// Where records lie. They go back and forth between the spare and the second arrays, and each column of the second is
// the output itself if that is a plain pointer. Records that are in the result are in their final places.
enum class Place : int { input, spare, second, result };

// Equal bins over a range of ranks. The first and the last one also take the ranks outside that range.
struct Bins {
  Wide low;
  int shift;
  int last;
};

// The table for some cells, in whole 16-byte words.
constexpr int table_bytes(const Bins& cells) { return cells.last / 16 * 16 + 16; }

// A word of the look-back is | level + 1: 8 bits | inclusive: 1 bit | number of records |. The level keeps the words
// that earlier levels left behind from being mistaken for posts.
constexpr int kLevelShift = 56;
constexpr Wide kInclusive = Wide{1} << 55;
constexpr Wide look_back_word(int level, bool inclusive, Count records) {
  return Wide(level + 1) << kLevelShift | (inclusive ? kInclusive : 0) | records;
}

// How the tiles of a segment move their records. The plan fills it in.
struct Split {
  Count first;
  Count count;
  Arrays from;
  Arrays to;
  // A rank's cell is its bin among these, after `mask` has been applied. The table has a digit for each cell. With no
  // table, the cell is the digit.
  Bins cells;
  Wide mask;
  const unsigned char* table;
  Wide* rows;  // for the look-back; see split.cuh
  short digits;
  short stable;         // whether the records of each child must keep their order
  unsigned first_tile;  // among all the tiles of the level
};

struct Segment {
  Count first;
  Count count;
  Wide low;  // No rank is below this, or above the next.
  Wide high;
  Place place;
  int counted;  // It has its counts already, from count_root.
  Bins bins;    // Until it is counted, only `last` is set, to the most that there is room for.
  Wide* counts;
  Count chunks;  // A chunk is one block's share of counting it.
  unsigned first_chunk;
  unsigned counted_chunks;
  Split split;
};

// Kernels copy it word by word, and compute-sanitizer would report any padding as uninitialised.
static_assert(sizeof(Segment) == 80 + sizeof(Split) && sizeof(Split) == 96);

// A bucket, packed as | first record: 48 bits | count: 14 bits | place: 2 bits |.
using Bucket = Wide;

// Work that blocks take by ticket.
struct Tasks {
  unsigned count;
  unsigned taken;
  unsigned done;
};

struct Level {
  unsigned segments;
  Tasks chunks;
  Tasks tiles;
  unsigned table_bytes;  // This and the next two say how much of each pool the level has handed out.
  Wide counts;
  Wide row_words;
  const Split* only_split;  // null unless all the tiles belong to one
};

// How finely the work is cut for one count of records. schedule.hpp chooses it.
struct Grain {
  int tile;    // records
  int bucket;  // the size that the plan aims for
  Count chunk;
};

// It starts as zeros, and the root's counts follow it.
struct Control {
  Level levels[kMostLevels];
  Tasks buckets;
  Grain grain;
  unsigned counted_blocks;  // of count_root
};

// The memory that a call works in.
struct Workspace {
  constexpr Arrays at(Place place) const {
    if (place == Place::input) return input;
    if (place == Place::spare) return spare;
    return place == Place::second ? second : result;
  }

  Arrays input;
  Arrays spare;
  Arrays second;
  Arrays result;
  bool in_place;  // The result may be the input's memory.

  Control* control;
  Wide* root_counts;
  Split* passes;  // for the sort from the lowest digit
  // The lists of even levels come first, and those of odd levels follow at these distances.
  Segment* segments;
  unsigned* chunk_owners;  // the segment of each chunk
  Count most_segments;
  Count most_chunks;
  unsigned* tile_owners;
  Bucket* buckets;
  // These three are the pools. The first two start as zeros.
  Wide* counts;
  Wide* rows;
  unsigned char* tables;
};

}  // namespace radix
