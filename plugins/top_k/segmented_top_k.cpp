// The parameters and launches of segmented_top_k. segmented_top_k.cuh explains the algorithm.
#include "list_launches.hpp"

namespace top {
namespace {

using namespace kiln;

struct SegmentedTopK {
  static constexpr auto name = "segmented_top_k";
  static constexpr auto description =
      "Writes the first `k` keys of each segment's stable sort, in that order, with their indices or values. Give the "
      "segments either as the offsets `begin` and `end`, or as one `length` for all of them, perhaps with a `stride`. "
      "Each segment has `k` places in each output. One that is shorter than `k` leaves the rest of its places alone.";
  static constexpr Help help[] = {
      {"keys_in", "The keys to choose from."},
      {"keys_out", "Receives the chosen keys of each segment, best first. It may be a discard."},
      {"segments", "The number of segments."},
      {"k", "How many to choose from each segment."},
      {"begin", "The index of each segment's first key. Segments may overlap, leave gaps and come in any order."},
      {"end", "The index just past each segment's last key. A segment is empty unless this is above its `begin`."},
      {"op",
       "Says whether its first argument goes before its second, so a greater-than chooses the largest keys. Of equal "
       "keys, the earlier goes first. The built-in comparisons treat NaN as greater than every number."},
      {"indices_out", "Receives the index of each chosen key within its segment."},
      {"values_in", "A value for each key."},
      {"values_out", "Receives the value of each chosen key."},
      {"length", "The number of keys in every segment, in place of offsets. Segments then lie end to end."},
      {"stride",
       "With `length`, it reads the inputs as arrays of shape [`segments` / `stride`, `length`, `stride`] and chooses "
       "along the middle axis. The outputs have that shape with `k` in the middle. It must divide `segments`."},
      {"n",
       "With offsets, the number of keys, which no offset may exceed. It makes small calls faster, and segments of "
       "over 2^30 keys need it."}};

  using KeysIn = Input<"keys_in", Extent<"segments*length">, Indexed>;
  using KeysOut = Output<"keys_out", As<"keys_in">, Extent<"segments*k">>;
  using Segments = Size<"segments", OnDevice>;
  using Begin = Input<"begin", As<"int64">, Integers, Optional, Extent<"segments">>;
  using End = Input<"end", As<"int64">, Integers, Optional, Extent<"segments">>;
  using Op = Ordering<"op", "keys_in">;
  using Indices = IndicesOut<Extent<"segments*k">>;
  using ValuesIn = Input<"values_in", Optional, Extent<"segments*length">, Indexed>;
  using ValuesOut = Output<"values_out", Optional, As<"values_in">, Extent<"segments*k">>;
  using Length = Size<"length", Optional>;
  using Stride = Size<"stride", Optional>;
  using Items = Size<"n", Optional>;

  static void describe(Recipe& recipe) {
    const auto given = [&](const char* parameter) { return recipe[parameter].present != 0; };
    if (given("begin") != given("end") || given("begin") == given("length") || (given("stride") && !given("length")) ||
        (given("n") && !given("begin"))) {
      throw Error(KILN_ERROR_ARGUMENT, "give either 'begin', 'end' and perhaps 'n', or 'length' and perhaps 'stride'");
    }
    check_values(recipe);
    recipe.source("segmented_top_k.cuh");
    recipe.host_source("segmented_top_k_host.hpp");
    recipe.constant("longest_indexable", longest_indexable(recipe));
    Tuning(recipe).describe(recipe, given("stride"));
  }

  // The longest segment whose indices are sure to fit in `indices_out`. Core checks that their type holds `length` or
  // `n`. With neither, each segment must be checked, and a shape does not tell whether the type has a sign.
  static Count longest_indexable(const Shapes& shapes) {
    const Count bytes = shapes["indices_out"].given_item_size;
    const bool unchecked =
        shapes["indices_out"].present != 0 && shapes["length"].present == 0 && shapes["n"].present == 0;
    return unchecked && bytes < 8 ? Count{1} << (8 * bytes - 1) : KILN_MAX_SIZE;
  }

  static void check(KeysIn, KeysOut, Segments segments, Size<"k"> k, Begin, End, Op, Indices, ValuesIn, ValuesOut,
                    Length length, Stride stride, Items) {
    // A count on the device is checked where it is read. Its bound need not be a multiple of the stride.
    if (stride == 0 || (stride > 0 && !segments.on_device() && segments % stride != 0)) {
      throw Error(KILN_ERROR_ARGUMENT, "parameter 'stride': it must be positive and divide 'segments'");
    }
    if (const Count each = std::max<Count>(length, k); each > 0 && segments > KILN_MAX_SIZE / each) {
      throw Error(KILN_ERROR_LIMIT, "'segments' times 'length' or 'k' exceeds the limit of 2^48 items");
    }
  }

