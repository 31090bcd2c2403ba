#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Tuning {
  explicit Tuning(const Shapes& shapes) : item_size(shapes["in"].item_size), pack(shapes["in"].pack) {
    // Wide items have fewer threads, which leaves them registers, and runs that outweigh the shuffles.
    threads = item_size <= 32 ? 256 : 128;
    blocks = shapes.arch() >= 80 && item_size <= 64 ? 3 : 2;
    const Count tile_bytes = shared_per_block(shapes, blocks) - 16 * item_size;
    const auto runs_that_fit = [&] { return odd_up_to(tile_bytes / (threads * pack * item_size)); };
    const int fewest_runs = item_size <= 32 ? 1 : 3;
    while (pack > 1 && runs_that_fit() < fewest_runs) pack /= 2;
    runs = item_size <= 256 && runs_that_fit() >= fewest_runs ? runs_that_fit() : 0;
    shared_bytes = runs > 0 ? static_cast<int>((runs * threads + 1) * pack * item_size) : 0;
    // Items too large for a tile in shared memory are read where they lie, twice.
    if (runs == 0) runs = 3;
  }

  Count item_size;
  Count pack;
  int threads;
  int blocks;  // on a multiprocessor
  int runs;    // the most packs that a thread takes
  int shared_bytes;
};

struct Scan {
  static constexpr auto name = "scan";

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("scan.cuh");
    recipe.host_source("scan_host.hpp");
    recipe.constant("threads", tuning.threads);
    recipe.constant("blocks", tuning.blocks);
    recipe.constant("pack", tuning.pack);
    recipe.constant("staged", tuning.shared_bytes > 0 ? 1 : 0);
  }

  explicit Scan(Module& module)
      : tuning(module),
        kernel(module, "scan", tuning.threads, tuning.shared_bytes),
        pacing(pacing_for(module, kernel, tuning.shared_bytes)) {}

  void run(Queue& queue, Input<"in", As<"op">, Extent<"n">> in, Output<"out", As<"op">, Extent<"n">, InPlace<"in">> out,
           Size<"n"> n, Fold<"op"> op, Initial<"init", "op"> init, Flag<"exclusive"> exclusive) const {
    const Tiling tiling(n, tuning.threads * tuning.pack, tuning.runs, kernel, tuning.item_size);
    queue.launch(kernel, tiling.tiles, in, out, n, op, init, exclusive, static_cast<int>(tiling.runs * tuning.pack),
                 pacing, tiling.look_back_scratch(queue));
  }

  Tuning tuning;
  Kernel kernel;
  Pacing pacing;
};

}  // namespace

KILN_PLUGIN(Scan)
