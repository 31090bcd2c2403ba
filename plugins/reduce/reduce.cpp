// The parameters and the launch of reduce. reduce.cuh explains the algorithm.
#include <kiln/sdk.hpp>

#include "shares.hpp"
#include "tuning.hpp"

namespace {

using namespace kiln;
using reduction::Shares;
using reduction::Tuning;

struct Reduce {
  static constexpr auto name = "reduce";
  static constexpr auto description =
      "Folds the items of `in` into one with `op`, from left to right and starting from `init`. With no items and no "
      "initial value, it writes nothing.";
  static constexpr Help help[] = {
      {"in", "The items to fold."},
      {"out", "Receives the result, which is one item."},
      {"n", "The number of items."},
      {"op", "An associative operator on two items. It need not commute, and needs no identity."},
      {"init", "The value that the fold starts from. It may lie in the same memory as `out`."}};

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("reduce.cuh");
    recipe.host_source("reduce_host.hpp");
    recipe.constant("threads", tuning.threads);
    recipe.constant("rows", tuning.rows);
    recipe.constant("mailboxes", tuning.mailboxes ? 1 : 0);
  }

  explicit Reduce(Module& module) : tuning(module), kernel(module, "reduce", tuning.threads) {}

  void run(Queue& queue, Input<"in", As<"op">, Extent<"n">> in,
           Output<"out", As<"op">, Extent<"1">, InPlace<"init">> out, Size<"n", OnDevice, AnyOrder> n, Fold<"op"> op,
           Initial<"init", "op"> init) const {
    const Count most_blocks =
        std::min(divide_up(n, tuning.tile_items), tuning.most_blocks(n, kernel.resident_blocks()));
    const Shares shares = reduction::share_out(n, tuning.tile_items, std::max<Count>(most_blocks, 1));

    // Scratch is sized by `most_blocks`, which unlike `shares.blocks` never falls as `n` grows. So what is allocated
    // for the largest input serves the others. A single block needs none.
    const Count slots = most_blocks > 1 ? most_blocks : 0;
    unsigned* const arrived = queue.zeroed_scratch<unsigned>(!tuning.mailboxes && slots > 0 ? 1 : 0);
    std::byte* const totals = tuning.mailboxes ? queue.zeroed_scratch(slots * mailbox_bytes(tuning.item_size))
                                               : queue.scratch(slots * tuning.item_size);
    queue.launch(kernel, shares.blocks, in, out, n, op, init, shares.items, arrived, totals);
  }

  Tuning tuning;
  Kernel kernel;
};

}  // namespace

KILN_PLUGIN(Reduce)
