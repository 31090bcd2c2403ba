#include "kiln/segmented_scan.hpp"

#include <cmath>

#include "kiln/scan_by_key.hpp"
#include "support/gpu.hpp"
#include "support/runs.hpp"
#include "support/spans.hpp"

using namespace test;

namespace {

using kiln::Arg;
using kiln::AxisShape;
using Numbers = std::vector<std::int64_t>;

// Segment s has the items from begin[s] up to end[s] that are `stride` apart.
struct Segments {
  // Segments of these lengths, with `gap` items before every third one, and after the last.
  explicit Segments(const Numbers& lengths, std::int64_t gap = 0) {
    for (const std::int64_t length : lengths) {
      if (begin.size() % 3 == 0) n += gap;
      begin.push_back(n);
      end.push_back(n += length);
    }
    n += gap;
  }

  explicit Segments(AxisShape shape) : n(shape.outer * shape.length * shape.inner), stride(shape.inner) {
    for (std::int64_t s = 0; s < shape.outer * stride; ++s) {
      begin.push_back(s / stride * shape.length * stride + s % stride);
      end.push_back(begin.back() + shape.length * stride);
    }
  }

  // Empty segments may have any offsets, so some are added.
  Segments& shuffled() {
    begin.insert(begin.end(), {n / 2, -7, n + 9, INT64_MAX});
    end.insert(end.end(), {n / 3, -7, 1, INT64_MIN});
    std::ranges::shuffle(begin, std::mt19937(5));
    std::ranges::shuffle(end, std::mt19937(5));
    return *this;
  }

  std::int64_t count() const { return std::ssize(begin); }

  Numbers begin;
  Numbers end;
  std::int64_t n = 0;
  std::int64_t stride = 1;
};

// Lengths from 0 to `most` that add up to about `total`.
Numbers up_to(std::int64_t most, std::int64_t total) {
  return random_numbers<std::int64_t>(std::max<std::int64_t>(2 * total / most, 1), 0, most, most);
}

enum class Init { none, one, each };

struct Options {
  Init init = Init::none;
  bool exclusive = false;
  bool reverse = false;
  bool in_place = false;
};

// Between them, these have each kind of initial value in each direction, and with each kind of scan.
constexpr std::array kOptions{Options{.reverse = true, .in_place = true}, Options{.init = Init::one},
                              Options{.init = Init::one, .exclusive = true, .reverse = true},
                              Options{.init = Init::each, .reverse = true},
                              Options{.init = Init::each, .exclusive = true, .in_place = true}};

// The arrays of one call. The input starts one item into its memory, and so is misaligned, unless `n` is even.
class Call {
 public:
  Call(const Items& items, const Segments& segments, Options options = {})
      : items_(items),
        segments_(segments),
        options_(options),
        first_(segments.n % 2),
        input_(items.random(segments.n + 2)),
        inits_(items.random(segments.count() + 1, /*seed=*/2)),
        before_(options.in_place ? input_ : Bytes(input_.size(), kUntouched)),
        in_memory_(upload(input_)),
        out_memory_(upload(before_)),
        inits_memory_(upload(inits_)) {}

  void by_offsets() const {
    const auto begin = upload(segments_.begin);
    const auto end = upload(segments_.end);
    by(segments_.n, segments_.count(), begin.data(), end.data(), Arg(), Arg());
  }

  void by(kiln::SizeArg n, kiln::SizeArg segments, Arg begin, Arg end, Arg length, Arg stride) const {
    const kiln::TypedPointer inits = items_.at(inits_memory_);
    launch("segmented_scan", in(), out(), n, Items::compose(), segments, begin, end, length, stride,
           options_.init == Init::one ? Arg(inits) : Arg(), options_.init == Init::each ? Arg(inits) : Arg(),
           options_.exclusive, options_.reverse);
    check();
  }

  void by_keys(const kiln::TypedPointer& keys, kiln::SizeArg n) const {
    const kiln::Value init(items_.type, inits_.data());
    launch("scan_by_key", keys, in(), out(), n, Items::compose(), same_first_byte(),
           options_.init == Init::one ? Arg(init) : Arg(), options_.exclusive, options_.reverse);
    check();
  }

 private:
  kiln::TypedPointer in() const { return items_.at(options_.in_place ? out_memory_ : in_memory_, first_); }
  kiln::TypedPointer out() const { return items_.at(out_memory_, first_); }

