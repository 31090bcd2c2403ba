// Plugins that call others, in sound ways and in mistaken ones.
#include <kiln/sdk.hpp>
#include <optional>

namespace {

using namespace kiln;
using namespace term;

// out[i] = 1000 * in[n - 1 - i] + 100 * in[i + 1] + f(in[order[i]]) + 7 * i + bias, through every kind of term.
struct Terms {
  static constexpr auto name = "parents.terms";

  static void describe(Recipe& recipe) {
    const Term parts =
        zip(reverse("in", "n"), offset("in", size()), transform(permutation("in", "order"), "f", "int64"),
            counting("int64"), constant("int8", 7), "bias");
    const Term sum = expression("1000 * x._0 + 100 * x._1 + x._2 + x._3 * x._4 + x._5", "int64");
    recipe.child("negated", "transform", {parts, transform_output(array("int64"), KILN_NEGATE), "n", sum});
    recipe.child("restore", "transform", {array("int64"), zip("out", discard("int64")), "n", expression("{-x, 0}")});
  }

  explicit Terms(Module& module) : negated(module, "negated"), restore(module, "restore") {}

  void run(Queue& queue, Input<"in", Extent<"n + 1">, Indexed>, Input<"order", Integers, Extent<"n">>,
           Output<"out", As<"int64">, AtMost<"n">>, Size<"n"> n, Function<"f", "int64", "in">, Scalar<"bias">) const {
    const Count* sums = queue.scratch<Count>(n);
    queue.call(negated, 1, sums);
    queue.call(restore, sums);
  }

  Child negated;
  Child restore;
};

// Sorts twice, with a child that has children itself in between.
struct Nested {
  static constexpr auto name = "parents.nested";

  static void describe(Recipe& recipe) {
    recipe.child("sort", "merge_sort", {"keys", "keys", "n", KILN_LESS, "values", "values"});
    recipe.child("runs", "run_length_encode", {"keys", discard(), discard(), "runs", "n", KILN_EQUAL_TO});
  }

  explicit Nested(Module& module) : sort(module, "sort"), runs(module, "runs") {}

  void run(Queue& queue, Update<"keys", Extent<"n">>, CountOutput<"runs">, Size<"n", OnDevice>,
           Update<"values", Optional, Extent<"n">>) const {
    queue.call(sort);
    queue.call(runs);
    queue.call(sort);
  }

  Child sort;
  Child runs;
};

// On the GPU, its own kernel writes -1 to a short output. Any other output gets 0, 1, 2, ... from a child.
struct Chooser {
  static constexpr auto name = "parents.chooser";

  static void describe(Recipe& recipe) {
    if (recipe.arch() != 0) recipe.source("parents.cuh");
    recipe.child("count", "transform", {counting("int32"), "out", "n", KILN_IDENTITY});
  }

  explicit Chooser(Module& module) : count(module, "count") {
    if (module.arch() != 0) mark.emplace(module, "mark");
  }

  void run(Queue& queue, Output<"out", As<"int32">, Extent<"n">> out, Size<"n"> n) const {
    if (mark && n < 4) return queue.launch(*mark, 1, out, n);
    queue.call(count);
  }

  Child count;
  std::optional<Kernel> mark;
};

// Gives its child arrays whose length only their extents tell. The flag chooses the child.
struct Extents {
  static constexpr auto name = "parents.extents";

  static void describe(Recipe& recipe) {
    const auto copy = [&](const Term& from, const Term& to, const Term& n) {
      recipe.child("child", "transform", {from, to, n, KILN_IDENTITY});
    };
    switch (recipe["use"].flag) {
      case 0: return recipe.child("child", "select", {"in", "out", discard("int64"), "n", expression("x > 0")});
      case 1: return copy("in", permutation("out", "at"), integer(2));
      case 2: return copy(permutation(offset("in", integer(1)), "at"), "out", integer(2));
      case 3:
        return recipe.child("child", "segmented_reduce",
                            {"in", "out", integer(1), "at", offset("at", integer(1)), KILN_PLUS});
      case 4: return copy("in", "out", "n");
      default: return copy(reverse("in", "k"), "out", "k");
    }
  }

  explicit Extents(Module& module) : child(module, "child") {}

  void run(Queue& queue, Input<"in", Extent<"n">>, Input<"at", Extent<"2">>, Output<"out", Extent<"k">>, Size<"n">,
           Size<"k">, Flag<"use">) const {
    queue.call(child);
  }

  Child child;
};

// Sums the segments between neighbouring offsets, whose number is all that tells `segments`.
struct Segments {
  static constexpr auto name = "parents.segments";

  static void describe(Recipe& recipe) {
    recipe.child("sum", "segmented_reduce", {"in", "out", "segments", "at", offset("at", integer(1)), KILN_PLUS});
  }

  explicit Segments(Module& module) : sum(module, "sum") {}

  void run(Queue& queue, Input<"in", Extent<"rows*columns">>, Input<"at", Extent<"segments+1">>, Output<"out">,
           Size<"rows">, Size<"columns">, Size<"segments">) const {
    queue.call(sum);
  }

  Child sum;
};

// The flag chooses its mistake.
template <Name N>
struct Mistaken {
  static constexpr const char* name = N.text;

  static void describe(Recipe& recipe) {
    const auto fill = [&](const Term& out, const Term& n) {
      recipe.child("child", "transform", {"in", out, n, KILN_IDENTITY});
    };
    const bool is_first = std::string_view(name) == "parents.mistaken";
    switch (recipe["mistake"].flag) {
      case 0: return recipe.child("child", "acme.absent", {});
      case 1:
        return recipe.child("child", is_first ? "parents.accomplice" : "parents.mistaken",
                            {"in", "out", "n", "mistake"});
      case 2: return fill("output", "n");
      case 3: return fill("in", "n");
      case 4: return fill("out", "in");
      case 5: return fill("out", size());
      case 6: return recipe.child("other", "transform", {"in", "out", "n", KILN_IDENTITY});
      case 7: return recipe.child("child", "scan", {"in", "out", "n", KILN_PLUS, {}, size()});
      default: return fill(transform("out", "in"), "n");
    }
  }

  explicit Mistaken(Module& module) : child(module, "child") {}

  void run(Queue& queue, Input<"in", Extent<"n">>, Output<"out", Extent<"n">>, Size<"n">, Flag<"mistake">) const {
    queue.call(child);
  }

  Child child;
};

#ifdef COUNT_AS_BLANK  // A test expects the compiler to refuse this.
void call_with_count(Queue& queue, const Child& child, Size<"n", OnDevice> n) { queue.call(child, n); }
#endif

}  // namespace

KILN_PLUGIN(Terms, Nested, Chooser, Extents, Segments, Mistaken<"parents.mistaken">, Mistaken<"parents.accomplice">)
