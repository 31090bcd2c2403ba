// The parameters and launches of radix_sort. radix_sort.cuh explains the algorithm and its terms.
#include <optional>

#include "scratch.hpp"
#include "tuning.hpp"

namespace radix {
namespace {

using namespace kiln;

using KeysIn = Input<"keys_in", Extent<"n">>;
using KeysOut = Output<"keys_out", As<"keys_in">, Extent<"n">, InPlace<"keys_in">>;
using N = Size<"n", OnDevice>;
using Order = Ordering<"order", "keys_in", Numeric>;
using ValuesIn = Input<"values_in", Optional, Extent<"n">>;
using ValuesOut = Output<"values_out", Optional, As<"values_in">, Extent<"n">, InPlace<"values_in">>;
using BeginBit = Size<"begin_bit", Optional>;
using EndBit = Size<"end_bit", Optional>;

// The sort of keys that have ranks.
class Kernels {
 public:
  explicit Kernels(Module& module)
      : tuning_(module),
        count_root_(module, "count_root", kRootThreads, tuning_.root_bytes()),
        split_levels_(module, "split_levels", tuning_.split_threads, tuning_.split_bytes()),
        sort_buckets_(module, "sort_buckets", tuning_.bucket_threads, tuning_.bucket_bytes()),
        most_few_(tuning_.most_few(module)),
        sort_few_(module, "sort_few", kFewThreads, tuning_.few_bytes(most_few_)),
        keys_(module["keys_in"], module["keys_out"]),
        values_(module["values_in"], module["values_out"]),
        tiles_ahead_(pacing_for(module, split_levels_, Count{tuning_.tile()} * tuning_.staged_size()).tiles_ahead),
        limits_{.bits = static_cast<int>(module["order"].rank_bits),
                .digit_bits = 8,
                .digits = kMostDigits,
                .shortest_tile = std::min(4 * tuning_.split_threads, tuning_.tile()),
                .longest_tile = tuning_.tile(),
                .capacity = tuning_.capacity(),
                .most_cells = tuning_.most_cells,
                .most_root_bins = tuning_.most_root_bins,
                .split_blocks = static_cast<int>(split_levels_.resident_blocks()),
                .bucket_blocks = static_cast<int>(sort_buckets_.resident_blocks()),
                .multiprocessors = static_cast<int>(module.device().multiprocessors)} {
    if (limits_.bits > limits_.digit_bits) return;
    split_once_.emplace(module, "split_once", tuning_.split_threads, tuning_.split_bytes());
  }

  void run(Queue& queue, KeysIn keys_in, KeysOut keys_out, N n, Order order, ValuesIn values_in, ValuesOut values_out,
           Count begin_bit, Count end_bit) const {
    if (n == 0 && !n.on_device()) return;
    const auto shift = static_cast<int>(std::max<Count>(begin_bit, 0));
    const int width = (end_bit < 0 ? limits_.bits : static_cast<int>(end_bit)) - shift;
    const BitRange bits = width > 0 ? BitRange{.mask = ~Wide{0} >> (64 - width), .shift = shift} : BitRange{};
    const Call call{keys_in, keys_out, n, order, values_in, values_out, bits};

    constexpr Count kMostCounted = 2048;  // Up to here, sort_few is the faster even for keys of one byte.
    if (split_once_ && n > kMostCounted && n <= limits_.longest_tile) {
      return queue.launch(*split_once_, 1, keys_in, keys_out, n, order, values_in, values_out, bits,
                          take_arrays(queue, call, /*second=*/false));
    }
    if (n <= most_few_) return run_few(queue, call);
    run_levels(queue, call, width);
  }

 private:
  struct Call {
    KeysIn keys_in;
    KeysOut keys_out;
    N n;
    Order order;
    ValuesIn values_in;
    ValuesOut values_out;
    BitRange bits;
  };

