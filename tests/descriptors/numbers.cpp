// No value is narrowed, or changes sign, on its way to an output.
#include <cmath>
#include <limits>

#include "kiln/reduce.hpp"
#include "kiln/scan.hpp"
#include "kiln/select.hpp"
#include "support/apply.hpp"

using namespace test;

namespace {

// What a real scalar type holds, written down apart from core's rules.
struct Values {
  explicit Values(const Type& type) {
    const std::string name = type.name();
    const int bits = 8 * static_cast<int>(type.size());
    whole = name.find("float") == std::string::npos && !name.starts_with("complex");
    negative = !name.starts_with("uint") && name != "bool";
    imaginary = name.starts_with("complex");
    const int real_bits = imaginary ? bits / 2 : bits;
    if (whole) {
      digits = exponent = name == "bool" ? 1 : bits - (negative ? 1 : 0);
    } else {
      digits = real_bits == 64 ? 53 : real_bits == 32 ? 24 : name == "float16" ? 11 : 8;
      exponent = real_bits == 64 ? 1024 : name == "float16" ? 16 : 128;
    }
  }

  bool within(const Values& wide) const {
    return digits <= wide.digits && exponent <= wide.exponent && (!negative || wide.negative) &&
           (whole || !wide.whole) && (!imaginary || wide.imaginary);
  }

  bool whole, negative, imaginary;
  int digits, exponent;
};

Type accumulator(kiln::ArgList args) {
  kiln_parameter_types types{};
  types.size = sizeof types;
  kiln::check(kiln_infer_types(on().runtime, "reduce", args.data(), args.size(), 3, &types));
  Type type(types.type);
  kiln_type_release(types.type);
  std::ranges::for_each(types.arguments, kiln_type_release);
  return type;
}

template <class Out, class In>
Out reduced(const std::vector<In>& items, const Operator& op, const kiln::Arg& init = {}) {
  const auto in = upload(items);
  const Buffer<Out> out(on(), 1);
  kiln::reduce(on(), in.data(), out.data(), in.size(), op, init);
  return out.read()[0];
}

template <class Out>
Out sum_of(const Iterator& items, std::int64_t n) {
  const Buffer<Out> out(on(), 1);
  kiln::reduce(on(), items, out.data(), n, KILN_PLUS);
  return out.read()[0];
}

template <class Out, class A, class B>
Out combined(kiln_builtin kind, A a, B b) {
  const Buffer<Out> out(on(), 1);
  kiln::transform(on(), Iterator::constant(a), Iterator::constant(b), out.data(), 1, kind);
  return out.read()[0];
}

}  // namespace

TEST_CASE("for every input, initial value and output, the accumulator holds the first two") {
  constexpr std::array<char, 16> kZero{};
  constexpr int kScalars = KILN_COMPLEX128 + 1;
  for (int triple = 0; triple < kScalars * kScalars * kScalars; ++triple) {
    const Type in(static_cast<kiln_scalar>(triple % kScalars));
    const Type init(static_cast<kiln_scalar>(triple / kScalars % kScalars));
    const Type out(static_cast<kiln_scalar>(triple / kScalars / kScalars));
    CAPTURE(in.name(), init.name(), out.name());
    const auto infer = [&] {
      const kiln::Value value(init, kZero.data());
      return accumulator(
          kiln::arg_list(kiln::TypedPointer(in, nullptr), kiln::TypedPointer(out, nullptr), 0, KILN_PLUS, value));
    };
    const Values of_in(in), of_init(init), of_out(out);
    if ((of_in.imaginary || of_init.imaginary) && !of_out.imaginary) {
      expect_error(KILN_ERROR_TYPE, {"does not convert"}, infer);
      continue;
    }
    const Values total(infer());
    const bool whole = of_in.whole && of_init.whole;
    // A 64-bit integer has no type in common with a float, nor uint64 with a signed integer.
    const bool impossible = std::max(of_in.digits, of_init.digits) > (whole && of_in.negative != of_init.negative ? 63
                                                                      : whole                                     ? 64
                                                                                                                  : 53);
    if (impossible) {
      REQUIRE((whole ? of_in.within(total) : total.digits == 53));
    } else {
      REQUIRE((of_in.within(total) && of_init.within(total)));
    }
    REQUIRE((total.whole || total.digits >= 24));
    if (of_in.within(of_out) && of_init.within(of_out)) REQUIRE(of_out.within(total));
  }
}

