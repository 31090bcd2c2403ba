// counts[b] = how many of the samples have bin_of(sample) == b. Samples that fall in no bin are ignored.
#include <kiln/sdk.hpp>

using namespace kiln;

struct Histogram {
  static constexpr auto name = "acme.histogram";

  static void describe(Recipe& recipe) {
    recipe.source("histogram.cuh");
    recipe.host_source("histogram_host.hpp");
  }

  explicit Histogram(Module& module) : kernel(module, "histogram") {}

  void run(Queue& queue, Input<"samples", Extent<"n">> samples, Size<"n"> n,
           Function<"bin_of", "int64", "samples"> bin_of, Pointer<"counts", std::uint64_t, Extent<"bins">> counts,
           Size<"bins"> bins) const {
    queue.zero(counts, bins);
    queue.launch(kernel, kernel.resident_grid(n), samples, n, bin_of, counts, bins);
  }

  Kernel kernel;
};

KILN_PLUGIN(Histogram)
