// out[i] = op(in[i]), with a parameter of each sort that can change a shape.
#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Probe {
  static constexpr auto name = "probe";

  static void describe(Recipe& recipe) {
    recipe.source("probe/probe.cuh");
    recipe.host_source("probe/probe_host.hpp");
    recipe.file("edition.cuh", "constexpr int kEdition = " EDITION ";\n");
    recipe.constant("mode", recipe["mode"].flag);
  }

  explicit Probe(Module& module) : kernel(module, "probe") {}

  void run(Queue& queue, Input<"in"> in, Output<"out"> out, Size<"n"> n, Function<"op", "out", "in"> op,
           Input<"offsets", As<"int64">, Integers, Optional> /*offsets*/, Flag<"mode"> /*mode*/,
           Input<"colours", As<"uint8x4">, Optional> /*colours*/) const {
    queue.launch(kernel, 1, in, out, n, op);
  }

  Kernel kernel;
};

}  // namespace

KILN_PLUGIN(Probe)
