// The parameters and launches of merge_sort. merge_sort.cuh explains the algorithm and its terms.
#include <optional>

#include "schedule.hpp"
#include "scratch.hpp"

namespace sorting {
namespace {

using namespace kiln;

struct MergeSort {
  static constexpr auto name = "merge_sort";
  static constexpr auto description =
      "Sorts keys by any comparison, and moves each key's value with it. The sort is stable: equal keys keep their "
      "order. It works in place.";
  static constexpr Help help[] = {
      {"keys_in", "The keys to sort."},
      {"keys_out", "Receives the sorted keys. It may be `keys_in`, or a discard."},
      {"n", "The number of keys."},
      {"op",
       "Says whether its first argument goes before its second. The built-in comparisons treat NaN as greater than "
       "every number. One that is no strict weak order gives some permutation of the input."},
      {"values_in", "A value for each key."},
      {"values_out", "Receives the values, in the order of the sorted keys. It may be `values_in`, or a discard."}};

  // Whether radix_sort can take the call, and is the faster for large inputs. It moves wide values in each of its
  // passes.
  static bool has_radix_sort(const Shapes& shapes) {
    const std::uint32_t bits = shapes["op"].rank_bits;
    return bits > 0 && bits <= 64 && shapes["keys_in"].item_size <= 16 && !Records(shapes).wide;
  }
  // From this many keys it is the faster if they are evenly spread, and about as fast if they are skewed.
  static Count fewest_for_radix_sort(const Shapes& shapes) {
    const std::uint32_t bits = shapes["op"].rank_bits;
    return bits <= 16 ? 0 : bits <= 32 ? 1 << 19 : 1 << 21;
  }
  // It is also the faster up to this many keys for each multiprocessor, which it sorts in one short kernel.
  static constexpr int kFewKeys = 64;

  static void describe(Recipe& recipe) {
    const Records records(recipe);
    const TileShape shape = TileTuning(recipe, records).shape();
    recipe.source("merge_sort.cuh");
    recipe.host_source("merge_sort_host.hpp");
    recipe.constant("rank_bits", recipe.arch() == 0 ? recipe["op"].rank_bits : 0);
    recipe.constant("wide_keys", records.wide_keys ? 1 : 0);
    recipe.constant("wide_values", records.wide_values ? 1 : 0);
    recipe.constant("move_tile_items", records.move_tile_items());
    recipe.constant("threads", shape.threads);
    recipe.constant("blocks", shape.blocks);
    recipe.constant("capacity", shape.capacity);
    recipe.constant("granule", shape.granule);
    recipe.constant("most_per_thread", shape.most_per_thread);
    recipe.constant("most_ways", shape.most_ways);
    if (has_radix_sort(recipe))
      recipe.child("radix", "radix_sort", {"keys_in", "keys_out", "n", "op", "values_in", "values_out"});
  }

  explicit MergeSort(Module& module)
      : records(module),
        shape(TileTuning(module, records).shape()),
        sort_tiles(module, "sort_tiles", shape.threads, merge_buffers_bytes(shape.capacity, records.moved_size())),
        cut_runs(module, "cut_runs", kCutThreads),
        merge_runs(module, "merge_runs", shape.threads, merge_buffers_bytes(shape.capacity, records.moved_size())),
        move_wide(module, "move_wide", kMoveThreads),
        gpu(gpu_of(module)),
        tiles_ahead(pacing_for(module, merge_runs, Count{shape.capacity} * records.moved_size()).tiles_ahead),
        plain_keys(module["keys_out"].contiguous != 0),
        plain_values(module["values_out"].contiguous != 0),
        fewest_for_radix(fewest_for_radix_sort(module)) {
    if (has_radix_sort(module)) radix.emplace(module, "radix");
  }

  void run(Queue& queue, Input<"keys_in", Extent<"n">> keys_in,
           Output<"keys_out", As<"keys_in">, Extent<"n">, InPlace<"keys_in">> keys_out, Size<"n", OnDevice> n,
           Ordering<"op", "keys_in"> op, Input<"values_in", Optional, Extent<"n">> values_in,
           Output<"values_out", Optional, As<"values_in">, Extent<"n">, InPlace<"values_in">> values_out) const {
    if (n == 0 && !n.on_device()) return;
    if (radix && (n >= fewest_for_radix || n <= kFewKeys * gpu.multiprocessors)) return queue.call(*radix);
    if (records.wide && n > UINT32_MAX)
      throw Error(KILN_ERROR_LIMIT, "the limit for records over 40 bytes is 2^32 - 1 of them");

    // With a count on the device, this is the schedule of its bound, and only sizes the scratch and the grids.
    const Schedule schedule(shape, gpu, n);
    const Room room = n.on_device() ? schedule.most_room() : schedule.room();
    const Workspace workspace = Scratch(queue, n, room)
                                    .lay_out(records, {.plain = plain_keys, .address = keys_out.address()},
                                             {.plain = plain_values, .address = values_out.address()}, n.on_device());
    const Stash& stash = workspace.stash;

    const auto move_wide_columns = [&](const void* order) {
      const Count tiles = sorting::divide_up(n, records.move_tile_items());
      queue.launch(move_wide, move_wide.grid(n, tiles), keys_in, keys_out, n, values_in, values_out, stash, order);
    };
    const auto launch_pass = [&](Count cut_blocks, Count merge_blocks, const WholePass& given, PlannedPass* planned) {
      queue.launch_dependent(cut_runs, cut_blocks, n, op, stash, given, planned);
      queue.launch_dependent(merge_runs, merge_blocks, keys_out, n, op, values_out, stash, given, planned, tiles_ahead);
    };

    if (records.wide) move_wide_columns(nullptr);  // This copies them to the stash.
    const TileSort tile_sort = schedule.tile_sort(workspace);
    const TicketedGrid grid(queue, sort_tiles, n, n.on_device() ? schedule.most_sorted_tiles() : tile_sort.tiles);
    queue.launch(sort_tiles, grid.blocks, keys_in, keys_out, n, op, values_in, values_out, workspace, tile_sort, gpu,
                 tiles_ahead, grid.tickets);
    for (int index = 0; index < room.passes; ++index) {
      if (n.on_device()) {
        const Count tiles = schedule.most_merged_tiles();
        PlannedPass* const planned = workspace.passes != nullptr ? workspace.passes + index : nullptr;
        launch_pass(smaller(tiles, cut_runs.resident_blocks()), smaller(tiles, merge_runs.resident_blocks()), {},
                    planned);
      } else {
        const WholePass pass = schedule.pass(index, workspace);
        launch_pass(pass.cut_blocks, pass.tiles, pass, nullptr);
      }
    }
    // The wide columns are gathered from the stash by the sorted indices.
    if (records.wide) move_wide_columns(records.wide_keys ? workspace.keys.last : workspace.values.last);
  }

  Gpu gpu_of(const Module& module) const {
    const auto multiprocessors = static_cast<int>(module.device().multiprocessors);
    const auto blocks = static_cast<int>(merge_runs.resident_blocks() / multiprocessors);
    return {.multiprocessors = multiprocessors, .blocks = std::max(blocks, shape.blocks)};
  }

  Records records;
  TileShape shape;
  Kernel sort_tiles;
  Kernel cut_runs;
  Kernel merge_runs;
  Kernel move_wide;
  Gpu gpu;
  int tiles_ahead;
  bool plain_keys;
  bool plain_values;
  std::optional<Child> radix;
  Count fewest_for_radix;
};

}  // namespace
}  // namespace sorting

KILN_PLUGIN(sorting::MergeSort)
