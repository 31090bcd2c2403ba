#include "calls.hpp"

namespace test {
namespace {

void* array(std::uintptr_t number) { return reinterpret_cast<void*>(number << 44); }

// Gives `use` the algorithm's name and its arguments. The operators are those that link soonest.
void with_arguments(const std::string& form, const Items& items, std::int64_t n,
                    const std::function<void(const char*, kiln::ArgList)>& use) {
  const kiln::TypedPointer in(items.type, array(1));
  const kiln::TypedPointer out(items.type, array(2));
  const kiln::TypedPointer in2(items.type, array(3));
  const kiln::TypedPointer out2(items.type, array(4));
  auto* const numbers = static_cast<std::int64_t*>(array(5));
  const kiln::Arg none;
  const Operator fold =
      items.size > 256 ? Items::compose()
                       : Operator::source("Result f(Result a, Result b) { a.bytes[0] += b.bytes[0]; return a; }", "f");
  const Operator less = by_first_byte();
  const auto as = [&](const char* algorithm, const auto&... args) { use(algorithm, kiln::arg_list(args...)); };

  if (form == "reduce") return as("reduce", in, out, n, fold, in2);
  if (form == "scan") return as("scan", in, out, n, fold);
  if (form == "transform") return as("transform", in, out, n, fold, in2);
  if (form == "for_each") return as("for_each", out, n, Operator::expression("x.bytes[0] += 1"));
  if (form == "select") return as("select", in, out, numbers, n, Operator::expression("x.bytes[0] > 0"));
  if (form == "unique") return as("unique", in, out, numbers, n, less, in2, out2);
  if (form == "reduce_by_key") return as("reduce_by_key", in, in2, out, out2, numbers, n, fold, less);
  if (form == "merge_sort") return as("merge_sort", in, out, n, less, in2, out2);
  if (form == "segments") return as("segmented_reduce", in, out, n / 100, numbers, numbers + 1, fold, in2);
  REQUIRE(form == "columns");
  // Rows, a few long columns and many short ones each take another kernel of the one build.
  for (const int stride : {1, 4, 1000})
    as("segmented_reduce", in, out, stride, none, none, fold, in2, n / stride, stride);
}

}  // namespace

kiln_target card(std::string_view name, int restriction) {
  const auto* const found = std::ranges::find(stand_in::kCards, name, &stand_in::Card::name);
  REQUIRE(found != stand_in::kCards.end());
  return {KILN_TARGET_CUDA, static_cast<int>(found - stand_in::kCards.begin()), restriction};
}

const std::vector<std::string>& all_forms() {
  static const std::vector<std::string> forms{"reduce", "scan",          "transform",  "for_each", "select",
                                              "unique", "reduce_by_key", "merge_sort", "segments", "columns"};
  return forms;
}

std::vector<stand_in::Launch> call(const kiln::Executor& on, const std::string& form, const Items& items,
                                   std::int64_t n) {
  stand_in::state().launches.clear();
  with_arguments(form, items, n, [&](const char* algorithm, kiln::ArgList args) { on.run(algorithm, args); });
  return stand_in::state().launches;
}

void precompile(const kiln::Executor& on, const std::string& form, const Items& items) {
  with_arguments(form, items, 0, [&](const char* algorithm, kiln::ArgList args) { on.precompile(algorithm, args); });
}

}  // namespace test
