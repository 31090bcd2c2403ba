// Copies of one algorithm whose table promises much. It scatters `in` by distinct indices, and keeps the items that are
// not 0. The first keeps its promises, and each of the others breaks one that the conformance kit must check.
#include <kiln/sdk.hpp>

using namespace kiln;

namespace {

template <Name Fault>
struct Promising {
  static constexpr auto name = Fault.text;
  static constexpr auto description = "Scatters sorted items, and keeps those that are not 0.";
  static constexpr Help help[] = {{"order", "Where each item of `in` goes."}};
  static constexpr bool is(std::string_view fault) { return fault == name; }

  static void describe(Recipe& recipe) {
    recipe.constant("takes_bound", is("takes_bound"));
    recipe.constant("unchecked", is("unchecked"));
    recipe.constant("truncates", is("truncates"));
    recipe.constant("wants_room", is("wants_room"));
    recipe.source("promising.cuh");
    recipe.host_source("promising.cuh");
  }

  explicit Promising(Module& module) : kernel(module, "scatter", 1) {}

  void run(Queue& queue, Input<"in", Typed, Sorted, Extent<"n">> in,
           Input<"order", As<"int64">, Integers, Distinct, Extent<"n">> order,
           Output<"scattered", As<"in">, Extent<"places+1">> scattered, Output<"kept", As<"in">, AtMost<"n">> kept,
           Size<"n", OnDevice> n, Size<"places"> places) const {
    queue.launch(kernel, 1, in, order, scattered, kept, n, places);
  }

  Kernel kernel;
};

}  // namespace

KILN_PLUGIN(Promising<"honest">, Promising<"takes_bound">, Promising<"unchecked">, Promising<"truncates">,
            Promising<"wants_room">)
