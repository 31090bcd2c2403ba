#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Select {
  static constexpr auto name = "select";
  static constexpr auto description = "Copies the items for which a predicate or a mask holds, in order.";
  static constexpr Help help[] = {
      {"in", "The items to choose from."},
      {"out", "Gets the kept items. If its length is known, it needs room only for those. It may be `in`."},
      {"count_out", "Gets the number of kept items."},
      {"n", "The number of items in `in`."},
      {"op", "Says whether to keep an item. Give either this or `mask`."},
      {"mask", "For each item, a bool or a number that says whether to keep it. Give either this or `op`."},
  };

  static void describe(Recipe& recipe) {
    if (recipe["op"].present == recipe["mask"].present) {
      throw Error(KILN_ERROR_ARGUMENT, "it needs either 'op' or 'mask', and not both");
    }
    recipe.source("select.cuh");
    recipe.host_source("select_host.hpp");
    recipe.constant("blocks", CompactTiles::blocks(recipe));
    recipe.constant("threads", CompactTiles::threads(recipe["in"].item_size));
  }

  explicit Select(Module& module)
      : shared_bytes(shared_per_block(module, CompactTiles::blocks(module))),
        kernel(module, "select_items", CompactTiles::threads(module["in"].item_size), shared_bytes),
        pacing(pacing_for(module, kernel, shared_bytes)),
        tiles(shared_bytes, module["in"].item_size, module["mask"].present != 0 ? sizeof(bool) : 0) {}

  void run(Queue& queue, Input<"in", Extent<"n">> in, Output<"out", As<"in">, AtMost<"n">, InPlace<"in">> out,
           CountOutput<"count_out"> count_out, Size<"n", OnDevice> n, OptionalPredicate<"op", "in"> op,
           Input<"mask", Optional, As<"bool">, Extent<"n">> mask) const {
    const Tiling tiling = tiles.tiling(n, kernel);
    queue.launch(kernel, tiling.blocks(), in, out, count_out, n, op, mask, tiles.layout(tiling), tiling.plan(), pacing,
                 tiling.look_back_scratch(queue));
  }

  int shared_bytes;
  Kernel kernel;
  Pacing pacing;
  CompactTiles tiles;
};

}  // namespace

KILN_PLUGIN(Select)