  void check() const {
    Bytes expected = before_;
    for (std::int64_t s = 0; s < segments_.count(); ++s) {
      if (segments_.begin[s] < segments_.end[s]) scan_segment(s, expected);
    }
    CAPTURE(items_.size, segments_.n, segments_.count(), segments_.stride);
    CAPTURE(options_.init, options_.exclusive, options_.reverse, options_.in_place);
    REQUIRE(first_difference(out_memory_.read(), expected) == -1);
  }

  void scan_segment(std::int64_t s, Bytes& results) const {
    const std::size_t size = items_.size;
    const std::uint8_t* const init = &inits_[options_.init == Init::each ? s * size : 0];
    Bytes running(init, init + size);
    const std::int64_t length = (segments_.end[s] - segments_.begin[s]) / segments_.stride;
    for (std::int64_t k = 0; k < length; ++k) {
      const std::int64_t step = options_.reverse ? length - 1 - k : k;
      const std::size_t at = (first_ + segments_.begin[s] + step * segments_.stride) * size;
      if (options_.exclusive) std::ranges::copy(running, &results[at]);
      if (k == 0 && options_.init == Init::none) {
        std::copy_n(&input_[at], size, running.begin());
      } else {
        items_.compose_into(running.data(), &input_[at]);
      }
      if (!options_.exclusive) std::ranges::copy(running, &results[at]);
    }
  }

  Items items_;
  Segments segments_;
  Options options_;
  std::int64_t first_;
  Bytes input_;
  Bytes inits_;
  Bytes before_;
  Buffer<std::uint8_t> in_memory_;
  Buffer<std::uint8_t> out_memory_;
  Buffer<std::uint8_t> inits_memory_;
};

// About this many items make a few dozen tiles on the GPU, and several long segments on the host.
std::int64_t many(const Items& items) { return sized(16 << 20, 1 << 19) / std::max<std::int64_t>(items.size, 4); }

// The lengths around which a small call takes another batch, or the whole block in place of a warp.
const Numbers kBatchEdges{63, 64, 65, 128, 129, 255, 256, 257, 0, 512, 513, 1025, 2048, 4096, 4097, 8192, 8193};

// Few segments and many, short and long, with and without gaps, in order and not.
std::vector<Segments> ragged_cases(std::int64_t n) {
  Numbers mixed = up_to(3, std::min<std::int64_t>(n, 30000));
  mixed.insert(mixed.begin() + std::ssize(mixed) / 2, {n / 2, 0, 4096, n / 3});
  return {Segments(Numbers{}),
          Segments(Numbers{0, 0}),
          Segments(Numbers{1}),
          Segments({31, 1, 0, 32, 33}, 2),
          Segments(n > 20000 ? kBatchEdges : Numbers{}).shuffled(),
          Segments(up_to(600, std::min<std::int64_t>(n, 200000)), 2).shuffled(),
          Segments(Numbers(17000, 0), 1),
          Segments(Numbers{n}),
          Segments({n / 2, 1, n / 3}, n / 5),
          Segments(up_to(8, n)),
          Segments(up_to(130, n)),
          Segments(up_to(8, n), 1).shuffled(),
          Segments(up_to(700, n)).shuffled(),
          Segments(mixed),
          Segments(mixed, 3).shuffled()};
}

// Rows; whole slabs in a patch; whole columns; and chains of patches, with whole rows and with parts of rows.
std::vector<AxisShape> axis_cases(std::int64_t n) {
  return {{0, 5, 3},         {3, 0, 2},           {1, 1, 1},        {n / 7, 7, 1},       {n / 32, 32, 1},
          {3, n / 3, 1},     {2, 3, 5},           {n / 12, 4, 3},   {n / 400, 100, 4},   {2, 1, n / 2},
          {1, 5, n / 5 | 1}, {2, 70, n / 140},    {1, n / 2, 2},    {2, n / 30 | 1, 15}, {1, n / 32, 64},
          {1, n / 100, 260}, {n / 2000, 1000, 2}, {2, n / 130, 131}};
}

void check_axis(const Items& items, AxisShape shape, Options options = {}) {
  const Segments segments(shape);
  Call(items, segments, options).by(segments.n, segments.count(), Arg(), Arg(), shape.length, shape.inner);
}

void check_runs(const Items& key_items, const Items& items, std::int64_t n, unsigned spacing, Options options = {}) {
  const Runs runs(key_items, n, spacing);
  Numbers lengths;
  for (std::size_t h = 0; h < runs.heads.size(); ++h)
    lengths.push_back((h + 1 < runs.heads.size() ? runs.heads[h + 1] : n) - runs.heads[h]);
  const auto keys = upload(runs.keys);
  Call(items, Segments(lengths), options).by_keys(key_items.at(keys), n);
}

// The host's code is the same for most sizes, and each costs a compile. So there a test takes only `on_host`.
std::vector<Items> scanned_shapes(const Items& on_host = Items(4, 4)) {
  return on_gpu() ? item_shapes() : std::vector{on_host};
}

}  // namespace

