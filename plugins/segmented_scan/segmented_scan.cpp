// The parameters and launches of segmented_scan. segmented_scan.cuh explains the algorithm.
#include <kiln/sdk/segments.hpp>
#include <optional>

#include "column_tuning.hpp"
#include "small_tuning.hpp"

namespace segment_scan {
namespace {

// A number of items for a Tiling. If it depends on a count on the device, this is its bound.
struct ItemCount {
  operator Count() const { return bound; }
  bool on_device() const { return lies_on_device; }

  Count bound;
  bool lies_on_device;
};

struct SegmentedScan {
  static constexpr auto name = "segmented_scan";
  static constexpr auto description =
      "Computes the running fold of each segment, such as its prefix sums. Give the segments either as the offsets "
      "`begin` and `end`, or as one `length` for all of them, perhaps with a `stride`. Where an item lies in no "
      "segment, the output is left alone.";
  static constexpr Help help[] = {
      {"in", "The items to scan."},
      {"out", "Gets the fold of each segment's items up to each place. It may be `in`."},
      {"n", "The number of items. Every segment lies within them."},
      {"op", "An associative operator on two items. It need not commute."},
      {"segments", "The number of segments."},
      {"begin",
       "The index of each segment's first item. Segments may leave gaps and come in any order, but not overlap."},
      {"end", "The index just past each segment's last item. A segment is empty unless this is above its `begin`."},
      {"length", "The number of items in every segment, in place of offsets. Segments then lie end to end."},
      {"stride",
       "With `length`, it takes the items as an array of shape [`segments` / `stride`, `length`, `stride`] and scans "
       "along the middle axis. It must divide `segments`."},
      {"init", "A value that is folded in before the first item of every segment."},
      {"inits", "An initial value for each segment, in place of `init`."},
      {"exclusive", "Whether each result leaves out the item at its own place. That needs `init` or `inits`."},
      {"reverse",
       "Whether each segment is scanned from its last item to its first. The running total is still the operator's "
       "first argument."}};

  using In = Input<"in", As<"op">, Extent<"n">>;
  using Out = Output<"out", As<"op">, Extent<"n">, InPlace<"in">>;
  using N = Size<"n", OnDevice>;
  using Op = Fold<"op">;
  using Segments = Size<"segments", OnDevice>;
  using Begin = Input<"begin", As<"int64">, Integers, Optional, Extent<"segments">>;
  using End = Input<"end", As<"int64">, Integers, Optional, Extent<"segments">>;
  using Length = Size<"length", Optional>;
  using Stride = Size<"stride", Optional>;
  using Init = Initial<"init", "op">;
  using Inits = Input<"inits", As<"op">, Optional, Extent<"segments">>;
  using Exclusive = Flag<"exclusive">;
  using Reverse = Flag<"reverse">;

  static void describe(Recipe& recipe) {
    check_segment_parameters(recipe);
    const bool init = recipe["init"].present != 0;
    const bool inits = recipe["inits"].present != 0;
    if (init && inits) throw Error(KILN_ERROR_ARGUMENT, "give either 'init' or 'inits'");
    if (recipe["exclusive"].flag != 0 && !init && !inits) {
      throw Error(KILN_ERROR_ARGUMENT, "an exclusive scan of segments needs 'init' or 'inits'");
    }
    recipe.source("segmented_scan.cuh");
    recipe.host_source("segmented_scan_host.hpp");
    recipe.constant("columns", recipe["stride"].present != 0 ? 1 : 0);
    if (recipe.arch() == 0) return;

    const RowTuning rows(recipe, recipe["in"]);
    rows.describe(recipe);
    ColumnTuning(recipe, rows).describe(recipe);
    const SmallTuning small(recipe);
    small.describe(recipe);
    // The preprocessor leaves out the kernels that this call cannot need, which keeps its links and loads short.
    std::string includes = "#include \"equal_lengths.cuh\"\n";
    if (recipe["begin"].present != 0) includes = "#include \"offsets.cuh\"\n";
    if (recipe["stride"].present != 0) includes = "#include \"columns.cuh\"\n";
    if (small.has_kernel()) includes += "#include \"small.cuh\"\n";
    recipe.file("segments.cuh", includes);
  }

