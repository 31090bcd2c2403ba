// The patches of scan_columns. columns.cuh explains the kernel and its terms.
#pragma once

#include <numeric>

#include "tuning.hpp"

namespace segment_scan {

// Shared memory holds a total for each strip, then the nodes that the look-back fetches, and then the patch.
class ColumnTuning {
 public:
  ColumnTuning(const Shapes& shapes, const StripTuning& rows)
      : item_size_(rows.item_size),
        alignment_(std::max<Count>(shapes["in"].item_alignment, 16)),
        most_strips_(std::clamp<Count>(kMostTotalsBytes / item_size_, 1, rows.threads)),
        nodes_offset_(round_up(most_strips_ * item_size_, 128)),
        patch_offset_(nodes_offset_ + round_up(std::max(kNodesBytes, node_bytes(1)), 128)),
        shared_bytes_(shared_per_block(shapes, rows.blocks)),
        // The patch may start up to a pack late, so that it is misaligned as the input is.
        capacity_((shared_bytes_ - patch_offset_) / item_size_ - (rows.pack - 1)) {}

  void describe(Recipe& recipe) const {
    recipe.constant("nodes_offset", nodes_offset_);
    recipe.constant("patch_offset", patch_offset_);
  }

  int shared_bytes() const { return shared_bytes_; }

  // For an array that is not empty, on a GPU that holds `resident_blocks` at once.
  ColumnPlan plan(Count outer, Count length, Count stride, Count resident_blocks) const {
    // Patches are as small as they can be if the GPU is to hold them all at once.
    const Count n = outer * length * stride;
    const Count wanted = std::min(std::max(divide_up(n, resident_blocks), items_in(kLeastTileBytes)), capacity_);
    // A small array can afford narrow patches, if those spare it the look-back.
    const bool small = n * item_size_ <= kSmallArrayBytes;
    const Count line_width = round_up(items_in(kLineBytes), width_unit(stride));
    const Count least_width = std::min(stride, small ? items_in(kSectorBytes) : line_width);

    Count slabs = 1;
    Count rows = length;
    Count width = 0;
    if (length * least_width <= capacity_) {
      width = even_width(stride, std::max(wanted / length, least_width));
      if (width == stride) slabs = std::clamp<Count>(wanted / (length * stride), 1, outer);
    } else {
      // A patch with whole rows lies side by side in memory, and so is the fastest to move.
      const bool whole_rows = stride * item_size_ <= kMostNodeBytes && stride <= most_strips_;
      width = whole_rows ? stride : even_width(stride, chained_width(stride));
      const Count items = std::min(std::max(wanted, items_in(kLeastChainedBytes)), capacity_);
      rows = divide_up(length, divide_up(length, std::max<Count>(items / width, 1)));
    }

    const Count down = divide_up(length, rows);
    const Count across = divide_up(stride, width);
    if (divide_up(outer, slabs) * down * across > INT32_MAX) {
      throw Error(KILN_ERROR_LIMIT, "the array needs more blocks than a grid can have");
    }
    // Where rows are short, a warp's lanes take several strips. An odd length spreads those over the banks.
    const Count strips_in_column = std::max<Count>(most_strips_ / width, 1);
    const int fan_shift = fan_shift_for(width);
    constexpr Count kMailboxesInLine = 128 / mailbox_bytes(kMailBytes);
    return {.length = length,
            .stride = stride,
            .slabs = static_cast<int>(slabs),
            .rows = static_cast<int>(rows),
            .width = static_cast<int>(width),
            .down = static_cast<unsigned>(down),
            .across = static_cast<unsigned>(across),
            .strip = static_cast<int>(divide_up(slabs * rows, strips_in_column) | 1),
            .fan_shift = fan_shift,
            .node_bytes = static_cast<int>(node_bytes(width)),
            // Each node gets whole cache lines, so that posts do not queue.
            .node_stride = static_cast<int>(round_up(divide_up(width * item_size_, kMailBytes), kMailboxesInLine)),
            .chain_nodes = down > 1 ? down + down / ((1 << fan_shift) - 1) : 0};
  }

 private:
  static constexpr Count kSectorBytes = 32;
  static constexpr Count kLineBytes = 128;
  // The rows of a patch in a chain have about this size where they are only part of the array's. Longer ones make
  // longer chains with more to pass on. If the array's rows are whole cache lines, a single line is enough.
  static constexpr Count kRowBytes = 256;
  // The longest row of a patch in a chain, unless that row is a single item.
  static constexpr Count kMostNodeBytes = 512;
  // This is room for 15 nodes of kRowBytes, or 7 of kMostNodeBytes.
  static constexpr Count kNodesBytes = 4 << 10;
  // This gives each of 256 threads a total, for items of up to 24 bytes.
  static constexpr Count kMostTotalsBytes = 6 << 10;
  // In a chain, smaller patches than this cost more in the look-back than they gain.
  static constexpr Count kLeastChainedBytes = 32 << 10;
  // An array of up to this size is done in the time of a few launches.
  static constexpr Count kSmallArrayBytes = 2 << 20;

  Count items_in(Count bytes) const { return divide_up(bytes, item_size_); }
  Count node_bytes(Count width) const { return round_up(round_up(width * item_size_, kMailBytes), alignment_); }

  // Widths are multiples of this, so that a patch's rows start at cache lines, sectors or words if the array's rows do.
  Count width_unit(Count stride) const {
    for (const Count bytes : {kLineBytes, kSectorBytes, Count{16}}) {
      const Count unit_bytes = std::lcm(bytes, item_size_);
      if (unit_bytes <= kMostNodeBytes && stride * item_size_ % bytes == 0) return unit_bytes / item_size_;
    }
    return 1;
  }

  // The width of a patch that has only a part of each row, and takes part in a look-back.
  Count chained_width(Count stride) const {
    const Count bytes = stride * item_size_ % kLineBytes == 0 ? kLineBytes : kRowBytes;
    return std::min(round_up(items_in(bytes), width_unit(stride)), most_strips_);
  }

  // A width of at most `most` that cuts `stride` columns into nearly equal parts.
  Count even_width(Count stride, Count most) const {
    if (stride <= most) return stride;
    const Count unit = std::min(width_unit(stride), most);
    return round_up(divide_up(stride, divide_up(stride, most / unit * unit)), unit);
  }

  // A node has as many children as shared memory has room for the elder siblings of one, up to 32.
  int fan_shift_for(Count width) const {
    int shift = 5;
    while (shift > 1 && ((1 << shift) - 1) * node_bytes(width) > kNodesBytes) --shift;
    return shift;
  }

  Count item_size_;
  Count alignment_;    // of a node in shared memory
  Count most_strips_;  // in a patch whose strips pass on their totals
  Count nodes_offset_;
  Count patch_offset_;
  int shared_bytes_;
  Count capacity_;  // the items in a patch
};

}  // namespace segment_scan
