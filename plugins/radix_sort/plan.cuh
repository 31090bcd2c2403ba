// The second step of a level: one block joins a segment's bins into children.
//
// The table that the split reads has one digit for each cell. A cell is one bin, except in a root with more bins than
// the table has room for. There are two rules for a cell's digit, and the first one that applies is taken:
//
//   own digit   Each cell is a single rank, and there are digits for all that are not empty. The split is the last.
//   even sizes  The records are cut into equal shares, and a cell's digit is the share that holds its middle. A cell of
//               two shares is then alone in its child, and any other child has under three.
//
//                 cells    |a|b|c|d|-----------e-----------|f|g|h|i|
//                 shares   |   0   |   1   |   2   |   3   |   4   |
//                 digits    0 0 0 0            2            4 4 4 4
#pragma once

#include "children.cuh"
#include "count.cuh"

namespace radix {

// The whole block constructs one, and calls plan().
class Planner {
  static constexpr int kThreads = constant::split_threads;
  // One scan sums the records in the low bits of a word, and the cells that are not empty above them.
  static constexpr int kOccupiedShift = 49;

 public:
  // `stored` is the segment on its list, and `segment` a copy that has its bins.
  KILN_INLINE Planner(const LevelContext& context, const Segment& segment, Segment& stored, bool order_shows)
      : context_(context),
        segment_(segment),
        stored_(stored),
        order_shows_(order_shows),
        cell_bits_(cell_bits_of(segment.bins)),
        cells_(cells_of(segment.bins)),
        // An odd number of cells for each thread avoids bank conflicts.
        first_own_(threadIdx.x * (cells_.last / kThreads + 1 | 1)),
        end_own_(min(first_own_ + (cells_.last / kThreads + 1 | 1), cells_.last + 1)) {}

  KILN_INLINE void plan() {
    load_cells();
    const Count before = survey();
    choose_rule();
    assign_digits(before);
    const Place place = describe_split();
    list_children(place);
  }

 private:
  enum class Rule { own_digit, even_sizes };

  // The cells follow it in dynamic shared memory.
  struct Shared {
    int first_cell[kMostDigits];  // of each child; only cells that are not empty count
    int last_cell[kMostDigits];
    int overfull[kMostDigits];  // It seems to have a bin that is too large for a bucket.
    int fullest;                // the records of the largest cell, up to one more than a bucket holds
    int first_occupied;
    int last_occupied;
    unsigned char* table;
    Wide* rows;
    unsigned first_tile;
  };
  static_assert(sizeof(Shared) <= kPlanBytes);

  // First the records in each cell, and later those before it.
  static KILN_INLINE Count* cell_counts() { return dynamic_shared<Count>(kPlanBytes); }
  static KILN_INLINE Shared& shared() { return *dynamic_shared<Shared>(); }

  // The lowest and the highest rank that a cell may hold.
  KILN_INLINE Wide low_of(int cell) const {
    return cell == 0 ? segment_.low : max(cells_.low + (Wide(cell) << cells_.shift), segment_.low);
  }
  KILN_INLINE Wide high_of(int cell) const {
    return cell == cells_.last ? segment_.high : cells_.low + (Wide(cell + 1) << cells_.shift) - 1;
  }

  KILN_INLINE void load_cells() const {
    __syncthreads();  // Counting has used the same memory.
    Wide* const counts = global<Wide>(segment_.counts);
    in_full_batches<kThreads, 4>(
        threadIdx.x, cells_.last + 1,
        [&](int cell) {
          Wide sum = 0;
#pragma unroll
          for (int i = 0; i < constant::most_root_bins / constant::most_cells; ++i) {
            const int bin = (cell << cell_bits_) + i;
            if (i < 1 << cell_bits_ && bin <= segment_.bins.last) sum += counts[bin];
          }
          return sum;
        },
        [&](int cell, Wide sum) {
          cell_counts()[cell] = sum;
          if (!segment_.counted) counts[cell] = 0;  // The next level uses the pool again.
        });
    if (threadIdx.x < kMostDigits) {
      shared().first_cell[threadIdx.x] = cells_.last + 1;
      shared().last_cell[threadIdx.x] = -1;
      shared().overfull[threadIdx.x] = 0;
    }
    if (threadIdx.x == kThreads - 1) {
      shared().fullest = shared().last_occupied = 0;
      shared().first_occupied = cells_.last;
      shared().table = context_.workspace.tables + atomicAdd(&context_.counters().table_bytes, table_bytes(cells_));
    }
    __syncthreads();
  }

