#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct Tuning {
  explicit Tuning(const Shapes& shapes) {
    const kiln_shape& values = shapes["values_in"];
    const Count alignment = std::max<Count>(values.item_alignment, 4);
    carry_size = (divide_up(sizeof(Count), alignment) + divide_up(values.item_size, alignment)) * alignment;
    threads = values.item_size <= 256
                  ? CompactTiles::threads(std::max(shapes["keys_in"].item_size, 2 * values.item_size))
                  : 32;
    // The look-back keeps a carry for each warp and each level.
    const int carries = static_cast<int>(carry_size) * (threads / 32 + 7);
    blocks = values.item_size > 256 ? 1 : CompactTiles::blocks(shapes);
    shared_bytes = shared_per_block(shapes, blocks) - carries;
  }

  std::size_t carry_size;  // of the kernel's Carry
  int threads;
  int blocks;  // on a multiprocessor
  int shared_bytes;
};

struct ReduceByKey {
  static constexpr auto name = "reduce_by_key";

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("reduce_by_key.cuh");
    recipe.constant("blocks", tuning.blocks);
    recipe.host_source("reduce_by_key_host.hpp");
    recipe.constant("threads", tuning.threads);
    recipe.constant("carry_size", static_cast<Count>(tuning.carry_size));
  }

  explicit ReduceByKey(Module& module)
      : tuning(module),
        kernel(module, "reduce_by_key", tuning.threads, tuning.shared_bytes),
        pacing(pacing_for(module, kernel, tuning.shared_bytes)),
        tiles(tuning.shared_bytes, module["keys_in"].item_size, module["values_in"].item_size) {}

  void run(Queue& queue, Input<"keys_in", Extent<"n">> keys_in, Input<"values_in", As<"op">, Extent<"n">> values_in,
           Output<"keys_out", As<"keys_in">, Extent<"n">> keys_out,
           Output<"values_out", As<"op">, Extent<"n">> values_out, CountOutput<"count_out"> count_out, Size<"n"> n,
           Fold<"op"> op, Predicate<"equal", "keys_in", "keys_in"> equal) const {
    const Tiling tiling = tiles.tiling(n, kernel, tuning.carry_size);
    queue.launch(kernel, tiling.tiles, keys_in, values_in, keys_out, values_out, count_out, n, op, equal,
                 tiles.layout(tiling), pacing, tiling.look_back_scratch(queue));
  }

  Tuning tuning;
  Kernel kernel;
  Pacing pacing;
  CompactTiles tiles;
};

}  // namespace

KILN_PLUGIN(ReduceByKey)
