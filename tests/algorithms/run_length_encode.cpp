#include "kiln/run_length_encode.hpp"

#include "support/runs.hpp"

using namespace test;

TEST_CASE("run_length_encode gives each run's first key and length") {
  const Items items(3, 1);
  for (const unsigned spacing : {1U, 4U, 40002U}) {
    const int most = sized(3000001, 50000);
    const Runs runs(items, most, spacing);
    const auto keys = upload(runs.keys);
    const Buffer<std::int64_t> count(on(), 1);
    for (const int n : {0, 1, 1000, most}) {
      const std::int64_t size = runs.heads_before(n);
      std::vector<int> expected(n, -1);
      for (std::int64_t i = 0; i < size; ++i)
        expected[i] = static_cast<int>((i + 1 < size ? runs.heads[i + 1] : n) - runs.heads[i]);
      const auto keys_out = filled(n * items.size, kUntouched);
      const auto lengths = filled(n, -1);
      launch("run_length_encode", items.at(keys), items.at(keys_out), lengths.data(), count.data(), n,
             same_first_byte());
      CAPTURE(spacing, n);
      REQUIRE(count.read()[0] == size);
      REQUIRE(first_difference(keys_out.read(), runs.at_heads(runs.keys, items.size, n, n * items.size, kUntouched)) ==
              -1);
      REQUIRE(first_difference(lengths.read(), expected) == -1);
    }
  }
}

TEST_CASE("run_length_encode takes a count on the device, and lengths that can hold it") {
  const auto n = upload<int>({255});
  const auto lengths = filled<std::uint8_t>(1, 0);
  const Buffer<int> count(on(), 1);
  const auto encode = [&](int bound) {
    kiln::run_length_encode(on(), Iterator::constant(7.5), Iterator::discard(), Iterator(lengths.data()).bounded(1),
                            count.data(), kiln::DeviceCount{n.data(), bound});
  };
  encode(255);
  CHECK(count.read()[0] == 1);
  CHECK(lengths.read()[0] == 255);
  expect_error(KILN_ERROR_ARGUMENT, {"'lengths_out'", "256", "uint8"}, [&] { encode(256); });
}
