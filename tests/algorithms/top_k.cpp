// top_k and segmented_top_k, against a stable sort of each segment.
#include "kiln/top_k.hpp"

#include <cmath>

#include "kiln/segmented_top_k.hpp"
#include "support/gpu.hpp"
#include "support/items.hpp"

using namespace test;

namespace {

using std::int64_t;
using Indices = std::vector<int64_t>;
using Ints = std::vector<std::int32_t>;
const kiln::Arg kNone;

struct Segment {
  int64_t first, length, stride = 1;
};

// The positions in a segment, in the order of its stable sort. `before` compares two indices of the input.
template <class Before>
Indices stable_order(Segment segment, Before before) {
  Indices order(std::max<int64_t>(segment.length, 0));
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return before(segment.first + a * segment.stride, segment.first + b * segment.stride);
  });
  return order;
}

// Keys on the host and on the target, and their order as the host and the target each know it.
struct Input {
  Input(Items shape, Bytes key_bytes, Operator order,
        std::function<bool(const std::uint8_t*, const std::uint8_t*)> host)
      : items(std::move(shape)), bytes(std::move(key_bytes)), op(std::move(order)), before(std::move(host)) {}

  static Input largest_ints(const Ints& numbers) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(numbers.data());
    Items shape(4, 4);
    shape.type = KILN_INT32;
    return {shape, Bytes(first, first + 4 * numbers.size()), KILN_GREATER, [](const auto* a, const auto* b) {
              return *reinterpret_cast<const std::int32_t*>(a) > *reinterpret_cast<const std::int32_t*>(b);
            }};
  }
  static Input by_first_byte(const Items& shape, int64_t n) {
    return {shape, shape.random(n), test::by_first_byte(), [](const auto* a, const auto* b) { return *a < *b; }};
  }

  int64_t size() const { return static_cast<int64_t>(bytes.size() / items.size); }
  Indices order(Segment segment) const {
    return stable_order(segment,
                        [&](int64_t a, int64_t b) { return before(&bytes[a * items.size], &bytes[b * items.size]); });
  }

  Items items;
  Bytes bytes;
  Operator op;
  std::function<bool(const std::uint8_t*, const std::uint8_t*)> before;
  Buffer<std::uint8_t> memory = upload(bytes);
};

// A call's outputs, with one place to spare, and what they should come to hold.
class Outputs {
 public:
  Outputs(const Input& input, int64_t places)
      : input_(input), keys_((places + 1) * input.items.size, kUntouched), indices_(places + 1, -1) {}

  kiln::TypedPointer keys() const { return input_.items.at(keys_out_); }
  int64_t* indices() const { return indices_out_.data(); }

  void expect(Segment segment, const Indices& order, int64_t k, int64_t first_place) {
    const std::size_t size = input_.items.size;
    for (int64_t rank = 0; rank < std::min<int64_t>(k, std::ssize(order)); ++rank) {
      const int64_t place = first_place + rank * segment.stride;
      indices_[place] = order[rank];
      std::copy_n(&input_.bytes[(segment.first + order[rank] * segment.stride) * size], size, &keys_[place * size]);
    }
  }
  void check() const {
    REQUIRE(first_difference(indices_out_.read(), indices_) == -1);
    REQUIRE(first_difference(keys_out_.read(), keys_) == -1);
  }

 private:
  const Input& input_;
  Bytes keys_;
  Indices indices_;
  Buffer<std::uint8_t> keys_out_ = upload(keys_);
  Buffer<int64_t> indices_out_ = upload(indices_);
};

void check_array(const Input& input, Segment part, const Indices& ks) {
  const Indices order = input.order(part);
  for (const int64_t k : ks) {
    CAPTURE(input.items.size, part.first, part.length, k);
    Outputs out(input, k);
    launch("top_k", input.items.at(input.memory, part.first), out.keys(), part.length, k, input.op, out.indices());
    out.expect(part, order, k, 0);
    out.check();
  }
}

void check_axis(const Input& input, kiln::AxisShape shape, const Indices& ks) {
  const auto [outer, length, inner] = shape;
  REQUIRE(outer * length * inner <= input.size());
  const auto segment = [shape](int64_t s) {
    return Segment{s / shape.inner * shape.length * shape.inner + s % shape.inner, shape.length, shape.inner};
  };
  std::vector<Indices> orders(outer * inner);
  for (int64_t s = 0; s < outer * inner; ++s) orders[s] = input.order(segment(s));
  for (const int64_t k : ks) {
    CAPTURE(input.items.size, shape.outer, shape.length, shape.inner, k);
    Outputs out(input, outer * k * inner);
    launch("segmented_top_k", input.items.at(input.memory), out.keys(), outer * inner, k, kNone, kNone, input.op,
           out.indices(), kNone, kNone, length, inner);
    for (int64_t s = 0; s < outer * inner; ++s) out.expect(segment(s), orders[s], k, s / inner * k * inner + s % inner);
    out.check();
  }
}

