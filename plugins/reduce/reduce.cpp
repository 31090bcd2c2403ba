#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Tuning {
  explicit Tuning(const Shapes& shapes)
      : item_size(shapes["in"].item_size),
        threads(item_size <= 64 ? 512 : 128),
        packs(packs_per_lane(shapes["in"])),
        warp_step(Count{32} * packs * shapes["in"].pack) {}

  std::size_t item_size;
  int threads;
  int packs;        // that a lane takes at each step
  Count warp_step;  // items
};

// Each warp folds one range of the input. The last block folds the blocks' totals, so there is a single launch.
struct Reduce {
  static constexpr auto name = "reduce";

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("reduce.cuh");
    recipe.host_source("reduce_host.hpp");
    recipe.constant("threads", tuning.threads);
    recipe.constant("packs", tuning.packs);
  }

  explicit Reduce(Module& module) : tuning(module), kernel(module, "reduce", tuning.threads) {}

  void run(Queue& queue, Input<"in", As<"op">, Extent<"n">> in,
           Output<"out", As<"op">, Extent<"1">, InPlace<"init">> out, Size<"n"> n, Fold<"op"> op,
           Initial<"init", "op"> init) const {
    constexpr Count kStepsAlone = 2;  // One block takes this many sooner than several blocks could meet.
    const Count block_steps = divide_up(n, tuning.warp_step * (tuning.threads / 32));
    const Count most_blocks = block_steps <= kStepsAlone ? 1 : std::min(block_steps, kernel.resident_blocks());
    const Count steps = std::max<Count>(divide_up(block_steps, most_blocks), 1);
    const Count blocks = std::max<Count>(divide_up(block_steps, steps), 1);
    auto* totals =
        queue.zeroed_scratch<std::uint64_t>(most_blocks > 1 ? most_blocks * mailbox_words(tuning.item_size) : 0);
    queue.launch(kernel, blocks, in, out, n, op, init, steps * tuning.warp_step, totals);
  }

  Tuning tuning;
  Kernel kernel;
};

}  // namespace

KILN_PLUGIN(Reduce)
