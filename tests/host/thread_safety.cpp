// Which operators Kiln takes to be safe on several threads, though no one has said so.
#include "descriptors/thread_safety.hpp"

#include "kiln/for_each.hpp"
#include "support/test.hpp"

using namespace test;

namespace {

bool is_safe(const Operator& op, bool updates = false, const Type& item = KILN_INT64) {
  return kiln::core::is_thread_safe(
      {.code = op.get()->code, .result = nullptr, .arguments = {item.get(), item.get()}, .updates = updates});
}

}  // namespace

TEST_CASE("code that touches only its arguments and result is safe") {
  for (const char* text : {"a + b", "state * a + b", "{a * b, b ? a : (a * state)}",
                           "fmaxf(a, std::abs(b)) > 0 ? float(a) : static_cast<int>(b)", "make_int2(a, (a & b) * 2)",
                           "int64_t(a) << __popcll(b)"}) {
    INFO(text);
    CHECK(is_safe(Operator::expression(text, {.state = 1})));
  }
  for (
      const char* text : {
          "#include <cmath>\n#define TWICE(x) (2 * (x))\nint64 f(int64 a, int64 b) { return TWICE(std::sqrt(a)) + b; }",
          R"(namespace { constexpr int k[] = {1, 2}; struct P { int x; }; }
              static inline int g(int x) { return k[x]; }
              template <class T> T f(const T& a, T b) { for (int i = 0; i < 2; ++i) b += g(i) * a; return b; })",
          "int f(int a, int b) { static const int k = 2; auto g = [&](int x) { return k + x; }; return g(a) - b; }",
          "void f(const int64* a, const int64* b, int64* out) { *out = *a * *b; }",
          "extern \"C\" __device__ void f(void* a, void* b, void* r) { int* p = (int*)r; *p = *static_cast<int*>(a); }",
      }) {
    INFO(text);
    CHECK(is_safe(Operator::source(text, "f")));
  }
  CHECK(is_safe(KILN_PLUS));
  CHECK(is_safe(Operator::expression("a = (a * b) & 7"), true));
  CHECK(is_safe(Operator::source("void f(int k, int64& x) { if (k * x > 0) { x *= k; } }", "f", {.state = 1}), true));
}

TEST_CASE("code that may touch anything else is not") {
  for (const char* text :
       {"rand()", "printf(\"x\")", "std::rand()", "*(int*)a += 1", "++*(int* __restrict__)a", "atomicAdd((int*)b, 1)",
        "*reinterpret_cast<int*>(0x1000)", "[] { static int n; return n++; }()"}) {
    INFO(text);
    CHECK(!is_safe(Operator::expression(text)));
  }
  for (const char* text : {
           "int n; int f(int, int) { return n++; }",
           "namespace a { int n{0}; } int f(int, int) { return a::n++; }",
           "struct { int n; } g = {1}; int f(int, int) { return g.n++; }",
           "struct C { int n; }; struct C c = {0}; int f(int, int) { return c.n++; }",
           "struct C { int n; }; struct C c{0}; int f(int, int) { return c.n++; }",
           "const int k[] = {1, 2}; const int* next = k; int f(int, int) { return *next++; }",
           "struct { int n; } g; int f(int, int) { return g.n++; }",
           "struct S { static inline int n; }; int f(int, int) { return S::n++; }",
           "#define DECLARE(x) int x\nDECLARE(n); int f(int, int) { return n++; }",
           "int f(int, int) { thread_local int n; return n++; }",
           "int f(int, int) { static int n(0); return n++; }",
           "extern \"C\" int g(); int f(int, int) { return g(); }",
           "int f(int a, int) { auto g = rand; return a * g(); }",
           "#include <iostream>\nint f(int, int) { return 0; }",
           "void f(void* a, void*, void*) { **(int**)a += 1; }",
           "void f(int** a, int** b, int*) { ++**a; }",
           "struct S { int* p; }; int f(S a, S) { return ++a.p[0]; }",
           "typedef int* P; int f(int64 a, int64) { return ++P(a)[0]; }",
           "using P = int*; int f(int64 a, int64) { return ++P(a)[0]; }",
       }) {
    INFO(text);
    CHECK(!is_safe(Operator::source(text, "f")));
  }
  int* const memory = nullptr;
  CHECK(!is_safe(Operator::expression("state[a]", {.state = memory})));
  CHECK(!is_safe(Operator::expression("a[0] < b[0]"), false, type_of<int*>()));
  CHECK(!is_safe(Operator::source("void f(void* state, int* a, int* b, int* r) { *r = *a; }", "f", {.state = 1})));
  CHECK(!is_safe(Operator::expression("(&a)[1] = 0"), true));
  CHECK(!is_safe(Operator::source("void f(int64 a[]) { a[1] = 0; }", "f"), true));
  CHECK(!is_safe(Operator::expression("NEXT", {.flags = {"-DNEXT=rand()"}})));

  const Folder folder;
  folder.write("counter.h", "inline int next() { static int n; return n++; }");
  CHECK(!is_safe(Operator::source("#include \"counter.h\"\nint f(int, int) { return next(); }", "f",
                                  {.flags = {"-I" + folder.path.string()}})));
}

TEST_CASE("the author may say that code is safe") {
  int* const memory = nullptr;
  CHECK(is_safe(Operator::expression("state[a]", {.state = memory, .thread_safe = true})));
}

TEST_CASE("an operator that is not thread-safe gets a view's items in the order of their indices") {
  std::array items{1, 4, 2, 5, 3, 6};
  int digits = 0;
  kiln::for_each(on(), Iterator::strided(items.data(), {2, 3}, {4, 8}), 6,
                 Operator::expression("*state = *state * 10 + x", {.state = &digits}));
  CHECK(digits == 123456);
}
