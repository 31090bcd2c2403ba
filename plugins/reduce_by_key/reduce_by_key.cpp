#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Tuning {
  explicit Tuning(const Shapes& shapes)
      : counts_runs(shapes["values_in"].uniform != 0 && shapes["op"].adds_integers != 0) {
    const kiln_shape& values = shapes["values_in"];
    // The kernel's Carry is a count in two 4-byte halves and then a value, each padded to the struct's alignment.
    const Count alignment = std::max<Count>(values.item_alignment, 4);
    carry_size = (divide_up(sizeof(Count), alignment) + divide_up(values.item_size, alignment)) * alignment;

    constexpr std::uint32_t kLargestInRegisters = 256;
    if (values.item_size <= kLargestInRegisters) {
      // A thread holds both its running total and the next value in registers, so their size counts double.
      threads = CompactTiles::threads(std::max(shapes["keys_in"].item_size, 2 * values.item_size));
      blocks = CompactTiles::blocks(shapes);
    } else {
      // Larger values leave room for the carries of only one warp beside a tile.
      threads = 32;
      blocks = 1;
    }

    // The look-back keeps a carry in shared memory for each warp, and for each level of its tree.
    constexpr int kLevels = 7;  // as in kiln::LookBack
    shared_bytes = shared_per_block(shapes, blocks) - static_cast<int>(carry_size) * (threads / 32 + kLevels);

    // A quarter of the room lists a tile's heads. With keys of 4 bytes, that is one round for runs of 2 or more.
    listed = counts_runs ? shared_bytes / 4 / static_cast<int>(sizeof(std::uint16_t)) : 0;
    shared_bytes -= listed * static_cast<int>(sizeof(std::uint16_t));
  }

  // Whether each total follows from its run's length, so that the kernel of count_runs.cuh serves.
  bool counts_runs;
  std::size_t carry_size;  // of the kernel's Carry
  int threads;
  int blocks;  // on a multiprocessor
  int listed;  // the heads that count_runs.cuh stores in a round
  int shared_bytes;
};

struct ReduceByKey {
  static constexpr auto name = "reduce_by_key";
  static constexpr auto description = "Folds the values of each run of equal neighbouring keys.";
  static constexpr Help help[] = {
      {"keys_in", "The keys. Sort them first to get one result for each distinct key."},
      {"values_in", "A value for each key."},
      {"keys_out", "Gets the first key of each run. If its length is known, it needs room only for those."},
      {"values_out", "Gets the fold of each run's values. If its length is known, it needs room only for those."},
      {"count_out", "Gets the number of runs."},
      {"n", "The number of keys in `keys_in`."},
      {"op", "An associative operator on two values. It need not commute."},
      {"equal", "Says whether a key and the one after it are equal."},
  };

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source(tuning.counts_runs ? "count_runs.cuh" : "reduce_by_key.cuh");
    recipe.host_source("reduce_by_key_host.hpp");
    recipe.constant("blocks", tuning.blocks);
    recipe.constant("threads", tuning.threads);
    if (tuning.counts_runs) recipe.constant("listed", tuning.listed);
    recipe.constant("carry_size", static_cast<Count>(tuning.carry_size));
  }

  explicit ReduceByKey(Module& module)
      : tuning(module),
        kernel(module, tuning.counts_runs ? "count_runs" : "reduce_by_key", tuning.threads, tuning.shared_bytes),
        pacing(pacing_for(module, kernel, tuning.shared_bytes)),
        tiles(tuning.shared_bytes, module["keys_in"].item_size,
              tuning.counts_runs ? 0 : module["values_in"].item_size) {}

  void run(Queue& queue, Input<"keys_in", Extent<"n">> keys_in, Input<"values_in", As<"op">, Extent<"n">> values_in,
           Output<"keys_out", As<"keys_in">, AtMost<"n">> keys_out,
           Output<"values_out", As<"op">, AtMost<"n">> values_out, CountOutput<"count_out"> count_out,
           Size<"n", OnDevice> n, Fold<"op"> op, Predicate<"equal", "keys_in", "keys_in"> equal) const {
    const Tiling tiling = tiles.tiling(n, kernel, tuning.carry_size);
    queue.launch(kernel, tiling.blocks(), keys_in, values_in, keys_out, values_out, count_out, n, op, equal,
                 tiles.layout(tiling), tiling.plan(), pacing, tiling.look_back_scratch(queue));
  }

  Tuning tuning;
  Kernel kernel;
  Pacing pacing;
  CompactTiles tiles;
};

}  // namespace

KILN_PLUGIN(ReduceByKey)
