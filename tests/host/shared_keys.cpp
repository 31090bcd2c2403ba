// Compactions and sorts that are long enough to be shared between threads.
#include <cmath>

#include "kiln/merge_sort.hpp"
#include "kiln/reduce_by_key.hpp"
#include "kiln/run_length_encode.hpp"
#include "kiln/segmented_sort.hpp"
#include "kiln/select.hpp"
#include "kiln/unique.hpp"
#include "runtimes.hpp"

using namespace test;

namespace {

constexpr std::int64_t kManyKeys = 600'011;

// Runs that take each way of marking in turn: single keys, random and regular short runs, and runs of several chunks.
template <class Key>
std::vector<Key> varied_runs() {
  std::minstd_rand engine(1);
  std::vector<Key> keys;
  for (Key key = 0; std::ssize(keys) < kManyKeys; ++key) {
    const std::array<std::size_t, 5> lengths{1, 1 + engine() % 6, 4, 1 + engine() % 300, 1 + engine() % 70'000};
    keys.insert(keys.end(), lengths.at(keys.size() / 9000 % lengths.size()), key);
  }
  keys.resize(kManyKeys);
  return keys;
}

template <class Key>
std::vector<int> heads_of(const std::vector<Key>& keys) {
  std::vector<int> heads;
  for (int i = 0; i < std::ssize(keys); ++i) {
    if (i == 0 || keys[i] != keys[i - 1]) heads.push_back(i);
  }
  return heads;
}

std::vector<int> indices(std::int64_t n) {
  std::vector<int> all(n);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

// Items of 4 and 8 bytes are packed in vectors, and others one by one.
TEMPLATE_TEST_CASE("shared compactions work in place", "", std::uint16_t, std::uint32_t, std::uint64_t) {
  const auto keys = varied_runs<TestType>();
  std::vector<TestType> odd;
  std::ranges::copy_if(keys, std::back_inserter(odd), [](TestType key) { return key % 2 == 1; });
  CHECK(odd == same_with_any_threads([&](const kiln::Executor& on) {
          auto items = keys;
          std::int64_t count = 0;
          kiln::select(on, items.data(), items.data(), &count, kManyKeys, Operator::expression("x % 2 == 1"));
          CHECK(std::equal(items.begin() + count, items.end(), keys.begin() + count));
          items.resize(count);
          return items;
        }));

  const std::vector<int> heads = heads_of(keys);
  CHECK(heads == same_with_any_threads([&](const kiln::Executor& on) {
          auto items = keys;
          auto places = indices(kManyKeys);
          std::int64_t count = 0;
          kiln::unique_by_key(on, items.data(), places.data(), items.data(), places.data(), &count, kManyKeys);
          places.resize(count);
          CHECK(
              std::equal(places.begin(), places.end(), items.begin(), [&](int i, auto key) { return keys[i] == key; }));
          return places;
        }));
}

TEMPLATE_TEST_CASE("runs are folded across the edges of chunks", "", std::int32_t, float) {
  const auto keys = varied_runs<int>();
  const auto values = random_numbers<TestType>(kManyKeys, 1, 100);
  std::vector<int> heads = heads_of(keys);
  const auto totals = same_with_any_threads([&](const kiln::Executor& on) {
    std::vector<int> firsts(kManyKeys);
    std::vector<TestType> sums(kManyKeys);
    std::int64_t count = 0;
    kiln::reduce_by_key(on, keys.data(), values.data(), firsts.data(), sums.data(), &count, kManyKeys, KILN_PLUS);
    firsts.resize(count);
    CHECK(firsts == indices(std::ssize(heads)));
    return sums;
  });
  heads.push_back(kManyKeys);
  int wrong = 0;
  for (std::size_t run = 0; run + 1 < heads.size(); ++run) {
    const double exact = std::accumulate(values.begin() + heads[run], values.begin() + heads[run + 1], 0.0);
    wrong += std::abs(totals[run] - exact) > (std::is_integral_v<TestType> ? 0 : 1e-6 * exact) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEMPLATE_TEST_CASE("the sums of runs wrap", "", std::uint32_t, std::uint64_t) {
  const auto keys = varied_runs<int>();
  const auto values = random_numbers<TestType>(kManyKeys, 0, std::numeric_limits<TestType>::max() / 2);
  std::vector<TestType> expected(keys.back() + 1);
  for (std::int64_t i = 0; i < kManyKeys; ++i) expected[keys[i]] += values[i];
  CHECK(expected == same_with_any_threads([&](const kiln::Executor& on) {
          std::vector<TestType> sums(keys.size());
          std::int64_t count = 0;
          kiln::reduce_by_key(on, keys.data(), values.data(), Iterator::discard(), sums.data(), &count, kManyKeys,
                              KILN_PLUS);
          sums.resize(count);
          return sums;
        }));
}

TEST_CASE("runs are counted across the edges of chunks") {
  const auto keys = varied_runs<int>();
  std::vector<int> lengths = heads_of(keys);
  lengths.push_back(kManyKeys);
  std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
  lengths.erase(lengths.begin());
  CHECK(lengths == same_with_any_threads([&](const kiln::Executor& on) {
          std::vector<int> firsts(kManyKeys);
          std::vector<int> counts(kManyKeys);
          std::int64_t count = 0;
          kiln::run_length_encode(on, keys.data(), firsts.data(), counts.data(), &count, kManyKeys);
          counts.resize(count);
          return counts;
        }));
}

TEST_CASE("a shared compaction does not write past a short output") {
  const auto items = indices(kManyKeys);
  std::vector<int> out(kManyKeys, -1);
  std::int64_t count = 0;
  const Iterator first_part = Iterator(out.data()).bounded(kManyKeys / 4);
  for (const char* threads : {"1", "0"}) {
    expect_error(KILN_ERROR_FAULT, {"too short"}, [&] {
      kiln::select(with_threads(threads), items.data(), first_part, &count, kManyKeys,
                   Operator::expression("x % 2 == 1"));
    });
  }
  CHECK(std::count(out.begin() + kManyKeys / 4, out.end(), -1) == kManyKeys - kManyKeys / 4);
}

TEST_CASE("a shared sort is stable, and with any comparator loses nothing") {
  const auto random = random_numbers<int>(kManyKeys, 0, 1 << 20);
  const std::map<std::string, std::function<int(int)>> kinds{
      {"random", [&](int i) { return random[i]; }},
      {"few", [&](int i) { return random[i] % 3; }},
      {"sorted", [](int i) { return i / 3; }},
      {"reversed", [](int i) { return -i / 3; }},
      {"sorted but for a few", [&](int i) { return random[i] % 200 == 0 ? random[i] : i; }},
      {"sorted in parts", [](int i) { return i % (1 << 15); }}};
  for (const auto& [name, key_at] : kinds) {
    for (const std::int64_t n : {std::int64_t{1537}, std::int64_t{65'536}, kManyKeys}) {
      INFO(name << ", " << n);
      std::vector<int> expected = indices(n);
      std::vector<int> keys(n);
      std::ranges::transform(expected, keys.begin(), key_at);
      const auto order_by = [&](const char* less) {
        return same_with_any_threads([&](const kiln::Executor& on) {
          auto order = indices(n);
          kiln::merge_sort_by_key(on, keys.data(), order.data(), Iterator::discard(), order.data(), n,
                                  Operator::expression(less));
          return order;
        });
      };
      std::vector<int> times_seen(n);
      for (const int i : order_by("(a * 7 ^ b * 13) % 3 == 0")) ++times_seen.at(i);
      CHECK(std::ranges::count(times_seen, 1) == n);
      std::ranges::stable_sort(expected, {}, [&](int i) { return keys[i]; });
      CHECK(first_difference(order_by("a < b"), expected) == -1);
      CHECK(first_difference(order_by("!(a >= b)"), expected) == -1);  // This one takes no radix sort.
    }
  }
}

// Such segments are sorted by counting, which gives two keys one place if the comparator contradicts itself.
TEST_CASE("a comparator of plain arithmetic sorts short segments stably, and loses nothing if it meets a NaN") {
  std::vector<int> offsets{0};
  for (int length = 0; length <= 70; ++length)
    offsets.insert(offsets.end(), {offsets.back() + length, offsets.back() + 2 * length});
  const int n = offsets.back();
  const int segments = static_cast<int>(offsets.size()) - 1;
  std::vector<float> keys;
  for (const int key : random_numbers<int>(n, -9, 9)) keys.push_back(static_cast<float>(key));
  for (int s = 3; s < segments; s += 2) keys[(offsets[s] + offsets[s + 1]) / 2] = NAN;

  std::vector<int> order = indices(n);
  std::vector<int> expected = order;
  kiln::segmented_sort_by_key(on(), keys.data(), order.data(), Iterator::discard(), order.data(), n, segments,
                              offsets.data(), offsets.data() + 1, Operator::expression("a * a < b * b"));
  for (int s = 0; s < segments; ++s) {
    if (s % 2 == 1) {
      std::sort(order.begin() + offsets[s], order.begin() + offsets[s + 1]);
    } else {
      std::stable_sort(expected.begin() + offsets[s], expected.begin() + offsets[s + 1],
                       [&](int i, int j) { return std::abs(keys[i]) < std::abs(keys[j]); });
    }
  }
  CHECK(first_difference(order, expected) == -1);
}

TEMPLATE_TEST_CASE("the radix sort puts numbers of any spread in the built-in order", "", std::int8_t, std::int64_t,
                   float) {
  using Limits = std::numeric_limits<TestType>;
  const std::array<TestType, 7> extremes{Limits::lowest(),
                                         Limits::max(),
                                         Limits::quiet_NaN(),
                                         -Limits::quiet_NaN(),
                                         Limits::denorm_min(),
                                         -TestType{0},
                                         0};
  const auto bits = random_numbers<std::int64_t>(kManyKeys, INT64_MIN, INT64_MAX);
  const std::map<std::string, std::function<TestType(std::int64_t)>> kinds{
      {"even", [](std::int64_t x) { return static_cast<TestType>(x); }},
      {"of every magnitude", [](std::int64_t x) { return static_cast<TestType>(x >> (x & 63)); }},
      {"extremes", [&](std::int64_t x) { return extremes.at(static_cast<std::uint64_t>(x) % extremes.size()); }},
      {"close but for a few",
       [&](std::int64_t x) { return x % 1000 == 0 ? extremes[0] : static_cast<TestType>(x % 90); }}};
  const auto less = [](TestType a, TestType b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  for (const auto& [name, key_of] : kinds) {
    for (const std::int64_t n : {std::int64_t{300}, std::int64_t{16'000}, kManyKeys}) {
      const bool descending = n == 16'000;
      INFO(name << ", " << n);
      std::vector<TestType> keys(n);
      std::transform(bits.begin(), bits.begin() + n, keys.begin(), key_of);
      std::vector<int> expected = indices(n);
      std::ranges::stable_sort(
          expected, [&](int i, int j) { return descending ? less(keys[j], keys[i]) : less(keys[i], keys[j]); });
      const auto found = same_with_any_threads([&](const kiln::Executor& on) {
        auto order = indices(n);
        kiln::merge_sort_by_key(on, keys.data(), order.data(), Iterator::discard(), order.data(), n,
                                descending ? KILN_GREATER : KILN_LESS);
        return order;
      });
      CHECK(first_difference(found, expected) == -1);
    }
  }
}
