#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Unique {
  static constexpr auto name = "unique";
  static constexpr auto description =
      "Keeps the first key of each run of equal neighbouring keys, and optionally its value.";
  static constexpr Help help[] = {
      {"keys_in", "The keys. Sort them first to remove all duplicates."},
      {"keys_out", "Gets the kept keys. If its length is known, it needs room only for those. It may be `keys_in`."},
      {"count_out", "Gets the number of kept keys."},
      {"n", "The number of keys in `keys_in`."},
      {"op", "Says whether a key and the one after it are equal."},
      {"values_in", "A value for each key."},
      {"values_out",
       "Gets the values of the kept keys. If its length is known, it needs room only for those. It may be "
       "`values_in`."},
  };

  static void describe(Recipe& recipe) {
    recipe.source("unique.cuh");
    recipe.host_source("unique_host.hpp");
    recipe.constant("blocks", CompactTiles::blocks(recipe));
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

  // Each tile reads the key before its first one. In place, an earlier tile may have stored to that position by then.
  // It does so only if every key so far is kept, and so stores the same key again, unless the output converts it.
  // UnchangedInPlace rules that out.
  void run(Queue& queue, Input<"keys_in", Extent<"n">> keys_in,
           Output<"keys_out", As<"keys_in">, AtMost<"n">, InPlace<"keys_in">, UnchangedInPlace> keys_out,
           CountOutput<"count_out"> count_out, Size<"n", OnDevice> n, Predicate<"op", "keys_in", "keys_in"> op,
           Input<"values_in", Optional, Extent<"n">> values_in,
           Output<"values_out", Optional, As<"values_in">, AtMost<"n">, InPlace<"values_in">> values_out) const {
    // Reading only the kept values saves traffic, but a tile reads them after it has posted its count, when later tiles
    // may have begun to write. So if the output might be the same memory as the values, a tile first stages all its
    // values in shared memory. A small input does so too, because it then waits for memory once and not twice.
    constexpr Count kSmallInput = 1 << 20;
    const bool stage_values =
        has_values && (n <= kSmallInput || !plain_values || values_in.address() == values_out.address());
    const CompactTiles& tiles = stage_values ? with_values : keys_alone;
    const Tiling tiling = tiles.tiling(n, kernel);
    // The two kinds of tile differ in length, and so in the scratch that they need. The call asks for the larger
    // amount, so that the size of its scratch does not depend on the addresses.
    const CompactTiles& other = stage_values ? keys_alone : with_values;
    const Count bytes = has_values ? other.tiling(n, kernel).scratch_bytes() : 0;
    queue.launch(kernel, tiling.blocks(), keys_in, keys_out, count_out, n, op, values_in, values_out, stage_values,
                 tiles.layout(tiling), tiling.plan(), pacing, tiling.look_back_scratch(queue, bytes));
  }

  int shared_bytes;
  Kernel kernel;
  Pacing pacing;
  CompactTiles keys_alone;   // tiles that hold only keys
  CompactTiles with_values;  // shorter tiles, which stage the values too
  bool has_values;
  bool plain_values;  // whether both arrays of values are pointers, whose addresses show if they are the same
};

}  // namespace

KILN_PLUGIN(Unique)
