#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Clustered {
  static constexpr auto name = "clustered";

  static void describe(Recipe& recipe) { recipe.source("clustered.cuh"); }

  explicit Clustered(Module& module) : kernel(module, "pass_on", 32, 0, static_cast<int>(module["cluster"].flag)) {}

  void run(Queue& queue, Output<"out", As<"int32">, Extent<"blocks">> out, Size<"blocks"> blocks,
           Flag<"cluster">) const {
    queue.launch(kernel, blocks, out);
  }

  Kernel kernel;
};

}  // namespace

KILN_PLUGIN(Clustered)
