#include "kiln/unique.hpp"

#include "support/gpu.hpp"
#include "support/runs.hpp"

using namespace test;

TEST_CASE("unique keeps the first of each run, for every item size, count and density") {
  for (const Items& items : item_shapes()) {
    const Items values(items.size == 4 ? 4 : items.size == 8 ? 24 : 2, 2);
    for (const unsigned spacing : {1U, 3U, 50U, 20002U}) {
      const std::vector<std::int64_t> counts = some_counts(items, spacing);
      const std::int64_t most = std::min<std::int64_t>(counts.back(), 5000000);
      const Runs runs(items, most, spacing);
      const Bytes value_bytes = values.random(most, 7);
      const auto keys_in = upload(runs.keys);
      const auto values_in = upload(value_bytes);
      const Buffer<std::int64_t> count(on(), 1);
      for (std::int64_t n : counts) {
        n = std::min(n, most);
        const std::int64_t room = runs.heads_before(n) + 20;
        const auto keys_out = filled(std::max(n, room) * items.size, kUntouched);
        const auto values_out = filled(std::max(n, room) * values.size, kUntouched);
        launch("unique", items.at(keys_in), items.at(keys_out), count.data(), n, same_first_byte(),
               values.at(values_in), values.at(values_out));
        CAPTURE(items.size, spacing, n);
        REQUIRE(count.read()[0] == runs.heads_before(n));
        REQUIRE(first_difference(keys_out.read(0, room * items.size),
                                 runs.at_heads(runs.keys, items.size, n, room * items.size, kUntouched)) == -1);
        REQUIRE(first_difference(values_out.read(0, room * values.size),
                                 runs.at_heads(value_bytes, values.size, n, room * values.size, kUntouched)) == -1);
      }
    }
  }
}

TEST_CASE("unique takes 100,000 odd or large items") {
  constexpr std::int64_t kCount = 100000;
  const Items values(2, 2);
  for (const Items& items : {Items(3, 1), Items(200, 4), Items(1024, 8)}) {
    const Runs runs(items, kCount, 3);
    const auto keys = upload(runs.keys);
    const auto zeros = upload(Bytes(kCount * values.size));
    const Buffer<std::int64_t> count(on(), 1);
    launch("unique", items.at(keys), items.at(keys), count.data(), kCount, same_first_byte(), values.at(zeros),
           values.at(zeros));
    const std::size_t kept = runs.heads.size() * items.size;
    CAPTURE(items.size);
    CHECK(count.read()[0] == std::ssize(runs.heads));
    CHECK(first_difference(keys.read(0, kept), runs.at_heads(runs.keys, items.size, kCount, kept, 0)) == -1);
  }
}

TEST_CASE("unique works in place, at any offset") {
  const int n = sized(50000000, 50000);
  const int offset = GENERATE(0, 1);
  std::vector<int> keys(offset + n), values(offset + n);
  for (int i = 0; i < n; ++i) keys[offset + i] = i / 3, values[offset + i] = i;
  const auto on_keys = upload(keys);
  const auto on_values = upload(values);
  const Buffer<int> count(on(), 1);
  int* const k = on_keys.data() + offset;
  int* const v = on_values.data() + offset;
  kiln::unique_by_key(on(), k, v, k, v, count.data(), n);
  const int kept = (n + 2) / 3;
  for (int i = 0; i < kept; ++i) keys[offset + i] = i, values[offset + i] = 3 * i;
  CHECK(count.read()[0] == kept);
  CHECK(first_difference(on_keys.read(), keys) == -1);
  CHECK(first_difference(on_values.read(), values) == -1);
}

TEST_CASE("unique compares neighbours, and may discard either output") {
  const auto keys = upload<int>({1, 2, 3, 7, 8, 20});
  const auto out = filled(6, 0);
  const Buffer<std::uint8_t> count(on(), 1);
  const auto near = Operator::expression("b - a <= 1");
  kiln::unique_by_key(on(), keys.data(), Iterator::counting(0), Iterator::discard(), out.data(), count.data(), 6, near);
  CHECK(out.read() == std::vector{0, 3, 5, 0, 0, 0});
  kiln::unique_by_key(on(), keys.data(), Iterator::counting(0), out.data(), Iterator::discard(), count.data(), 6, near);
  CHECK(out.read() == std::vector{1, 7, 20, 0, 0, 0});
  CHECK(count.read()[0] == 3);
}

TEST_CASE("unique counts past 32 bits", "[huge]") {
  const Buffer<std::int64_t> count(on(), 1);
  kiln::unique(on(), Iterator::counting(0U), Iterator::discard(), count.data(), (1LL << 32) + 5);
  CHECK(count.read()[0] == (1LL << 32) + 5);
}

TEST_CASE("unique refuses outputs that partly overlap, and half a pair of values") {
  const auto data = filled(100, 1);
  const Buffer<int> count(on(), 1);
  int* const d = data.data();
  expect_error(KILN_ERROR_OVERLAP, {"'keys_out'", "'keys_in'"},
               [&] { kiln::unique(on(), d + 1, d, count.data(), 50); });
  expect_error(KILN_ERROR_OVERLAP, {"'count_out'"}, [&] { kiln::unique(on(), d, d, d + 9, 50); });
  expect_error(KILN_ERROR_OVERLAP, {"'values_out'", "'keys_in'"},
               [&] { kiln::unique_by_key(on(), d, d + 25, d + 50, d, count.data(), 25); });
  expect_error(KILN_ERROR_ARGUMENT, {"'values_out'", "'values_in'"},
               [&] { on().run("unique", d, d, count.data(), 50, KILN_EQUAL_TO, d + 50); });
  CHECK(data.read() == std::vector(100, 1));
}

TEST_CASE("unique needs under 1% of a large input as scratch") {
  const std::uint8_t* const keys = nullptr;
  const int* const count = nullptr;
  const kiln::Plan plan = on().build("unique", keys, keys, count, 0, KILN_EQUAL_TO);
  CHECK(plan.scratch_size(keys, keys, count, 1 << 30, KILN_EQUAL_TO) < (1 << 30) / 100);
}

TEST_CASE("unique replays in a graph") {
  constexpr int kCount = 300000;
  const Buffer<int> keys(on(), kCount);
  const Buffer<int> count(on(), 1);
  replay([&](const kiln::Executor& on) { kiln::unique(on, keys.data(), keys.data(), count.data(), kCount); },
         [&](int round) {
           std::vector<int> runs(kCount);
           for (int i = 0; i < kCount; ++i) runs[i] = i / (round + 1);
           keys.write(runs);
         },
         [&](int round) { CHECK(count.read()[0] == kCount / (round + 1)); });
}