  static void check(const Shapes& shapes, In, Out, N n, Op, Segments segments, Begin, End, Length length, Stride stride,
                    Init, Inits, Exclusive, Reverse) {
    check_segment_sizes(n, segments, length, stride);
    // The words of the marks, and the segments that own the heads, are numbered in 32 bits.
    if (length >= 0) return;
    if (n > Count{1} << 36) throw Error(KILN_ERROR_LIMIT, "parameter 'n': the limit with offsets is 2^36 items");
    if (segments > UINT32_MAX && shapes["inits"].present != 0) {
      throw Error(KILN_ERROR_LIMIT, "parameter 'segments': the limit with offsets and 'inits' is 2^32 - 1");
    }
  }

  explicit SegmentedScan(Module& module)
      : rows(module, module["in"]),
        columns(module, rows),
        small(module),
        scan_rows(module, "scan_rows", rows.threads, rows.shared_bytes()),
        row_pacing(pacing_for(module, scan_rows, rows.tile_bytes)),
        has_inits(module["inits"].present != 0) {
    if (small.has_kernel()) scan_small.emplace(module, "scan_small", SmallTuning::kThreads);
    if (module["begin"].present != 0) mark_segments.emplace(module, "mark_segments", kMarkThreads);
    if (module["stride"].present == 0) return;
    scan_columns.emplace(module, "scan_columns", rows.threads, columns.shared_bytes());
    column_pacing = pacing_for(module, *scan_columns, columns.shared_bytes());
  }

  // The arguments of a launch. An optional Size that was not given is negative.
  struct Call {
    In in;
    Out out;
    N n;
    Op op;
    Segments segments;
    Begin begin;
    End end;
    Count length;
    Count stride;
    Init init;
    Inits inits;
    Exclusive exclusive;
    Reverse reverse;
  };

  void run(Queue& queue, In in, Out out, N n, Op op, Segments segments, Begin begin, End end, Length length,
           Stride stride, Init init, Inits inits, Exclusive exclusive, Reverse reverse) const {
    // A count on the device gets a kernel even if its bound is 0, because a count over the bound is a fault.
    const bool on_device = n.on_device() || segments.on_device();
    if ((segments == 0 || length == 0) && !on_device) return;

    if (!on_device && stride <= 1 && small.suits(length < 0 ? Count{n} : segments * length, segments)) {
      const SmallPlan plan = small.plan(segments, *scan_small);
      return queue.launch(*scan_small, divide_up(segments, plan.in_block), in, out, n, op, segments, begin, end,
                          Count{length}, init, inits, exclusive, reverse, plan);
    }

    const Call call{in, out, n, op, segments, begin, end, length, stride, init, inits, exclusive, reverse};
    if (length < 0) return run_offsets(queue, call);
    // The bound of a count on the device may be more segments than the items can hold.
    const Count most_segments = length > 0 ? std::min<Count>(segments, n / length) : 0;
    if (stride > 1 && most_segments >= stride) return run_columns(queue, call, most_segments / stride);
    // With a stride above 1, the count must now be 0, and this launch only checks that.
    run_equal_lengths(queue, call, most_segments);
  }

  void run_offsets(Queue& queue, const Call& c) const {
    const Tiling tiling = rows.tiling(c.n, scan_rows);
    const Count blocks = std::max<Count>(tiling.blocks(), 1);  // With no items, one block still checks the offsets.
    Marks marks{.owners = queue.scratch<unsigned>(has_inits ? Count{c.n} : 0)};
    if (tiles_read_offsets(c.segments, tiling)) {
      return queue.launch(scan_rows, blocks, c.in, c.out, c.n, c.op, c.segments, c.begin, c.end, c.init, c.inits,
                          c.exclusive, c.reverse, marks, tiling.plan(), row_pacing, tiling.look_back_scratch(queue));
    }
    std::byte* const look_back = take_marks(queue, c.n, tiling, marks);
    const Count mark_blocks =
        mark_segments->grid(c.segments, divide_up(c.segments, Count{kMarkThreads} * kMarksPerThread));
    queue.launch(*mark_segments, mark_blocks, c.n, c.segments, c.begin, c.end, c.reverse, marks);
    queue.launch_dependent(scan_rows, blocks, c.in, c.out, c.n, c.op, c.segments, c.begin, c.end, c.init, c.inits,
                           c.exclusive, c.reverse, marks, tiling.plan(), row_pacing, look_back);
  }