  // Takes the spare arrays from scratch, and if they are needed, the `second` ones.
  Workspace take_arrays(Queue& queue, const Call& c, bool second) const {
    Workspace workspace{};
    const Count second_items = second ? Count{c.n} : 0;
    keys_.lay_out(queue, workspace, &Arrays::keys, c.keys_in, c.keys_out, c.n, second_items);
    values_.lay_out(queue, workspace, &Arrays::values, c.values_in, c.values_out, c.n, second_items);
    return workspace;
  }

  void run_few(Queue& queue, const Call& c) const {
    const Workspace workspace = take_arrays(queue, c, /*second=*/false);
    const Count rows = divide_up(larger(c.n, 1), 32);
    const auto slice = static_cast<int>(smaller(32 * divide_up(rows, limits_.multiprocessors), kLongestSlice));
    const Count blocks = divide_up(32 * rows, slice);
    const Arrays first_to = workspace.in_place ? workspace.spare : workspace.result;
    queue.launch(sort_few_, blocks, c.keys_in, c.keys_out, c.n, c.order, c.values_in, c.values_out, c.bits,
                 workspace.input, first_to, slice, /*sorts=*/!workspace.in_place);
    if (!workspace.in_place) return;
    queue.launch_dependent(sort_few_, blocks, c.keys_in, c.keys_out, c.n, c.order, c.values_in, c.values_out, c.bits,
                           workspace.spare, workspace.result, slice, /*sorts=*/true);
  }

  // For ranks of `width` bits.
  void run_levels(Queue& queue, const Call& c, int width) const {
    Limits limits = limits_;
    limits.bits = width;
    limit_digits(limits, c.n, record_size());
    // Two passes need only one array in scratch.
    Workspace workspace = take_arrays(queue, c, /*second=*/!limits.narrow() || limits.passes() > 2);
    lay_out_lists(queue, workspace, limits, c.n, record_size());
    if (limits.digits < kMostDigits && width <= limits_.digit_bits && !workspace.in_place) {
      // With all the digits, one pass would go straight to the result, and leave the spare keys free to hold its rows.
      Limits one_pass = limits_;
      one_pass.bits = width;
      if (list_bytes(Schedule(one_pass, c.n).room()) <= c.n * keys_.item_size) {
        limits = one_pass;
        workspace.rows = static_cast<Wide*>(workspace.spare.keys);
      }
    }
    // If one tile for each multiprocessor holds all the records, one block on each is up to a tenth faster than two.
    // Below a quarter of that, starting the kernels early gains more.
    const Count wave = Count{limits.multiprocessors} * limits.longest_tile;
    const bool one_wave = c.n <= wave && 4 * c.n > wave;
    if (one_wave) limits.split_blocks = limits.multiprocessors;

    const Schedule schedule(limits, c.n);
    const Room room = schedule.room();
    queue.launch(count_root_, schedule.root_blocks(), c.keys_in, c.keys_out, c.n, c.order, c.values_in, c.values_out,
                 c.bits, workspace, limits, schedule.sizes());
    const auto launch_splits = [&](const auto&... arguments) {
      const Count blocks = smaller(room.tiles, limits.split_blocks);
      // Blocks that start early take whatever room count_root leaves, and so would not get a multiprocessor each.
      if (one_wave) return queue.launch(split_levels_, blocks, arguments...);
      queue.launch_dependent(split_levels_, blocks, arguments...);
    };
    launch_splits(c.keys_in, c.keys_out, c.order, c.values_in, c.values_out, c.bits, workspace, limits, tiles_ahead_);
    if (limits.narrow()) return;
    queue.launch_dependent(sort_buckets_, smaller(room.buckets, limits.bucket_blocks), c.keys_in, c.keys_out, c.order,
                           c.values_in, c.values_out, c.bits, workspace);
  }

  Count record_size() const { return keys_.item_size + values_.item_size; }

