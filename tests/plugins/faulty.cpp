// Copies of one algorithm, out[i] = in[i], each with one fault that the conformance kit must find. The library also
// exports too much.
#include <kiln/sdk.hpp>

using namespace kiln;

extern "C" __attribute__((visibility("default"))) const int faulty_secret = 0;

template <Name Fault>
struct Faulty {
  static constexpr auto name = Fault.text;
  static constexpr bool is(std::string_view fault) { return fault == name; }

  static void describe(Recipe& recipe) {
    static Count calls = 0;
    if (is("restless")) recipe.constant("calls", calls++ == 0 ? 0 : 1);
    recipe.constant("overruns", is("overruns"));
    recipe.constant("disagrees", is("disagrees"));
    recipe.constant("trusts_scratch", is("trusts_scratch"));
    recipe.constant("remembers", is("remembers"));
    recipe.constant("modern", is("modern"));
    recipe.source("faulty.cuh");
    if (!is("modern")) recipe.host_source("faulty.cuh");
  }

  explicit Faulty(Module& module) : kernel(module, "copy") {}

  static void check(Input<"in", Typed, Extent<"n">> /*in*/, Output<"out", As<"in">, Extent<"n">> /*out*/, Size<"n"> n) {
    if (is("needs_items") && n == 0) throw Error(KILN_ERROR_ARGUMENT, "there are no items");
  }

  void run(Queue& queue, Input<"in", Typed, Extent<"n">> in, Output<"out", As<"in">, Extent<"n">> out,
           Size<"n"> n) const {
    static int launches = 0;
    queue.launch(kernel, 1, in, out, n, queue.scratch<int>(1), ++launches);
  }

  Kernel kernel;
};

KILN_PLUGIN(Faulty<"restless">, Faulty<"overruns">, Faulty<"disagrees">, Faulty<"trusts_scratch">, Faulty<"remembers">,
            Faulty<"needs_items">, Faulty<"modern">)
