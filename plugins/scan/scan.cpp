#include <kiln/sdk.hpp>
#include <kiln/sdk/strip_tuning.hpp>

namespace {

using namespace kiln;

// scan.cuh explains the algorithm. A tile passes on one item: its total.
StripTuning tuning_for(const Shapes& shapes) { return {shapes, shapes["in"], shapes["in"].item_size}; }

struct Scan {
  static constexpr auto name = "scan";
  static constexpr auto description = "Computes the running fold of the items, such as their prefix sums.";
  static constexpr Help help[] = {
      {"in", "The items to scan."},
      {"out", "Gets the fold of the items up to each place. It may be `in`."},
      {"n", "The number of items."},
      {"op", "An associative operator on two items. It need not commute."},
      {"init", "A value that is folded in before the first item."},
      {"exclusive",
       "Whether each result leaves out the item at its own place. With no `init`, the first item of `out` is then left "
       "as it is."},
  };

  static void describe(Recipe& recipe) {
    recipe.source("scan.cuh");
    recipe.host_source("scan_host.hpp");
    tuning_for(recipe).describe_strips(recipe);
  }

  explicit Scan(Module& module)
      : tuning(tuning_for(module)),
        kernel(module, "scan", tuning.threads, tuning.tile_bytes),
        pacing(pacing_for(module, kernel, tuning.tile_bytes)) {}

  void run(Queue& queue, Input<"in", As<"op">, Extent<"n">> in, Output<"out", As<"op">, Extent<"n">, InPlace<"in">> out,
           Size<"n", OnDevice> n, Fold<"op"> op, Initial<"init", "op"> init, Flag<"exclusive"> exclusive) const {
    const Tiling tiling(n, tuning.threads * tuning.pack, tuning.most_packs, kernel, tuning.item_size);
    queue.launch(kernel, tiling.blocks(), in, out, n, op, init, exclusive, tiling.plan(), pacing,
                 tiling.look_back_scratch(queue));
  }

  StripTuning tuning;
  Kernel kernel;
  Pacing pacing;
};

}  // namespace

KILN_PLUGIN(Scan)
