#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Unique {
  static constexpr auto name = "unique";

  static void describe(Recipe& recipe) {
    recipe.source("unique.cuh");
    recipe.constant("blocks", CompactTiles::blocks(recipe));
    recipe.host_source("unique_host.hpp");
    recipe.constant("threads", CompactTiles::threads(recipe["keys_in"].item_size));
  }

  explicit Unique(Module& module)
      : shared_bytes(shared_per_block(module, CompactTiles::blocks(module))),
        kernel(module, "unique", CompactTiles::threads(module["keys_in"].item_size), shared_bytes),
        pacing(pacing_for(module, kernel, shared_bytes)),
        keys_alone(shared_bytes, module["keys_in"].item_size, 0),
        with_values(shared_bytes, module["keys_in"].item_size, module["values_in"].item_size),
        has_values(module["values_in"].present != 0),
        plain_values(module["values_in"].contiguous != 0 && module["values_out"].contiguous != 0) {
    // Values pass through L2 too, which leaves this share of the usual room for prefetched keys.
    constexpr double kShareForKeys = 0.4;
    if (has_values) pacing.tiles_ahead = std::max(static_cast<int>(kShareForKeys * pacing.tiles_ahead), 1);
  }

  // A tile reads the key before it, which another tile may have rewritten by then. So keys in place must be unchanged.
  void run(Queue& queue, Input<"keys_in", Extent<"n">> keys_in,
           Output<"keys_out", As<"keys_in">, Extent<"n">, InPlace<"keys_in">, UnchangedInPlace> keys_out,
           CountOutput<"count_out"> count_out, Size<"n"> n, Predicate<"op", "keys_in", "keys_in"> op,
           Input<"values_in", Optional, Extent<"n">> values_in,
           Output<"values_out", Optional, As<"values_in">, Extent<"n">, InPlace<"values_in">> values_out) const {
    // Values that an earlier write might overwrite are loaded with the keys. So are those of a small input, to wait
    // for memory once. Otherwise only the kept ones are read.
    constexpr Count kSmall = 1 << 20;
    const bool stage_values =
        has_values && (n <= kSmall || !plain_values || values_in.address() == values_out.address());
    // Scratch is sized for either kind of tile, so that it does not depend on addresses.
    const CompactTiles& tiles = stage_values ? with_values : keys_alone;
    const Tiling tiling = tiles.tiling(n, kernel);
    const Count bytes = has_values ? (stage_values ? keys_alone : with_values).tiling(n, kernel).scratch_bytes() : 0;
    queue.launch(kernel, tiling.tiles, keys_in, keys_out, count_out, n, op, values_in, values_out, stage_values,
                 tiles.layout(tiling), pacing, tiling.look_back_scratch(queue, bytes));
  }

  int shared_bytes;
  Kernel kernel;
  Pacing pacing;
  CompactTiles keys_alone;
  CompactTiles with_values;
  bool has_values;
  bool plain_values;
};

}  // namespace

KILN_PLUGIN(Unique)
