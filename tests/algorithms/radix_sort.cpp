#include "kiln/radix_sort.hpp"

#include <cmath>
#include <cstring>

#include "kiln/merge_sort.hpp"
#include "support/gpu.hpp"
#include "support/items.hpp"

using namespace test;

namespace {

using Order = std::vector<std::uint32_t>;
using std::uint64_t;

template <class Key, class Less = std::less<>>
Order stable_order(const std::vector<Key>& keys, Less less = {}) {
  Order order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, less, [&](std::uint32_t i) { return keys[i]; });
  return order;
}

template <class T>
Bytes bytes_of(const std::vector<T>& items) {
  const auto* const first = reinterpret_cast<const std::uint8_t*>(items.data());
  return {first, first + items.size() * sizeof(T)};
}

Bytes in_order(const Bytes& all, std::size_t size, const Order& order) {
  Bytes gathered(order.size() * size);
  for (std::size_t i = 0; i < order.size(); ++i) std::copy_n(&all[order[i] * size], size, &gathered[i * size]);
  return gathered;
}

// One column of a sort. Its input and its output each lie between two items that must stay as they are, and so are not
// aligned to 16 bytes.
class Column {
 public:
  Column(Type type, Bytes items)
      : type_(std::move(type)),
        items_(std::move(items)),
        in_(upload(framed(items_))),
        out_(filled(in_.size(), kUntouched)) {}

  kiln::TypedPointer in() const { return {type_, in_.data() + type_.size()}; }
  kiln::TypedPointer out(bool in_place) const { return {type_, (in_place ? in_ : out_).data() + type_.size()}; }

  std::int64_t first_wrong_byte(bool in_place, const Order& order) const {
    return first_difference((in_place ? in_ : out_).read(), framed(in_order(items_, type_.size(), order)));
  }

 private:
  Bytes framed(const Bytes& items) const {
    Bytes all(items.size() + 2 * type_.size(), kUntouched);
    std::ranges::copy(items, &all[type_.size()]);
    return all;
  }

  Type type_;
  Bytes items_;
  Buffer<std::uint8_t> in_;
  Buffer<std::uint8_t> out_;
};

struct Options {
  Items values{4, 4};  // There are none if their size is 1.
  kiln_builtin order = KILN_LESS;
  std::optional<kiln::BitRange> bits{};
};
const Options kKeysAlone{.values = {1, 1}};

// Sorts out of place and then in place, and compares every byte with the input's in the `expected` order.
void check_order(const Type& type, const Bytes& key_bytes, const Order& expected, const Options& options = {}) {
  const auto n = static_cast<std::int64_t>(expected.size());
  const bool has_values = options.values.size > 1;
  const Column keys(type, key_bytes);
  const Column values(options.values.type, options.values.random(n));
  for (const bool in_place : {false, true}) {
    const kiln::TypedPointer from = values.in();
    const kiln::TypedPointer to = values.out(in_place);
    launch("radix_sort", keys.in(), keys.out(in_place), n, options.order, has_values ? kiln::Arg(from) : kiln::Arg(),
           has_values ? kiln::Arg(to) : kiln::Arg(), options.bits ? kiln::Arg(options.bits->begin) : kiln::Arg(),
           options.bits ? kiln::Arg(options.bits->end) : kiln::Arg());
    CAPTURE(type.name(), options.values.size, n, in_place);
    REQUIRE(keys.first_wrong_byte(in_place, expected) == -1);
    if (has_values) REQUIRE(values.first_wrong_byte(in_place, expected) == -1);
  }
}

template <class Key, class Less = std::less<>>
void check_sort(const std::vector<Key>& keys, const Options& options = {}, Less less = {}) {
  check_order(type_of<Key>(), bytes_of(keys), stable_order(keys, less), options);
}

uint64_t mix(uint64_t x) {
  std::minstd_rand engine(x * 0x9e3779b97f4a7c15 >> 33 | 1);
  return (x * 0xd1342543de82ef95 ^ engine()) * 0x2545f4914f6cdd1d ^ uint64_t { engine() } << 7;
}

template <class Key>
std::vector<Key> generated(std::int64_t n, const std::function<uint64_t(uint64_t)>& pattern = mix) {
  std::vector<Key> keys(n);
  for (std::int64_t i = 0; i < n; ++i) keys[i] = static_cast<Key>(pattern(i));
  return keys;
}

// On a GPU, these take no split, one split and two.
std::vector<int> counts_for_each_depth() { return {777, sized(300007, 2003), sized(4000037, 40009)}; }

// The order of KILN_LESS.
const auto nan_last = [](auto a, auto b) { return a < b || (!std::isnan(a) && std::isnan(b)); };