  // Returns the packed sums over the cells before this thread's.
  KILN_INLINE Count survey() {
    Count sum = 0;
    Count fullest = 0;
    Bounds<unsigned> occupied;
    for (int cell = first_own_; cell < end_own_; ++cell) {
      const Count count = cell_counts()[cell];
      if (count == 0) continue;
      sum += count + (Count{1} << kOccupiedShift);
      fullest = max(fullest, count);
      occupied.include(cell);
    }
    const unsigned warp_fullest = warp_max(unsigned(smaller(fullest, context_.limits.capacity + 1)));
    const unsigned first = ~warp_max(~occupied.low);
    const unsigned last = warp_max(occupied.high);
    if (lane() == 0 && warp_fullest > 0) {
      atomicMax(&shared().fullest, warp_fullest);
      atomicMin(&shared().first_occupied, first);
      atomicMax(&shared().last_occupied, last);
    }
    const auto sums = block_exclusive_sum<kThreads>(sum);
    occupied_ = sums.total >> kOccupiedShift;
    return sums.before;
  }

  KILN_INLINE void choose_rule() {
    const Limits& limits = context_.limits;
    const int first = shared().first_occupied;
    const int last = shared().last_occupied;
    const float count = segment_.count;
    const float smallest_child = float(context_.grain.bucket) / kSmallestChildDivisor;

    const bool single_ranks = cells_.shift == 0 && low_of(first) == high_of(first) && low_of(last) == high_of(last);
    const bool affordable = context_.level <= kLastGenerousLevel || occupied_ <= count / smallest_child;
    if (single_ranks && occupied_ <= limits.digits && affordable) {
      rule_ = Rule::own_digit;
      digits_ = occupied_;
      return;
    }

    // Two splits share the work, since a tile with fewer digits writes longer runs. A share leaves room for the
    // fullest cell, so that each child fits in a bucket if the digits allow it.
    const bool one_split_will_do = count <= kUsualFill * limits.digits * limits.capacity;
    const float digits =
        one_split_will_do ? limits.digits : min(sqrtf(2 * count / limits.capacity), float(limits.digits));
    const float fitting = min(context_.grain.bucket, limits.capacity - shared().fullest);
    const float share = max(max(count / digits, fitting), smallest_child);
    rule_ = Rule::even_sizes;
    digits_ = min(int(count / share) + 1, limits.digits);
    half_per_share_ = 0.5F / share;
  }

  // Writes the table, and turns the cells' counts into the records before them. It ends with a barrier.
  KILN_INLINE void assign_digits(Count sums) const {
    int ordinal = sums >> kOccupiedShift;
    Count before = sums & ((Count{1} << kOccupiedShift) - 1);
    // The bins of a cell are taken to be about equally full.
    const Count most_in_cell = (Count{context_.limits.capacity} << cell_bits_) * (cell_bits_ > 0 ? 15 : 16) / 16;
    unsigned char* const table = global<unsigned char>(shared().table);
    for (int cell = first_own_; cell < end_own_; ++cell) {
      const Count count = cell_counts()[cell];
      int digit = ordinal;
      if (rule_ == Rule::even_sizes) digit = float(2 * before + count) * half_per_share_;
      digit = min(digit, digits_ - 1);
      table[cell] = digit;
      cell_counts()[cell] = before;
      if (count == 0) continue;
      atomicMin(shared().first_cell + digit, cell);
      atomicMax(shared().last_cell + digit, cell);
      if (count > most_in_cell) atomicOr(shared().overfull + digit, 1);
      before += count;
      ++ordinal;
    }
    if (const int unused = cells_.last + 1 + threadIdx.x; unused < table_bytes(cells_)) table[unused] = 0;
    if (threadIdx.x == 0) cell_counts()[cells_.last + 1] = segment_.count;
    __syncthreads();
  }