  explicit SegmentedTopK(Module& module)
      : tuning(module),
        by_warps(module, "select_by_warps", kWarpKernelThreads),
        by_small_blocks(module, "select_by_small_blocks", kSmallBlockThreads, tuning.shared_bytes(tuning.small)),
        by_large_blocks(module, "select_or_sample", tuning.large.threads, tuning.shared_bytes(tuning.large)),
        lists(module, tuning) {}

  void run(Queue& queue, KeysIn keys_in, KeysOut keys_out, Segments segments, Size<"k"> k, Begin begin, End end, Op op,
           Indices indices_out, ValuesIn values_in, ValuesOut values_out, Length length, Stride stride, Items n) const {
    // A count on the device gets a kernel in any case, because a count over its bound is a fault.
    if (segments == 0 && !segments.on_device()) return;
    const Count most_segments = std::max<Count>(segments, 1);
    const Division division = divide(most_segments, k, length, n);
    const auto& [all, warps, first_limit, large_limit] = division;
    const SegmentBounds listed = may_be_listed(division, k, /*knows_items=*/n >= 0);
    const Pool pool = all.longest > large_limit ? lists.take_pool(queue, listed, k) : Pool{};
    const Geometry geometry{.k = k, .length = length, .stride = std::max<Count>(stride, 1), .items = n};

    const bool has_first = !all.equal || all.longest <= first_limit;
    if (has_first) {
      const Kernel& kernel = warps ? by_warps : by_small_blocks;
      const Count tiles = warps ? divide_up(most_segments, kWarpKernelThreads / 32) : most_segments;
      queue.launch(kernel, kernel.grid(segments, std::min(tiles, kMostWaves * kernel.resident_blocks())), keys_in,
                   keys_out, segments, op, begin, end, indices_out, values_in, values_out, geometry, first_limit, pool);
    }
    if (all.longest <= first_limit) return;

    const Count blocks = std::min(most_segments, (all.equal ? kMostWaves : 2) * by_large_blocks.resident_blocks());
    const auto launch_large_blocks = [&](const auto&... arguments) {
      if (has_first) return queue.launch_dependent(by_large_blocks, blocks, arguments...);
      queue.launch(by_large_blocks, blocks, arguments...);
    };
    launch_large_blocks(keys_in, keys_out, segments, op, begin, end, indices_out, values_in, values_out, geometry,
                        first_limit, large_limit, pool);
    if (pool.size > 0) lists.launch(queue, listed, pool, keys_in, keys_out, k, op, indices_out, values_in, values_out);
  }

  // Which kernel takes the segments of which lengths.
  struct Division {
    SegmentBounds all;
    bool warps;         // Whether the first kernel is that of warps, or else that of small blocks.
    Count first_limit;  // The first kernel takes the lengths up to this one.
    Count large_limit;  // Large blocks take them from there up to this one, and lists take the rest.
  };

  // An optional Size that was not given is negative.
  Division divide(Count segments, Count k, Count length, Count n) const {
    SegmentBounds all{.count = segments, .longest = kSectionLength, .items = kAssumedItems, .equal = length >= 0};
    if (n >= 0) all.longest = all.items = n;
    if (all.equal) {
      all.longest = length;
      all.items = segments * length;
    }
    if (k == 0) all.longest = 0;  // The first kernel then only checks the count and the offsets.

    // A warp or a small block does the least work for each segment, but takes long over it. So the fewer the items, the
    // shorter the segments that they take: none may hold more than a small share of all.
    const bool warps = std::min(k, all.longest) <= 32;
    const Count most =
        warps ? std::clamp<Count>(all.items / 2048, 1024, 16 << 10) : std::clamp<Count>(all.items / 512, 512, 32 << 10);
    const Count first = warps ? most : Tuning::longest_for(tuning.small, k, std::min(most, all.longest));
    const Count large = all.longest > first ? tuning.longest_for_large_block(k, all.items, all.longest) : first;
    return {.all = all, .warps = warps, .first_limit = first, .large_limit = std::max(large, first)};
  }

  // Bounds on the segments that are too long for a block.
  SegmentBounds may_be_listed(const Division& division, Count k, bool knows_items) const {
    SegmentBounds listed = division.all;
    if (listed.equal) return listed;
    // If k is too large for a block and nothing bounds the items, every segment may need a list of twice k.
    if (knows_items || division.large_limit > tuning.large.capacity()) {
      listed.count = std::clamp<Count>(listed.items / std::max<Count>(division.large_limit, 1), 1, listed.count);
    }
    if (!knows_items) listed.items = std::max(listed.items, 2 * listed.count * k);
    return listed;
  }

  // What a call with offsets and no `n` is tuned for.
  static constexpr Count kAssumedItems = 1 << 26;
  // Beyond this many times the blocks that the GPU holds, blocks take several segments.
  static constexpr Count kMostWaves = 16;

  Tuning tuning;
  Kernel by_warps;
  Kernel by_small_blocks;
  Kernel by_large_blocks;
  ListLaunches lists;
};

}  // namespace
}  // namespace top

KILN_PLUGIN(top::SegmentedTopK)
