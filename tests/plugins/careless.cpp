// Copies of one algorithm, out[i] = in[i], each with a mistake that the conformance kit must find with no GPU, and must
// survive.
#include <cstdlib>
#include <kiln/sdk.hpp>

using namespace kiln;

namespace {

// Takes the kernel's parameters past 4 KiB, where a cubin lists them in another form.
using Ballast = std::array<char, 5000>;

template <Name Fault>
struct Careless {
  static constexpr auto name = Fault.text;
  static constexpr bool is(std::string_view fault) { return fault == name; }

  static void describe(Recipe& recipe) {
    if (is("undescribed")) std::_Exit(0);
    recipe.constant("crashes", is("crashes"));
    recipe.constant("hangs", is("hangs"));
    recipe.source("careless.cuh");
    recipe.host_source("careless.cuh");
  }

  explicit Careless(Module& module) : kernel(module, is("misnames") ? "kopy" : is("hides") ? "hidden" : "copy") {}

  void run(Queue& queue, Input<"in", Extent<"n">> in, Output<"out", As<"in">, Extent<"n">> out, Size<"n"> n) const {
    int* const scratch = queue.scratch<int>(1);
    if (is("aborts")) std::abort();
    if (is("forgets")) return queue.launch(kernel, 1, in, out, n, scratch);
    if (is("narrows")) return queue.launch(kernel, 1, in, out, static_cast<int>(n), scratch, Ballast());
    if (is("swaps")) return queue.launch(kernel, 1, out, in, n, scratch, Ballast());
    if (is("swaps_when_long") && n > 5000) return queue.launch(kernel, 1, in, out, scratch, n, Ballast());
    queue.launch(kernel, 1, in, out, n, scratch, Ballast());
  }

  Kernel kernel;
};

// The compiler cannot tell two sizes apart.
struct Transposes {
  [[maybe_unused]] static constexpr auto name = "transposes";  // One build of this file leaves it out.

  static void describe(Recipe& recipe) {
    recipe.file("sizes.cuh", R"(extern "C" __global__ void sizes(kiln::Count rows, kiln::Count columns) {})");
    recipe.source("sizes.cuh");
  }

  explicit Transposes(Module& module) : kernel(module, "sizes") {}

  void run(Queue& queue, Size<"rows"> rows, Size<"columns"> columns) const { queue.launch(kernel, 1, columns, rows); }

  Kernel kernel;
};

}  // namespace

#ifdef ENDLESS
KILN_PLUGIN(Careless<"hangs">)
#else
KILN_PLUGIN(Careless<"forgets">, Careless<"narrows">, Careless<"swaps">, Careless<"swaps_when_long">,
            Careless<"misnames">, Careless<"aborts">, Careless<"crashes">, Careless<"undescribed">, Careless<"hides">,
            Transposes)
#endif
