// The parameters and launches of segmented_sort. segmented_sort.cuh explains the algorithm and its terms.
#include <kiln/sdk/segments.hpp>
#include <optional>

#include "needs.hpp"

namespace segment_sort {
namespace {

using namespace kiln;

struct SegmentedSort {
  static constexpr auto name = "segmented_sort";
  static constexpr auto description =
      "Sorts the keys of each segment by any comparison, and moves each key's value with it. The sort is stable, and "
      "works in place. Give the segments either as the offsets `begin` and `end`, or as one `length` for all of them, "
      "perhaps with a `stride`. Where an item lies in no segment, the outputs are left alone.";
  static constexpr Help help[] = {
      {"keys_in", "The keys to sort."},
      {"keys_out", "Receives the sorted keys. It may be `keys_in`, or a discard."},
      {"n", "The number of keys. Every segment lies within them."},
      {"op",
       "Says whether its first argument goes before its second. The built-in comparisons treat NaN as greater than "
       "every number. Where it is no strict weak order, a segment gets some permutation of its items."},
      {"values_in", "A value for each key."},
      {"values_out", "Receives the values, in the order of the sorted keys. It may be `values_in`, or a discard."},
      {"segments", "The number of segments."},
      {"begin",
       "The index of each segment's first item. Segments may leave gaps and come in any order, but not overlap."},
      {"end", "The index just past each segment's last item. A segment is empty unless this is above its `begin`."},
      {"length", "The number of items in every segment, in place of offsets. Segments then lie end to end."},
      {"stride",
       "With `length`, it takes the items as an array of shape [`segments` / `stride`, `length`, `stride`] and sorts "
       "along the middle axis. It must divide `segments`."}};

  using KeysIn = Input<"keys_in", Extent<"n">>;
  using KeysOut = Output<"keys_out", As<"keys_in">, Extent<"n">, InPlace<"keys_in">>;
  using N = Size<"n", OnDevice>;
  using Op = Ordering<"op", "keys_in">;
  using ValuesIn = Input<"values_in", Optional, Extent<"n">>;
  using ValuesOut = Output<"values_out", Optional, As<"values_in">, Extent<"n">, InPlace<"values_in">>;
  using Segments = Size<"segments", OnDevice>;
  using Begin = Input<"begin", As<"int64">, Integers, Optional, Extent<"segments">>;
  using End = Input<"end", As<"int64">, Integers, Optional, Extent<"segments">>;
  using Length = Size<"length", Optional>;
  using Stride = Size<"stride", Optional>;

  // Lists and tiles are numbered in 32 bits.
  static constexpr Count kMostItems = Count{1} << 38;

  // A block of cut_long finds one cut more than it keeps.
  static constexpr Count kFewestCutsPerBlock = 2;

  static void describe(Recipe& recipe) {
    check_segment_parameters(recipe);
    recipe.source("segmented_sort.cuh");
    recipe.host_source("segmented_sort_host.hpp");
    recipe.constant("columns", recipe["stride"].present != 0 ? 1 : 0);
    recipe.constant("rank_bits", recipe["op"].rank_bits);
    if (recipe.arch() == 0) return;

    const Tuning tuning(recipe);
    recipe.constant("wide_keys", tuning.records.wide_keys ? 1 : 0);
    recipe.constant("wide_values", tuning.records.wide_values ? 1 : 0);
    recipe.constant("move_tile_items", tuning.records.move_tile_items());
    recipe.constant("patch_records", tuning.patch_records());
    recipe.constant("threads", tuning.shape.threads);
    recipe.constant("blocks", tuning.shape.blocks);
    recipe.constant("capacity", tuning.shape.capacity);
    recipe.constant("granule", tuning.shape.granule);
    recipe.constant("most_ways", tuning.shape.most_ways);
    recipe.constant("piece", tuning.piece);
    recipe.constant("tags", tuning.tags);
    recipe.constant("short_share", tuning.short_share);
    recipe.constant("short_blocks", tuning.short_blocks);
  }

