// The parameters and launches of top_k. top_k.cuh explains the algorithm.
#include "list_launches.hpp"

namespace top {
namespace {

using namespace kiln;

struct TopK {
  static constexpr auto name = "top_k";
  static constexpr auto description =
      "Writes the first `k` keys of a stable sort, in that order, with their indices or values. If there are fewer "
      "than `k` keys, it writes them all and leaves the rest of each output alone.";
  static constexpr Help help[] = {
      {"keys_in", "The keys to choose from."},
      {"keys_out", "Receives the chosen keys, best first. It may be a discard."},
      {"n", "The number of keys."},
      {"k", "How many to choose."},
      {"op",
       "Says whether its first argument goes before its second, so a greater-than chooses the largest keys. Of equal "
       "keys, the earlier goes first. The built-in comparisons treat NaN as greater than every number."},
      {"indices_out", "Receives the index of each chosen key."},
      {"values_in", "A value for each key."},
      {"values_out", "Receives the value of each chosen key."}};

  static void describe(Recipe& recipe) {
    check_values(recipe);
    recipe.source("top_k.cuh");
    recipe.host_source("top_k_host.hpp");
    Tuning(recipe).describe(recipe, /*strided=*/false);
  }

  explicit TopK(Module& module)
      : tuning(module),
        select_or_sample(module, "select_or_sample", tuning.large.threads, tuning.shared_bytes(tuning.large)),
        lists(module, tuning) {}

  void run(Queue& queue, Input<"keys_in", Extent<"n">> keys_in, Output<"keys_out", As<"keys_in">, Extent<"k">> keys_out,
           Size<"n", OnDevice> n, Size<"k"> k, Ordering<"op", "keys_in"> op, IndicesOut<Extent<"k">> indices_out,
           Input<"values_in", Optional, Extent<"n">> values_in,
           Output<"values_out", Optional, As<"values_in">, Extent<"k">> values_out) const {
    // A count on the device gets a kernel in any case, because a count over its bound is a fault.
    if ((n == 0 || k == 0) && !n.on_device()) return;
    const Count longest = k == 0 ? n : tuning.longest_for_large_block(k, /*items=*/0, n);
    const SegmentBounds listed{.count = 1, .longest = n, .items = n, .equal = !n.on_device()};
    const Pool pool = n > longest ? lists.take_pool(queue, listed, k) : Pool{};
    queue.launch(select_or_sample, 1, keys_in, keys_out, n, k, op, indices_out, values_in, values_out, longest, pool);
    if (n > longest) lists.launch(queue, listed, pool, keys_in, keys_out, k, op, indices_out, values_in, values_out);
  }

  Tuning tuning;
  Kernel select_or_sample;
  ListLaunches lists;
};

}  // namespace
}  // namespace top

KILN_PLUGIN(top::TopK)
