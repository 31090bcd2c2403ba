// One kernel that is compiled for all the shared memory that a block may have, and one that runs in clusters.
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

struct Clustered {
  static constexpr auto name = "clustered";

  static void describe(Recipe& recipe) {
    recipe.file("clustered.cuh", R"(extern "C" __global__ void clustered(kiln::Count) {})");
    recipe.source("clustered.cuh");
  }

  explicit Clustered(Module& module) : kernel(module, "clustered", 256, 0, module.arch() >= 90 ? 4 : 1) {}

  void run(Queue& queue, Size<"n"> n) const { queue.launch(kernel, kernel.resident_grid(n), n); }

  Kernel kernel;
};

KILN_PLUGIN(Greedy, Clustered)
