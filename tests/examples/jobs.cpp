// The jobs of examples/jobs that are in C and C++, each against a plain loop.
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "jobs/deduplicate.h"
#include "jobs/group_by.hpp"
#include "jobs/moving_average.hpp"
#include "support/test.hpp"

using namespace test;

namespace {

// Rows have `kinds` possible values in each of two key columns. The values are whole, so float sums are exact.
template <class First, class Second, class Value, class Sum>
void check_group_by(const kiln::Executor& on, const char* schema, std::int64_t rows, int kinds) {
  const auto firsts = random_numbers<First>(rows, -kinds / 2, (kinds - 1) / 2, rows + 1);
  const auto seconds = random_numbers<Second>(rows, 1, kinds, rows + 2);
  const auto whole = random_numbers<int>(rows, -100, 127, rows + 3);
  const std::vector<Value> values(whole.begin(), whole.end());
  using Totals = std::tuple<Sum, std::int64_t, Value>;
  std::map<std::pair<First, Second>, Totals> by_key;
  for (std::int64_t i = 0; i < rows; ++i) {
    auto& [sum, count, least] = by_key.try_emplace({firsts[i], seconds[i]}, 0, 0, values[i]).first->second;
    sum += values[i];
    count += 1;
    least = std::min(least, values[i]);
  }

  const Buffer first_in(on, firsts);
  const Buffer second_in(on, seconds);
  const Buffer value_in(on, values);
  const Buffer<First> first_out(on, rows);
  const Buffer<Second> second_out(on, rows);
  const Buffer<Sum> sums(on, rows);
  const Buffer<std::int64_t> counts(on, rows), size(on, 1);
  const Buffer<Value> minima(on, rows);
  const jobs::GroupBy group_by(on, jobs::Schema(schema), rows);
  group_by({{first_in.data(), second_in.data()}, value_in.data(), rows},
           {{first_out.data(), second_out.data()}, sums.data(), counts.data(), minima.data(), size.data()});

  REQUIRE(size.read()[0] == std::ssize(by_key));
  const auto [first, second, sum, count, least] =
      std::tuple(first_out.read(), second_out.read(), sums.read(), counts.read(), minima.read());
  std::int64_t i = 0;
  for (const auto& [key, totals] : by_key) {
    if (key != std::pair(first[i], second[i]) || totals != Totals(sum[i], count[i], least[i])) break;
    ++i;
  }
  CHECK(i == std::ssize(by_key));
}

}  // namespace

TEST_CASE("group_by builds once for each schema") {
  // With a cache on disk, a new plan might be a hit, so those count too.
  const kiln::Runtime runtime;
  const kiln::Executor executor = runtime.on(target());
  const auto builds = [&] {
    const kiln_counters counters = runtime.counters();
    return counters.kernel_compiles + counters.operand_compiles + counters.links + counters.cache_hits;
  };
  const auto check_floats = check_group_by<std::int16_t, std::int32_t, float, double>;
  check_floats(executor, "int16 int32 float32", 100'003, 3);
  const auto after_first = builds();
  CHECK(after_first > 0);
  for (const std::int64_t rows : {0, 1, 200'001}) check_floats(executor, "int16 int32 float32", rows, 400);
  CHECK(builds() == after_first);

  check_group_by<std::int64_t, std::uint8_t, std::int8_t, std::int64_t>(executor, "int64 uint8 int8", 50'000, 20);
  CHECK(builds() > after_first);
}

TEST_CASE("group_by refuses a bad schema and too many rows") {
  CHECK_THROWS_AS(jobs::Schema("float32"), std::invalid_argument);
  CHECK_THROWS_AS(jobs::Schema("text float32"), kiln::Error);
  const jobs::GroupBy group_by(on(), jobs::Schema("int32 float32"), 10);
  CHECK_THROWS_AS(group_by({{nullptr}, nullptr, 11}, {}), std::length_error);
}

TEST_CASE("moving_average carries on across chunks") {
  const float weight = GENERATE(0.25F, 1.0F / 1024);
  const std::vector<std::int64_t> chunks{1, 1000, 0, 300'001, 7, 65'536};
  std::vector<std::uint16_t> samples;
  std::vector<double> expected;
  double y = 0;
  for (const float x : random_numbers<float>(std::reduce(chunks.begin(), chunks.end()), -1, 3)) {
    samples.push_back(std::bit_cast<std::uint32_t>(x) >> 16);
    y += weight * (std::bit_cast<float>(std::uint32_t{samples.back()} << 16) - y);
    expected.push_back(y);
  }

  const auto in = upload(samples);
  const Buffer<float> out(on(), samples.size());
  const jobs::MovingAverage average(on(), weight);
  std::int64_t first = 0;
  for (const std::int64_t n : chunks) {
    average(in.data() + first, out.data() + first, n);
    first += n;
  }
  // Sums or a carry in bfloat16 would be off by about 1e-3.
  CHECK(std::ranges::equal(out.read(), expected, [](float a, double b) { return std::abs(a - b) < 5e-5; }));
}

TEST_CASE("deduplicate keeps the newest record of each id") {
  const std::uint32_t n = GENERATE(0, 1, 50'001);
  const auto bytes = random_numbers<std::uint8_t>(n * sizeof(record), 0, 255);
  std::vector<record> records(n);
  std::map<std::uint32_t, record> newest;
  for (std::uint32_t i = 0; i < n; ++i) {
    record& each = records[i];
    std::memcpy(&each, &bytes[i * sizeof(record)], sizeof(record));
    each.id &= 0xF00001FF;
    each.time &= 0x80000003;  // Many times are equal.
    if (each.time >= newest[each.id].time) newest[each.id] = each;
  }

  const auto in = upload(records);
  const Buffer<record> out(on(), n);
  const Buffer<std::byte> workspace(on(), deduplicate_workspace_bytes(n));
  std::int64_t kept = -1;
  kiln::check(deduplicate(on().runtime, on().target, on().stream, in.data(), n, workspace.data(), out.data(), &kept));
  REQUIRE(kept == std::ssize(newest));
  CHECK(std::ranges::equal(out.read(0, kept), newest,
                           [](const record& a, const auto& b) { return std::memcmp(&a, &b.second, sizeof a) == 0; }));
}
