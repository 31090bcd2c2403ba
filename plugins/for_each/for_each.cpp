#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

int threads(const kiln_shape& items) { return items.item_size <= 128 ? 256 : 64; }

// The packs that a thread takes: about 32 bytes.
Count packs_per_thread(const kiln_shape& items) { return std::max<Count>(32 / (items.pack * items.item_size), 1); }

struct ForEach {
  static constexpr auto name = "for_each";

  static void describe(Recipe& recipe) {
    recipe.source("for_each.cuh");
    recipe.host_source("for_each_host.hpp");
    recipe.constant("threads", threads(recipe["items"]));
    recipe.constant("packs", packs_per_thread(recipe["items"]));
  }

  explicit ForEach(Module& module)
      : kernel(module, "for_each", threads(module["items"])),
        tiling(kernel.threads() * packs_per_thread(module["items"]) * module["items"].pack, module["items"]) {}

  void run(Queue& queue, Update<"items", Extent<"n">> items, Size<"n"> n, Action<"op", "items"> op) const {
    const EvenTiles tiles = tiling.tiles(kernel, n, items.address());
    queue.launch(kernel, tiles.count(n), items, n, op, tiles);
  }

  Kernel kernel;
  EvenTiling tiling;
};

}  // namespace

KILN_PLUGIN(ForEach)
