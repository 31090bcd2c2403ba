#include "kiln/scan.hpp"

#include "support/gpu.hpp"
#include "support/items.hpp"
#include "support/spans.hpp"

using namespace test;

namespace {

// The inclusive scan, which is also that of any shorter input.
Bytes running(const Items& items, Bytes bytes) {
  for (std::size_t at = items.size; at < bytes.size(); at += items.size) {
    Bytes next(&bytes[at - items.size], &bytes[at]);
    items.compose_into(next.data(), &bytes[at]);
    std::ranges::copy(next, &bytes[at]);
  }
  return bytes;
}

}  // namespace

TEST_CASE("scan keeps order, for every item size and count") {
  for (const Items& items : item_shapes()) {
    const std::vector<std::int64_t> counts = items.edge_counts(sized(4 << 20, 1 << 16));
    const Bytes input = items.random(counts.back());
    const Bytes all = running(items, input);
    const auto in = upload(input);
    for (const std::int64_t n : counts) {
      CAPTURE(items.size, n);
      Bytes expected(all.data(), all.data() + n * items.size);
      expected.resize(expected.size() + items.size, kUntouched);
      const auto out = filled(expected.size(), kUntouched);
      launch("scan", items.at(in), items.at(out), n, Items::compose());
      REQUIRE(first_difference(out.read(), expected) == -1);
    }
  }
}

TEST_CASE("scan is inclusive or exclusive, with each kind of initial value, in place too") {
  const Items items = GENERATE(Items(4, 4), Items(1024, 8));
  const bool exclusive = GENERATE(false, true);
  const int kind = GENERATE(0, 1, 2);
  if (items.size > 4 && kind == 2) return;
  // The first item of `extended` is the initial value.
  const Bytes extended = items.random(1 + 1000000 / static_cast<std::int64_t>(items.size));
  const Bytes input(extended.data() + items.size, extended.data() + extended.size());
  const auto in_memory = upload(extended);
  const kiln::Value value(items.type, extended.data());
  const kiln::TypedPointer pointer = items.at(in_memory);
  const kiln::Arg init = kind == 0 ? kiln::Arg() : kind == 1 ? kiln::Arg(value) : kiln::Arg(pointer);

  Bytes expected = running(items, kind == 0 ? input : extended);
  const auto size = static_cast<std::ptrdiff_t>(items.size);
  if (kind == 0) expected.insert(expected.begin(), input.begin(), input.begin() + size);
  if (!exclusive) expected.erase(expected.begin(), expected.begin() + size);
  expected.resize(input.size());

  const auto data = upload(input);
  CAPTURE(items.size, exclusive, kind);
  launch("scan", items.at(data), items.at(data), input.size() / items.size, Items::compose(), init, exclusive);
  CHECK(first_difference(data.read(), expected) == -1);
}

TEST_CASE("scan looks back through several levels") {
  const Items items(4, 4);
  const std::int64_t n = sized(45000001, 100001);
  const Bytes input = items.random(n);
  Bytes expected = input;
  for (std::int64_t i = 1; i < n; ++i) {
    std::copy_n(&expected[4 * i - 4], 4, &expected[4 * i]);
    items.compose_into(&expected[4 * i], &input[4 * i]);
  }
  const auto data = upload(input);
  launch("scan", items.at(data), items.at(data), n, Items::compose());
  CHECK(first_difference(data.read(), expected) == -1);
}

TEST_CASE("scan shows its operator only neighbours") {
  const auto in = upload(unit_spans(1000003));
  const auto faults = filled(1, 0);
  const Buffer<Span> out(on(), in.size());
  for (const int n : {1, 33, 1025, 4097, 70001, 1000003}) {
    launch("scan", in.data(), out.data(), n, join_spans(faults.data()));
    CHECK(out.read(n - 1, 1)[0] == Span{0, n});
  }
  CHECK(faults.read()[0] == 0);
}

