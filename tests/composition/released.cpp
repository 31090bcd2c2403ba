// A plugin as its author wrote it for Kiln 0.1.0. It must go on compiling and running, so it is never updated.
#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Select {
  static constexpr auto name = "released.select";

  static void describe(Recipe& recipe) {
    recipe.source("released.cuh");
    recipe.constant("blocks", CompactTiles::blocks(recipe));
    recipe.host_source("released_host.hpp");
    recipe.constant("threads", CompactTiles::threads(recipe["in"].item_size));
  }

  explicit Select(Module& module)
      : shared_bytes(shared_per_block(module, CompactTiles::blocks(module))),
        kernel(module, "select_items", CompactTiles::threads(module["in"].item_size), shared_bytes),
        tiles(shared_bytes, module["in"].item_size, 0) {}

  void run(Queue& queue, Input<"in", Extent<"n">> in, Output<"out", As<"in">, Extent<"n">, InPlace<"in">> out,
           Output<"count_out", As<"int64">, Integers, Extent<"1">> count_out, Size<"n"> n,
           Predicate<"op", "in"> op) const {
    const Tiling tiling = tiles.tiling(n, kernel);
    queue.launch(kernel, tiling.tiles, in, out, count_out, n, op, tiles.layout(tiling),
                 tiling.look_back_scratch(queue));
  }

  int shared_bytes;
  Kernel kernel;
  CompactTiles tiles;
};

}  // namespace

KILN_PLUGIN(Select)
