#include "kiln/for_each.hpp"

#include "support/gpu.hpp"
#include "support/items.hpp"

using namespace test;

namespace {

struct Table {
  const int* keys;
  int* counts;
  int modulus;
};
KILN_STRUCT(Table, keys, counts, modulus)

}  // namespace

TEST_CASE("for_each updates each item once, for every item size, count and offset") {
  const std::string form = GENERATE("void bump(Item& x) { for (auto& byte : x.bytes) if (byte % 4 != 0) byte += 3; }",
                                    "void bump(Item* x) { for (auto& byte : x->bytes) if (byte % 4 != 0) byte += 3; }");
  for (const Items& items : item_shapes()) {
    const auto op =
        Operator::source(fmt::format("struct Item {{ unsigned char bytes[{}]; }};\n{}", items.size, form), "bump");
    const auto large = static_cast<std::int64_t>(sized(1 << 24, 1 << 16) / std::min<std::size_t>(items.size, 24));
    for (const std::int64_t n : {0L, 1L, 255L, 256L, 257L, std::min<std::int64_t>(large, (1 << 27) / items.size) + 1}) {
      for (const int offset : {0, 1}) {
        Bytes expected = items.random(n + 2);
        const auto data = upload(expected);
        for (std::size_t i = offset * items.size; i < (offset + n) * items.size; ++i) {
          if (expected[i] % 4 != 0) expected[i] += 3;
        }
        launch("for_each", items.at(data, offset), n, op);
        CAPTURE(form, items.size, n, offset);
        REQUIRE(first_difference(data.read(), expected) == -1);
      }
    }
  }
}

TEST_CASE("for_each updates items of which a tile would just fill static shared memory") {
  const Items items(GENERATE(752, 768), 16);
  const int n = 1000;
  Bytes expected = items.random(n);
  const auto data = upload(expected);
  for (std::size_t i = 0; i < expected.size(); i += items.size) ++expected[i];
  const auto source =
      fmt::format("struct Item {{ unsigned char bytes[{}]; }}; void bump(Item& x) {{ ++x.bytes[0]; }}", items.size);
  launch("for_each", items.at(data, 0), n, Operator::source(source, "bump"));
  CHECK(first_difference(data.read(), expected) == -1);
}

TEST_CASE("for_each gives the operator its state, and the item's real address") {
  const int n = sized(3000001, 30001);
  const auto keys = filled(n, 0);
  const auto counts = filled(7, 0);
  const auto op = Operator::expression("atomicAdd(state.counts + (&x - state.keys) % state.modulus, 1)",
                                       {.state = Table{keys.data(), counts.data(), 7}});
  kiln::for_each(on(), keys.data(), n, op);
  std::vector<int> expected(7);
  for (int i = 0; i < n; ++i) ++expected[i % 7];
  CHECK(counts.read() == expected);
}

TEST_CASE("for_each does not lose a write that an operator makes beside its item") {
  const int n = sized(3000000, 3000);
  std::vector<int> values(n);
  for (int i = 0; i < n; i += 2) values[i] = 1;
  const std::string code = GENERATE("void f(int& x) { if (x == 1) { x = 2; (&x)[1] = 3; } }",
                                    "void f(int x[2]) { if (x[0] == 1) { x[0] = 2; x[1] = 3; } }");
  const auto data = upload(values);
  kiln::for_each(on(), data.data(), n, Operator::source(code, "f"));
  for (int i = 0; i < n; ++i) values[i] = 2 + i % 2;
  CHECK(first_difference(data.read(), values) == -1);
}

TEST_CASE("for_each runs over iterators") {
  const int n = sized(2000003, 2003);
  const auto squares = filled<std::int64_t>(n, 0);
  kiln::for_each(on(), Iterator::counting(std::int64_t{0}), n,
                 Operator::expression("state[x] = x * x", {.state = squares.data()}));
  const auto sums = filled<std::int16_t>(n, 1);
  kiln::for_each(on(), Iterator::zip({squares.data(), sums.data()}), n, Operator::expression("x._1 += x._0 % 100"));
  std::vector<std::int16_t> expected(n);
  for (std::int64_t i = 0; i < n; ++i) expected[i] = static_cast<std::int16_t>(1 + i * i % 100);
  CHECK(first_difference(sums.read(), expected) == -1);

  expect_error(KILN_ERROR_COMPILE, {"expression"},
               [&] { kiln::for_each(on(), Iterator::counting(0), n, Operator::expression("x += 1")); });
}

TEST_CASE("for_each replays in a graph") {
  const auto data = filled(100000, 0);
  replay(
      [&](const kiln::Executor& on) { kiln::for_each(on, data.data(), data.size(), Operator::expression("x += 2")); },
      [](int) {}, [&](int round) { CHECK(first_difference(data.read(), std::vector(100000, 2 * round + 2)) == -1); });
}
