#include <kiln/sdk.hpp>

#include "layout.hpp"

namespace {

using namespace kiln;
using namespace kiln::expansion;

// How a block's shared memory is divided. expand.cuh explains the algorithm.
struct Tuning {
  explicit Tuning(const Shapes& shapes)
      : count_size(shapes["counts"].item_size),
        in_size(shapes["in"].item_size),
        out_size(shapes["out"].item_size),
        threads(std::min(CompactTiles::threads(std::max(in_size, out_size)), kMostThreads)),
        blocks(shapes.shared_limit() >= kLargeSharedBytes ? 4 : CompactTiles::blocks(shapes)),
        shared_bytes(shared_per_block(shapes, blocks)),
        holds_items(in_size <= kLargestHeld),
        stages_results(16 % out_size != 0) {
    // One block writes this much in a few microseconds, which is as long as the others should have to wait for it.
    constexpr int kWindowBytes = 256 << 10;
    const int most_heads = shared_bytes / 6 / selection_bytes(32) * 32;  // They get up to a sixth of the room.
    const int window = std::min({kWindowBytes / out_size, kMostSelected, most_heads});
    const int heads_bytes = CompactLayout::aligned(selection_bytes(window));

    // Results get a third of the room, and 16 bytes more so that they can be misaligned as the output is.
    const int staged = stages_results ? shared_bytes / 3 / out_size : 0;
    const int results_bytes = staged * out_size + 16;

    // The rest is for the tile, in which each thread has an odd number of items.
    const int held_size = holds_items ? in_size : 0;
    const int item_bytes = count_size + static_cast<int>(sizeof(Source)) + held_size;
    longest_strip = odd_up_to((shared_bytes - heads_bytes - results_bytes) / (item_bytes * threads));
    const int items = longest_strip * threads;
    loaded_bytes = items * (count_size + held_size);
    layout = {.sources = items * count_size,
              .items = items * (item_bytes - held_size),
              .heads = items * item_bytes,
              .results = items * item_bytes + heads_bytes,
              .window = window,
              .staged = staged};
  }

  // Larger items would leave room for too few in a tile, so each copy reads its item from global memory.
  static constexpr int kLargestHeld = 32;
  // A tile passes many barriers. On an H200, four blocks of 256 threads are up to a tenth faster than three of 384.
  static constexpr int kMostThreads = 256;
  static constexpr int kLargeSharedBytes = 160 << 10;  // which has room for a fourth block

  int count_size;
  int in_size;
  int out_size;
  int threads;
  int blocks;  // on a multiprocessor
  int shared_bytes;
  bool holds_items;     // whether a tile's items lie in shared memory
  bool stages_results;  // whether results leave through shared memory, because they do not pack into 16-byte words
  int longest_strip;
  int loaded_bytes;  // of a full tile
  Layout layout{};
};

struct Expand {
  static constexpr auto name = "expand";
  static constexpr auto description =
      "Writes `counts[i]` copies of each item `in[i]`, in order. Each copy is what an operator makes of the item and "
      "the copy's rank, which runs from 0 for each item.";
  static constexpr Help help[] = {
      {"in", "The items."},
      {"counts", "How many copies each item gets. A negative count is a fault."},
      {"out", "Gets the copies. Its items after those are left alone."},
      {"count_out", "Gets the number of copies, which is the sum of the counts."},
      {"n", "The number of items in `in`."},
      {"capacity", "The number of items that `out` has room for. More copies than that are a fault."},
      {"op", "Makes a copy from an item and its rank, an int64. The C++ expression 'a' gives the item itself."},
  };

  static void describe(Recipe& recipe) {
    recipe.host_source("expand_host.hpp");
    recipe.source("expand.cuh");
    if (recipe.arch() == 0) return;
    const Tuning tuning(recipe);
    recipe.constant("threads", tuning.threads);
    recipe.constant("blocks", tuning.blocks);
    recipe.constant("holds_items", tuning.holds_items ? 1 : 0);
    recipe.constant("stages_results", tuning.stages_results ? 1 : 0);
  }

  explicit Expand(Module& module)
      : tuning(module),
        expand_tiles(module, "expand_tiles", tuning.threads, tuning.shared_bytes),
        expand_deferred(module, "expand_deferred", tuning.threads, tuning.shared_bytes),
        pacing(pacing_for(module, expand_tiles, tuning.loaded_bytes)) {}

  void run(Queue& queue, Input<"in", Extent<"n">> in, Input<"counts", Integers, Typed, Extent<"n">> counts,
           Output<"out", Extent<"capacity">> out, CountOutput<"count_out"> count_out, Size<"n", OnDevice> n,
           Size<"capacity"> capacity, Function<"op", "out", "in", "int64"> op) const {
    const Tiling tiling(n, tuning.threads, tuning.longest_strip, expand_tiles, sizeof(Totals));
    const bool may_defer = capacity > tuning.layout.window;
    Records records{};
    if (may_defer) {
      // A smaller count may have more tiles than this one, but then no more than the GPU holds at once.
      records = {.summary = queue.scratch<Summary>(1),
                 .tiles = queue.scratch<TileRecord>(std::max(tiling.tiles, expand_tiles.resident_blocks()))};
    }
    // There is always a block, to write the total.
    queue.launch(expand_tiles, std::max<Count>(tiling.blocks(), 1), in, counts, out, count_out, n, capacity, op,
                 tuning.layout, records, tiling.plan(), pacing, tiling.look_back_scratch(queue));
    if (!may_defer) return;

    // With less to write than this, a block would spend most of its time on loading the tile.
    constexpr int kLeastShareBytes = 16 << 10;
    const int least_share = kLeastShareBytes / tuning.out_size;
    const Count blocks = std::min(divide_up(capacity, least_share), expand_deferred.resident_blocks());
    queue.launch_dependent(expand_deferred, blocks, in, counts, out, capacity, op, tuning.layout, records, least_share);
  }

  Tuning tuning;
  Kernel expand_tiles;
  Kernel expand_deferred;
  Pacing pacing;
};

}  // namespace

KILN_PLUGIN(Expand)