TEST_CASE("an output neither narrows a fold nor changes its sign") {
  CHECK(reduced<std::uint32_t, int>({-1, 5}, KILN_MAXIMUM) == 5);
  CHECK(reduced<std::size_t, int>({-1, 5}, KILN_MAXIMUM, std::size_t{0}) == 5);
  CHECK(reduced<std::int64_t, std::uint32_t>({4000000000, 5}, KILN_MAXIMUM, -1) == 4000000000);
  CHECK(reduced<float, std::int64_t>({(1LL << 53) + 1, -(1LL << 53)}, KILN_PLUS) == 1);
  CHECK(reduced<float, int>({INT32_MAX, INT32_MAX}, KILN_PLUS) == 0x1p32F);
}

TEST_CASE("64-bit integers do not wrap on their way to a float") {
  constexpr std::int64_t kBig = 1LL << 62;
  CHECK(reduced<double>(std::vector(10000, kBig), KILN_PLUS) == 0x1p62 * 10000);
  CHECK(reduced<double>(std::vector(3, kBig), KILN_MULTIPLIES) == 0x1p186);
  CHECK(combined<double>(KILN_MULTIPLIES, ~0ULL, ~0ULL) == 0x1p128);
  const Buffer<double> prefixes(on(), 10000);
  kiln::exclusive_scan(on(), Iterator::constant(-kBig), prefixes.data(), prefixes.size(), KILN_PLUS, 0);
  CHECK(prefixes.read().back() == -0x1p62 * 9999);
}

TEST_CASE("lanes of integers meet a float as numbers do") {
  using Ints = std::array<int, 3>;
  const Ints odd{1, 3, 5};
  const Iterator items = Iterator::constant(kiln::Value(Type::named("int3"), &odd));
  const Iterator halves = Iterator::transform(items, Operator::expression("0.5f * x + 1"));
  CHECK(halves.type().name() == "float32x3");
  CHECK(items_of<float>(Iterator::transform(halves, Operator::expression("x.z")), 1)[0] == 3.5);
}

TEST_CASE("an initial value that does not fit the accumulator is refused") {
  const std::vector<std::uint64_t> huge{1ULL << 63};
  CHECK(reduced<std::uint64_t>(huge, KILN_MAXIMUM, 0) == huge[0]);
  expect_error(KILN_ERROR_ARGUMENT, {"'init'", "-1", "uint64"},
               [&] { reduced<std::uint64_t>(huge, KILN_MAXIMUM, -1); });
  expect_error(KILN_ERROR_ARGUMENT, {"300", "uint8"},
               [] { reduced<std::uint8_t>(Bytes{1}, KILN_PLUS, kiln_arg_integer(300)); });
  const auto in_memory = filled(1, -1);
  expect_error(KILN_ERROR_TYPE, {"uint64", "int32", "declare"},
               [&] { reduced<std::uint64_t>(huge, KILN_MAXIMUM, in_memory.data()); });
}