TEST_CASE("scan fills forward") {
  const std::array gaps{4, 0, 9, 0, 0, 2};
  const std::array full{4, 4, 9, 9, 9, 2};
  const int n = GENERATE(6, 1000000);
  std::vector<int> input(n), expected(n);
  for (int i = 0; i < n; ++i) input[i] = gaps.at(i % 6), expected[i] = full.at(i % 6);
  const auto data = upload(input);
  kiln::inclusive_scan(on(), data.data(), data.data(), n, Operator::expression("b != 0 ? b : a"));
  CHECK(first_difference(data.read(), expected) == -1);
}

TEST_CASE("scan gives the same bits on every run, wherever the array lies") {
  const int n = sized(5000000, 50000);
  const auto numbers = random_numbers<float>(n, -1, 1);
  const Buffer<float> in(on(), n + 3);
  const Buffer<float> out(on(), n);
  const auto bits = [](float number) { return std::bit_cast<std::uint32_t>(number); };
  std::vector<float> first;
  for (int run = 0; run < 50; ++run) {
    in.write(numbers, run % 4);
    kiln::inclusive_scan(on(), in.data() + run % 4, out.data(), n, KILN_PLUS);
    if (run == 0) first = out.read();
    REQUIRE(std::ranges::equal(out.read(), first, {}, bits, bits));
  }
  CHECK(std::abs(first.back() - std::accumulate(numbers.begin(), numbers.end(), 0.0)) < 0.1);
}

TEST_CASE("scan counts past 32 bits", "[huge]") {
  const std::int64_t n = GENERATE((1LL << 31) + 1, (1LL << 32) + 5);
  // Whether a prefix was wrong, the last index, and the prefix there.
  const auto seen = upload<std::int64_t>({0, n - 1, 0});
  const auto check =
      Operator::expression("if (b != a + 1) state[0] = 1; if (a == state[1]) state[2] = b", {.state = seen.data()});
  launch("scan", Iterator::constant(std::int64_t{1}), Iterator::custom(KILN_INT64, {}, check), n, KILN_PLUS);
  CHECK(seen.read() == std::vector<std::int64_t>{0, n - 1, n});
}

TEST_CASE("scan refuses outputs that partly overlap") {
  const auto data = filled(100, 1);
  expect_error(KILN_ERROR_OVERLAP, {"'out'", "'in'"},
               [&] { kiln::inclusive_scan(on(), data.data(), data.data() + 1, 99, KILN_PLUS); });
  expect_error(KILN_ERROR_OVERLAP, {"'init'", "'out'"},
               [&] { kiln::inclusive_scan(on(), data.data(), data.data(), 99, KILN_PLUS, data.data() + 5); });
  CHECK(data.read() == std::vector(100, 1));
}

TEST_CASE("scan and reduce need under 1% of a large input as scratch, and no more for a smaller one") {
  for (const Items& items : item_shapes()) {
    for (const char* algorithm : {"scan", "reduce"}) {
      const kiln::TypedPointer nowhere(items.type, nullptr);
      const Operator op = Items::compose();
      const kiln::Plan plan = on().build(algorithm, nowhere, nowhere, 0, op);
      std::size_t most = 0;
      for (const std::int64_t n : items.edge_counts(1 << 30)) {
        const std::size_t bytes = plan.scratch_size(nowhere, nowhere, n, op);
        REQUIRE(bytes >= most);
        most = bytes;
      }
      CHECK(most < (1 << 30) / 100);
    }
  }
}

TEST_CASE("scan replays in a graph") {
  constexpr int kCount = 500000;
  const Buffer<int> data(on(), kCount);
  replay([&](const kiln::Executor& on) { kiln::exclusive_scan(on, data.data(), data.data(), kCount, KILN_PLUS, 7); },
         [&](int round) { data.write(std::vector<int>(kCount, round + 1)); },
         [&](int round) { CHECK(data.read().back() == 7 + (round + 1) * (kCount - 1)); });
}
