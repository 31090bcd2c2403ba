#include <kiln/sdk.hpp>
#include <optional>

#include "layout.hpp"

namespace {

using namespace kiln;
using namespace segmented;

constexpr Count kScratchPart = 2 << 20;  // bytes for the list of long segments, and as many for partial totals

struct Tuning {
  explicit Tuning(const Shapes& shapes) : item_size(shapes["in"].item_size), pack(shapes["in"].pack) {
    if (!staged) return;
    // Narrow items need more warps to keep memory busy, and wide ones more registers and longer windows.
    const bool wide = item_size > 32;
    resident = std::min(item_size < 4 ? 10 : item_size > 128 ? 2 : wide ? 4 : 8, shapes.shared_limit() / (16 << 10));
    Count bytes = std::min(shared_per_block(shapes, resident) / kWarps, wide ? 11700 : 6400) - 32;
    // Gathers need registers, and each one in flight takes a line of L1, which is what shared memory leaves.
    if (shapes["in"].indirect != 0 && item_size <= 16)
      bytes = std::min<Count>(bytes, 3300), resident = std::min(resident, 5);
    window = (bytes / item_size - most_shared() - 2 * pack - 1) / 16 * 16;
  }

  Count chunk() const { return 16 * window; }
  Count most_chunks() const { return std::min<Count>(1024, kScratchPart / 4 / item_size); }  // of one segment
  Count most_shared() const { return staged ? (item_size > 32 ? 8 : 16) : 1; }  // segments in a block's batch

  Count item_size;
  Count pack;
  bool staged = item_size <= 256;  // whether a warp's window is in shared memory
  int resident = 1;                // blocks on a multiprocessor
  Count window = 128;              // items
};

struct SegmentedReduce {
  static constexpr auto name = "segmented_reduce";

  using In = Input<"in", As<"op">, Extent<"segments*length">>;
  using Out = Output<"out", As<"op">, Extent<"segments">>;
  using Begin = Input<"begin", As<"int64">, Integers, Optional, Extent<"segments">>;
  using End = Input<"end", As<"int64">, Integers, Optional, Extent<"segments">>;
  using Init = Initial<"init", "op">;
  using Length = Size<"length", Optional>;
  using Stride = Size<"stride", Optional>;
  using Longest = Size<"longest", Optional>;

  static void describe(Recipe& recipe) {
    const auto given = [&](const char* parameter) { return recipe[parameter].present != 0; };
    if (given("begin") != given("end") || given("begin") == given("length") || (given("stride") && !given("length"))) {
      throw Error(KILN_ERROR_ARGUMENT, "give either 'begin' and 'end', or else 'length' and perhaps 'stride'");
    }
    const Tuning tuning(recipe);
    recipe.source("segmented_reduce.cuh");
    recipe.host_source("segmented_reduce_host.hpp");
    recipe.constant("staged", tuning.staged ? 1 : 0);
    recipe.constant("most_shared", tuning.most_shared());
    recipe.constant("window", tuning.window);
    recipe.constant("chunk", tuning.chunk());
    recipe.constant("most_chunks", tuning.most_chunks());
    recipe.constant("columns", given("stride") ? 1 : 0);
    recipe.constant("resident", tuning.resident);
  }

  static void check(In, Out, Size<"segments"> segments, Begin, End, Fold<"op">, Init, Length length, Stride stride,
                    Longest) {
    if (stride == 0 || (stride > 0 && segments % stride != 0)) {
      throw Error(KILN_ERROR_ARGUMENT, "parameter 'stride': it must be positive and divide 'segments'");
    }
    if (length > 0 && segments > KILN_MAX_SIZE / length) {
      throw Error(KILN_ERROR_LIMIT, "'segments' times 'length' exceeds the limit of 2^48 items");
    }
  }

  explicit SegmentedReduce(Module& module)
      : tuning(module), fold_batches(module, "fold_batches", 32 * kWarps), fold_long(module, "fold_long", 32 * kWarps) {
    if (module["stride"].present != 0) columns.emplace(module, "fold_columns", kColumnThreads);
  }

