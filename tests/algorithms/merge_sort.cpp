#include "kiln/merge_sort.hpp"

#include <cmath>
#include <optional>

#include "support/gpu.hpp"
#include "support/items.hpp"

using namespace test;

namespace {

// A counting sort.
std::vector<std::int64_t> stable_order(const Bytes& keys, std::size_t size, std::int64_t n) {
  std::vector<std::int64_t> next(257);
  for (std::int64_t i = 0; i < n; ++i) ++next[keys[i * size] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<std::int64_t> order(n);
  for (std::int64_t i = 0; i < n; ++i) order[next[keys[i * size]]++] = i;
  return order;
}

Bytes in_order(const Bytes& all, std::size_t size, const std::vector<std::int64_t>& order) {
  Bytes gathered(order.size() * size);
  for (std::size_t i = 0; i < order.size(); ++i) std::copy_n(&all[order[i] * size], size, &gathered[i * size]);
  return gathered;
}

void check_sort(const Items& keys, const std::optional<Items>& values) {
  const std::size_t record = keys.size + (values ? values->size : 0);
  std::vector<std::int64_t> counts{0, 1, 2, 33, 1000};
  const auto most = static_cast<std::int64_t>(sized(24 << 20, 1 << 17) / record);
  for (std::int64_t n = 255; n < most; n += n / 2 + 1) counts.insert(counts.end(), {n, n / 256 * 256 + 1});
  counts.push_back(on_gpu() ? std::max<std::int64_t>(most, sized(100000, 0)) : most);
  const std::int64_t largest = std::ranges::max(counts);
  const Bytes key_bytes = keys.random(largest);
  const Items shape = values.value_or(Items(1, 1));
  const Bytes value_bytes = shape.random(largest, 7);
  const auto keys_in = upload(key_bytes);
  const auto values_in = upload(value_bytes);
  int round = 0;
  for (const std::int64_t n : counts) {
    // Every third output is misaligned.
    const std::size_t offset = ++round % 3 / 2;
    const auto keys_out = filled<std::uint8_t>((n + 2) * keys.size, 0);
    const auto values_out = filled<std::uint8_t>((n + 2) * shape.size, 0);
    const kiln::TypedPointer from = shape.at(values_in);
    const kiln::TypedPointer to = shape.at(values_out, offset);
    launch("merge_sort", keys.at(keys_in), keys.at(keys_out, offset), n, by_first_byte(),
           values ? kiln::Arg(from) : kiln::Arg(), values ? kiln::Arg(to) : kiln::Arg());
    const auto order = stable_order(key_bytes, keys.size, n);
    const auto expected = [&](const Bytes& all, std::size_t size) {
      Bytes bytes((n + 2) * size);
      std::ranges::copy(in_order(all, size, order), &bytes[offset * size]);
      return bytes;
    };
    CAPTURE(keys.size, shape.size, n, offset);
    REQUIRE(first_difference(keys_out.read(), expected(key_bytes, keys.size)) == -1);
    if (values) REQUIRE(first_difference(values_out.read(), expected(value_bytes, shape.size)) == -1);
  }
}

// Counts up to `bound` that take each number of passes, with those on either side of a whole row of a block's threads.
std::vector<std::int64_t> counts_up_to(std::int64_t bound) {
  std::vector<std::int64_t> counts{0, 1, 2, 33, bound / 100, bound - 1, bound};
  for (const int rows : {1, 17, 32 * 33}) counts.insert(counts.end(), {rows * 256, rows * 256 + 1});
  for (std::int64_t n = 1000; n < bound; n = 2 * n + 1) counts.push_back(n);
  std::erase_if(counts, [&](std::int64_t n) { return n < 0 || n > bound; });
  return counts;
}

// One column of a sort whose count lies on the device.
struct Column {
  Column(const Items& shape, std::int64_t bound, std::uint64_t seed) : items(shape), input(shape.random(bound, seed)) {}

  // What an output that held `before` holds once its first items are the input's in this order.
  Bytes sorted_over(Bytes before, const std::vector<std::int64_t>& order) const {
    std::ranges::copy(in_order(input, items.size, order), before.begin());
    return before;
  }

  Items items;
  Bytes input;
};

void check_device_counts(const Items& key_shape, const std::optional<Items>& value_shape, std::int64_t bound) {
  const Column keys(key_shape, bound, 1);
  const Column values(value_shape.value_or(Items(1, 1)), bound, 7);
  const auto keys_in = upload(keys.input);
  const auto values_in = upload(values.input);
  const auto if_values = [&](const Buffer<std::uint8_t>& memory) {
    return value_shape ? kiln::Arg(values.items.at(memory)) : kiln::Arg();
  };
  for (const std::int64_t n : counts_up_to(bound)) {
    const auto count = filled(1, n);
    const auto order = stable_order(keys.input, keys.items.size, n);
    for (const bool in_place : {false, true}) {
      const Bytes keys_before = in_place ? keys.input : Bytes(keys.input.size(), kUntouched);
      const Bytes values_before = in_place ? values.input : Bytes(values.input.size(), kUntouched);
      const auto keys_out = upload(keys_before);
      const auto values_out = upload(values_before);
      launch("merge_sort", keys.items.at(in_place ? keys_out : keys_in), keys.items.at(keys_out),
             kiln::DeviceCount{count.data(), bound}, by_first_byte(), if_values(in_place ? values_out : values_in),
             if_values(values_out));
      CAPTURE(keys.items.size, values.items.size, bound, n, in_place);
      REQUIRE(first_difference(keys_out.read(), keys.sorted_over(keys_before, order)) == -1);
      if (value_shape) REQUIRE(first_difference(values_out.read(), values.sorted_over(values_before, order)) == -1);
    }
  }
}

}  // namespace

TEST_CASE("merge_sort is stable, for every key size and count") {
  for (const Items& keys : item_shapes()) check_sort(keys, std::nullopt);
}

TEST_CASE("merge_sort moves values of every size with their keys") {
  check_sort({4, 4}, Items(4, 4));
  check_sort({1, 1}, Items(24, 8));
  check_sort({32, 16}, Items(8, 8));
  check_sort({8, 8}, Items(101, 1));
  check_sort({100, 4}, Items(2, 2));
}

TEST_CASE("merge_sort works in place, on input of any pattern") {
  const int n = sized(5000011, 20011);
  const std::vector<int> random = random_numbers(n, 0, 1 << 30);
  const std::vector<std::function<int(int)>> patterns{[&](int i) { return random[i]; },
                                                      [](int i) { return i; },
                                                      [](int i) { return -i; },
                                                      [](int) { return 7; },
                                                      [](int i) { return i % 70001; },
                                                      [&](int i) { return std::min(i, n - i); },
                                                      [&](int i) { return i + random[i] % 100000; },
                                                      [&](int i) { return random[i / 50000] + i % 50000; }};
  for (std::size_t p = 0; p < patterns.size(); ++p) {
    std::vector<int> keys(n);
    for (int i = 0; i < n; ++i) keys[i] = patterns[p](i);
    const auto data = upload(keys);
    kiln::merge_sort(on(), data.data(), data.data(), n);
    std::ranges::sort(keys);
    CAPTURE(p);
    CHECK(first_difference(data.read(), keys) == -1);
  }
}

TEST_CASE("merge_sort sorts wide records in place") {
  const Items items(100, 4);
  const std::int64_t n = sized(300000, 3000);
  const Bytes input = items.random(n);
  const auto data = upload(input);
  kiln::merge_sort(on(), items.at(data), items.at(data), n, by_first_byte());
  CHECK(first_difference(data.read(), in_order(input, items.size, stable_order(input, items.size, n))) == -1);
}

TEST_CASE("merge_sort takes 100,000 odd or large items") {
  constexpr std::int64_t kCount = 100000;
  for (const Items& items : {Items(3, 1), Items(200, 4), Items(1024, 8)}) {
    const Bytes input = items.random(kCount);
    const auto data = upload(input);
    launch("merge_sort", items.at(data), items.at(data), kCount, by_first_byte());
    CAPTURE(items.size);
    CHECK(first_difference(data.read(), in_order(input, items.size, stable_order(input, items.size, kCount))) == -1);
  }
}

TEST_CASE("merge_sort reads and writes through iterators") {
  for (const int n : {3, 30000, 1000000}) {
    const auto keys = random_numbers<std::uint8_t>(n, 0, 255);
    const auto in = upload(keys);
    const Buffer<std::int64_t> order(on(), n);
    kiln::merge_sort_by_key(on(), in.data(), Iterator::counting(0), Iterator::discard(),
                            Iterator::reverse(order.data(), n), n);
    auto expected = stable_order(keys, 1, n);
    std::ranges::reverse(expected);
    CHECK(first_difference(order.read(), expected) == -1);
  }
  const auto data = upload<int>({3, 1, 2});
  const Buffer<int> out(on(), 3);
  kiln::merge_sort(on(), data.data(), Iterator::reverse(out.data(), 3), 3);
  CHECK(out.read() == std::vector{3, 2, 1});
}

TEST_CASE("merge_sort puts NaN last and treats the zeros as equal") {
  const float nan = std::nanf("");
  const auto keys = upload<float>({nan, 0.0F, INFINITY, -0.0F, -nan, -1, 0.0F, -INFINITY});
  const Buffer<int> order(on(), 8);
  kiln::merge_sort_by_key(on(), keys.data(), Iterator::counting(0), Iterator::discard(), order.data(), 8);
  CHECK(order.read() == std::vector{7, 5, 1, 3, 6, 2, 0, 4});
  kiln::merge_sort_by_key(on(), keys.data(), Iterator::counting(0), Iterator::discard(), order.data(), 8, KILN_GREATER);
  CHECK(order.read() == std::vector{0, 4, 2, 1, 3, 6, 5, 7});
}

TEST_CASE("merge_sort loses nothing under a comparator that is no strict weak order") {
  const auto unruly = Operator::expression(
      "state == 0 ? a % 10 <= b % 10 : state == 1 ? (a * 2654435761U ^ b * 40503U) >> 13 & 1 : "
      "state == 2 ? a % 1000 != 0 && b % 1000 != 0 && a < b : state == 3",
      {.state = 0});
  const std::vector<unsigned> few{21, 11, 32, 42, 31};
  const auto by_last_digit = upload(few);
  launch("merge_sort", by_last_digit.data(), by_last_digit.data(), 5, unruly);
  CHECK(std::ranges::is_permutation(by_last_digit.read(), few));

  for (const int n : {5, 3000, sized(2000003, 20003)}) {
    std::vector<unsigned> keys(n);
    std::iota(keys.begin(), keys.end(), 0);
    const std::vector<unsigned> sorted = keys;
    std::ranges::shuffle(keys, std::minstd_rand(n));
    for (const int kind : {0, 1, 2, 3}) {
      const auto data = upload(keys);
      launch("merge_sort", data.data(), data.data(), n, unruly.with_state(kind));
      std::vector<unsigned> result = data.read();
      std::ranges::sort(result);
      CAPTURE(n, kind);
      CHECK(first_difference(result, sorted) == -1);
    }
  }
}

TEST_CASE("merge_sort takes large inputs", "[huge]") {
  // Multiplying by a larger prime permutes the numbers below n.
  const std::int64_t n = GENERATE(300000000, 1 << 29) / (on_gpu() ? 1 : 1 << 13);
  const auto faults = filled(1, 0);
  const Buffer<std::int64_t> data(on(), n);
  const auto keys = Iterator::transform(Iterator::counting(std::int64_t{0}),
                                        Operator::expression("x * 2654435761 % state", {.state = n}));
  kiln::merge_sort(on(), keys, data.data(), n);
  on().run("for_each", Iterator::zip({data.data(), Iterator::counting(std::int64_t{0})}), n,
           Operator::expression("if (x._0 != x._1) *state = 1", {.state = faults.data()}));
  CHECK(faults.read()[0] == 0);
}

TEST_CASE("merge_sort needs at most 1.1 times the data as scratch") {
  for (const Items& items : {Items(1, 1), Items(4, 4), Items(24, 8), Items(41, 1)}) {
    const kiln::TypedPointer data(items.type, nullptr);
    const kiln::Plan plan = on().build("merge_sort", data, data, 0, by_first_byte());
    for (const std::size_t n : {1U << 22, 1U << 24, 1U << 30}) {
      CAPTURE(items.size, n);
      CHECK(plan.scratch_size(data, data, n, by_first_byte()) <= n * items.size * 11 / 10);
    }
  }
}

TEST_CASE("merge_sort replays in a graph") {
  constexpr int kCount = 300000;
  const Buffer<int> data(on(), kCount);
  std::vector<int> keys;
  replay([&](const kiln::Executor& on) { kiln::merge_sort(on, data.data(), data.data(), kCount); },
         [&](int round) { data.write(keys = random_numbers(kCount, 0, 1 << 20, round)); },
         [&](int) {
           std::ranges::sort(keys);
           CHECK(first_difference(data.read(), keys) == -1);
         });
}

// The largest bounds give a block several tiles, and the sort more passes than the smaller counts need.
TEST_CASE("merge_sort takes a count on the device, and leaves the items past it alone") {
  for (const int bound : {1, 4352, 4353, sized(300000, 5000), sized(16000003, 20003)})
    check_device_counts({4, 4}, std::nullopt, bound);
  check_device_counts({1, 1}, Items(24, 8), sized(2500003, 10003));
}

TEST_CASE("merge_sort takes a count on the device for wide records") {
  check_device_counts({8, 8}, Items(101, 1), sized(1000003, 3003));
  check_device_counts({100, 4}, Items(2, 2), sized(1000003, 3003));
}

TEST_CASE("merge_sort takes a count on the device with iterators") {
  const int bound = sized(3000017, 20011);
  const auto keys = random_numbers<std::uint8_t>(bound, 0, 255);
  const auto in = upload(keys);
  for (const std::int64_t n : counts_up_to(bound)) {
    const auto count = filled(1, static_cast<int>(n));
    const auto order = filled<std::int64_t>(bound, kUntouched);
    kiln::merge_sort_by_key(on(), in.data(), Iterator::counting(0), Iterator::discard(),
                            Iterator::reverse(order.data(), bound), kiln::DeviceCount{count.data(), bound});
    auto expected = stable_order(keys, 1, n);
    expected.resize(bound, kUntouched);
    std::ranges::reverse(expected);
    CAPTURE(n);
    REQUIRE(first_difference(order.read(), expected) == -1);
  }
}

TEST_CASE("merge_sort takes a count on the device whose bound is 0") {
  const auto count = filled<std::int64_t>(1, 0);
  const Items items(4, 4);
  const auto data = filled(items.size, kUntouched);
  launch("merge_sort", items.at(data), items.at(data), kiln::DeviceCount{count.data(), 0}, by_first_byte());
  CHECK(data.read() == Bytes(items.size, kUntouched));
}

TEST_CASE("merge_sort replays in a graph with another count each time") {
  const int bound = sized(1000003, 10003);
  const Items items(4, 4);
  const Column keys(items, bound, 1);
  const Buffer<std::uint8_t> data(on(), keys.input.size());
  const Buffer<std::int64_t> count(on(), 1);
  const std::vector<std::int64_t> counts{bound, 100, bound / 10};
  replay(
      [&](const kiln::Executor& on) {
        kiln::merge_sort(on, items.at(data), items.at(data), kiln::DeviceCount{count.data(), bound}, by_first_byte());
      },
      [&](int round) {
        data.write(keys.input);
        count.write(std::vector{counts[round]});
      },
      [&](int round) {
        const auto order = stable_order(keys.input, items.size, counts[round]);
        CHECK(first_difference(data.read(), keys.sorted_over(keys.input, order)) == -1);
      });
}
