#include "kiln/expand.hpp"

#include "support/items.hpp"

using namespace test;

namespace {

using Counts = std::vector<std::int64_t>;

std::int64_t sum(const Counts& counts) { return std::accumulate(counts.begin(), counts.end(), std::int64_t{0}); }

// About `copies` copies in all, spread in ways that leave a GPU's tiles empty, small, deferred, or a mix of those.
std::vector<Counts> distributions(std::int64_t copies) {
  std::vector<Counts> all{{}, {0}, {1}, {copies}, Counts(copies / 9, 0), Counts(copies / 2, 1)};
  for (const std::int64_t most : {8, 700}) all.push_back(random_numbers<std::int64_t>(2 * copies / most, 0, most));

  Counts mixed = random_numbers<std::int64_t>(copies / 5, 0, 3);
  std::fill_n(mixed.begin() + copies / 50, copies / 20, 0);
  for (const std::int64_t at : {std::int64_t{0}, copies / 10, copies / 10 + 1, copies / 5 - 1}) mixed[at] = copies / 4;
  all.push_back(mixed);
  return all;
}

// Checks a call whose output starts `skew` items into an array, and has `spare` items of room left over.
void check_copies(const Items& items, const Counts& counts, int skew, int spare) {
  const std::int64_t n = std::ssize(counts);
  const Bytes input = items.random(n);
  Bytes expected(skew * items.size, kUntouched);
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t rank = 0; rank < counts[i]; ++rank) {
      expected.insert(expected.end(), &input[i * items.size], &input[i * items.size] + items.size);
      expected[expected.size() - items.size] += rank;
    }
  }
  expected.resize(expected.size() + (spare + 1) * items.size, kUntouched);

  const auto in = upload(input);
  const auto narrow_counts = upload(std::vector<int>(counts.begin(), counts.end()));
  const auto out = filled(expected.size(), kUntouched);
  const auto total = filled<std::int64_t>(1, -1);
  const auto add_rank =
      Operator::source("Result f(Result item, long long rank) { item.bytes[0] += rank; return item; }", "f");
  launch("expand", items.at(in), narrow_counts.data(), items.at(out, skew), total.data(), n, sum(counts) + spare,
         add_rank);
  CAPTURE(items.size, n, sum(counts), skew, spare);
  REQUIRE(total.read()[0] == sum(counts));
  REQUIRE(first_difference(out.read(), expected) == -1);
}

}  // namespace

TEST_CASE("expand writes each item's copies in order, for every item size and spread of counts") {
  std::vector<Items> shapes = item_shapes();
  if (on_gpu()) shapes.insert(shapes.end(), {{12, 4}, {16, 16}});  // the largest that a tile holds
  for (const Items& items : shapes) {
    const auto copies = static_cast<std::int64_t>(sized(24 << 20, 1 << 20) / std::max<std::size_t>(items.size, 4));
    int round = 0;
    for (const Counts& counts : distributions(std::max<std::int64_t>(copies, 100))) {
      check_copies(items, counts, round % 5, round % 2 * 70000 / static_cast<int>(items.size));
      ++round;
    }
  }
}

TEST_CASE("expand is exact around the edges of tiles and windows") {
  const Items items(4, 4);
  for (const int edge : {32, 128, 384, 3 * 384, 13 * 384, 15 * 384}) {
    for (const int n : {edge - 1, edge, edge + 1}) check_copies(items, random_numbers<std::int64_t>(n, 0, 5, n), 0, 0);
  }
  for (const std::int64_t edge : {4096, 65280, 2 * 65280}) {
    for (const std::int64_t count : {edge - 1, edge, edge + 1}) {
      check_copies(items, {0, count}, 0, 0);
      check_copies(items, {count - 2, 0, 1, 1, 0}, 1, 3);
    }
  }
}

TEST_CASE("expand shares out a long output in several rounds of pieces") {
  Counts counts = random_numbers<std::int64_t>(sized(60000, 600), 0, 1000);
  counts[7] = sum(counts) / 2;
  check_copies(Items(4, 4), counts, 1, 0);
}