  // Lists the segment's tiles, and returns where the children will lie. A segment with one child stays where it is.
  KILN_INLINE Place describe_split() const {
    const Workspace& workspace = context_.workspace;
    const bool has_child = threadIdx.x < digits_ && shared().last_cell[threadIdx.x] >= 0;
    if (__syncthreads_count(has_child) == 1) return segment_.place;

    Place to = segment_.place == Place::spare ? Place::second : Place::spare;
    const bool result_is_free =
        segment_.place == Place::spare || (segment_.place == Place::input && !workspace.in_place);
    if (rule_ == Rule::own_digit && result_is_free) to = Place::result;

    const unsigned tiles = divide_up(segment_.count, context_.grain.tile);
    if (threadIdx.x == 0) {
      Level& level = context_.counters();
      const unsigned first_tile = atomicAdd(&level.tiles.count, tiles);
      Wide* const rows = workspace.rows + atomicAdd(&level.row_words, Wide(tiles) * digits_);
      shared().first_tile = first_tile;
      shared().rows = rows;
      if (level.segments == 1) level.only_split = &stored_.split;
      stored_.split = {.first = segment_.first,
                       .count = segment_.count,
                       .from = workspace.at(segment_.place),
                       .to = workspace.at(to),
                       .cells = cells_,
                       .mask = ~Wide{0},
                       .table = shared().table,
                       .rows = rows,
                       .digits = short(digits_),
                       .stable = order_shows_,
                       .first_tile = first_tile};
    }
    __syncthreads();
    const unsigned own_index = &stored_ - context_.segments();
    for (unsigned tile = threadIdx.x; tile < tiles; tile += kThreads)
      workspace.tile_owners[shared().first_tile + tile] = own_index;
    if (threadIdx.x < digits_) {
      const Count start = segment_.first + cell_counts()[shared().first_cell[threadIdx.x]];
      global<Wide>(shared().rows)[threadIdx.x] = look_back_word(context_.level, /*inclusive=*/true, start);
    }
    return to;
  }

  // Thread d lists child d.
  KILN_INLINE void list_children(Place place) const {
    if (threadIdx.x >= kMostDigits) return;
    const Workspace& workspace = context_.workspace;
    const int capacity = context_.limits.capacity;
    const int first = shared().first_cell[threadIdx.x];
    const int last = shared().last_cell[threadIdx.x];
    Segment child{.place = place};
    if (last >= 0) {
      child.first = segment_.first + cell_counts()[first];
      child.count = cell_counts()[last + 1] - cell_counts()[first];
      child.low = low_of(first);
      child.high = high_of(last);
    }

    // The root's counts serve its children, unless counting again would give a child finer bins that it needs.
    const bool finer_needed = shared().overfull[threadIdx.x] || child.high - child.low < context_.limits.digits;
    const bool bins_are_ranks = child.high - child.low < Wide(last + 1 - first) << cell_bits_;
    child.counted = context_.level == 0 && (bins_are_ranks || !finer_needed);
    if (child.counted && last >= 0) {
      const int first_bin = first << cell_bits_;
      child.counts = segment_.counts + first_bin;
      child.bins = {.low = cells_.low + (Wide(first) << cells_.shift),
                    .shift = segment_.bins.shift,
                    .last = min(((last + 1) << cell_bits_) - 1, segment_.bins.last) - first_bin};
    }

    const bool sorted = child.low == child.high;
    const bool second_is_result =
        workspace.second.keys == workspace.result.keys && workspace.second.values == workspace.result.values;
    const bool done = sorted && (place == Place::result || (place == Place::second && second_is_result));
    const bool long_one = !sorted && child.count > capacity;
    list_buckets(context_, child, done || long_one ? 0 : divide_up(child.count, capacity));
    list_segment(context_, child, long_one);
  }

  const LevelContext& context_;
  const Segment& segment_;
  Segment& stored_;
  bool order_shows_;
  int cell_bits_;  // A cell has 2^cell_bits bins.
  Bins cells_;
  int first_own_;  // This thread works on these cells.
  int end_own_;
  int occupied_ = 0;  // the cells that are not empty
  Rule rule_{};
  int digits_ = 0;
  float half_per_share_ = 0;  // for Rule::even_sizes
};

}  // namespace radix
