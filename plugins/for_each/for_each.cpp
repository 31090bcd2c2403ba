#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

constexpr int kThreads = 256;

// The packs that a thread takes: about 32 bytes.
Count packs_per_thread(const kiln_shape& items) { return std::max<Count>(32 / (items.pack * items.item_size), 1); }

struct ForEach {
  static constexpr auto name = "for_each";

  static void describe(Recipe& recipe) {
    recipe.source("for_each.cuh");
    recipe.host_source("for_each_host.hpp");
    recipe.constant("threads", kThreads);
    recipe.constant("packs", packs_per_thread(recipe["items"]));
  }

  explicit ForEach(Module& module)
      : kernel(module, "for_each", kThreads), per_thread(packs_per_thread(module["items"]) * module["items"].pack) {}

  void run(Queue& queue, Update<"items", Extent<"n">> items, Size<"n"> n, Action<"op", "items"> op) const {
    const int tile = kernel.spread_tile(n, kThreads * per_thread);
    queue.launch(kernel, divide_up(n, tile), items, n, op, tile);
  }

  Kernel kernel;
  Count per_thread;
};

}  // namespace

KILN_PLUGIN(ForEach)
