// A stable sort into scratch brings each group together with its values in their order, and reduce_by_key folds them.
#include <kiln/sdk.hpp>

namespace {

using namespace kiln;

struct GroupBy {
  static constexpr auto name = "group_by";
  static constexpr auto description = "Folds the values of each distinct key, wherever in the input they lie.";
  static constexpr Help help[] = {{"keys_in", "The keys, in any order."},
                                  {"values_in", "A value for each key."},
                                  {"keys_out", "Gets the first key of each group, in the order of `less`."},
                                  {"values_out", "Gets the fold of each group's values, taken in their input order."},
                                  {"count_out", "Gets the number of groups."},
                                  {"n", "The number of keys."},
                                  {"op", "An associative operator that combines two values."},
                                  {"less", "Orders the keys. Two keys are in one group if neither comes first."}};

  static void describe(Recipe& recipe) {
    // These stand for the sorted keys and values. They lie in scratch, whose addresses run() supplies.
    const Term keys = term::array("keys_in");
    const Term values = term::array("values_in");
    recipe.child("sort", "merge_sort", {"keys_in", keys, "n", "less", "values_in", values});
    // In sorted keys, one that is not less than its successor is equivalent to it.
    recipe.child("fold", "reduce_by_key",
                 {keys, values, "keys_out", "values_out", "count_out", "n", "op", term::negation("less")});
  }

  explicit GroupBy(Module& module)
      : sort(module, "sort"),
        fold(module, "fold"),
        key_size(module["keys_in"].given_item_size),
        value_size(module["values_in"].given_item_size) {}

  void run(Queue& queue, Input<"keys_in", Extent<"n">>, Input<"values_in", As<"op">, Extent<"n">>,
           Output<"keys_out", As<"keys_in">, AtMost<"n">, InPlace<"keys_in">>,
           Output<"values_out", As<"op">, AtMost<"n">, InPlace<"values_in">>, CountOutput<"count_out">,
           Size<"n", OnDevice> n, Fold<"op">, Ordering<"less", "keys_in">) const {
    const std::byte* keys = queue.scratch(n * key_size);
    const std::byte* values = queue.scratch(n * value_size);
    queue.call(sort, keys, values);
    queue.call(fold, keys, values);
  }

  Child sort;
  Child fold;
  Count key_size;
  Count value_size;
};

}  // namespace

KILN_PLUGIN(GroupBy)