TEST_CASE("built-ins take signed and unsigned by value, and are as wide as their output") {
  constexpr auto kHuge = std::numeric_limits<std::uint64_t>::max();
  CHECK(combined<int>(KILN_LESS, -1, 1U) == 1);
  CHECK(combined<int>(KILN_EQUAL_TO, std::int64_t{-1}, kHuge) == 0);
  CHECK(combined<std::int64_t>(KILN_MINIMUM, kHuge, -3) == -3);
  CHECK(combined<std::int64_t>(KILN_DIVIDES, kHuge, -4) == -static_cast<std::int64_t>(kHuge / 4));
  CHECK(combined<int>(KILN_GREATER, (1 << 24) + 1, 0x1p24F) == 1);
  CHECK(combined<int>(KILN_PLUS, std::uint8_t{200}, std::uint8_t{100}) == 300);
  CHECK(combined<double>(KILN_MINUS, 1U, 2U) == -1);
}

TEST_CASE("a float that is out of an integer's range saturates") {
  CHECK(mapped<int, float>(KILN_IDENTITY, {1e20F, -1e20F, NAN, -2.5F}) == std::vector{INT32_MAX, INT32_MIN, 0, -2});
}

TEST_CASE("a transform iterator has the type that its operator yields") {
  struct Case {
    Type base;
    const char* text;
    Type yields;
  };
  const Type pair = Type::structure("Pair", {{"n", KILN_INT16}, {"w", Type::array(KILN_FLOAT32, 2)}});
  for (const auto& [base, text, yields] :
       std::initializer_list<Case>{{KILN_UINT8, "x * x", KILN_INT32},
                                   {KILN_INT32, "x * .5f", KILN_FLOAT32},
                                   {KILN_INT32, "x * 1e-3", KILN_FLOAT64},
                                   {KILN_INT32, "x + 3000000000", KILN_INT64},
                                   {KILN_INT32, "x & 0xffffffff", KILN_UINT32},
                                   {KILN_INT64, "x << 2 > 7 || !x", KILN_BOOL},
                                   {KILN_INT8, "x < 0 ? -x : x * 2ull;", KILN_UINT64},
                                   {KILN_INT32, "sqrt(x)", KILN_FLOAT64},
                                   {KILN_FLOAT16, "std::max(fabsf(x), 1.f)", KILN_FLOAT32},
                                   {KILN_FLOAT64, "(unsigned char)x", KILN_UINT8},
                                   {KILN_FLOAT64, "static_cast<std::int64_t>(x) % int(x)", KILN_INT64},
                                   {KILN_COMPLEX64, "abs(x) + x.real()", KILN_FLOAT32},
                                   {pair, "x.w[x.n] * x.n", KILN_FLOAT32},
                                   {pair, "{1, {x.w[1], x.w[0]}}", pair},
                                   {Type::named("float3"), "x * 2", Type::named("float3")},
                                   {KILN_INT32, "float2(x, x)", Type::named("float2")}}) {
    CAPTURE(text);
    CHECK(Iterator::transform(kiln::TypedPointer(base, nullptr), Operator::expression(text)).type().name() ==
          yields.name());
  }

  const auto bytes = upload(Bytes{200, 100});
  CHECK(sum_of<std::int64_t>(Iterator::transform(bytes.data(), Operator::expression("x * x")), 2) == 50000);
  CHECK(sum_of<double>(
            Iterator::transform(bytes.data(), Operator::source("static double f(int x) { return x / 8.; }", "f")), 2) ==
        37.5);
}

TEST_CASE("where a transform's type does not show, Kiln asks for it unless the base's loses nothing") {
  const auto bytes = upload(Bytes{200, 100});
  const auto through = [&](const char* source) {
    return sum_of<int>(Iterator::transform(bytes.data(), Operator::source(source, "f")), 2);
  };
  CHECK(through("float f(float x) { return x / 3; } unsigned char f(unsigned char x) { return x / 2; }") == 150);
  CHECK(through("template <class T> T f(T x) { return x / 2; }") == 150);
  expect_error(KILN_ERROR_COMPILE, {"give the iterator its type"},
               [&] { through("auto f(auto x) { return x * x; }"); });
  expect_error(KILN_ERROR_TYPE, {"give the iterator its type"}, [&] { through("void f(void* x, void* y) {}"); });
}

