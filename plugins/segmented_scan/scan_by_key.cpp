// The parameters and launch of scan_by_key. scan_by_key.cuh explains the algorithm.
#include "tuning.hpp"

namespace segment_scan {
namespace {

struct ScanByKey {
  static constexpr auto name = "scan_by_key";
  static constexpr auto description =
      "Computes the running fold of the values in each run of equal neighbouring keys, such as their prefix sums.";
  static constexpr Help help[] = {
      {"keys_in", "The keys. Sort them first to get one running fold for each distinct key."},
      {"values_in", "A value for each key."},
      {"values_out", "Gets the fold of each run's values up to each place. It may be `values_in`."},
      {"n", "The number of keys in `keys_in`."},
      {"op", "An associative operator on two values. It need not commute."},
      {"equal", "Says whether a key and the one after it are equal."},
      {"init", "A value that is folded in before the first value of every run."},
      {"exclusive", "Whether each result leaves out the value at its own place. That needs `init`."},
      {"reverse",
       "Whether each run is scanned from its last value to its first. The running total is still the operator's first "
       "argument."}};

  static void describe(Recipe& recipe) {
    if (recipe["exclusive"].flag != 0 && recipe["init"].present == 0) {
      throw Error(KILN_ERROR_ARGUMENT, "an exclusive scan of runs needs 'init'");
    }
    recipe.source("scan_by_key.cuh");
    recipe.host_source("scan_by_key_host.hpp");
    if (recipe.arch() != 0) RowTuning(recipe, recipe["values_in"]).describe(recipe);
  }

  // The keys pass through L2 with the values, and so count for the pacing.
  explicit ScanByKey(Module& module)
      : tuning(module, module["values_in"]),
        kernel(module, "scan_by_key", tuning.threads, tuning.shared_bytes()),
        pacing(pacing_for(module, kernel,
                          tuning.tile_bytes + tuning.tile_bytes / tuning.item_size * module["keys_in"].item_size)) {}

  void run(Queue& queue, Input<"keys_in", Extent<"n">> keys_in, Input<"values_in", As<"op">, Extent<"n">> values_in,
           Output<"values_out", As<"op">, Extent<"n">, InPlace<"values_in">> values_out, Size<"n", OnDevice> n,
           Fold<"op"> op, Predicate<"equal", "keys_in", "keys_in"> equal, Initial<"init", "op"> init,
           Flag<"exclusive"> exclusive, Flag<"reverse"> reverse) const {
    const Tiling tiling = tuning.tiling(n, kernel);
    queue.launch(kernel, tiling.blocks(), keys_in, values_in, values_out, n, op, equal, init, exclusive, reverse,
                 tiling.plan(), pacing, tiling.look_back_scratch(queue));
  }

  RowTuning tuning;
  Kernel kernel;
  Pacing pacing;
};

}  // namespace
}  // namespace segment_scan

KILN_PLUGIN(segment_scan::ScanByKey)