  static void check(KeysIn, KeysOut, N n, Op, ValuesIn, ValuesOut, Segments segments, Begin, End, Length length,
                    Stride stride) {
    check_segment_sizes(n, segments, length, stride);
    if (n > kMostItems) throw Error(KILN_ERROR_LIMIT, "parameter 'n': the limit is 2^38 items");
  }

  explicit SegmentedSort(Module& module)
      : tuning(module),
        sort_short(module, "sort_short", kShortThreads, tuning.short_bytes()),
        sort_listed(module, "sort_listed", tuning.shape.threads, tuning.tile_bytes()),
        cut_long(module, "cut_long", kCutThreads),
        merge_long(module, "merge_long", tuning.shape.threads, tuning.tile_bytes()),
        tiles_ahead(pacing_for(module, merge_long, tuning.tile_bytes() / 2).tiles_ahead),
        plain_keys(module["keys_out"].contiguous != 0),
        plain_values(module["values_out"].contiguous != 0),
        stashes_gaps((!tuning.records.wide_keys || module["keys_in"].contiguous != 0) &&
                     (!tuning.records.wide_values || module["values_in"].contiguous != 0)) {
    if (tuning.records.wide) move_wide.emplace(module, "move_wide", kMoveThreads);
    if (module["stride"].present != 0) transpose.emplace(module, "transpose", kMoveThreads, tuning.patch_bytes());
  }

  void run(Queue& queue, KeysIn keys_in, KeysOut keys_out, N n, Op op, ValuesIn values_in, ValuesOut values_out,
           Segments segments, Begin begin, End end, Length length, Stride stride) const {
    // A count on the device gets a kernel even if its bound is 0, because a count over the bound is a fault.
    if ((segments == 0 || length == 0) && !segments.on_device() && !n.on_device()) return;
    const Records& records = tuning.records;
    if (records.wide && n > UINT32_MAX) {
      throw Error(KILN_ERROR_LIMIT, "the limit for records over 40 bytes is 2^32 - 1 of them");
    }

    // An optional Size that was not given is negative.
    const bool equal_lengths = length >= 0;
    const Axis axis{.length = length, .stride = std::max<Count>(stride, 1)};
    const Needs needs(tuning, std::min(sort_listed.resident_blocks(), merge_long.resident_blocks()),
                      {.n = n,
                       .segments = segments,
                       .longest = equal_lengths ? std::min<Count>(length, n) : n,
                       .equal_lengths = equal_lengths,
                       .stride = axis.stride});
    const Workspace workspace = make_workspace(queue, needs, n, plain_keys ? keys_out.address() : nullptr,
                                               plain_values ? values_out.address() : nullptr);
    const Lists lists = needs.make_lists(queue);

    const auto launch_wide = [&](WideStep step) {
      const Count grid = step == WideStep::mark ? move_wide->resident_blocks()
                                                : move_wide->grid(n, ceil_div(n, records.move_tile_items()));
      queue.launch(*move_wide, grid, keys_in, keys_out, n, values_in, values_out, segments, begin, end, axis, workspace,
                   step);
    };
    const auto launch_transpose = [&](bool sorted) {
      const Patches patches(axis, tuning.patch_records());
      // The bound of a count on the device may be more segments than the items can hold.
      const Count most = patches.count(std::min<Count>(segments, n / length), axis);
      queue.launch(*transpose, transpose->grid(segments, most), keys_in, keys_out, n, values_in, values_out, segments,
                   axis, patches, workspace, sorted);
    };
    const auto launch_short = [&] {
      const int warps = static_cast<int>(sort_short.resident_blocks()) * kShortThreads / 32;
      const int batch = segments_per_warp(segments, n, warps, tuning.longest_short());
      const Count wanted = std::clamp<Count>(ceil_div(segments, Count{batch} * kShortThreads / 32), 1, INT32_MAX);
      queue.launch(sort_short, sort_short.grid(segments, wanted), keys_in, keys_out, n, op, values_in, values_out,
                   segments, begin, end, axis, lists, workspace, batch, warps);
    };

    if (records.wide && !stashes_gaps) {
      queue.zero(workspace.order, n);
      launch_wide(WideStep::mark);
    }
    if (records.wide) launch_wide(stashes_gaps ? WideStep::stash_all : WideStep::stash_marked);
    if (needs.transposes()) launch_transpose(/*sorted=*/false);

    const Route route = needs.route();
    if (route == Route::all_short || route == Route::listed) launch_short();
    if (route == Route::listed) {
      queue.launch_dependent(sort_listed, needs.listed_grid(), keys_in, keys_out, n, op, values_in, values_out,
                             segments, begin, end, axis, lists, workspace, kListed);
    } else if (route != Route::all_short) {
      queue.launch(sort_listed, needs.listed_grid(), keys_in, keys_out, n, op, values_in, values_out, segments, begin,
                   end, axis, lists, workspace, needs.sole_class());
    }
    const Count tiles = needs.most_long_tiles();
    for (int pass = 0; pass < needs.passes(); ++pass) {
      queue.launch_dependent(cut_long, grid_for(cut_long, ceil_div(tiles, kFewestCutsPerBlock)), op, lists, workspace,
                             pass);
      queue.launch_dependent(merge_long, grid_for(merge_long, tiles), keys_out, op, values_out, lists, workspace, pass,
                             tiles_ahead);
    }

    if (needs.transposes()) launch_transpose(/*sorted=*/true);
    if (records.wide) launch_wide(WideStep::gather);
  }

