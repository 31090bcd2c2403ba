// A plugin whose kernel is compiled for all the shared memory that a block may have.
#include <kiln/sdk.hpp>

using namespace kiln;

struct Greedy {
  static constexpr auto name = "greedy";

  static void describe(Recipe& recipe) {
    recipe.source("greedy/greedy.cuh");
    recipe.constant("tile", shared_per_block(recipe, 1));
  }

  explicit Greedy(Module& module) : kernel(module, "greedy", 256, shared_per_block(module, 1)) {}

  void run(Queue& queue, Input<"in", Extent<"n">> in, Size<"n"> n) const { queue.launch(kernel, 1, in, n); }

  Kernel kernel;
};

KILN_PLUGIN(Greedy)
