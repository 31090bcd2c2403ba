#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Tuning {
  explicit Tuning(const Shapes& shapes)
      : item_size(shapes["in"].item_size),
        pack(shapes["in"].pack),
        threads(item_size <= 64 ? 512 : 128),
        rows(fold_rows(shapes["in"])),
        step(Count{threads} * rows * pack) {}

  std::size_t item_size;
  Count pack;
  int threads;
  int rows;
  Count step;  // the items that a block reads at once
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
  }

  explicit Reduce(Module& module) : tuning(module), kernel(module, "reduce", tuning.threads) {}

  void run(Queue& queue, Input<"in", As<"op">, Extent<"n">> in,
           Output<"out", As<"op">, Extent<"1">, InPlace<"init">> out, Size<"n"> n, Fold<"op"> op,
           Initial<"init", "op"> init) const {
    const Count steps = divide_up(n, tuning.step);
    const Count box = mailbox_bytes(tuning.item_size);
    // Half the GPU's blocks are enough to keep memory busy, if that makes their mailboxes quick to zero. Items that
    // come one to a load take more shuffles, so a long input of those needs all.
    const Count resident = kernel.resident_blocks();
    const Count fewest = tuning.pack == 1 && steps > 8 * resident ? resident : resident * 7 / 16;
    const Count enough = std::clamp(kQuicklyZeroed / box, fewest, resident);
    const Count most_blocks = std::clamp<Count>(steps, 1, enough);
    const Count block_items = std::max<Count>(divide_up(steps, most_blocks), 1) * tuning.step;
    std::byte* totals = queue.zeroed_scratch(most_blocks > 1 ? most_blocks * box : 0);
    queue.launch(kernel, std::max<Count>(divide_up(n, block_items), 1), in, out, n, op, init, block_items, totals);
  }

  Tuning tuning;
  Kernel kernel;
};

}  // namespace

KILN_PLUGIN(Reduce)
