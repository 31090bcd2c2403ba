// The scratch and the launches for segments that many blocks share. lists.cuh and merge_lists.cuh have the kernels.
#pragma once

#include "tuning.hpp"

namespace top {

// What the host knows of some segments.
struct SegmentBounds {
  Count count;    // at most
  Count longest;  // at most
  Count items;    // in all of them, at most
  bool equal;     // Each is exactly as long as `longest`.
};

class ListLaunches {
 public:
  ListLaunches(const kiln::Module& module, const Tuning& tuning)
      : tuning_(tuning),
        fill_(module, "fill_lists", kFilterThreads),
        finish_(module, "finish_lists", tuning.large.threads, tuning.shared_bytes(tuning.large)),
        merge_(module, "merge_lists", tuning.large.threads, tuning.shared_bytes(tuning.large)),
        write_(module, "write_lists", kWriteThreads) {}

  Pool take_pool(kiln::Queue& queue, const SegmentBounds& segments, Count k) const {
    const Count tiles = most_tiles(segments, k);
    if (tiles > INT32_MAX / 2) throw kiln::Error(KILN_ERROR_LIMIT, "the call needs more scratch than any GPU has");
    // Unless k is large, a list seldom fills half of its room.
    const ListShape longest = shape(segments.longest, k);
    const Count survivors = std::min(longest.room / 2 + k, longest.room);
    const int windows = most_windows(segments);
    const bool merges = longest.sections > 1 || !Sampler::fits(tuning_.large, survivors, k, windows);
    const Count bytes = tiles * capacity() * tuning_.record_size;
    return {.size = tiles,
            .used = queue.scratch<unsigned long long>(1),
            .tiles = queue.scratch<ListTile>(tiles),
            .survivors = queue.scratch<int>(tiles),
            .records = {queue.scratch(bytes), queue.scratch(merges ? bytes : 0)},
            .merges = merges,
            .windows = merges ? 1 : windows};
  }

  // Launches all that follows the kernel that started the lists.
  void launch(kiln::Queue& queue, const SegmentBounds& segments, const Pool& pool, const auto& keys_in,
              const auto& keys_out, Count k, const auto& op, const auto& indices_out, const auto& values_in,
              const auto& values_out) const {
    // A grid of several times the blocks that the GPU holds keeps all multiprocessors busy to the end, because those
    // that finish early get further blocks. But unless the lengths are equal, there may be no list at all, and each
    // block then only takes time to start and leave.
    const Count waves = segments.equal ? 8 : 2;
    // A block starts with several dependent loads, so beyond the first wave, each warp should get several stretches.
    constexpr Count kStretchesForWarp = 4;
    const Count most = divide_up(segments.items, Count{tuning_.stretch} * (kFilterThreads / 32));
    const Count fill_waves = std::clamp<Count>(most / (kStretchesForWarp * fill_.resident_blocks()), 1, waves);
    const Count room = fill_waves * fill_.resident_blocks();
    const Count wanted = std::min(most, room);
    // Each tile gets the same number of blocks. Rounding that up must not start one more wave.
    const Count shares = std::max(std::min(divide_up(wanted, pool.size), room / pool.size), Count{1});
    const Count fill_blocks = segments.equal ? shares * pool.size : wanted;
    queue.launch_dependent(fill_, fill_blocks, keys_in, op, pool);

    const ListShape longest = shape(segments.longest, k);
    const int step = segments.equal && !pool.merges ? static_cast<int>(longest.tiles) : 1;
    const Count blocks = std::min(pool.size / step, waves * finish_.resident_blocks()) * pool.windows;
    queue.launch_dependent(finish_, blocks, keys_in, keys_out, k, op, indices_out, values_in, values_out, pool, step);
    if (!pool.merges) return;

    for (int pass = 0; Count{1} << pass < longest.tiles; ++pass) {
      queue.launch_dependent(merge_, blocks, keys_in, k, op, pool, pass);
    }
    const Count parts = pool.size * divide_up(capacity(), kWriteThreads);
    queue.launch_dependent(write_, std::min(parts, waves * write_.resident_blocks()), keys_in, keys_out, k, op,
                           indices_out, values_in, values_out, pool);
  }

 private:
  int capacity() const { return tuning_.large.capacity(); }
  ListShape shape(Count length, Count k) const { return {tuning_.large, length, k}; }

  // How many blocks can share each list. Each reads all of it, so they are only as many as would otherwise be idle. A
  // caller's comparator gets one: if it is no strict weak order, blocks may disagree on their windows and leave gaps.
  int most_windows(const SegmentBounds& segments) const {
    constexpr Count kMostWindows = 64;
    constexpr Count kBlocksOnMultiprocessor = 2;
    const Count multiprocessors = finish_.resident_blocks() / kBlocksOnMultiprocessor;
    if (!segments.equal || !tuning_.built_in_order) return 1;
    return static_cast<int>(std::clamp<Count>(multiprocessors / segments.count, 1, kMostWindows));
  }

  // The tiles that the segments need, if they do not overlap.
  Count most_tiles(const SegmentBounds& segments, Count k) const {
    if (segments.equal || segments.count == 1) return segments.count * shape(segments.longest, k).all_tiles();
    // A list's room is concave in its length, so equal lengths need the most. The last section of a segment of several
    // gets as much room as a whole one. A list rounds its room up to whole tiles.
    const Count average = divide_up(segments.items, segments.count);
    const Count short_tiles = segments.count * (shape(average, k).tiles + 1);
    if (segments.longest <= kSectionLength) return short_tiles;
    return short_tiles + 2 * shape(segments.items, k).all_tiles();
  }

  Tuning tuning_;
  kiln::Kernel fill_;
  kiln::Kernel finish_;
  kiln::Kernel merge_;
  kiln::Kernel write_;
};

}  // namespace top