TEST_CASE("segmented_scan keeps order between offsets, for every item size") {
  for (const Items& items : scanned_shapes()) {
    for (const Segments& segments : ragged_cases(many(items))) Call(items, segments).by_offsets();
  }
}

TEST_CASE("segmented_scan keeps order along any axis, for every item size") {
  for (const Items& items : scanned_shapes(Items(1024, 8))) {
    for (const AxisShape shape : axis_cases(many(items))) check_axis(items, shape);
  }
}

TEST_CASE("segmented_scan is inclusive or exclusive, forward or reverse, with each kind of initial value") {
  const Items items = GENERATE(Items(4, 4), Items(1024, 8));
  if (items.size > 4 && !on_gpu()) return;
  // The largest items take code of their own, which the last two options reach.
  for (const Options options : std::span(kOptions).last(items.size == 4 ? kOptions.size() : 2)) {
    for (const AxisShape shape : axis_cases(many(items) / 2)) check_axis(items, shape, options);
    // On the host, offsets share nearly all their code with the rows above.
    if (!on_gpu() && !(options.init == Init::each && options.reverse)) continue;
    for (const Segments& segments : ragged_cases(many(items))) Call(items, segments, options).by_offsets();
  }
}

TEST_CASE("segmented_scan takes equal lengths around the edges of words and tiles") {
  const Items items(4, 4);
  for (const std::int64_t length : {1, 2, 3, 31, 32, 33, 127, 128, 129, 1024, 17407, 17408, 32768, 32769}) {
    // The last items lie in no segment.
    Segments segments(Numbers(sized(2 << 20, 70000) / length, length));
    segments.n += 5;
    Call(items, segments).by(segments.n, segments.count(), Arg(), Arg(), length, Arg());
  }
}

TEST_CASE("segmented_scan looks back through several levels of a chain") {
  check_axis(Items(4, 4), {1, sized(200000, 2000), 100});
}

TEST_CASE("segmented_scan looks back through several levels of tiles, as far as the nearest head") {
  if (!on_gpu()) return;
  const Items items(4, 4);
  const std::int64_t n = sized(20 << 20, 2 << 20);
  for (const std::int64_t most : {n / 300, n / 20, n}) Call(items, Segments(up_to(most, n))).by_offsets();
}

TEST_CASE("scan_by_key keeps order, for every item size") {
  for (const Items& items : scanned_shapes()) {
    // Keys have the size of the values, except where those take the usual paths, or would be slow to link.
    const Items keys = items.size == 4 || items.size > 200 ? Items(1, 1) : items;
    for (const std::int64_t n : {0, 1, 2, 33, 1025}) check_runs(keys, items, n, 3);
    for (const unsigned spacing : {1, 5, 1000, 100000}) check_runs(keys, items, many(items) + spacing, spacing);
  }
}

TEST_CASE("scan_by_key is inclusive or exclusive, forward or reverse") {
  const Items items(4, 4);
  for (const Options options : {kOptions[0], Options{.init = Init::one, .exclusive = true}}) {
    // These keys pass through a tile in several rounds.
    for (const unsigned spacing : {5, 50000}) check_runs(Items(12, 4), items, many(items) + spacing, spacing, options);
  }
}