  Tuning tuning_;
  Kernel count_root_;
  Kernel split_levels_;
  Kernel sort_buckets_;
  int most_few_;
  Kernel sort_few_;
  Column keys_;
  Column values_;
  int tiles_ahead_;
  Limits limits_;
  std::optional<Kernel> split_once_;  // for keys of one byte
};

struct RadixSort {
  static constexpr auto name = "radix_sort";
  static constexpr auto description =
      "Sorts numbers, or zips or structs of them field by field, and moves each key's value with it. The sort is "
      "stable: equal keys keep their order. It works in place.";
  static constexpr Help help[] = {
      {"keys_in", "The keys to sort."},
      {"keys_out", "Receives the sorted keys, with their own bits. It may be `keys_in`, or a discard."},
      {"n", "The number of keys."},
      {"order", "Ascending or descending. NaN is greater than every number, and the two zeros are equal."},
      {"values_in", "A value for each key."},
      {"values_out", "Receives the values, in the order of the sorted keys. It may be `values_in`, or a discard."},
      {"begin_bit", "The lowest bit that counts, or by default 0. A range of bits needs a key of at most 64 bits."},
      {"end_bit", "One past the highest bit that counts, or by default the number of bits in a key."}};

  static void describe(Recipe& recipe) {
    const bool has_range = recipe["begin_bit"].present != 0 || recipe["end_bit"].present != 0;
    if (!Tuning::takes(recipe)) {
      if (has_range)
        throw Error(KILN_ERROR_ARGUMENT, "a range of bits needs a key of at most 64 bits, in at most 16 bytes");
      return recipe.child("merge", "merge_sort", {"keys_in", "keys_out", "n", "order", "values_in", "values_out"});
    }
    recipe.source("radix_sort.cuh");
    recipe.host_source("radix_sort_host.hpp");
    recipe.constant("rank_bits", recipe["order"].rank_bits);
    if (recipe.arch() == 0) return recipe.constant("has_range", has_range ? 1 : 0);
    const Tuning tuning(recipe);
    recipe.constant("staged", tuning.staged ? 1 : 0);
    recipe.constant("most_cells", tuning.most_cells);
    recipe.constant("most_root_bins", tuning.most_root_bins);
    recipe.constant("split_blocks", Tuning::kSplitBlocks);
    recipe.constant("split_threads", tuning.split_threads);
    recipe.constant("split_rows", tuning.split_rows);
    recipe.constant("bucket_blocks", tuning.bucket_blocks);
    recipe.constant("bucket_threads", tuning.bucket_threads);
    recipe.constant("bucket_words", tuning.bucket_words);
    recipe.constant("capacity", tuning.capacity());
  }

  static void check(const Shapes& shapes, KeysIn, KeysOut, N, Order, ValuesIn, ValuesOut, BeginBit begin_bit,
                    EndBit end_bit) {
    // An optional Size that was not given is negative.
    if (begin_bit < 0 && end_bit < 0) return;
    const Count bits = shapes["order"].rank_bits;
    const Count begin = std::max<Count>(begin_bit, 0);
    const Count end = end_bit < 0 ? bits : Count{end_bit};
    if (begin <= end && end <= bits) return;
    throw Error(KILN_ERROR_ARGUMENT, "'begin_bit' " + std::to_string(begin) + " to 'end_bit' " + std::to_string(end) +
                                         " is no range within the " + std::to_string(bits) + " bits of a key");
  }

  explicit RadixSort(Module& module) {
    if (Tuning::takes(module)) {
      kernels.emplace(module);
    } else {
      merge.emplace(module, "merge");
    }
  }

  void run(Queue& queue, KeysIn keys_in, KeysOut keys_out, N n, Order order, ValuesIn values_in, ValuesOut values_out,
           BeginBit begin_bit, EndBit end_bit) const {
    if (kernels) kernels->run(queue, keys_in, keys_out, n, order, values_in, values_out, begin_bit, end_bit);
    if (merge) queue.call(*merge);
  }

  std::optional<Kernels> kernels;
  std::optional<Child> merge;
};

}  // namespace
}  // namespace radix

KILN_PLUGIN(radix::RadixSort)