  void run(Queue& queue, In in, Out out, Size<"segments"> segments, Begin begin, End end, Fold<"op"> op, Init init,
           Length length, Stride stride, Longest hint) const {
    if (segments == 0) return;
    if (stride > 1) return run_columns(queue, in, out, op, init, {segments / stride, length, stride, 0, 0, 0});

    const Count longest = length >= 0 ? Count{length} : hint >= 0 ? Count{hint} : KILN_MAX_SIZE;
    Batches batches = share_out(segments, longest);
    const bool may_be_long = longest > batches.longest;
    if (!may_be_long) batches.longest = kMostAtOnce;
    const LongList list = may_be_long ? make_list(queue, segments) : LongList{};
    const Count blocks = divide_up(segments, batches.segments * batches.rounds * (batches.shared ? 1 : kWarps));
    queue.launch(fold_batches, blocks, in, out, segments, begin, end, op, init, length, batches, list);
    if (may_be_long) {
      queue.launch_dependent(fold_long, fold_long.resident_blocks(), in, out, segments, begin, end, op, init, length,
                             batches, list);
    }
  }

  // There are enough blocks for several waves, so that the GPU evens out their lengths. Where segments are few, a
  // block's warps work together on the longer ones.
  Batches share_out(Count segments, Count longest) const {
    constexpr Count kWaves = 4;
    constexpr Count kMostRounds = 8;
    const Count for_block = divide_up(segments, kWaves / 2 * fold_batches.resident_blocks());
    if (for_block <= tuning.most_shared() && longest > tuning.window) {
      // With hardly any, the second kernel spreads them further.
      const Count windows = segments < fold_batches.resident_blocks() / 2 ? 4 * kWarps : 16 * kWarps;
      return {static_cast<int>(for_block), 1, static_cast<int>(windows * tuning.window), true};
    }
    // Segments that are known to be short fill a window, or the lanes.
    const Count filling = std::clamp<Count>(tuning.window / std::max<Count>(longest, 1), 1, 32);
    const Count for_warp = std::max(divide_up(for_block, 2 * kWarps), filling);
    const Count batch = std::min<Count>(for_warp, 32);
    return {static_cast<int>(batch), static_cast<int>(std::min(for_warp / batch, kMostRounds)),
            static_cast<int>(6 * tuning.window), false};
  }

  LongList make_list(Queue& queue, Count segments) const {
    const Count entries = std::min<Count>(segments, kScratchPart / sizeof(LongSegment));
    const Count chunks = std::min(entries * tuning.most_chunks(), kScratchPart / std::max<Count>(tuning.item_size, 4));
    return {queue.zeroed_scratch<unsigned long long>(1), queue.scratch<LongSegment>(entries),
            queue.scratch(chunks * tuning.item_size), static_cast<unsigned>(entries), static_cast<unsigned>(chunks)};
  }

  // A thread walks down a column. While there are too few columns to fill the GPU, each is cut into parts, whose totals
  // are the columns of another pass.
  void run_columns(Queue& queue, In in, Out out, Fold<"op"> op, Init init, ColumnPass pass) const {
    constexpr Count kFewestRows = 32;
    const Count segments = pass.outer * pass.stride;
    const Count room = kScratchPart / (segments * tuning.item_size);
    const std::array totals{queue.scratch(room > 1 ? kScratchPart : 0),
                            queue.scratch(room > 1 ? kScratchPart / 16 : 0)};
    const std::byte* from = nullptr;
    for (int turn = 0;; turn = 1 - turn) {
      const bool packs = pass.stride % tuning.pack == 0 ||
                         (tuning.pack >= 4 && pass.stride >= 2 * tuning.pack && tuning.item_size <= 16);
      pass.width = from == nullptr && packs ? static_cast<int>(tuning.pack) : 1;
      const Count threads = pass.outer * pass.across();
      const Count wanted = columns->resident_blocks() * kColumnThreads / threads;
      const Count parts = std::max<Count>(std::min({wanted, room, pass.length / kFewestRows}), 1);
      pass.rows = std::max<Count>(divide_up(pass.length, parts), 1);
      pass.parts = std::max<Count>(divide_up(pass.length, pass.rows), 1);
      std::byte* const to = pass.parts > 1 ? totals[turn] : nullptr;
      const Count blocks = divide_up(threads * pass.parts, kColumnThreads);
      if (from == nullptr) {
        queue.launch(*columns, blocks, in, out, op, init, pass, from, to);
      } else {
        queue.launch_dependent(*columns, blocks, in, out, op, init, pass, from, to);
      }
      if (to == nullptr) return;
      from = to;
      pass.length = pass.parts;
    }
  }

  Tuning tuning;
  Kernel fold_batches;
  Kernel fold_long;
  std::optional<Kernel> columns;
};

}  // namespace

KILN_PLUGIN(SegmentedReduce)
