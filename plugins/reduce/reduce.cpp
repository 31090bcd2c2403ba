#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

// Beside its tile, a block keeps up to this much of its warps' totals in shared memory. Both must leave room for a
// second block.
constexpr int kTotalsBytes = 5 << 10;

struct Tuning {
  explicit Tuning(const Shapes& shapes)
      : item_size(shapes["in"].item_size),
        pack(shapes["in"].pack),
        threads(item_size <= 32                       ? 512
                : item_size <= 128 || item_size > 256 ? 128
                                                      : 64),
        rows(fold_rows(shapes["in"], threads, std::min(kFoldTileBytes, shared_per_block(shapes, 2) - kTotalsBytes))),
        step(Count{threads} * rows * pack) {}

  Count item_size;
  Count pack;
  int threads;
  int rows;
  Count step;  // the items that a block reads at once
  // Whether blocks count their arrivals. Mailboxes are quicker, until they are too large to zero quickly.
  bool counted = item_size > 24;
};

// Each block folds one range of the input. The last block also folds the blocks' totals, so there is a single launch.
struct Reduce {
  static constexpr auto name = "reduce";

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("reduce.cuh");
    recipe.host_source("reduce_host.hpp");
    recipe.constant("threads", tuning.threads);
    recipe.constant("rows", tuning.rows);
    recipe.constant("counted", tuning.counted ? 1 : 0);
  }

  explicit Reduce(Module& module) : tuning(module), kernel(module, "reduce", tuning.threads) {}

  void run(Queue& queue, Input<"in", As<"op">, Extent<"n">> in,
           Output<"out", As<"op">, Extent<"1">, InPlace<"init">> out, Size<"n"> n, Fold<"op"> op,
           Initial<"init", "op"> init) const {
    const Count steps = divide_up(n, tuning.step);
    const Count most_blocks = std::clamp<Count>(steps, 1, enough_blocks(steps));
    const Count block_items = std::max<Count>(divide_up(steps, most_blocks), 1) * tuning.step;
    const Count sharing = most_blocks > 1 ? most_blocks : 0;
    unsigned* const arrived = queue.zeroed_scratch<unsigned>(tuning.counted && sharing > 0 ? 1 : 0);
    std::byte* const totals = tuning.counted ? queue.scratch(sharing * tuning.item_size)
                                             : queue.zeroed_scratch(sharing * mailbox_bytes(tuning.item_size));
    queue.launch(kernel, std::max<Count>(divide_up(n, block_items), 1), in, out, n, op, init, block_items, arrived,
                 totals);
  }

  // Half the GPU's blocks are enough to keep memory busy, if that makes their mailboxes quick to zero. Items that come
  // one to a load take more shuffles, so a long input of those needs all.
  Count enough_blocks(Count steps) const {
    const Count resident = kernel.resident_blocks();
    if (tuning.counted || (tuning.pack == 1 && steps > 8 * resident)) return resident;
    return std::clamp(kQuicklyZeroed / mailbox_bytes(tuning.item_size), resident * 7 / 16, resident);
  }

  Tuning tuning;
  Kernel kernel;
};

}  // namespace

KILN_PLUGIN(Reduce)