void check_offsets(const Input& input, const std::vector<Segment>& segments, const Indices& ks, bool gives_n = true) {
  Indices begins;
  Indices ends;
  std::vector<Indices> orders;
  for (const Segment& segment : segments) {
    begins.push_back(segment.first);
    ends.push_back(segment.first + segment.length);
    orders.push_back(input.order(segment));
  }
  const auto begin = upload(begins);
  const auto end = upload(ends);
  const int64_t count = std::ssize(segments);
  for (const int64_t k : ks) {
    CAPTURE(input.items.size, count, k, gives_n);
    Outputs out(input, count * k);
    launch("segmented_top_k", input.items.at(input.memory), out.keys(), count, k, begin.data(), end.data(), input.op,
           out.indices(), kNone, kNone, kNone, kNone, gives_n ? kiln::Arg(input.size()) : kNone);
    for (int64_t s = 0; s < count; ++s) out.expect(segments[s], orders[s], k, s * k);
    out.check();
  }
}

// Segments of every order of magnitude, with gaps and empty ones among them, in a shuffled order.
std::vector<Segment> ragged(int64_t n) {
  std::mt19937_64 engine(n);
  std::vector<Segment> segments{{5, 0}, {n + 9, -20}, {0, n / 2}};
  for (int64_t first = n / 2; first < n && segments.size() < 300; first += segments.back().length + engine() % 3) {
    const auto length = static_cast<int64_t>(engine() % (2ULL << engine() % std::bit_width<std::uint64_t>(n / 64)));
    segments.push_back({first, std::min(length, n - first)});
  }
  std::ranges::shuffle(segments, engine);
  return segments;
}

// The counts on either side of each edge, up to `most`.
Indices around(const Indices& edges, int64_t most) {
  Indices counts;
  for (const int64_t edge : edges) {
    if (edge < most) counts.insert(counts.end(), {edge - 1, edge, edge + 1});
  }
  return counts;
}

Ints random_ints(int64_t n) { return random_numbers<std::int32_t>(n, INT32_MIN, INT32_MAX); }

// Keys that a sample, a threshold or a tie could get wrong.
std::vector<Ints> patterns(int64_t n) {
  const Ints random = random_ints(n);
  const std::vector<std::function<int64_t(int64_t)>> formulas{[&](int64_t i) { return random[i]; },
                                                              [](int64_t i) { return i; },
                                                              [](int64_t i) { return -i; },
                                                              [](int64_t) { return 7; },
                                                              [&](int64_t i) { return random[i] & 3; },
                                                              [](int64_t i) { return i % 1024; },
                                                              [](int64_t i) { return i % 37 == 0 ? i : 0; }};
  std::vector<Ints> all;
  for (const auto& formula : formulas) {
    Ints& keys = all.emplace_back(n);
    for (int64_t i = 0; i < n; ++i) keys[i] = static_cast<std::int32_t>(formula(i));
  }
  return all;
}

int64_t large_count() { return std::max(sized(1 << 20, 300'000), 200'000); }

}  // namespace

TEST_CASE("top_k gives the first k of the stable sort, for every count and k") {
  const Input input = Input::largest_ints(random_numbers<std::int32_t>(large_count() + 3, -50'000, 50'000));
  int64_t skew = 0;
  for (const int64_t n : around({1, 32, 128, 256, 512, 1024, 1792, 5632, 16384, 81920, 131072}, large_count())) {
    check_array(input, {++skew % 4, n}, {0, 1, 10, 100, 2000, n / 2, n + 3});
  }
  check_array(input, {1, large_count()}, around({2, 64, 672, 2112, 2816, 5632, 11264, large_count() - 1}, INT32_MAX));
}

