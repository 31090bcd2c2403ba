#include "kiln/transform.hpp"

#include "support/items.hpp"

using namespace test;

TEST_CASE("transform combines two inputs, for every item size, count and offset, in place too") {
  for (const Items& items : item_shapes()) {
    const std::int64_t large = sized(std::min(700001, (120 << 20) / static_cast<int>(items.size)), 301);
    for (const std::int64_t n : {0L, 1L, 257L, large}) {
      for (const int offset : {0, 1}) {
        const Bytes left = items.random(n + 1, 1);
        const Bytes right = items.random(n + 1, 2);
        Bytes expected = right;
        for (std::int64_t i = 0; i < n; ++i) {
          std::copy_n(&left[(offset + i) * items.size], items.size, &expected[i * items.size]);
          items.compose_into(&expected[i * items.size], &right[i * items.size]);
        }
        const auto a = upload(left);
        const auto b = upload(right);
        kiln::transform(on(), items.at(a, offset), items.at(b), items.at(b), n, Items::compose());
        CAPTURE(items.size, n, offset);
        REQUIRE(first_difference(b.read(), expected) == -1);
      }
    }
  }
}

TEST_CASE("transform changes type") {
  const int n = sized(1000003, 1003);
  const auto bytes = random_numbers<std::uint8_t>(n, 0, 255);
  const auto in = upload(bytes);
  const Buffer<double> halves(on(), n);
  const Buffer<std::int16_t> sums(on(), n);
  kiln::transform(on(), in.data(), halves.data(), n, Operator::expression("x * 0.5"));
  kiln::transform(on(), in.data(), Iterator::constant(std::int16_t{1000}), sums.data(), n, KILN_PLUS);
  std::vector<double> expected_halves(n);
  std::vector<std::int16_t> expected_sums(n);
  for (int i = 0; i < n; ++i)
    expected_halves[i] = bytes[i] * 0.5, expected_sums[i] = static_cast<std::int16_t>(bytes[i] + 1000);
  CHECK(first_difference(halves.read(), expected_halves) == -1);
  CHECK(first_difference(sums.read(), expected_sums) == -1);
  expect_error(KILN_ERROR_TYPE, {"'op'", "plus", "2 arguments"},
               [&] { kiln::transform(on(), in.data(), sums.data(), n, KILN_PLUS); });
}