// Normal numbers, among which are both zeros, infinities, denormal numbers and NaNs of both signs with payloads.
template <class Float>
std::vector<Float> odd_floats(int n) {
  using Limits = std::numeric_limits<Float>;
  std::mt19937 engine(n);
  std::normal_distribution<Float> normal;
  std::vector<Float> keys(n);
  for (Float& key : keys) {
    const auto nan = std::bit_cast<Float>(
        std::bit_cast<std::conditional_t<sizeof(Float) == 4, std::uint32_t, uint64_t>>(Limits::quiet_NaN()) +
        static_cast<std::uint32_t>(engine() % 99));
    const std::array<Float, 5> special{0, Limits::infinity(), Limits::denorm_min(), Limits::max(), nan};
    key = engine() % 16 != 0 ? normal(engine) : std::copysign(special.at(engine() % special.size()), normal(engine));
  }
  return keys;
}

struct Reading {
  std::int16_t station;
  float level;
};
KILN_STRUCT(Reading, station, level)

}  // namespace

TEST_CASE("radix_sort is stable at every count") {
  std::vector<int> counts{0, 1, 2, 33, 599, 600, 601};
  for (int n = 1024; n < sized(1 << 22, 1 << 15); n *= 2) counts.insert(counts.end(), {n - 1, n + n / 2 + 1});
  // The capacities of a bucket are multiples of 120.
  for (int n = 2880; on_gpu() && n <= 9600; n += 120) counts.insert(counts.end(), {n, n + 1});
  for (const int n : counts) {
    check_sort(generated<std::uint32_t>(n), kKeysAlone);
    check_sort(generated<std::uint32_t>(n, [&](uint64_t i) { return mix(mix(i) % n); }));
  }
}

TEST_CASE("radix_sort takes keys of any distribution") {
  const std::vector<std::function<uint64_t(uint64_t)>> patterns{
      mix, [](uint64_t i) { return i; }, [](uint64_t i) { return -i; }, [](uint64_t) { return 7; },
      [](uint64_t i) { return mix(i) % 1000 == 0 ? mix(i + 1) : 1 << 30; }, [](uint64_t i) { return mix(mix(i) % 3); },
      [](uint64_t i) { return mix(mix(i) % 1000); }, [](uint64_t i) { return mix(i) % 200 - 100; },
      [](uint64_t i) { return mix(i) % 50000; }, [](uint64_t i) { return mix(i) >> mix(i + 1) % 64; },
      [](uint64_t i) { return mix(i) & mix(i + 1) & mix(i + 2) & mix(i + 3) & mix(i + 4); },
      // One key fills most of the input, and another most of the rest.
      [](uint64_t i) { return mix(i) % 10 != 0    ? 1 << 30
                              : mix(i) % 100 != 0 ? 1 << 20
                                                  : mix(i + 1); },
      // Clusters within clusters, which overfill a child at each level.
      [](uint64_t i) { return mix(i) & 0x0300100180040103; },
      // Pairs that differ only in their lowest bit, which tie in a bucket's prefixes.
      [](uint64_t i) { return mix(i / 2) ^ (i & 1); }};
  for (std::size_t p = 0; p < patterns.size(); ++p) {
    for (const int n : counts_for_each_depth()) {
      CAPTURE(p);
      check_sort(generated<std::uint32_t>(n, patterns[p]), kKeysAlone);
      check_sort(generated<std::uint32_t>(n, patterns[p]));
      check_sort(generated<std::int64_t>(n, patterns[p]));
    }
  }
}

TEST_CASE("radix_sort puts NaN last, treats the zeros as equal, and keeps their bits") {
  for (const int n : counts_for_each_depth()) {
    check_sort(odd_floats<float>(n), kKeysAlone, nan_last);
    check_sort(odd_floats<double>(n), {.order = KILN_GREATER}, [](double a, double b) { return nan_last(b, a); });
  }
}

TEST_CASE("radix_sort takes every 16-bit float") {
  const auto keys = generated<std::uint16_t>(sized(3000017, 1 << 16), [](uint64_t i) { return i * 40503; });
  for (const auto& [type, infinity] : {std::pair(KILN_FLOAT16, 0x7c00), {KILN_BFLOAT16, 0x7f80}}) {
    const auto value = [limit = infinity](std::uint16_t bits) {
      const int magnitude = bits & 0x7fff;
      return magnitude > limit ? 0x8000 : magnitude * (bits > 0x7fff ? -1 : 1);
    };
    const auto less = [&](std::uint16_t a, std::uint16_t b) { return value(a) < value(b); };
    check_order(type, bytes_of(keys), stable_order(keys, less), kKeysAlone);
  }
}

