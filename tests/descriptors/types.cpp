#include <cmath>
#include <cstring>

#include "kiln/reduce.hpp"
#include "kiln/scan.hpp"
#include "support/apply.hpp"

using namespace test;

namespace {

struct Point {
  int x, y;
};
KILN_STRUCT(Point, x, y)

struct Box {
  Point low, high;
};
KILN_STRUCT(Box, low, high)

struct alignas(32) Padded {
  char tag;
  double weights[2];
  std::int16_t hidden;
  Point corner;
};
KILN_STRUCT(Padded, tag, weights, corner)

template <class Out, class In, class... Init>
Out sum(const std::vector<In>& items, const Operator& op, Init... init) {
  const auto in = upload(items);
  const Buffer<Out> out(on(), 1);
  kiln::reduce(on(), in.data(), out.data(), in.size(), op, init...);
  return out.read()[0];
}

}  // namespace

TEST_CASE("a struct keeps its padding, nesting and array fields") {
  CHECK(type_of<Padded>().size() == sizeof(Padded));
  CHECK(type_of<Padded>().fields()[2].offset == offsetof(Padded, corner));
  const auto op = Operator::expression("{char(x.tag + 1), {x.weights[1], x.weights[0]}, {x.corner.y, x.corner.x}}");
  const Padded result = mapped<Padded, Padded>(op, {{'a', {1.5, 2.5}, 0, {3, 4}}})[0];
  CHECK(std::tuple(result.tag, result.weights[0], result.corner.x) == std::tuple('b', 2.5, 4));
}

TEST_CASE("a packed struct has fields at any offset") {
  const Type packed = Type::structure("Packed", {{"value", KILN_FLOAT64, 1}, {"tag", KILN_UINT8, 0}}, 0, 1);
  CHECK(packed.size() == 9);
  Bytes bytes(18, 2);
  const double value = 1.25;
  for (const int at : {1, 10}) std::memcpy(&bytes[at], &value, sizeof value);
  const auto in = upload(bytes);
  const auto scaled =
      Iterator::transform(kiln::TypedPointer(packed, in.data()), Operator::expression("x.value * x.tag"), KILN_FLOAT64);
  CHECK(items_of<double>(scaled, 2) == std::vector{2.5, 2.5});
}

TEST_CASE("points reduce to a bounding box, and two structs are never taken as one") {
  const auto points = upload<Point>({{1, 5}, {3, 2}});
  const Buffer<Box> box(on(), 1);
  const auto merge = Operator::expression(
      "Box{{min(a.low.x, b.low.x), min(a.low.y, b.low.y)}, {max(a.high.x, b.high.x), max(a.high.y, b.high.y)}}");
  kiln::reduce(on(), Iterator::transform(points.data(), Operator::expression("{x, x}"), type_of<Box>()), box.data(), 2,
               merge);
  const Box result = box.read()[0];
  CHECK(std::tuple(result.low.x, result.high.x, result.low.y, result.high.y) == std::tuple(1, 3, 2, 5));
  expect_error(KILN_ERROR_TYPE, {"'out'", "Point", "Box"},
               [&] { kiln::reduce(on(), points.data(), box.data(), 2, merge); });
  expect_error(KILN_ERROR_COMPILE, {"struct type"}, [] { mapped<Box, Point>(Operator::expression("x"), {{1, 2}}); });
}

TEST_CASE("values are converted, never reinterpreted") {
  CHECK(sum<float, int>({1, 2, 3}, KILN_PLUS) == 6.0F);
  const auto wide = upload<std::int64_t>({1LL << 32, 5});
  const auto guarded = filled(2, 99);
  kiln::reduce(on(), wide.data(), guarded.data(), 2, KILN_PLUS);
  CHECK(guarded.read() == std::vector{5, 99});
  expect_error(KILN_ERROR_TYPE, {"complex64", "float32"}, [] { sum<float, std::complex<float>>({1}, KILN_PLUS); });
}

TEST_CASE("the accumulator is the declared type, or what the operands have in common") {
  const Bytes bytes{200, 100};
  CHECK(sum<int>(bytes, KILN_PLUS) == 300);
  CHECK(sum<int>(bytes, Operator::builtin(KILN_PLUS, {.type = KILN_UINT8})) == 44);
  CHECK(sum<int, int>({-2}, KILN_PLUS, 0.5) == -1);
  CHECK(sum<std::uint8_t>(bytes, KILN_MAXIMUM, 300) == 44);
  CHECK(sum<std::uint8_t>(bytes, KILN_MAXIMUM, kiln::Arg(kiln_arg_integer(201))) == 201);
}

TEST_CASE("16-bit floats round to nearest even, and a built-in sum of them runs in float") {
  const auto [scalar, one, tie, rounded] =
      GENERATE(std::tuple(KILN_FLOAT16, 0x3c00, 2051.0F, 2052.0F), std::tuple(KILN_BFLOAT16, 0x3f80, 259.0F, 260.0F));
  const auto floats = upload<float>({tie, -0.5F, INFINITY});
  const auto through = Iterator::transform(floats.data(), KILN_IDENTITY, scalar);
  CHECK(items_of<float>(Iterator::transform(through, Operator::expression("x > 0 ? x : 0")), 3) ==
        std::vector<float>{rounded, 0, INFINITY});

  const auto ones = filled<std::uint16_t>(4096, one);
  const Buffer<std::uint16_t> total(on(), 1);
  kiln::reduce(on(), kiln::TypedPointer(scalar, ones.data()), kiln::TypedPointer(scalar, total.data()), 4096,
               KILN_PLUS);
  CHECK(items_of<float>(kiln::TypedPointer(scalar, total.data()), 1)[0] == 4096);
}