TEST_CASE("an output transform takes what the algorithm gives it") {
  const auto items = upload<float>({0.75, 0.5});
  const auto out = filled(2, 0);
  const Iterator hundredfold =
      Iterator::reverse(Iterator::transform_output(out.data(), Operator::expression("x * 100")), 2);
  kiln::reduce(on(), items.data(), hundredfold, 2, KILN_PLUS);
  CHECK(out.read() == std::vector{0, 125});
  kiln::transform(on(), items.data(), hundredfold, 2, Operator::expression("x / 2"));
  CHECK(out.read() == std::vector{25, 37});

  const auto bytes = upload(Bytes{200, 100, 0});
  const Iterator halved = Iterator::transform_output(bytes.data() + 2, Operator::expression("x / 2"));
  kiln::reduce(on(), bytes.data(), halved, 2, KILN_PLUS);
  CHECK(bytes.read()[2] == 150);
  kiln::transform(on(), bytes.data(), bytes.data(), halved, 1, KILN_PLUS);
  CHECK(bytes.read()[2] == 200);
  expect_error(KILN_ERROR_TYPE, {"needs a type"}, [&] { Iterator::zip({hundredfold, out.data()}); });
}

TEST_CASE("an operator on pointers is not given a wider type than it was written for") {
  const std::vector<float> items{1, 2};
  const char* const untyped = R"(#define OP(name) extern "C" __device__ void name(void* a, void* b, void* r)
                                 OP(add) { *(float*)r = *(float*)a + *(float*)b; })";
  CHECK(reduced<double>(items, Operator::source(untyped, "add"), 0.0F) == 3);
  expect_error(KILN_ERROR_TYPE, {"float64 or float32", "declare"},
               [&] { reduced<float>(items, Operator::source(untyped, "add"), 0.0); });
  CHECK(reduced<double>(items,
                        Operator::source("void add(const float* a, float* b, float* r) { *r = *a + *b; }", "add"),
                        0.0) == 3);
  if (on_gpu()) return;
  const auto add = Operator::function(+[](const float* a, const float* b, float* result) { *result = *a + *b; });
  CHECK(reduced<double>(items, add, 0.0) == 3);
  CHECK(mapped<double, int>(Operator::function(+[](float* x, float* half) { *half = *x / 2; }), {3}) ==
        std::vector{1.5});
  expect_error(KILN_ERROR_TYPE, {"takes 3 pointers"}, [&] { mapped<float>(add, items); });

  const auto copy_byte = Operator::function(+[](const char* x, char* result) { *result = *x; });
  CHECK(mapped<int, std::int8_t>(copy_byte, {100}) == std::vector{100});
  expect_error(KILN_ERROR_TYPE, {"takes a pointer to", "float32"}, [&] { mapped<float>(copy_byte, items); });

  const auto add_lanes = Operator::function(+[](const float* a, const float* b, float* result) {
    for (int lane = 0; lane < 3; ++lane) result[lane] = a[lane] + b[lane];
  });
  std::vector<float> lanes{1, 2, 3, 4, 5, 6, 0, 0, 0};
  const Iterator vectors = kiln::TypedPointer(Type::named("float3"), lanes.data());
  kiln::reduce(on(), vectors, vectors + 2, 2, add_lanes);
  CHECK(lanes == std::vector<float>{1, 2, 3, 4, 5, 6, 5, 7, 9});
}

TEST_CASE("a count that may not fit its output is refused") {
  const Buffer<std::uint8_t> count(on(), 1);
  const auto keep_all = [&](int n) {
    kiln::select(on(), Iterator::constant(1), Iterator::discard(), count.data(), n, KILN_IDENTITY);
  };
  keep_all(255);
  CHECK(count.read()[0] == 255);
  expect_error(KILN_ERROR_ARGUMENT, {"'count_out'", "256", "uint8"}, [&] { keep_all(256); });
}
