// A scan across all the threads of a grid, in one pass: a decoupled look-back whose results repeat bit for bit.
//
// In the usual decoupled look-back, a tile walks back over its predecessors until it meets one that knows its prefix.
// How far it walks depends on timing, and so do the bits of a float result. Here tiles post only totals, to a tree with
// 32 children a node, and a tile's prefix is the fold of its elder siblings at each level. With 4 children a node:
//
//   level 1   [     tiles 0-3     ] [     tiles 4-7     ] [    tiles 8-11     ]
//   level 0   [ 0] [ 1] [ 2] [ 3]   [ 4] [ 5] [ 6] [ 7]   [ 8] [ 9] [10] [11]
//
// The prefix of tile 10 is (tiles 0-3, tiles 4-7) and then (8, 9). The last tile of a group posts the group's total.
// One warp fetches each level, a sibling to a lane. The grouping is fixed by the tile's number, and no tile waits for
// another's prefix, so no chain of waits runs through the grid.
//
// In a scan of segments, a total may *restart* the fold, so that no earlier one matters. A tile then waits only for the
// totals back to the nearest of those, which is often its predecessor's. Such a `T` has a member `restarts`, and
// op(a, b) is `b` if that is set in `b`. The results are those that waiting for all would give.
//
// CUB's look-back is the usual one, so it would break Kiln's promise that results repeat. On an H100, a large scan with
// this one already runs at the speed of a copy, within 3% for items of up to 24 bytes.
#pragma once

#include "kiln/device/post_and_wait.cuh"
#include "kiln/device/warp.cuh"

namespace kiln {

// The first line of a look-back's scratch.
struct LookBackCounters {
  unsigned tickets;       // the tiles that blocks have taken
  unsigned chunks_taken;  // OrderedTiles uses these two while it zeroes the mailboxes.
  unsigned chunks_zeroed;
};
static_assert(sizeof(LookBackCounters) <= kTicketBytes);

// One tile's part in the scan. `T` is what tiles pass on, and `Threads` is the block's size.
template <class T, int Threads>
class LookBack {
  static constexpr int kWarps = Threads / 32;
  static constexpr int kLevels = 7;  // the digits of a 32-bit tile number in base 32
  // A look-back that may stop early polls whole totals, which is cheap only for those of up to three words.
  static constexpr bool kStopsEarly = requires(T total) { total.restarts; } && mailbox_bytes(sizeof(T)) <= 48;

 public:
  struct Shared {
    alignas(16) alignas(T) T warps[kWarps];  // each warp's total, and later the total through that warp
    T levels[kLevels];                       // the fold of the elder siblings at each level
    unsigned tile;
    unsigned top_level;  // With kStopsEarly, the totals at levels above this one do not matter.
  };

  // The whole block calls this, and so takes the next tile. Tiles go out by ticket, so the predecessors of this one
  // have started, in whatever order the GPU runs blocks. `scratch` comes from Tiling::look_back_scratch(), and is null
  // for a single tile. If blocks take more tickets than there are `tiles`, those that get no tile must leave.
  KILN_INLINE LookBack(Shared& shared, char* scratch, unsigned tiles = gridDim.x)
      : shared_(shared), scratch_(scratch), tiles_(tiles) {
    if (scratch == nullptr) return;
    if (threadIdx.x == 0) shared.tile = atomicAdd(&reinterpret_cast<LookBackCounters*>(scratch)->tickets, 1);
    if (kStopsEarly && threadIdx.x == 0) shared.top_level = kLevels;
    __syncthreads();
    tile_ = shared.tile;
    if (threadIdx.x == Threads - 1) prefetch_mailboxes();
  }

  KILN_INLINE Count tile() const { return tile_; }
  KILN_INLINE bool is_last() const { return tile_ == tiles_ - 1; }

  // The first `holders` threads, at least one, each bring a total. For each of those, appends to `prefix` all the
  // totals before its own, in this tile and the earlier ones. The whole block calls it, once.
  template <class Op>
  KILN_INLINE void scan(const T& total, int holders, Partial<T>& prefix, const Op& op) {
    scan(total, holders, prefix, op, [] {});
  }

  // The same, where the whole block runs `meanwhile()`, between two barriers, while the earlier tiles catch up.
  template <class Op, class Work>
  KILN_INLINE void scan(const T& total, int holders, Partial<T>& prefix, const Op& op, Work meanwhile) {
    // Each warp scans its lanes, and then the first warp scans the warps.
    const int lanes = clamp(holders - 32 * warp(), 0, 32);
    const T through_lane = warp_scan(total, lanes, op);
    if (lane() == lanes - 1) shared_.warps[warp()] = through_lane;
    const T before_lane = from_lane_below(through_lane, 1);
    __syncthreads();

    const int warps = (holders + 31) / 32;
    if (warp() == 0) {
      const T through_warp = warp_scan<kWarps>(shared_.warps[lane() < warps ? lane() : 0], warps, op);
      __syncwarp();
      if (lane() < warps) shared_.warps[lane()] = through_warp;
      __syncwarp();
    }

    post(shared_.warps[warps - 1], op);
    meanwhile();
    fetch(op);

    if (threadIdx.x >= holders) return;
    append_earlier_tiles(prefix, op);
    if (warp() > 0) prefix.append(shared_.warps[warp() - 1], op);
    if (lane() > 0) prefix.append(before_lane, op);
  }

