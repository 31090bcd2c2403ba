#include "tuning.hpp"

namespace {

using namespace kiln;
using namespace sorting;

// The two arrays between which one column goes back and forth. The last pass writes `last`, or the caller's
// output iterator if that is null.
struct Column {
  // What is written when `later` passes are still to come.
  void* written(int later) const { return later == 0 ? last : later % 2 == 0 ? even : odd; }

  void* last;
  void* even;
  void* odd;
};

struct MergeSort {
  static constexpr auto name = "merge_sort";
  static constexpr int kWideTileBytes = 16 << 10;

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("merge_sort.cuh");
    recipe.host_source("merge_sort_host.hpp");
    recipe.constant("wide_keys", tuning.wide_keys ? 1 : 0);
    recipe.constant("wide_values", tuning.wide_values ? 1 : 0);
    recipe.constant("wide_tile", wide_tile(tuning));
    recipe.constant("threads", tuning.threads);
    recipe.constant("blocks", tuning.blocks);
    recipe.constant("side", tuning.side);
    recipe.constant("run", tuning.run);
    recipe.constant("granule", tuning.granule);
  }

  static Count wide_tile(const Tuning& tuning) { return kWideTileBytes / std::max(tuning.key_size, tuning.value_size); }

  explicit MergeSort(Module& module)
      : tuning(module),
        sort_tiles(module, "sort_tiles", tuning.threads, tuning.shared_bytes),
        cut_runs(module, "cut_runs", kCutThreads),
        merge_runs(module, "merge_runs", tuning.threads, tuning.shared_bytes),
        move_wide(module, "move_wide"),
        tiles_ahead(pacing_for(module, merge_runs, tuning.tile_bytes()).tiles_ahead),
        plain_keys(module["keys_out"].contiguous != 0),
        plain_values(module["values_out"].contiguous != 0) {}

  void run(Queue& queue, Input<"keys_in", Extent<"n">> keys_in,
           Output<"keys_out", As<"keys_in">, Extent<"n">, InPlace<"keys_in">> keys_out, Size<"n"> n,
           Ordering<"op", "keys_in"> op, Input<"values_in", Optional, Extent<"n">> values_in,
           Output<"values_out", Optional, As<"values_in">, Extent<"n">, InPlace<"values_in">> values_out) const {
    if (n == 0) return;
    const bool wide = tuning.wide_keys || tuning.wide_values;
    if (wide && n > UINT32_MAX)
      throw Error(KILN_ERROR_LIMIT, "the limit for records over 40 bytes is 2^32 - 1 of them");
    const Schedule schedule(tuning, n, std::max<Count>(merge_runs.resident_blocks() / tuning.blocks, 1));
    const int passes = schedule.passes;
    const Memory memory = lay_out(queue, n, passes, keys_out.address(), values_out.address());
    const auto written = [&](int later) { return Arrays{memory.keys.written(later), memory.values.written(later)}; };
    const auto move = [&](const void* order) {
      queue.launch(move_wide, divide_up(n, wide_tile(tuning)), keys_in, keys_out, n, values_in, values_out,
                   memory.stash, order);
    };

    Count most_cuts = 0;
    for (int p = 0; p < passes; ++p)
      most_cuts = std::max(most_cuts, Count{schedule.pass(p).tiles} * schedule.pass(p).lanes);
    auto* const cuts = queue.scratch<Count>(most_cuts);
    auto* const broken = queue.scratch<int>(passes > 0 ? kMostPasses : 0);

    if (wide) move(nullptr);
    queue.launch(sort_tiles, schedule.tiles, keys_in, keys_out, n, op, values_in, values_out, memory.stash,
                 schedule.run, written(passes), broken, tiles_ahead);
    for (int p = 0; p < passes; ++p) {
      Pass pass = schedule.pass(p);
      pass.cuts = cuts;
      pass.broken = broken + p;
      const Arrays from = written(passes - p);
      queue.launch_dependent(cut_runs, divide_up(pass.tiles, pass.teams - 1), op, memory.stash, pass, from);
      queue.launch_dependent(merge_runs, pass.tiles, keys_out, op, values_out, memory.stash, pass, from,
                             written(passes - p - 1), tiles_ahead);
    }
    if (wide) move(tuning.wide_keys ? memory.keys.last : memory.values.last);
  }

  struct Memory {
    Stash stash;
    Column keys;
    Column values;
  };

  // A plain output serves as one of its column's two arrays, so scratch is about the size of the data.
  Memory lay_out(Queue& queue, Count n, int passes, void* keys_out, void* values_out) const {
    Memory memory{{queue.scratch(tuning.wide_keys ? n * tuning.key_size : 0),
                   queue.scratch(tuning.wide_values ? n * tuning.value_size : 0)},
                  {},
                  {}};
    // Indices end in scratch. Until the end, the output of a stashed column is free to be their other array.
    const auto indices = [&](bool plain, void* output) {
      void* const order = queue.scratch(n * kIndexSize);
      void* const aligned = reinterpret_cast<void*>(divide_up(reinterpret_cast<Count>(output), 16) * 16);
      return Column{order, order, plain ? aligned : queue.scratch(passes >= 1 ? n * kIndexSize : 0)};
    };
    const auto moved = [&](bool plain, void* output, Count item_size) {
      void* const spare = queue.scratch(passes >= 1 ? n * item_size : 0);
      return plain ? Column{output, output, spare}
                   : Column{nullptr, queue.scratch(passes >= 2 ? n * item_size : 0), spare};
    };
    memory.keys = tuning.wide_keys ? indices(plain_keys, keys_out) : moved(plain_keys, keys_out, tuning.key_size);
    if (tuning.moved_value > 0) {
      memory.values =
          tuning.wide_values ? indices(plain_values, values_out) : moved(plain_values, values_out, tuning.value_size);
    }
    return memory;
  }

  Tuning tuning;
  Kernel sort_tiles;
  Kernel cut_runs;
  Kernel merge_runs;
  Kernel move_wide;
  int tiles_ahead;
  bool plain_keys;
  bool plain_values;
};

}  // namespace

KILN_PLUGIN(MergeSort)
