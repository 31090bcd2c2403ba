#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

// Items of more than 128 bytes get fewer threads, which makes a tile of them likelier to fit in static shared memory.
int threads(const kiln_shape& items) { return items.item_size <= 128 ? 256 : 64; }

Count packs_per_thread(const kiln_shape& items) {
  constexpr Count kBytesPerThread = 32;  // Two vectorised loads in flight for each thread keep memory busy.
  return std::max<Count>(kBytesPerThread / (Count{items.pack} * items.item_size), 1);
}

struct ForEach {
  static constexpr auto name = "for_each";
  static constexpr auto description = "Calls an operator once for each item, in no set order.";
  static constexpr Help help[] = {
      {"items", "The items. The operator may change them, if they can be written."},
      {"n", "The number of items."},
      {"op", "An operator on one item. It returns nothing."},
  };

  static void describe(Recipe& recipe) {
    recipe.source("for_each.cuh");
    recipe.host_source("for_each_host.hpp");
    recipe.constant("threads", threads(recipe["items"]));
    recipe.constant("packs", packs_per_thread(recipe["items"]));
  }

  explicit ForEach(Module& module)
      : kernel(module, "for_each", threads(module["items"])),
        tiling(kernel.threads() * packs_per_thread(module["items"]) * module["items"].pack, module["items"]) {}

  void run(Queue& queue, Update<"items", Extent<"n">> items, Size<"n", OnDevice, AnyOrder> n,
           Action<"op", "items"> op) const {
    const auto [blocks, plan] = tiling.launch(queue, kernel, n, items.address());
    queue.launch(kernel, blocks, items, n, op, plan);
  }

  Kernel kernel;
  EvenTiling tiling;
};

}  // namespace

KILN_PLUGIN(ForEach)