TEST_CASE("radix_sort orders complex numbers as NumPy does") {
  const std::vector<float> parts = odd_floats<float>(2 * sized(50000, 5000));
  std::vector<std::complex<float>> keys;
  for (std::size_t i = 0; i < parts.size(); i += 2) keys.emplace_back(std::round(parts[i]), parts[i + 1]);
  const auto fields = [](std::complex<float> z) {
    const auto known = [](float x) { return std::isnan(x) ? 0 : x; };
    return std::tuple(std::isnan(z.real()), std::isnan(z.imag()), known(z.real()), known(z.imag()));
  };
  check_sort(keys, kKeysAlone, [&](auto a, auto b) { return fields(a) < fields(b); });
}

TEST_CASE("radix_sort takes narrow keys with values of any size") {
  for (const int n : counts_for_each_depth()) {
    check_sort(generated<std::int8_t>(n), {.values = {24, 8}});
    check_sort(generated<std::uint16_t>(n / 2), {.values = {101, 1}});
    if (!on_gpu()) continue;
    check_sort(generated<std::int8_t>(n), kKeysAlone);
    check_sort(generated<std::int16_t>(n), {.values = {3, 1}});
    check_sort(generated<uint64_t>(n / 2), {.values = {64, 16}});
  }
}

TEST_CASE("radix_sort takes about one tile of keys of one byte") {
  for (const int n : {2048, 2049, 4099, 16384, 16385}) {
    check_sort(generated<std::int8_t>(n), {.values = {24, 8}});
    if (!on_gpu()) continue;
    check_sort(generated<std::int8_t>(n), kKeysAlone);
    check_sort(generated<std::int8_t>(n), {.values = {64, 16}});
  }
}

TEST_CASE("radix_sort compares structs and zips field by field") {
  const int n = sized(300007, 3001);
  const auto levels = odd_floats<float>(n);
  const auto stations = random_numbers<std::int16_t>(n, -3, 3);
  std::vector<Reading> readings(n);
  for (int i = 0; i < n; ++i) readings[i] = {stations[i], levels[i]};
  const Order expected = stable_order(readings, [](Reading a, Reading b) {
    return a.station != b.station ? a.station < b.station : nan_last(a.level, b.level);
  });

  const Buffer<std::uint32_t> order(on(), n);
  const auto argsort = [&](const kiln::InputArg& keys) {
    kiln::radix_sort_by_key(on(), keys, Iterator::counting(0U), Iterator::discard(), order.data(), n);
    return first_difference(order.read(), expected);
  };
  CHECK(argsort(upload(readings).data()) == -1);
  // With the third field, the keys have over 64 bits.
  CHECK(argsort(Iterator::zip({upload(stations).data(), upload(levels).data(), Iterator::constant(1.0)})) == -1);
}

TEST_CASE("radix_sort counts any byte but 0 as true") {
  const auto bytes = upload<std::uint8_t>({255, 0, 1, 0, 2});
  const Buffer<int> order(on(), 5);
  kiln::radix_sort_by_key(on(), kiln::TypedPointer(KILN_BOOL, bytes.data()), Iterator::counting(0), Iterator::discard(),
                          order.data(), 5);
  CHECK(order.read() == std::vector{1, 3, 0, 2, 4});
}

TEST_CASE("radix_sort sorts by a range of bits") {
  for (const kiln::BitRange bits : {kiln::BitRange{0, 0}, {5, 6}, {0, 8}, {3, 15}, {16, 32}, {7, 31}, {32, 32}}) {
    const auto part = [&](int key) {
      return (static_cast<uint64_t>(key) ^ 1U << 31) % (uint64_t{1} << bits.end) >> bits.begin;
    };
    for (const int n : counts_for_each_depth()) {
      CAPTURE(bits.begin, bits.end);
      check_sort(generated<int>(n), {.order = KILN_GREATER, .bits = bits},
                 [&](int a, int b) { return part(a) > part(b); });
    }
  }
}

TEST_CASE("radix_sort writes through iterators, and takes a count on the device") {
  const int bound = sized(4000037, 20011);
  for (const uint64_t range : {100, 1 << 30}) {
    const auto keys = generated<int>(bound, [&](uint64_t i) { return mix(i) % range; });
    const auto in = upload(keys);
    for (const int n : {0, 1, 5000, bound / 100, bound}) {
      const auto count = filled(1, n);
      const auto sorted = filled<std::int64_t>(bound, kUntouched);
      const auto order = filled<std::uint32_t>(bound, kUntouched);
      kiln::radix_sort_by_key(on(), in.data(), Iterator::counting(0U), sorted.data(),
                              Iterator::reverse(order.data(), bound), kiln::DeviceCount{count.data(), bound});
      Order expected = stable_order(std::vector(keys.begin(), keys.begin() + n));
      std::vector<std::int64_t> expected_keys(bound, kUntouched);
      for (int i = 0; i < n; ++i) expected_keys[i] = keys[expected[i]];
      expected.resize(bound, kUntouched);
      std::ranges::reverse(expected);
      CAPTURE(range, n);
      REQUIRE(first_difference(order.read(), expected) == -1);
      REQUIRE(first_difference(sorted.read(), expected_keys) == -1);
    }
  }
}