TEST_CASE("complex numbers have arithmetic and functions") {
  using Complex = std::complex<double>;
  const auto op = Operator::expression("conj(x) * x / complex128(0, 5) + abs(x) + x.imag()");
  CHECK(mapped<Complex, Complex>(op, {{3, 4}})[0] == Complex(9, -5));
}

TEST_CASE("vector types have CUDA's names and layouts") {
  for (const auto& [cuda, own, size, alignment] : {std::tuple("int4", "int32x4", 16U, 16U),
                                                   {"float3", "float32x3", 12, 4},
                                                   {"long2", "int64x2", 16, 16},
                                                   {"uchar3", "uint8x3", 3, 1},
                                                   {"short2", "int16x2", 4, 4},
                                                   {"double4", "float64x4", 32, 16},
                                                   {"ulonglong1", "uint64x1", 8, 8}}) {
    const Type type = Type::named(cuda);
    CHECK(type == Type::named(own));
    CHECK(std::pair<unsigned, unsigned>(type.size(), type.alignment()) == std::pair(size, alignment));
  }
  CHECK(Type::named("float16x2") == Type::vector(KILN_FLOAT16, 2));
  expect_error(KILN_ERROR_TYPE, {"float32x5"}, [] { Type::named("float32x5"); });
  expect_error(KILN_ERROR_TYPE, {"1 to 4", "5"}, [] { Type::vector(KILN_INT8, 5); });
  expect_error(KILN_ERROR_TYPE, {"bool"}, [] { Type::vector(KILN_BOOL, 2); });
}

TEST_CASE("vectors are built from any mix of parts, and computed lane by lane") {
  const Type float3 = Type::named("float3");
  const auto data = upload<float>({1, 2, 3, 4, 5, 6});
  const kiln::TypedPointer vectors(float3, data.data());
  kiln::transform(on(), vectors, vectors, 2,
                  Operator::expression("float32x3(x.z, float32x2(x.x, x.y)) * 2 + make_float3(1, 0, 0.5)"));
  CHECK(data.read() == std::vector<float>{7, 2, 4.5, 13, 8, 10.5});

  const Buffer<int> out(on(), 6);
  kiln::inclusive_scan(on(), vectors, kiln::TypedPointer(Type::named("int3"), out.data()), 2, KILN_PLUS);
  CHECK(out.read() == std::vector{7, 2, 4, 20, 10, 15});

  expect_error(KILN_ERROR_COMPILE, {"wrong number of lanes"},
               [&] { kiln::transform(on(), vectors, vectors, 2, Operator::expression("float32x3(1.0f, 2.0f)")); });
  expect_error(KILN_ERROR_TYPE, {"float32x3", "float32x2"}, [&] {
    kiln::inclusive_scan(on(), vectors, kiln::TypedPointer(Type::named("float2"), out.data()), 2, KILN_PLUS);
  });
}

TEST_CASE("an impossible type is refused") {
  const Type i32 = KILN_INT32;
  expect_error(KILN_ERROR_TYPE, {"b", "overlaps"}, [&] {
    Type::structure("S", {{"a", KILN_INT64, 0}, {"b", i32, 4}});
  });
  expect_error(KILN_ERROR_TYPE, {"a", "offset 2"}, [&] { Type::structure("S", {{"a", i32, 2}}); });
  expect_error(KILN_ERROR_TYPE, {"past its size"}, [&] { Type::structure("S", {{"a", i32, 4}}, 4); });
  expect_error(KILN_ERROR_TYPE, {"size 6", "alignment 4"}, [&] { Type::structure("S", {{"a", i32}}, 6); });
  expect_error(KILN_ERROR_TYPE, {"two fields named a"}, [&] { Type::structure("S", {{"a", i32}, {"a", i32}}); });
  expect_error(KILN_ERROR_TYPE, {"no fields"}, [] { Type::structure("S", {}); });
  expect_error(KILN_ERROR_TYPE, {"alignment 3"}, [] { Type::opaque(6, 3); });
  for (const char* name : {"", "2nd", "a b", "class", "a; int b", "é"}) {
    expect_error(KILN_ERROR_ARGUMENT, {"identifier", name}, [&] { Type::structure("S", {{name, i32}}); });
  }
}

TEST_CASE("a type past the limits is refused") {
  CHECK(Type::opaque(4096).size() == 4096);
  expect_error(KILN_ERROR_LIMIT, {"5000", "4096"}, [] { Type::opaque(5000); });
  expect_error(KILN_ERROR_LIMIT, {"4096"}, [] { Type::array(KILN_INT64, 1ULL << 61); });
  Type nested = KILN_INT8;
  for (int depth = 0; depth < 64; ++depth) nested = Type::structure("S", {{"inner", nested}});
  expect_error(KILN_ERROR_LIMIT, {"64"}, [&] { Type::structure("S", {{"inner", nested}}); });
}