  // A block that scans within itself calls `post` and `fetch` instead of `scan`. It posts the tile's total, which
  // thread 0 holds, may do other work while its predecessors catch up, and then fetches their totals. The whole block
  // calls both, and `fetch` ends with a barrier.
  template <class Op>
  KILN_INLINE void post(const T& tile_total, const Op& op) {
    if (scratch_ == nullptr || warp() != 0) return;
    // A tile that completes a group posts that group's total too, and so on up.
    T total = tile_total;
#pragma unroll 1
    for (Level level(*this);; level.climb()) {
      if (lane() == 0) level.boxes.post(level.node, total);
      if (level.elders() != 31) return;
      if constexpr (kStopsEarly) {
        if (from_lane(total.restarts, 0)) continue;
        const T elder = fold_back_to_restart(level, op).value;
        if (lane() == 0) total = op(elder, total);
      } else {
        const T elder = fetch_level(level, op);
        if (lane() == 0) total = op(elder, total);
      }
    }
  }

  template <class Op>
  KILN_INLINE void fetch(const Op& op) {
    // As long as this tile is the last of its group, `post` has fetched the level already, unless it stops early.
    bool fetched = !kStopsEarly;
#pragma unroll 1
    for (Level level(*this); level.node != 0; level.climb()) {
      fetched &= level.elders() == 31;
      if (!fetched && level.elders() > 0 && warp() == level.number % kWarps) fetch_level(level, op);
    }
    __syncthreads();
  }

  // Appends the totals of all predecessors, from the top level down. Any thread may call it after `scan` or `fetch`.
  template <class Op>
  KILN_INLINE void append_earlier_tiles(Partial<T>& prefix, const Op& op) const {
    int top = (31 - __clz(tile_ | 1)) / 5;
    if (kStopsEarly && top > 0) top = min(top, int(shared_.top_level));
#pragma unroll 1
    for (int level = top; level >= 0; --level) {
      if ((tile_ >> 5 * level) % 32 != 0) prefix.append(shared_.levels[level], op);
    }
  }

 private:
  // This tile's node at one level of the tree.
  struct Level {
    KILN_INLINE explicit Level(const LookBack& tree)
        : boxes{tree.scratch_ + kTicketBytes, look_back_stride(tree.tiles_, sizeof(T))},
          tiles(tree.tiles_),
          node(tree.tile_) {}

    // The siblings that come before it.
    KILN_INLINE int elders() const { return node % 32; }
    KILN_INLINE void climb() {
      boxes = boxes.after(tiles >> 5 * number++);
      node /= 32;
    }

    Mailboxes<T> boxes;  // of this level
    unsigned tiles;
    unsigned node;
    int number = 0;
  };

  // In a long grid, the zeroed mailboxes have left L2 by the time they are needed, and every tile would wait for them
  // to come from memory. So each tile asks for one that is kMailboxesAhead tiles later, and each group's first tile for
  // that of a later group.
  KILN_INLINE void prefetch_mailboxes() const {
    constexpr unsigned kMailboxesAhead = 64;
    if (tile_ + kMailboxesAhead >= tiles_ / 32 * 32) return;
    Level level(*this);
    level.boxes.prefetch(level.node + kMailboxesAhead);
    if (level.elders() != 0) return;
    level.climb();
    level.boxes.prefetch(level.node + kMailboxesAhead / 32);
  }

  // A warp waits for the node's elder siblings, and gives lane 0 their fold.
  template <class Op>
  KILN_INLINE T fetch_level(const Level& level, const Op& op) {
    if constexpr (kStopsEarly) {
      const Partial<T> elder = fold_back_to_restart(level, op);
      if (lane() == 0) shared_.levels[level.number] = elder.value;
      if (lane() == 0 && elder.filled && elder.value.restarts) atomicMin(&shared_.top_level, level.number);
      return elder.value;
    } else {
      T elder = level.boxes.wait(level.node - level.elders() + lane(), lane() < level.elders());
      elder = warp_fold(elder, level.elders(), op);
      if (lane() == 0) shared_.levels[level.number] = elder;
      return elder;
    }
  }

  // The same, but it waits only for the siblings from the last one that restarts. It gives up, and returns nothing, if
  // another warp finds a restart at a lower level.
  template <class Op>
  KILN_INLINE Partial<T> fold_back_to_restart(const Level& level, const Op& op) {
    T elder{};
    bool missing = lane() < level.elders();
    int first = 0;  // the first lane that matters
    do {
      if (missing) missing = !level.boxes.try_read(level.node - level.elders() + lane(), elder);
      first = 31 - __clz(__ballot_sync(kAllLanes, !missing && elder.restarts) | 1);
      // Minimum with kLevels changes nothing, and so is an atomic read.
      const bool needless = level.number > 0 && lane() == 0 && atomicMin(&shared_.top_level, kLevels) < level.number;
      if (__any_sync(kAllLanes, needless)) return {};
    } while (__any_sync(kAllLanes, missing && lane() >= first));
    // The lanes before the first may hold garbage, which the operator must not see.
    return {warp_fold(from_lane(elder, max(lane(), first)), level.elders(), op), true};
  }

  Shared& shared_;
  char* scratch_;
  unsigned tiles_;
  unsigned tile_ = 0;
};

}  // namespace kiln
