#include "kiln/reduce.hpp"
#include "support/apply.hpp"

using namespace test;

namespace {

struct Lookup {
  const int* table;
  int length;
  float scale;
};
KILN_STRUCT(Lookup, table, length, scale)

int of_five(const Operator& op) { return mapped<int, int>(op, {5})[0]; }

}  // namespace

TEST_CASE("a source function may be written in any usual form") {
  const std::string code =
      GENERATE("template <class T> __host__ __device__ T f(const T& x) { return x + 1; }",
               "\xEF\xBB\xBF#include <cstdint>\r\n#include <cmath>\r\nusing namespace std;\r\n// #include "
               "\"no.h\"\r\nstd::int64_t f(int64_t x) { return std::sqrt(x * 7.0 + 1); }",
               "#include <limits>\nconstexpr auto f = [](auto x) { return x + std::numeric_limits<bool>::digits; };",
               "extern \"C\" __device__ void f(void* x, void* result) { *static_cast<int*>(result) = "
               "*static_cast<int*>(x) + 1; }",
               "void f(const int* x, int* result) { *result = *x + 1; }");
  CAPTURE(code);
  CHECK(of_five(Operator::source(code, "f")) == 6);
}

TEST_CASE("CUDA's math functions and intrinsics work on both targets") {
  const auto op = Operator::expression(
      "lroundf(rsqrtf(x - 1) * 2 + __expf(0) + cospif(0)) + __popc(x) + __clz(x) + min(x, 2) + INT_MAX % 2;");
  CHECK(of_five(op) == 3 + 2 + 29 + 2 + 1);
}

TEST_CASE("new state causes no build") {
  const auto table = upload(random_numbers(100, 0, 1000));
  const std::vector<int> values = table.read();
  const kiln::Runtime runtime({{"KILN_CACHE_DISABLE", "1"}});
  const auto out = filled(1, 0.0F);
  for (int k = 1; k <= 100; ++k) {
    const auto op = Operator::expression("state.table[x % state.length] * state.scale",
                                         {.state = Lookup{table.data(), k, 0.5F * k}});
    kiln::reduce(runtime.on(target()), Iterator::transform(Iterator::counting(99), op, KILN_FLOAT32), out.data(), 1,
                 KILN_PLUS);
    REQUIRE(out.read()[0] == values[99 % k] * (0.5F * k));
  }
  CHECK(runtime.counters().links == 1);
  expect_error(KILN_ERROR_TYPE, {"int32", "float32"}, [] { Operator::expression("x", {.state = 1}).with_state(1.0F); });
}

TEST_CASE("a source may take its own struct for opaque state, by value or by reference") {
  const std::string parameter = GENERATE("Pair state", "const Pair& state");
  const std::array<int, 2> state{30, 7};
  CHECK(of_five(Operator::source(
            "struct Pair { int a, b; }; int f(" + parameter + ", int x) { return state.a + state.b + x; }", "f",
            {.state = {Type::opaque(8, 4), &state}})) == 42);
}

TEST_CASE("state may be as large as the limit") {
  using Table = std::array<int, 1024>;
  Table table{};
  table[5] = 42;
  const Type type = Type::structure("Table", {{"entries", type_of<Table>()}});
  CHECK(of_five(Operator::expression("state.entries[x]", {.state = {type, &table}})) == 42);
}

TEST_CASE("an operator keeps the headers that it was made with") {
  const Folder folder;
  folder.write("outer.h",
               "#pragma once\n#include \"deep/inner.h\"\ninline int scaled(int x) { return x * SCALE + OFFSET; }\n");
  folder.write("deep/inner.h", "#define SCALE 2\n#include \"../outer.h\"\n");
  const auto make = [&](const std::string& offset) {
    return Operator::source("#include <outer.h>\n#include \"outer.h\"\nint f(int x) { return scaled(x); }", "f",
                            {.flags = {"-I", folder.path, "-DOFFSET=" + offset, "-std=c++17"}});
  };
  const Operator before = make("0");
  folder.write("deep/inner.h", "#define SCALE 3\n");
  CHECK(of_five(before) == 10);
  CHECK(of_five(make("0")) == 15);
  // Their macros and headers stay apart within one unit.
  CHECK(items_of<int>(Iterator::transform(Iterator::transform(Iterator::constant(5), before), make("1")), 1)[0] == 31);
}

