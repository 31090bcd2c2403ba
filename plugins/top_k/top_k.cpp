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
        draw_sample(module, "draw_sample", kDrawThreads),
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
    const DrawnSample drawn = n > longest && !n.on_device() ? plan_drawing(n, k, pool) : DrawnSample{};
    const auto launch_one_block = [&](const auto&... arguments) {
      if (drawn.count == 0) return queue.launch(select_or_sample, 1, arguments...);
      queue.launch(draw_sample, drawn.sample.size / kDrawThreads, keys_in, Count{n}, op, drawn);
      queue.launch_dependent(select_or_sample, 1, arguments...);
    };
    launch_one_block(keys_in, keys_out, n, k, op, indices_out, values_in, values_out, longest, pool, drawn);
    if (n > longest) lists.launch(queue, listed, pool, keys_in, keys_out, k, op, indices_out, values_in, values_out);
  }

  // One block needs a microsecond or two for every 2,048 samples. Many blocks load far more in that time, which also
  // leaves fewer survivors, but their kernel pays only for a very long input. The records lie where the list will.
  DrawnSample plan_drawing(Count n, Count k, const Pool& pool) const {
    constexpr Count kShortest = 1 << 22;
    constexpr Count kKeysForSample = 256;
    constexpr Count kMostWanted = 1 << 16;
    if (n < kShortest || n > kSectionLength) return {};
    const Sample sample =
        Sampler::choose(tuning.large, static_cast<int>(n), static_cast<int>(std::min(k, n)),
                        /*for_list=*/true, static_cast<int>(std::min(n / kKeysForSample, kMostWanted)));
    if (sample.size < kDrawThreads) return {};
    // A team is at most a warp, and the block that goes on needs a record for each group and for each of its threads.
    const int count = std::max({sample.size / 32, sample.groups, tuning.large.threads});
    return {.sample = sample, .count = count, .records = pool.records[0]};
  }

  Tuning tuning;
  Kernel draw_sample;
  Kernel select_or_sample;
  ListLaunches lists;
};

}  // namespace
}  // namespace top

KILN_PLUGIN(top::TopK)
