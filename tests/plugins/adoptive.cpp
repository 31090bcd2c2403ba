// Copies of one algorithm that is made of a child, for the conformance kit. The first is sound.
#include <kiln/sdk.hpp>

using namespace kiln;

namespace {

template <Name Fault>
struct Parent {
  static constexpr auto name = Fault.text;
  static constexpr bool is(std::string_view fault) { return fault == name; }

  // The child `honest` is in another plugin, which only KILN_PLUGIN_PATH leads to.
  static void describe(Recipe& recipe) {
    static Count calls = 0;
    const bool other = is("fickle") && calls++ == 0;
    const Term order = term::counting(other ? "int32" : "int64");
    recipe.child("keep", is("bereft") ? "nonesuch" : "honest",
                 {"in", order, term::discard("in"), "kept", "n", term::size()});
  }

  explicit Parent(Module& module) : keep(module, "keep") {}

  void run(Queue& queue, Input<"in", Sorted, Extent<"n">> /*in*/, Output<"kept", As<"in">, AtMost<"n">> /*kept*/,
           Size<"n", OnDevice> n) const {
    queue.call(keep, Count(n));
  }

  Child keep;
};

}  // namespace

KILN_PLUGIN(Parent<"adopts">, Parent<"fickle">, Parent<"bereft">)