TEST_CASE("the segmented scans take their counts on the device") {
  const Items items(4, 4);
  const Options options{.init = Init::each, .reverse = true};
  const std::int64_t n = many(items);
  for (const std::int64_t percent : {0, 1, 100}) {
    for (const std::int64_t most : {8, 3000}) {
      const Segments all(up_to(most, n));
      Segments used = all;
      // The unused segments are emptied and not dropped, since `inits` must have as many items as the bound.
      const std::int64_t count = all.count() * percent / 100;
      std::fill(used.end.begin() + count, used.end.end(), 0);
      const auto counts =
          upload<std::int64_t>({percent > 0 ? all.end[std::max<std::int64_t>(count - 1, 0)] : 0, count});
      const auto begin = upload(all.begin);
      const auto end = upload(all.end);
      Call(items, used, options)
          .by(kiln::DeviceCount{counts.data(), all.n}, kiln::DeviceCount{counts.data() + 1, all.count()}, begin.data(),
              end.data(), Arg(), Arg());
    }
    for (const std::int64_t inner : {1, 24}) {
      const std::int64_t length = n / 10 / inner;
      const Segments all(AxisShape{10, length, inner});
      Segments used = all;
      used.end.resize(0);
      for (std::int64_t s = 0; s < all.count(); ++s)
        used.end.push_back(s < (percent + 9) / 10 * inner ? all.end[s] : 0);
      const auto count = upload<std::int64_t>({(percent + 9) / 10 * inner});
      Call(items, used, options).by(all.n, kiln::DeviceCount{count.data(), all.count()}, Arg(), Arg(), length, inner);
    }
  }
}

TEST_CASE("segmented_scan shows its operators only the items of segments, and only neighbours") {
  const auto faults = filled(1, 0);
  // The input's own operator counts a fault if it sees an item of a gap, which is an empty span.
  const auto checked =
      Operator::source("Span look(int* faults, Span x) { if (x.begin == x.end) atomicAdd(faults, 1); return x; }",
                       "look", {.state = faults.data()});
  for (const Segments& segments : ragged_cases(sized(1000000, 70000))) {
    std::vector<Span> spans(segments.n, Span{5, 5});
    std::vector<Span> expected(segments.n, Span{-1, -1});
    for (std::int64_t s = 0; s < segments.count(); ++s) {
      for (std::int64_t i = segments.begin[s]; i < segments.end[s]; ++i) {
        spans[i] = {static_cast<int>(i), static_cast<int>(i + 1)};
        expected[i] = {static_cast<int>(segments.begin[s]), static_cast<int>(i + 1)};
      }
    }
    const auto in = upload(spans);
    const auto out = filled(segments.n, Span{-1, -1});
    const auto begin = upload(segments.begin);
    const auto end = upload(segments.end);
    kiln::segmented_scan(on(), Iterator::transform(in.data(), checked), out.data(), segments.n, segments.count(),
                         begin.data(), end.data(), join_spans(faults.data()));
    REQUIRE(first_difference(out.read(), expected) == -1);
    REQUIRE(faults.read()[0] == 0);
  }
}

TEST_CASE("scan_axis sums floats accurately and with the same bits on every run, from any iterator") {
  const std::int64_t length = sized(1 << 20, 1 << 18) + 1;
  const AxisShape shape = GENERATE_COPY(AxisShape{2, length, 1}, AxisShape{40, 20000, 1}, AxisShape{1, length, 3},
                                        AxisShape{1, length / 64, 130});
  const std::int64_t n = shape.outer * shape.length * shape.inner;
  const auto numbers = random_numbers<float>(n, 0, 1);
  const Buffer<float> in(on(), n + 1);
  const Buffer<float> out(on(), n);
  std::vector<float> first;
  for (int run = 0; run < 3; ++run) {
    in.write(numbers, run % 2);
    const Iterator same = Iterator::transform(in.data(), Operator::expression("x"));
    kiln::scan_axis(on(), run < 2 ? kiln::InputArg(in.data() + run) : same, out.data(), shape, KILN_PLUS);
    if (run == 0) first = out.read();
    REQUIRE(first_difference(out.read(), first) == -1);
  }
  const Segments segments(shape);
  double worst = 0;
  for (std::int64_t s = 0; s < segments.count(); ++s) {
    double sum = 0;
    for (std::int64_t i = segments.begin[s]; i < segments.end[s]; i += shape.inner) {
      sum += numbers[i];
      worst = std::max(worst, std::abs(first[i] - sum) / (sum + 1));
    }
  }
  CHECK(worst < 2e-6);
}

