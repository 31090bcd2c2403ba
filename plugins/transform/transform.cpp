#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

// Items that pack into 16-byte words go through registers. Others go through shared memory, where their accesses are
// whole sectors, unless they are too large for it.
struct Tuning {
  explicit Tuning(const Shapes& shapes) {
    Count item_bytes = 0;
    Count largest = 0;
    bool words = true;
    for (const char* name : {"in", "in2", "out"}) {
      const kiln_shape& shape = shapes[name];
      if (shape.present == 0) continue;
      item_bytes += shape.item_size;
      largest = std::max<Count>(largest, shape.item_size);
      words &= 16 % shape.item_size == 0;
      pack = std::max<Count>(pack, shape.pack);
    }
    constexpr Count kTileBytes = 32 << 10;
    const Count fitting = std::max<Count>(kTileBytes / item_bytes, 1);
    if (fitting < threads) threads = fitting < 128 ? 64 : 128;
    staged = !words || pack * largest > 32;
    tile = staged ? (fitting >= threads ? fitting / threads * threads
                     : fitting >= 16    ? fitting / 16 * 16
                                        : fitting)
                  : threads * std::max(pack, 32 / largest);
  }

  int threads = 256;
  Count pack = 1;
  bool staged;
  Count tile;
};

struct Transform {
  static constexpr auto name = "transform";

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("transform.cuh");
    recipe.host_source("transform_host.hpp");
    recipe.constant("threads", tuning.threads);
    recipe.constant("pack", tuning.pack);
    recipe.constant("staged", tuning.staged ? 1 : 0);
    recipe.constant("full_tile", tuning.tile);
  }

  explicit Transform(Module& module)
      : kernel(module, "transform", Tuning(module).threads), tiling(Tuning(module).tile, module["out"]) {}

  void run(Queue& queue, Input<"in", Extent<"n">> in, Output<"out", Extent<"n">, InPlace<"in">> out, Size<"n"> n,
           Function<"op", "out", "in", "in2"> op, Input<"in2", Optional, Extent<"n">, InPlace<"out">> in2) const {
    const EvenTiles tiles = tiling.tiles(kernel, n, out.address());
    queue.launch(kernel, tiles.count(n), in, out, n, op, in2, tiles);
  }

  Kernel kernel;
  EvenTiling tiling;
};

}  // namespace

KILN_PLUGIN(Transform)
