// The length of a run is the sum of a 1 for each of its keys, so this is reduce_by_key with a constant for its values.
// That plugin sees the constant and the sum, and takes each total from the distance between two heads.
#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct RunLengthEncode {
  static constexpr auto name = "run_length_encode";
  static constexpr auto description = "Writes the first key and the length of each run of equal neighbouring keys.";
  static constexpr Help help[] = {{"keys_in", "The keys."},
                                  {"keys_out", "Gets the first key of each run."},
                                  {"lengths_out", "Gets the length of each run, as integers that can hold `n`."},
                                  {"count_out", "Gets the number of runs."},
                                  {"n", "The number of keys."},
                                  {"equal", "Says whether a key continues the run of the one before it."}};

  static void describe(Recipe& recipe) {
    // For a CountsOutput, core checks that its type can hold `n`. So the ones can be added up in the lengths' own type.
    const Term ones = term::constant("lengths_out", 1);
    recipe.child("count", "reduce_by_key",
                 {"keys_in", ones, "keys_out", "lengths_out", "count_out", "n", KILN_PLUS, "equal"});
  }

  explicit RunLengthEncode(Module& module) : count(module, "count") {}

  void run(Queue& queue, Input<"keys_in", Extent<"n">>, Output<"keys_out", As<"keys_in">, AtMost<"n">>,
           CountsOutput<"lengths_out", AtMost<"n">>, CountOutput<"count_out">, Size<"n", OnDevice>,
           Predicate<"equal", "keys_in", "keys_in">) const {
    queue.call(count);
  }

  Child count;
};

}  // namespace

KILN_PLUGIN(RunLengthEncode)
