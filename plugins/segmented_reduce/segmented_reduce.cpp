#include <optional>

#include "tuning.hpp"

namespace {

using namespace kiln;
using namespace segmented;

struct SegmentedReduce {
  static constexpr auto name = "segmented_reduce";

  using In = Input<"in", As<"op">, Extent<"segments*length">, Indexed>;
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
    recipe.constant("most_shared", tuning.most_shared);
    recipe.constant("window", tuning.window);
    recipe.constant("chunk", tuning.chunk);
    recipe.constant("most_chunks", tuning.most_chunks());
    recipe.constant("columns", given("stride") ? 1 : 0);
    recipe.constant("thin", given("stride") && !tuning.wide ? 1 : 0);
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
    if (module["stride"].present == 0) return;
    fold_columns.emplace(module, "fold_columns", kColumnThreads);
    fold_long_columns.emplace(module, "fold_long_columns", kColumnThreads);
    fold_thin.emplace(module, "fold_thin", 32 * kWarps);
  }

  void run(Queue& queue, In in, Out out, Size<"segments"> segments, Begin begin, End end, Fold<"op"> op, Init init,
           Length length, Stride stride, Longest hint) const {
    if (segments == 0) return;
    if (stride > 1) return run_columns(queue, in, out, op, init, {segments / stride, length, stride, 0, 0, 0});

    const Count longest = length >= 0 ? Count{length} : hint >= 0 ? Count{hint} : KILN_MAX_SIZE;
    const Count resident = fold_batches.resident_blocks();
    Batches batches =
        length >= 0 ? tuning.share_rows(segments, length, resident) : tuning.share_out(segments, longest, resident);
    const bool may_be_long = longest > batches.longest;
    if (!may_be_long) batches.longest = INT64_MAX;  // in case the bound is false
    const LongList list = may_be_long ? make_list(queue, segments) : LongList{};
    const Count blocks = divide_up(segments, batches.segments * batches.rounds * (batches.shared ? 1 : kWarps));
    queue.launch(fold_batches, blocks, in, out, segments, begin, end, op, init, length, batches, list);
    if (may_be_long) {
      queue.launch_dependent(fold_long, fold_long.resident_blocks(), in, out, segments, begin, end, op, init, length,
                             batches, list);
    }
  }

  LongList make_list(Queue& queue, Count segments) const {
    const Count entries = std::min<Count>(segments, kScratchPart / sizeof(LongSegment));
    const Count chunks = std::min(entries * tuning.most_chunks(), kScratchPart / std::max<Count>(tuning.item_size, 4));
    return {.taken = queue.zeroed_scratch<unsigned long long>(2),
            .entries = queue.scratch<LongSegment>(entries),
            .chunk_totals = queue.scratch(chunks * tuning.item_size),
            .most_entries = static_cast<unsigned>(entries),
            .most_chunks = static_cast<unsigned>(chunks),
            .spread = static_cast<int>(fold_long.resident_blocks() / segments)};
  }

  // Where a pass cuts the columns into parts, the totals of those are the columns of another.
  void run_columns(Queue& queue, In in, Out out, Fold<"op"> op, Init init, ColumnPass pass) const {
    const Count segments = pass.outer * pass.stride;
    const Count room = kScratchPart / (segments * tuning.item_size);
    const std::array totals{queue.scratch(room > 1 ? kScratchPart : 0),
                            queue.scratch(room > 1 ? kScratchPart / 16 : 0)};
    const std::byte* from = nullptr;
    for (int turn = 0;; turn = 1 - turn) {
      const Kernel* kernel = tuning.thin(pass) ? &*fold_thin : &*fold_columns;
      Count blocks = tuning.cut_columns(pass, from == nullptr, room, kernel->resident_blocks());
      if (kernel == &*fold_columns && pass.rows > kLongColumn && may_hold_floats(tuning.item_size)) {
        kernel = &*fold_long_columns;
        blocks = tuning.cut_columns(pass, from == nullptr, room, kernel->resident_blocks());
      }
      std::byte* const to = pass.parts > 1 ? totals[turn] : nullptr;
      if (from == nullptr) {
        queue.launch(*kernel, blocks, in, out, op, init, pass, from, to);
      } else {
        queue.launch_dependent(*kernel, blocks, in, out, op, init, pass, from, to);
      }
      if (to == nullptr) return;
      from = to;
      pass.length = pass.parts;
    }
  }

  Tuning tuning;
  Kernel fold_batches;
  Kernel fold_long;
  std::optional<Kernel> fold_columns;
  std::optional<Kernel> fold_long_columns;
  std::optional<Kernel> fold_thin;
};

}  // namespace

KILN_PLUGIN(SegmentedReduce)