TEST_CASE("a source that has #pragma once, as a header's text does, still sees its own headers") {
  const Folder folder;
  folder.write("k.h", "#pragma once\nconstexpr int k = 3;\n");
  const char* source = "#pragma once\n#include <k.h>\nint f(int x) { return k * x; }";
  CHECK(of_five(Operator::source(source, "f", {.flags = {"-I", folder.path}})) == 15);
}

TEST_CASE("sources that define the same names do not clash") {
  const auto data = upload<int>({1, 2, 3});
  const Buffer<int> out(on(), 1);
  const auto square = Operator::source(
      "int helper(int x) { return x * x; }\nextern \"C\" void op(int* x, int* result) { *result = helper(*x); }", "op");
  const auto add = Operator::source(
      "int helper(int x) { return x; }\nextern \"C\" void op(int* a, int* b, int* result) { *result = helper(*a) + *b; "
      "}",
      "op");
  const Iterator squares = Iterator::transform(data.data(), square);
  const Iterator twice =
      Iterator::transform(Iterator::zip({squares, squares}), Operator::expression("x._0 + x._1"), KILN_INT32);
  kiln::reduce(on(), twice, out.data(), 3, add);
  CHECK(out.read()[0] == 28);
}

TEST_CASE("a host function runs on the host target alone") {
  const auto op = Operator::function(+[](int* state, int* x, int* result) { *result = *state * *x; }, {.state = 3});
  if (on_gpu()) return expect_error(KILN_ERROR_UNSUPPORTED, {"'op'", "host function"}, [&] { of_five(op); });
  CHECK(of_five(op) == 15);
  CHECK(of_five(Operator::function(+[](int* state, int* x, int* result) { *result = *state + *x; }, {.state = 3})) ==
        8);
}

TEST_CASE("an operator that cannot work gets an error that points at the cause") {
  const std::string line = on_gpu() ? "f(3)" : "f:3";
  for (int time = 0; time < 2; ++time) {
    expect_error(KILN_ERROR_COMPILE, {line, "undeclared_name"}, [] {
      of_five(Operator::source("#include <cmath>\nint f(int x) {\n  return undeclared_name;\n}", "f"));
    });
    expect_error(KILN_ERROR_LINK, {"elsewhere"},
                 [] { of_five(Operator::source("int elsewhere(int);\nint f(int x) { return elsewhere(x); }", "f")); });
  }
  expect_error(KILN_ERROR_LINK, {"'g'"}, [] { Operator::source("int f(int x) { return x; }", "g"); });
  expect_error(KILN_ERROR_COMPILE, {"missing.h"},
               [] { of_five(Operator::source("#include \"missing.h\"\nint f(int x);", "f")); });
  expect_error(KILN_ERROR_COMPILE, {"argument"},
               [] { of_five(Operator::source("int f(int a, int b) { return a; }", "f")); });
  expect_error(KILN_ERROR_COMPILE, {"Pair"},
               [] { of_five(Operator::source("struct Pair { int a, b; };\nvoid f(Pair* x, int* result) {}", "f")); });
  expect_error(KILN_ERROR_ARGUMENT, {"f()"}, [] { Operator::source("int f();", "f()"); });
  expect_error(KILN_ERROR_ARGUMENT, {"empty"}, [] { Operator::expression(" "); });
  expect_error(KILN_ERROR_ARGUMENT, {"-include"}, [] { Operator::expression("x", {.flags = {"-include", "a.h"}}); });
  expect_error(KILN_ERROR_LIMIT, {"16 MiB"}, [] { Operator::source(std::string(17 << 20, ' ') + "int f();", "f"); });
}
