#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

// Items that pack into 16-byte words go through registers. Others are staged in shared memory, so that accesses to
// global memory cover whole sectors.
struct Tuning {
  explicit Tuning(const Shapes& shapes) {
    Count item_bytes = 0;  // of the inputs and the output together
    Count largest = 0;
    bool fill_words = true;
    for (const char* name : {"in", "in2", "out"}) {
      const kiln_shape& shape = shapes[name];
      if (shape.present == 0) continue;
      item_bytes += shape.item_size;
      largest = std::max<Count>(largest, shape.item_size);
      fill_words &= 16 % shape.item_size == 0;
      pack = std::max<Count>(pack, shape.pack);
    }

    // With this much of each array for each thread, two vectorised loads are in flight, which keeps memory busy.
    constexpr Count kBytesPerThread = 32;
    staged = !fill_words || pack * largest > kBytesPerThread;

    // The staged tiles of all the arrays share this much, which leaves room for several blocks on a multiprocessor.
    constexpr Count kStagedBytes = 32 << 10;
    const Count fitting = std::max<Count>(kStagedBytes / item_bytes, 1);  // the most items in a staged tile
    // Where few items fit, a smaller block leaves fewer threads without one.
    threads = fitting >= 256 ? 256 : fitting >= 128 ? 128 : 64;
    tile = staged ? staged_tile(fitting) : threads * std::max(pack, kBytesPerThread / largest);
  }

  // The items in a staged tile. If enough fit, that is a multiple of the threads, so that each gets the same number.
  // Failing that it is a multiple of 16, so that every tile is aligned like the first.
  Count staged_tile(Count fitting) const {
    if (fitting >= threads) return fitting / threads * threads;
    return fitting >= 16 ? fitting / 16 * 16 : fitting;
  }

  int threads;
  Count pack = 1;  // the largest among the arrays
  bool staged;
  Count tile;  // in items
};

struct Transform {
  static constexpr auto name = "transform";
  static constexpr auto description =
      "Applies an operator to each item, or to each pair of items at the same place in two inputs.";
  static constexpr Help help[] = {
      {"in", "The items."},
      {"out", "Gets the result for each item. It may be either input."},
      {"n", "The number of items."},
      {"op", "An operator on one item, or on two if `in2` is given."},
      {"in2", "The operator's second argument for each item."},
  };

  static void describe(Recipe& recipe) {
    const Tuning tuning(recipe);
    recipe.source("transform.cuh");
    recipe.host_source("transform_host.hpp");
    recipe.constant("threads", tuning.threads);
    recipe.constant("pack", tuning.pack);
    recipe.constant("staged", tuning.staged ? 1 : 0);
    recipe.constant("full_tile", tuning.tile);
  }

  explicit Transform(Module& module)
      : kernel(module, "transform", Tuning(module).threads), tiling(Tuning(module).tile, module["out"]) {}

  void run(Queue& queue, Input<"in", Extent<"n">> in, Output<"out", Extent<"n">, InPlace<"in">> out,
           Size<"n", OnDevice, AnyOrder> n, Function<"op", "out", "in", "in2"> op,
           Input<"in2", Optional, Extent<"n">, InPlace<"out">> in2) const {
    const auto [blocks, plan] = tiling.launch(queue, kernel, n, out.address());
    queue.launch(kernel, blocks, in, out, n, op, in2, plan);
  }

  Kernel kernel;
  EvenTiling tiling;
};

}  // namespace

KILN_PLUGIN(Transform)