TEST_CASE("radix_sort sorts gathered keys in place") {
  const int n = sized(200000, 2000);
  auto keys = generated<std::uint8_t>(n);
  const auto data = upload(keys);
  const auto backwards = Iterator::permutation(data.data(), Iterator::counting(n - 1, -1));
  kiln::radix_sort(on(), backwards, backwards, n);
  std::ranges::sort(keys, std::greater());
  CHECK(first_difference(data.read(), keys) == -1);
}

TEST_CASE("radix_sort names what it cannot sort") {
  const auto data = filled(4, 0);
  const auto sort = [&](const auto&... rest) { on().run("radix_sort", data.data(), data.data(), 4, rest...); };
  expect_error(KILN_ERROR_TYPE, {"'order'", "less or greater"}, [&] { sort(Operator::expression("a % 3 < b % 3")); });
  const kiln::TypedPointer bytes(Type::opaque(4), data.data());
  expect_error(KILN_ERROR_TYPE, {"no numeric order"}, [&] { kiln::radix_sort(on(), bytes, bytes, 4); });
  for (const kiln::BitRange bits : {kiln::BitRange{0, 33}, {9, 8}}) {
    expect_error(KILN_ERROR_ARGUMENT, {"'end_bit'", "32 bits"}, [&] {
      kiln::radix_sort_by_key(on(), data.data(), Iterator::counting(0), data.data(), Iterator::discard(), 4, KILN_LESS,
                              bits);
    });
  }
  const kiln::TypedPointer wide(KILN_COMPLEX128, data.data());
  expect_error(KILN_ERROR_ARGUMENT, {"at most 64 bits"}, [&] {
    kiln::radix_sort(on(), wide, wide, 1, KILN_LESS, {{0, 8}});
  });
}

TEST_CASE("radix_sort needs at most 1.1 times the data and a few MiB as scratch") {
  for (const Type type : {KILN_INT8, KILN_FLOAT16, KILN_UINT32, KILN_INT64}) {
    const kiln::TypedPointer data(type, nullptr);
    const kiln::Plan plan = on().build("radix_sort", data, data, 0, KILN_LESS);
    std::size_t for_fewer = 0;
    for (std::size_t n = 1000; n < std::size_t{1} << 37; n += n / 8) {
      const std::size_t bytes = plan.scratch_size(data, data, n, KILN_LESS);
      CAPTURE(type.name(), n);
      REQUIRE(bytes <= n * type.size() * 11 / 10 + (5 << 20));
      REQUIRE(bytes >= std::exchange(for_fewer, bytes));
    }
  }
}

TEST_CASE("radix_sort replays in a graph with other keys each time") {
  const int n = sized(3000017, 3001);
  const Buffer<std::uint32_t> data(on(), n);
  std::vector<std::uint32_t> keys;
  replay([&](const kiln::Executor& on) { kiln::radix_sort(on, data.data(), data.data(), n); },
         [&](int round) {
           data.write(keys = generated<std::uint32_t>(n, [&](uint64_t i) { return mix(i) >> (32 + 13 * round); }));
         },
         [&](int) {
           std::ranges::sort(keys);
           CHECK(first_difference(data.read(), keys) == -1);
         });
}

TEST_CASE("radix_sort takes more than 2^32 keys on a GPU", "[huge]") {
  // Multiplying by a larger prime permutes the numbers below n, so each key appears twice.
  const std::int64_t n = (std::int64_t{1} << (on_gpu() ? 32 : 16)) + 10;
  const auto faults = filled(1, 0);
  const Buffer<std::uint32_t> data(on(), n);
  const auto keys = Iterator::transform(
      Iterator::counting(uint64_t{0}),
      Operator::expression("x * 2654435761 % state / 2", {.state = static_cast<uint64_t>(n)}), KILN_UINT32);
  kiln::radix_sort(on(), keys, data.data(), n);
  on().run("for_each", Iterator::zip({data.data(), Iterator::counting(std::int64_t{0})}), n,
           Operator::expression("if (x._0 != x._1 / 2) *state = 1", {.state = faults.data()}));
  CHECK(faults.read()[0] == 0);
}