  void run_equal_lengths(Queue& queue, const Call& c, Count most_segments) const {
    const auto launch = [&](Count blocks, TilePlan plan, std::byte* look_back, Count whole_tile) {
      queue.launch(scan_rows, blocks, c.in, c.out, c.n, c.op, c.segments, c.length, std::max<Count>(c.stride, 1),
                   c.init, c.inits, c.exclusive, c.reverse, plan, row_pacing, look_back, static_cast<int>(whole_tile));
    };
    if (!c.segments.on_device() && most_segments > 0 && c.length <= rows.capacity()) {
      const RowTuning::WholeTiles tiles = rows.whole_tiles(most_segments, c.length, scan_rows);
      return launch(divide_up(most_segments, tiles.segments), tiles.plan, nullptr, tiles.segments * c.length);
    }
    const Tiling tiling = rows.tiling(ItemCount{most_segments * c.length, c.segments.on_device()}, scan_rows);
    launch(std::max<Count>(tiling.blocks(), 1), tiling.plan(), tiling.look_back_scratch(queue), 0);
  }

  void run_columns(Queue& queue, const Call& c, Count outer) const {
    const ColumnPlan plan = columns.plan(outer, c.length, c.stride, scan_columns->resident_blocks());
    const Count patches = plan.patches(outer);
    const Count blocks = c.segments.on_device() ? std::min(patches, scan_columns->resident_blocks()) : patches;
    const Count mailboxes = outer * plan.across * plan.chain_nodes * plan.node_stride;
    std::byte* scratch = nullptr;
    if (mailboxes > 0 || c.segments.on_device()) {
      scratch = queue.zeroed_scratch(kTicketBytes + mailboxes * mailbox_bytes(kMailBytes));
    }
    queue.launch(*scan_columns, blocks, c.in, c.out, c.n, c.op, c.segments, c.init, c.inits, c.exclusive, c.reverse,
                 plan, column_pacing, scratch);
  }

  // Whether each tile reads all the offsets, which spares the call a kernel and the marks in scratch. That takes a tile
  // one wait for L2 for every four segments a thread. A call whose tiles all run at once pays those waits only once.
  bool tiles_read_offsets(Count segments, const Tiling& tiling) const {
    constexpr Count kMostForEveryTile = 2048;
    constexpr Count kMostForOneWave = 8192;
    return segments <= (tiling.tiles <= scan_rows.resident_blocks() ? kMostForOneWave : kMostForEveryTile);
  }

  // Takes the marks for `n` items and the look-back's scratch in one piece, so that one memset zeroes them all. It
  // returns the look-back's part, which is null for a single tile.
  static std::byte* take_marks(Queue& queue, Count n, const Tiling& tiling, Marks& marks) {
    const Count look_back_bytes = round_up(tiling.scratch_bytes(), 128);
    const Count words_bytes = divide_up(n, 32) * Count{sizeof(MarkWord)};
    const Count open_bytes = ((n >> kStretchShift) / 32 + 1) * Count{sizeof(unsigned)};
    std::byte* const memory = queue.zeroed_scratch(look_back_bytes + words_bytes + open_bytes);
    if (memory == nullptr) return nullptr;  // The queue only measures.
    marks.words = reinterpret_cast<MarkWord*>(memory + look_back_bytes);
    marks.open = reinterpret_cast<unsigned*>(memory + look_back_bytes + words_bytes);
    return look_back_bytes > 0 ? memory : nullptr;
  }

  RowTuning rows;
  ColumnTuning columns;
  SmallTuning small;
  Kernel scan_rows;
  Pacing row_pacing;
  bool has_inits;
  std::optional<Kernel> scan_small;     // unless items are large
  std::optional<Kernel> mark_segments;  // with offsets
  std::optional<Kernel> scan_columns;   // with a stride
  Pacing column_pacing{};
};

}  // namespace
}  // namespace segment_scan

KILN_PLUGIN(segment_scan::SegmentedScan)
