// The parameters and the launches of segmented_reduce. segmented_reduce.cuh explains the algorithm.
#include <optional>

#include "tuning.hpp"

namespace {

using namespace kiln;
using namespace segmented;

struct SegmentedReduce {
  static constexpr auto name = "segmented_reduce";
  static constexpr auto description =
      "Folds each segment of `in` with `op`, from left to right and starting from `init`. Give the segments either as "
      "the offsets `begin` and `end`, or as one `length` for all of them, perhaps with a `stride`. An empty segment "
      "gives the initial value, or leaves its output alone if there is none.";
  static constexpr Help help[] = {
      {"in", "The items to fold."},
      {"out", "Receives one result for each segment."},
      {"segments", "The number of segments."},
      {"begin", "The index of each segment's first item. Segments may overlap, leave gaps and come in any order."},
      {"end", "The index just past each segment's last item. A segment is empty unless this is above its `begin`."},
      {"op", "An associative operator on two items. It need not commute, and needs no identity."},
      {"init", "The value that each segment's fold starts from."},
      {"length", "The number of items in every segment, in place of offsets. Segments then lie end to end."},
      {"stride",
       "With `length`, it reads `in` as an array of shape [`segments` / `stride`, `length`, `stride`] and folds along "
       "the middle axis. It must divide `segments`."},
      {"longest",
       "A bound on the lengths between offsets. A small one makes small calls faster, and a wrong one costs only "
       "speed."}};

  using In = Input<"in", As<"op">, Extent<"segments*length">, Indexed>;
  using Out = Output<"out", As<"op">, Extent<"segments">>;
  using Segments = Size<"segments", OnDevice>;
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
    recipe.constant("block_batch", tuning.block_batch);
    recipe.constant("window", tuning.window);
    recipe.constant("chunk", tuning.chunk);
    recipe.constant("most_chunks", tuning.most_chunks());
    recipe.constant("resident", tuning.resident);
    // Kernels that no launch of this plan can use are left empty, which makes the build quicker.
    recipe.constant("columns", given("stride") ? 1 : 0);
    recipe.constant("thin", given("stride") && !is_heavy(tuning.item_size) ? 1 : 0);
  }

  static void check(In, Out, Segments segments, Begin, End, Fold<"op">, Init, Length length, Stride stride, Longest) {
    // A count on the device is checked where it is read. Its bound need not be a multiple of the stride.
    if (stride == 0 || (stride > 0 && !segments.on_device() && segments % stride != 0)) {
      throw Error(KILN_ERROR_ARGUMENT, "parameter 'stride': it must be positive and divide 'segments'");
    }
    if (length > 0 && segments > KILN_MAX_SIZE / length) {
      throw Error(KILN_ERROR_LIMIT, "'segments' times 'length' exceeds the limit of 2^48 items");
    }
  }

  explicit SegmentedReduce(Module& module)
      : tuning(module), fold_batches(module, "fold_batches", kThreads), fold_long(module, "fold_long", kThreads) {
    if (module["stride"].present == 0) return;
    fold_columns.emplace(module, "fold_columns", kColumnThreads);
    fold_long_columns.emplace(module, "fold_long_columns", kColumnThreads);
    fold_thin.emplace(module, "fold_thin", kThreads);
  }

  void run(Queue& queue, In in, Out out, Segments segments, Begin begin, End end, Fold<"op"> op, Init init,
           Length length, Stride stride, Longest hint) const {
    // A count on the device gets a kernel even if its bound is 0, because a count over the bound is a fault.
    if (segments == 0 && !segments.on_device()) return;
    if (stride > 1) return run_columns(queue, in, out, segments, op, init, length, stride);

    // The longest that a segment is expected to be. An optional Size that was not given is negative.
    Count longest = KILN_MAX_SIZE;
    if (hint >= 0) longest = hint;
    if (length >= 0) longest = length;
    ScheduleRules rules =
        tuning.schedule_rules(longest, length >= 0, fold_batches.resident_blocks(), fold_long.resident_blocks());
    const Count most_segments = std::max<Count>(segments, 1);
    Schedule schedule = rules.schedule(most_segments);

    // fold_long is left out if no segment can be long. The length from which a segment is long depends on their number,
    // which may lie on the device. Among all the numbers up to a bound, that length is lowest either at the bound
    // itself or for a single segment.
    rules.lists_long = longest > schedule.longest || (segments.on_device() && longest > rules.schedule(1).longest);
    // The hint may be false, so without fold_long, fold_batches must finish a segment of any length.
    if (!rules.lists_long) schedule.longest = ScheduleRules::kNoLimit;
    const LongList list = rules.lists_long ? make_list(queue, most_segments) : LongList{};

    queue.launch(fold_batches, fold_batches.grid(segments, schedule.tiles), in, out, segments, begin, end, op, init,
                 length, rules, schedule, list);
    if (rules.lists_long) {
      queue.launch_dependent(fold_long, rules.long_blocks, in, out, segments, begin, end, op, init, length, rules,
                             schedule, list);
    }
  }