  // The grid of a kernel whose blocks loop over their work, and of which at most `most` have any.
  static Count grid_for(const Kernel& kernel, Count most) {
    return std::clamp<Count>(most, 1, kernel.resident_blocks());
  }

  // `keys` and `values` are the outputs' addresses, or null for those that are no plain arrays.
  Workspace make_workspace(Queue& queue, const Needs& needs, Count n, void* keys, void* values) const {
    const Records& records = tuning.records;
    const auto array_if = [&](bool needed, int item_size) -> void* {
      return queue.scratch(needed ? n * item_size : 0);
    };
    // A plain output serves as one of the two arrays that its column goes back and forth between, and so does a
    // transposed copy. Any other output can only be written, and only once.
    const auto ping_pong = [&](bool plain, void* output, int item_size) -> PingPong {
      void* const spare = array_if(needs.passes() >= 1, item_size);
      if (needs.transposes()) output = array_if(true, item_size);
      if (plain || needs.transposes()) return {.last = output, .even = output, .odd = spare};
      return {.last = nullptr, .even = array_if(needs.passes() >= 2, item_size), .odd = spare};
    };
    Workspace workspace{};
    workspace.stash = {.keys = array_if(records.wide_keys, records.key_size),
                       .values = array_if(records.wide_values, records.value_size)};
    workspace.order = queue.scratch<unsigned>(records.wide ? n : 0);
    workspace.keys = records.wide_keys ? ping_pong(true, workspace.order, kIndexSize)
                                       : ping_pong(plain_keys, keys, records.key_size);
    if (records.moved_value_size() > 0) {
      workspace.values = records.wide_values ? ping_pong(true, workspace.order, kIndexSize)
                                             : ping_pong(plain_values, values, records.value_size);
    }
    if (needs.transposes()) workspace.transposed = workspace.written(0);
    workspace.cuts = queue.scratch<Count>(needs.most_long_tiles() * tuning.shape.most_ways);
    return workspace;
  }

  Tuning tuning;
  Kernel sort_short;
  Kernel sort_listed;
  Kernel cut_long;
  Kernel merge_long;
  // Loading a kernel takes time, so these two are loaded only if the plan can need them.
  std::optional<Kernel> move_wide;
  std::optional<Kernel> transpose;
  int tiles_ahead;
  bool plain_keys;
  bool plain_values;
  bool stashes_gaps;  // whether the wide inputs are plain arrays, which it does no harm to read between segments
};

}  // namespace
}  // namespace segment_sort

KILN_PLUGIN(segment_sort::SegmentedSort)