TEST_CASE("top_k is right for sorted, equal and periodic keys") {
  for (const Ints& keys : patterns(large_count())) {
    const Input input = Input::largest_ints(keys);
    check_array(input, {0, input.size()}, {1, 50, 2000, 20'000});
    check_array(input, {0, 60'000}, {1, 50, 2000});
    for (const int64_t length : {100, 256, 1000, 4096}) {
      check_axis(input, {std::min<int64_t>(sized(600, 20), input.size() / length), length}, {1, 8, 32, 100});
    }
  }
}

TEST_CASE("top_k takes keys of every size, and any comparator") {
  for (const Items& items : item_shapes()) {
    if (!on_gpu() && items.size != 3 && items.size != 200) continue;
    const auto n = std::min<int64_t>(large_count(), sized(64 << 20, 4 << 20) / items.size);
    const Input input = Input::by_first_byte(items, n);
    for (const int64_t length : Indices{1, 100, 1001, n - 1}) check_array(input, {1, length}, {1, 40, 700, 6000});
    if (on_gpu() || items.size == 3) check_offsets(input, ragged(n), {1, 32, 100, 3000});
  }
}

TEST_CASE("segmented_top_k chooses along any axis") {
  const Input input = Input::largest_ints(random_numbers<std::int32_t>(large_count(), -500, 500));
  for (const int64_t length : around({1, 32, 64, 128, 256, 512, 1024, 1152, 5632}, INT32_MAX)) {
    check_axis(input, {9, length}, {0, 1, 7, 32, 33, 200, length + 2});
    check_axis(input, {2, length, 5}, {3, 40});
  }
  check_axis(input, {large_count() / 1500, 1500}, {5, 32, 33, 400});
  check_axis(input, {2, large_count() / 2 - 1}, {5, 2000, 3000, 40'000});
  check_axis(input, {1, large_count() / 2, 2}, {5, 3000});
  check_axis(input, {0, 10}, {3});
}

TEST_CASE("segmented_top_k takes segments of any lengths, which may overlap") {
  const Input input = Input::largest_ints(random_numbers<std::int32_t>(large_count(), -500, 500));
  check_offsets(input, ragged(input.size()), {0, 1, 32, 33, 500, 2500, 9000});
  check_offsets(input, ragged(input.size()), {4, 100, 9000}, /*gives_n=*/false);
  check_offsets(input, {{3, input.size() - 3}}, {4, 9000}, /*gives_n=*/false);
  // These need more scratch than segments that do not overlap, so that single blocks must finish some of them.
  std::vector<Segment> overlapping(12);
  for (int64_t s = 0; s < 12; ++s) overlapping[s] = {s, input.size() - 1000 * s - s};
  check_offsets(input, overlapping, {20, 7000});
}

TEST_CASE("top_k is exact when its sample misleads it") {
  // This iterator notes the keys that are read more than once. Beside the few that survive, those are the sample.
  const int64_t n = large_count();
  for (const int64_t length : Indices{30'000, n}) {
    for (const int64_t k : {300, 4000}) {
      const auto reads = filled<std::int32_t>(length, 0);
      const auto counted = Iterator::transform(
          Iterator::counting(0), Operator::expression("(atomicAdd(state + x, 1), -x)", {.state = reads.data()}),
          KILN_INT32);
      kiln::top_k(on(), counted, Iterator::discard(), length, k);
      const Ints counts = reads.read();
      // If the sampled keys are the best, too few survive. If they are the worst, too many do.
      for (const int sampled : {1 << 20, -(1 << 20)}) {
        Ints keys = random_numbers<std::int32_t>(length, -1000, 1000);
        for (int64_t i = 0; i < length; ++i) keys[i] += counts[i] > 1 && i > 3 * k ? sampled : 0;
        for (int64_t i = 0; i <= 3 * k; ++i) keys[i] += sampled < 0 ? sampled : 0;
        check_array(Input::largest_ints(keys), {0, length}, {k});
      }
    }
  }
}

TEST_CASE("top_k orders NaN and zeros as the sorts do, and moves values") {
  const std::vector<float> keys{0.0F, NAN, 2, -0.0F, -INFINITY, -NAN, 2, 0.0F};
  const auto in = upload(keys);
  const Buffer<float> out(on(), 9);
  const auto values = filled<std::int16_t>(9, -1);
  kiln::top_k_by_key(on(), in.data(), Iterator::counting(10), out.data(), values.data(), 8, 9);
  CHECK(values.read() == std::vector<std::int16_t>{11, 15, 12, 16, 10, 13, 17, 14, -1});
  CHECK(std::signbit(out.read()[1]));
  CHECK(std::signbit(out.read()[5]));
  kiln::top_k_axis(on(), in.data(), Iterator::discard(), {2, 4}, 3, KILN_LESS,
                   {.values_in = Iterator::counting(0), .values_out = values.data()});
  CHECK(values.read() == std::vector<std::int16_t>{0, 3, 2, 4, 7, 6, 17, 14, -1});
}

TEST_CASE("top_k takes its counts from the device") {
  const Input input = Input::largest_ints(random_ints(large_count()));
  const auto keys = input.items.at(input.memory);
  for (const int64_t n : Indices{0, 5, 3000, input.size() / 2, input.size()}) {
    const auto count = filled(1, n);
    const Indices order = input.order({0, n});
    for (const int64_t k : {0, 9, 7000}) {
      CAPTURE(n, k);
      Outputs out(input, k);
      launch("top_k", keys, out.keys(), kiln::DeviceCount{count.data(), input.size()}, k, input.op, out.indices());
      out.expect({0, n}, order, k, 0);
      out.check();
    }
  }
  for (const int64_t length : Indices{50, 5000, input.size() / 2}) {
    for (const int64_t rows : {0, 1, 2}) {
      CAPTURE(length, rows);
      const auto count = filled(1, rows);
      Outputs out(input, 80);
      launch("segmented_top_k", keys, out.keys(), kiln::DeviceCount{count.data(), 2}, 40, kNone, kNone, input.op,
             out.indices(), kNone, kNone, length);
      for (int64_t s = 0; s < rows; ++s)
        out.expect({s * length, length}, input.order({s * length, length}), 40, 40 * s);
      out.check();
    }
  }
}

TEST_CASE("top_k writes only real items, whatever its comparator does") {
  const int64_t n = large_count();
  const Ints keys = random_ints(n);
  const auto in = upload(keys);
  const auto segments = ragged(n);
  Indices begins;
  Indices ends;
  for (const Segment& segment : segments) {
    begins.push_back(segment.first);
    ends.push_back(segment.first + segment.length);
  }
  const auto begin = upload(begins);
  const auto end = upload(ends);
  for (const unsigned chance : {0U, 1U << 31, ~0U}) {
    const auto erratic = Operator::expression("(a * 31U + b) * 2654435761U < state", {.state = chance});
    for (const int64_t k : {20, 300, 6000}) {
      const auto out = filled<std::int32_t>(std::ssize(segments) * k, 0);
      const auto indices_out = filled<int64_t>(out.size(), -1);
      kiln::segmented_top_k(on(), in.data(), out.data(), n, segments.size(), begin.data(), end.data(), k, erratic,
                            {.indices_out = indices_out.data()});
      const Ints chosen = out.read();
      const Indices indices = indices_out.read();
      int64_t wrong = 0;
      for (int64_t place = 0; place < std::ssize(indices); ++place) {
        const Segment segment = segments[place / k];
        const int64_t index = indices[place];
        const bool real = index >= 0 && index < segment.length && keys[segment.first + index] == chosen[place];
        wrong += (place % k < segment.length ? real : index == -1) ? 0 : 1;
      }
      CAPTURE(chance, k);
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("top_k is right where many blocks draw its sample") {
  if (!on_gpu()) return;
  // Multiplying by an odd number permutes the keys below a power of two. The last few keys are the least of all.
  constexpr std::int32_t kPermuted = 1 << 22;
  for (const unsigned factor : {1U, 2654435761U}) {
    const auto keys = Iterator::transform(
        Iterator::counting(0), Operator::expression("x < 1 << 22 ? int(x * state % (1 << 22)) : -1", {.state = factor}),
        KILN_INT32);
    for (const int64_t k : {1, 1000, 50'000}) {
      const auto out = filled<std::int32_t>(k, 0);
      kiln::top_k(on(), keys, out.data(), kPermuted + 5, k);
      Ints expected(k);
      std::iota(expected.rbegin(), expected.rend(), kPermuted - k);
      CAPTURE(factor, k);
      CHECK(first_difference(out.read(), expected) == -1);
    }
  }
}

TEST_CASE("segmented_top_k never wraps an index") {
  const auto offsets = upload(Indices{0, 128, 257});
  const auto indices = filled<std::int8_t>(2, 0);
  const auto choose = [&](int64_t segments, const kiln::Arg& n) {
    launch("segmented_top_k", Iterator::counting(0), Iterator::discard(), segments, 1, offsets.data(),
           offsets.data() + 1, KILN_GREATER, indices.data(), kNone, kNone, kNone, kNone, n);
  };
  choose(1, kNone);
  CHECK(indices.read()[0] == 127);
  expect_error(KILN_ERROR_ARGUMENT, {"indices_out", "does not fit"}, [&] { choose(2, 257); });
  if (on_gpu()) return;  // A fault there ends the context, so a Python test runs this in a process of its own.
  expect_error(KILN_ERROR_FAULT, {"too long for the type of its indices"}, [&] { choose(2, kNone); });
}

TEST_CASE("top_k takes more than 2^32 keys", "[huge]") {
  if (!on_gpu() && std::getenv("KILN_TEST_EXHAUSTIVE") == nullptr) return;
  // The largest keys are the last before each multiple of 2^29, so equal ones lie far apart.
  constexpr int64_t kPeriod = 1 << 29;
  constexpr int64_t kCount = 9 * kPeriod + 77;
  const auto keys =
      Iterator::transform(Iterator::counting(int64_t{0}), Operator::expression("int(x & (1 << 29) - 1)"), KILN_INT32);
  const auto offsets = upload(Indices{0, kCount});
  for (const int64_t k : {20, 10'000}) {
    Indices expected(k);
    for (int64_t rank = 0; rank < k; ++rank) expected[rank] = (rank % 9 + 1) * kPeriod - 1 - rank / 9;
    const auto whole = filled<int64_t>(k, 0);
    kiln::top_k_with_indices(on(), keys, Iterator::discard(), whole.data(), kCount, k);
    CHECK(first_difference(whole.read(), expected) == -1);
    const auto segment = filled<int64_t>(k, 0);
    kiln::segmented_top_k(on(), keys, Iterator::discard(), kCount, 1, offsets.data(), offsets.data() + 1, k,
                          KILN_GREATER, {.indices_out = segment.data()});
    CHECK(first_difference(segment.read(), expected) == -1);
  }
}

TEST_CASE("top_k needs little scratch, and works in a graph") {
  const int64_t n = large_count();
  const Buffer<std::int32_t> in(on(), n);
  const Buffer<std::int32_t> out(on(), 100);
  const Buffer<int64_t> indices(on(), 100);
  const auto large = kiln::arg_list(static_cast<std::int32_t*>(nullptr), out.data(), kiln_arg_integer(1 << 28),
                                    kiln_arg_integer(1000), KILN_GREATER, indices.data());
  CHECK(on().build("top_k", large).scratch_size(large) <= (1 << 30) / 50);

  Ints keys;
  replay([&](const kiln::Executor& on) { kiln::top_k_with_indices(on, in.data(), out.data(), indices.data(), n, 100); },
         [&](int round) { in.write(keys = random_numbers<std::int32_t>(n, 0, 1 << 20, round + 1)); },
         [&](int) {
           std::ranges::partial_sort(keys, keys.begin() + 100, std::greater());
           CHECK(out.read() == Ints(keys.begin(), keys.begin() + 100));
         });
}

TEST_CASE("top_k refuses bad arguments") {
  const auto in = filled<std::int32_t>(10, 0);
  const auto out = filled<std::int32_t>(10, 0);
  const auto indices = filled<int64_t>(10, 0);
  const auto offsets = upload(Indices{0, 11});
  const auto with_indices = [&](std::int32_t* keys_out, int64_t k) {
    kiln::top_k_with_indices(on(), in.data(), keys_out, indices.data(), 10, k);
  };
  expect_error(KILN_ERROR_ARGUMENT, {"'k'", "negative"}, [&] { with_indices(out.data(), -1); });
  expect_error(KILN_ERROR_OVERLAP, {"keys_out"}, [&] { with_indices(in.data(), 3); });
  expect_error(KILN_ERROR_ARGUMENT, {"values_out"},
               [&] { launch("top_k", in.data(), out.data(), 10, 3, KILN_LESS, kNone, in.data()); });
  expect_error(KILN_ERROR_ARGUMENT, {"either"},
               [&] { launch("segmented_top_k", in.data(), out.data(), 1, 3, kNone, kNone, KILN_LESS); });
  expect_error(KILN_ERROR_ARGUMENT, {"stride"}, [&] {
    launch("segmented_top_k", in.data(), out.data(), 3, 1, kNone, kNone, KILN_GREATER, indices.data(), kNone, kNone, 2,
           2);
  });
  // A fault on the GPU would end the context that the other tests use.
  if (on_gpu()) return;
  expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] {
    kiln::segmented_top_k(on(), in.data(), out.data(), 10, 1, offsets.data(), offsets.data() + 1, 3, KILN_GREATER,
                          {.indices_out = indices.data()});
  });
}