TEST_CASE("segmented_scan replays in a graph, and continues a recurrence across chunks") {
  // An item maps x to m * x + c modulo 2^32. It has m in its high half, and c in its low one.
  const auto compose = Operator::expression("(a >> 32) * (b >> 32) << 32 | uint32(a * (b >> 32) + b)");
  constexpr std::int64_t kRows = 3000;
  constexpr std::int64_t kColumns = 20;
  const Buffer<std::uint64_t> data(on(), 2 * kRows * kColumns);
  std::uint64_t* const second = data.data() + kRows * kColumns;
  const auto item = [](int round, std::int64_t i) {
    return std::uint64_t{3} << 32 | static_cast<std::uint32_t>(i + round);
  };
  replay(
      [&](const kiln::Executor& on) {
        kiln::scan_axis(on, data.data(), data.data(), {1, kRows, kColumns}, compose);
        kiln::scan_axis(on, second, second, {1, kRows, kColumns}, compose, {.inits = second - kColumns});
      },
      [&](int round) {
        std::vector<std::uint64_t> items(data.size());
        for (std::size_t i = 0; i < items.size(); ++i) items[i] = item(round, static_cast<std::int64_t>(i));
        data.write(items);
      },
      [&](int round) {
        std::uint32_t x = 0;
        for (std::int64_t row = 0; row < 2 * kRows; ++row) x = 3 * x + item(round, (row + 1) * kColumns - 1);
        CHECK(static_cast<std::uint32_t>(data.read().back()) == x);
      });
}

TEST_CASE("the segmented scans refuse bad arguments") {
  const auto data = filled(12, 1);
  const auto offsets = upload<int>({-1, 3, 13});
  int* const items = data.data();
  int* const at = offsets.data();
  const auto call = [&](const auto&... rest) { on().run("segmented_scan", items, items, 12, KILN_PLUS, rest...); };
  expect_error(KILN_ERROR_ARGUMENT, {"either"}, [&] { call(2); });
  expect_error(KILN_ERROR_ARGUMENT, {"either"}, [&] { call(2, at, at + 1, 3); });
  expect_error(KILN_ERROR_TYPE, {"'begin'", "integer"}, [&] { call(1, Iterator::constant(0.0), at); });
  expect_error(KILN_ERROR_ARGUMENT, {"'stride'"}, [&] { call(3, Arg(), Arg(), 2, 2); });
  expect_error(KILN_ERROR_ARGUMENT, {"exceeds 'n'"}, [&] { call(5, Arg(), Arg(), 3, 1); });
  expect_error(KILN_ERROR_ARGUMENT, {"scan_axis", "negative"}, [&] {
    kiln::scan_axis(on(), items, items, {-1, 2}, KILN_PLUS);
  });
  expect_error(KILN_ERROR_ARGUMENT, {"exclusive", "'init'"}, [&] {
    kiln::scan_axis(on(), items, items, {3, 4}, KILN_PLUS, {.exclusive = true});
  });
  expect_error(KILN_ERROR_ARGUMENT, {"'init' or 'inits'"}, [&] {
    kiln::scan_axis(on(), items, items, {3, 4}, KILN_PLUS, {.init = 0, .inits = at});
  });
  expect_error(KILN_ERROR_ARGUMENT, {"exclusive", "'init'"},
               [&] { kiln::scan_by_key(on(), at, items, items, 3, KILN_PLUS, {.exclusive = true}); });
  if (!on_gpu()) {  // A fault on the GPU ends the context, so the Python tests run one in a process of its own.
    expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] { call(1, at, at + 1); });
    expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] { call(1, at + 1, at + 2); });
  }
  CHECK(data.read() == std::vector(12, 1));
}

TEST_CASE("segmented_scan counts past 32 bits", "[huge]") {
  if (!on_gpu()) return;
  // Each result is its item's rank in its segment, from 1. The output notes any wrong one, and the last.
  constexpr std::int64_t kSegments = 9000;
  constexpr std::int64_t kLength = 500009;
  const auto counts = filled<std::int64_t>(2, 0);
  const auto out = Iterator::custom(
      KILN_INT64, {},
      Operator::expression("if (b != a % 500009 + 1) state[0] = 1; if (a == 9000LL * 500009 - 1) state[1] = b",
                           {.state = counts.data()}));
  const auto begin = Iterator::counting(std::int64_t{0}, kLength);
  kiln::segmented_scan(on(), Iterator::constant(std::int64_t{1}), out, kSegments * kLength, kSegments, begin, begin + 1,
                       KILN_PLUS);
  CHECK(counts.read() == Numbers{0, kLength});
}
