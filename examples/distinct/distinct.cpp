// A plugin with no kernel: select, merge_sort and unique do its work, and none of them waits for the one before.
#include <kiln/sdk.hpp>

using namespace kiln;

struct DistinctItems {
  static constexpr auto name = "acme.distinct";
  static constexpr auto description = "Writes the distinct items for which `keep` holds, in ascending order.";

  static void describe(Recipe& recipe) {
    const Term kept = term::array("in");
    const Term count = term::array("int64");
    const Term n_kept = term::device_count(count, "n");
    recipe.child("filter", "select", {"in", kept, count, "n", "keep"});
    recipe.child("sort", "merge_sort", {kept, kept, n_kept, KILN_LESS});
    recipe.child("dedupe", "unique", {kept, "out", "count_out", n_kept, KILN_EQUAL_TO});
  }

  explicit DistinctItems(Module& module)
      : filter(module, "filter"), sort(module, "sort"), dedupe(module, "dedupe"), size(module["in"].given_item_size) {}

  void run(Queue& queue, Input<"in", Extent<"n">>, Output<"out", As<"in">, AtMost<"n">>, CountOutput<"count_out">,
           Size<"n", OnDevice> n, Predicate<"keep", "in">) const {
    const std::byte* kept = queue.scratch(n * size);
    const Count* count = queue.scratch<Count>(1);
    queue.call(filter, kept, count);
    queue.call(sort, kept, kept, count);
    queue.call(dedupe, kept, count);
  }

  Child filter;
  Child sort;
  Child dedupe;
  Count size;
};

KILN_PLUGIN(DistinctItems)