TEST_CASE("expand gives parents and ranks through iterators, with a count on the device") {
  const std::int64_t bound = sized(3000000, 30000);
  Counts counts = random_numbers<std::int64_t>(bound, 0, 4);
  counts[bound / 200] = 100000;
  const auto wide_counts = upload(counts);
  const std::int64_t capacity = sum(counts);
  const auto pair = Operator::expression("a * 1000000.0 + b");
  for (const std::int64_t n : {std::int64_t{0}, std::int64_t{5}, bound / 100, bound}) {
    std::vector<double> expected(capacity, -1);
    std::int64_t place = 0;
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t rank = 0; rank < counts[i]; ++rank) expected[capacity - ++place] = i * 1000000 + rank;
    }
    const auto out = filled(capacity, -1.0);
    const auto on_device = upload(std::vector{n});
    const auto total = filled(1, -1);
    kiln::expand(on(), Iterator::counting(0), wide_counts.data(), Iterator::reverse(out.data(), capacity), total.data(),
                 kiln::DeviceCount{on_device.data(), bound}, capacity, pair);
    CAPTURE(n);
    REQUIRE(total.read()[0] == place);
    REQUIRE(first_difference(out.read(), expected) == -1);
  }
}

TEST_CASE("expand with no operator repeats the items, and converts them") {
  const auto in = upload<short>({-7, 8, 9});
  const auto counts = upload<std::uint8_t>({2, 0, 200});
  const auto out = filled(203, 0.5F);
  const auto total = filled(1, -1);
  kiln::expand(on(), in.data(), counts.data(), out.data(), total.data(), 3, 203);
  std::vector<float> expected(203, 9);
  expected[0] = expected[1] = -7;
  expected[202] = 0.5F;
  CHECK(total.read()[0] == 202);
  CHECK(out.read() == expected);
}

TEST_CASE("expand calls its operator once for each copy, with ranks beyond 32 bits", "[huge]") {
  const std::int64_t huge = std::int64_t{4} * sized(1 << 30, 50000) + 5;
  const auto counts = upload<std::int64_t>({3, 0, huge});
  const auto seen = filled<unsigned long long>(1, 0);
  const auto total = filled<std::int64_t>(1, -1);
  const auto add_last_ranks = Operator::expression(
      fmt::format("a == 0 || b >= {} ? atomicAdd(state, b + 1) : 0", huge - 2), {.state = seen.data()});
  kiln::expand(on(), Iterator::counting(0), counts.data(), Iterator::discard(), total.data(), 3, huge + 3,
               add_last_ranks);
  CHECK(total.read()[0] == huge + 3);
  CHECK(static_cast<std::int64_t>(seen.read()[0]) == 1 + 2 + 3 + (huge - 1) + huge);
}

TEST_CASE("expand refuses counts that are not integers, and reports bad ones") {
  const auto out = filled(6, -1);
  const auto total = filled(1, -1);
  const auto call = [&](const auto& counts) {
    kiln::expand(on(), Iterator::counting(0), counts.data(), out.data(), total.data(), counts.size(), 5);
  };
  expect_error(KILN_ERROR_TYPE, {"'counts'", "integers"}, [&] { call(upload<float>({1})); });
  if (on_gpu()) return;  // A fault there ends the context, so the Python tests run each in a process of its own.
  expect_error(KILN_ERROR_FAULT, {"negative"}, [&] { call(upload<std::int64_t>({3, -1, 2})); });
  expect_error(KILN_ERROR_FAULT, {"too short"}, [&] { call(upload<std::int64_t>({3, 3})); });
  expect_error(KILN_ERROR_FAULT, {"too short"}, [&] { call(upload<std::int64_t>({INT64_MAX, INT64_MAX, 3})); });
  CHECK(out.read() == std::vector(6, -1));
  CHECK(total.read()[0] == -1);
}