  // Takes the scratch for the list of long segments. It has room for every segment, or for as many as kScratchBytes
  // allows. long.cuh says what happens if that is too few.
  LongList make_list(Queue& queue, Count segments) const {
    const Count entries = std::min<Count>(segments, kScratchBytes / sizeof(LongSegment));
    const Count chunks = std::min(entries * tuning.most_chunks(), kScratchBytes / std::max<Count>(tuning.item_size, 4));
    return {.taken = queue.zeroed_scratch<unsigned long long>(2),
            .entries = queue.scratch<LongSegment>(entries),
            .chunk_totals = queue.scratch(chunks * tuning.item_size),
            .most_entries = static_cast<unsigned>(entries),
            .most_chunks = static_cast<unsigned>(chunks)};
  }

  // Launches passes until one has a single part. column_pass.hpp explains them.
  void run_columns(Queue& queue, In in, Out out, Segments segments, Fold<"op"> op, Init init, Count length,
                   Count stride) const {
    // The input is `outer` matrices of `stride` columns each. The fewer the columns, the more finely they are cut, and
    // the more passes they take. So for a count on the device, the host launches the passes that a single matrix would
    // need. Those that the real count does not need find nothing to do.
    const Count most_outer = ceil_div(std::max<Count>(segments, 1), stride);
    const Count least_outer = segments.on_device() ? 1 : most_outer;

    // Passes write their totals to two arrays in turn. The second can be smaller, because a pass that cuts its columns
    // leaves at most one item for every kFewestRows that it reads.
    const Count scratch_items = kScratchBytes / tuning.item_size;
    const bool may_cut = scratch_items / (least_outer * stride) > 1;
    const std::array totals{queue.scratch(may_cut ? kScratchBytes : 0),
                            queue.scratch(may_cut ? kScratchBytes / 16 : 0)};
    const std::array parts{queue.scratch<Count>(segments.on_device() ? 1 : 0),
                           queue.scratch<Count>(segments.on_device() ? 1 : 0)};

    ColumnPass pass{.outer = most_outer, .length = length, .stride = stride, .scratch_items = scratch_items};
    const std::byte* from = nullptr;
    for (int turn = 0;; turn = 1 - turn) {
      const bool reads_input = from == nullptr;
      const Kernel& kernel = choose_kernel(pass, reads_input);
      // The same pass for the fewest matrices, and so with the most parts. It decides whether another pass follows.
      ColumnPass finest = pass;
      if (finest.outer != least_outer) {
        finest.outer = least_outer;
        finest.cut();
      }
      std::byte* const to = finest.parts > 1 ? totals.at(turn) : nullptr;
      if (to == nullptr) pass.scratch_items = 0;  // No pass follows, so the device must not cut this one.
      pass.own_parts = parts.at(turn);

      if (reads_input) {
        const Count blocks = kernel.grid(segments, std::max(pass.tiles, finest.tiles));
        queue.launch(kernel, blocks, in, out, segments, op, init, pass, from, to);
      } else {
        const Count blocks = segments.on_device() ? kernel.resident_blocks() : pass.tiles;
        queue.launch_dependent(kernel, blocks, in, out, segments, op, init, pass, from, to);
      }
      if (to == nullptr) return;

      from = to;
      pass.outer = least_outer;
      pass.length = finest.parts;
      pass.earlier_parts = pass.own_parts;
    }
  }

  // Picks the kernel for a pass, and cuts the pass to suit it.
  const Kernel& choose_kernel(ColumnPass& pass, bool reads_input) const {
    if (tuning.thin(pass)) {
      tuning.cut_for_blocks(pass, fold_thin->resident_blocks());
      return *fold_thin;
    }
    tuning.cut_for_threads(pass, reads_input, fold_columns->resident_blocks());
    if (pass.rows <= kLongColumn || !may_hold_floats(tuning.item_size)) return *fold_columns;
    tuning.cut_for_threads(pass, reads_input, fold_long_columns->resident_blocks());
    return *fold_long_columns;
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
