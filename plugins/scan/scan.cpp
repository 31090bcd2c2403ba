#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

// A tile fills a block's share of shared memory. Each thread's strip of it is an odd number of packs, which avoids bank
// conflicts. scan.cuh explains the algorithm.
struct Tuning {
  explicit Tuning(const Shapes& shapes) : item_size(shapes["in"].item_size), pack(shapes["in"].pack) {
    // Larger items get fewer threads, which leaves each more registers. The look-back shuffles one total for each
    // thread, which is costly for such items. So staging them pays only if each thread's strip has several packs.
    const bool small_items = item_size <= 32;
    threads = small_items ? 256 : 128;
    const int fewest_packs = small_items ? 1 : 3;
    // Blocks share a multiprocessor so that while one waits for its predecessors, the others load and store. Before
    // sm_80 there is shared memory for only two useful tiles.
    blocks = shapes.arch() >= 80 && item_size <= 64 ? 3 : 2;

    // The look-back keeps an item in shared memory for each of up to 8 warps, and for each of its tree's 7 levels.
    constexpr Count kItemsBesideTile = 16;
    const Count tile_bytes = shared_per_block(shapes, blocks) - kItemsBesideTile * item_size;
    const auto packs_that_fit = [&] { return odd_up_to(tile_bytes / (threads * pack * item_size)); };
    while (pack > 1 && packs_that_fit() < fewest_packs) pack /= 2;

    constexpr Count kLargestInRegisters = 256;
    constexpr int kUnstagedPacks = 3;  // the longest strip, where threads read straight from the input
    staged = item_size <= kLargestInRegisters && packs_that_fit() >= fewest_packs;
    most_packs = staged ? packs_that_fit() : kUnstagedPacks;
    // One more pack leaves room for the tile to be misaligned as the input is.
    shared_bytes = staged ? static_cast<int>((most_packs * threads + 1) * pack * item_size) : 0;
  }

  Count item_size;
  Count pack;  // the items that a thread reads from the tile at once
  int threads;
  int blocks;      // on a multiprocessor
  bool staged;     // whether a tile lies in shared memory
  int most_packs;  // for each thread
  int shared_bytes;
};

struct Scan {
  static constexpr auto name = "scan";
  static constexpr auto description = "Computes the running fold of the items, such as their prefix sums.";
  static constexpr Help help[] = {
      {"in", "The items to scan."},
      {"out", "Gets the fold of the items up to each place. It may be `in`."},
      {"n", "The number of items."},
      {"op", "An associative operator on two items. It need not commute."},
      {"init", "A value that is folded in before the first item."},
      {"exclusive",
       "Whether each result leaves out the item at its own place. With no `init`, the first item of `out` is then left "
       "as it is."},
  };

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("scan.cuh");
    recipe.host_source("scan_host.hpp");
    recipe.constant("threads", tuning.threads);
    recipe.constant("blocks", tuning.blocks);
    recipe.constant("pack", tuning.pack);
    recipe.constant("staged", tuning.staged ? 1 : 0);
  }

  explicit Scan(Module& module)
      : tuning(module),
        kernel(module, "scan", tuning.threads, tuning.shared_bytes),
        pacing(pacing_for(module, kernel, tuning.shared_bytes)) {}

  void run(Queue& queue, Input<"in", As<"op">, Extent<"n">> in, Output<"out", As<"op">, Extent<"n">, InPlace<"in">> out,
           Size<"n", OnDevice> n, Fold<"op"> op, Initial<"init", "op"> init, Flag<"exclusive"> exclusive) const {
    const Tiling tiling(n, tuning.threads * tuning.pack, tuning.most_packs, kernel, tuning.item_size);
    queue.launch(kernel, tiling.blocks(), in, out, n, op, init, exclusive, tiling.plan(), pacing,
                 tiling.look_back_scratch(queue));
  }

  Tuning tuning;
  Kernel kernel;
  Pacing pacing;
};

}  // namespace

KILN_PLUGIN(Scan)
