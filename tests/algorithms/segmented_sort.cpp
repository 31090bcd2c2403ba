#include "kiln/segmented_sort.hpp"

#include <cmath>
#include <optional>

#include "support/items.hpp"

using namespace test;

namespace {

using Numbers = std::vector<std::int64_t>;

// Segments of these lengths, with `gap` items before each and after the last.
struct Ragged {
  explicit Ragged(const Numbers& lengths, std::int64_t gap = 0) : n(gap) {
    for (const std::int64_t length : lengths) {
      begin.push_back(n);
      end.push_back(n + length);
      n += length + gap;
    }
  }

  Ragged& shuffled() {
    std::ranges::shuffle(begin, std::mt19937(5));
    std::ranges::shuffle(end, std::mt19937(5));
    return *this;
  }

  std::int64_t segments() const { return std::ssize(begin); }

  Numbers begin;
  Numbers end;
  std::int64_t n;
};

// Lengths from 0 to `most` that add up to about `total`.
Numbers up_to(std::int64_t most, std::int64_t total) {
  return random_numbers<std::int64_t>(std::max<std::int64_t>(2 * total / most, 1), 0, most, most);
}

// Lengths on both sides of the edges of pieces, shares, warps and teams, up to `most`.
Numbers edge_lengths(std::int64_t most) {
  Numbers lengths(70);
  std::iota(lengths.begin(), lengths.end(), 0);
  for (const std::int64_t edge : {128, 160, 256, 288, 512, 544, 41 * 256})
    lengths.insert(lengths.end(), {edge, edge + 1});
  for (std::int64_t length = 70; length < most; length += length / 5) lengths.push_back(length);
  std::erase_if(lengths, [&](std::int64_t length) { return length > most; });
  return lengths;
}

// For each item of the output, its index in the input, or -1 if it lies in no segment.
template <class Less>
Numbers stable_order(const Ragged& ragged, const Less& less) {
  Numbers order(ragged.n, -1);
  for (std::int64_t s = 0; s < ragged.segments(); ++s) {
    if (ragged.end[s] <= ragged.begin[s]) continue;
    std::iota(order.begin() + ragged.begin[s], order.begin() + ragged.end[s], ragged.begin[s]);
    std::stable_sort(order.begin() + ragged.begin[s], order.begin() + ragged.end[s], less);
  }
  return order;
}

// One column of a sort. Its output is its input, or else starts one item into its memory.
class Column {
 public:
  Column(const Items& items, std::int64_t n, std::uint64_t seed, bool in_place)
      : items_(items),
        bytes_(items.random(n + 2, seed)),
        before_(in_place ? bytes_ : Bytes(bytes_.size(), kUntouched)),
        offset_(in_place ? 0 : 1),
        input_(upload(bytes_)),
        output_(upload(before_)),
        in_(items.at(in_place ? output_ : input_)),
        out_(items.at(output_, offset_)) {}

  const kiln::TypedPointer& in() const { return in_; }
  const kiln::TypedPointer& out() const { return out_; }
  auto by_first_byte() const {
    return [this](std::int64_t a, std::int64_t b) { return bytes_[a * items_.size] < bytes_[b * items_.size]; };
  }

  std::int64_t differs_from(const Numbers& order) const {
    Bytes expected = before_;
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (order[i] >= 0)
        std::copy_n(&bytes_[order[i] * items_.size], items_.size, &expected[(i + offset_) * items_.size]);
    }
    return first_difference(output_.read(), expected);
  }

 private:
  Items items_;
  Bytes bytes_;
  Bytes before_;
  std::int64_t offset_;
  Buffer<std::uint8_t> input_;
  Buffer<std::uint8_t> output_;
  kiln::TypedPointer in_;
  kiln::TypedPointer out_;
};

struct Shape {
  Items keys;
  std::optional<Items> values{};

  std::int64_t items_in(int bytes) const {
    return bytes / static_cast<std::int64_t>(keys.size + (values ? values->size : 0));
  }
};

// `order_of(less)` is the expected order, and `rest` are the arguments from `segments` on.
void check(const Shape& shape, std::int64_t bound, const kiln::Arg& n, const auto& order_of, const auto&... rest) {
  for (const bool in_place : {false, true}) {
    const Column keys(shape.keys, bound, 1, in_place);
    const Column values(shape.values.value_or(Items(1, 1)), bound, 7, in_place);
    const auto if_values = [&](const kiln::TypedPointer& items) {
      return shape.values ? kiln::Arg(items) : kiln::Arg();
    };
    launch("segmented_sort", keys.in(), keys.out(), n, by_first_byte(), if_values(values.in()), if_values(values.out()),
           rest...);
    const Numbers order = order_of(keys.by_first_byte());
    CAPTURE(shape.keys.size, shape.values.value_or(Items(1, 1)).size, bound, in_place);
    REQUIRE(keys.differs_from(order) == -1);
    if (shape.values) REQUIRE(values.differs_from(order) == -1);
  }
}

void check_ragged(const Shape& shape, const Ragged& ragged) {
  const auto begin = upload(ragged.begin);
  const auto end = upload(ragged.end);
  CAPTURE(ragged.segments(), ragged.end.front(), ragged.begin.back());
  check(
      shape, ragged.n, ragged.n, [&](const auto& less) { return stable_order(ragged, less); }, ragged.segments(),
      begin.data(), end.data());
}

void check_lengths(const Shape& shape) {
  const std::int64_t total = shape.items_in(sized(8 << 20, 1 << 18));
  check_ragged(shape, Ragged(edge_lengths(total / 8)));
  check_ragged(shape, Ragged(edge_lengths(total / 8), 3).shuffled());
  for (const std::int64_t most : {1, 8, 64, 700, 9000}) {
    check_ragged(shape, Ragged(up_to(most, std::min(total, 20000 * most))));
  }
  // Small calls take other kernels.
  for (const std::int64_t n : {100, 1000, 10000}) {
    for (const std::int64_t most : {4, 64, 1000}) check_ragged(shape, Ragged(up_to(most, std::min(n, total)), n % 3));
  }
  check_ragged(shape, Ragged({32, 33, 0, 1, 64, 65, 128, 129}, 1));
  Numbers lopsided(400, 1);
  lopsided[7] = std::min<std::int64_t>(total, 10000);
  check_ragged(shape, Ragged(lopsided));
  // These take different numbers of passes.
  check_ragged(shape, Ragged({total / 50, 5, total, 0, total / 7}, 1));
}

// The order of a sort along the middle axis.
Numbers axis_order(kiln::AxisShape axis, const auto& less) {
  Numbers order(axis.outer * axis.length * axis.inner);
  Numbers column(axis.length);
  for (std::int64_t s = 0; s < axis.outer * axis.inner; ++s) {
    const std::int64_t first = s / axis.inner * axis.length * axis.inner + s % axis.inner;
    for (std::int64_t i = 0; i < axis.length; ++i) column[i] = first + i * axis.inner;
    std::ranges::stable_sort(column, less);
    for (std::int64_t i = 0; i < axis.length; ++i) order[first + i * axis.inner] = column[i];
  }
  return order;
}

void check_axis(const Shape& shape, kiln::AxisShape axis) {
  const std::int64_t n = axis.outer * axis.length * axis.inner + 3;
  CAPTURE(axis.outer, axis.length, axis.inner);
  check(
      shape, n, n, [&](const auto& less) { return axis_order(axis, less); }, axis.outer * axis.inner, kiln::Arg(),
      kiln::Arg(), axis.length, axis.inner);
}

}  // namespace

TEST_CASE("segmented_sort is stable, for every key size and length") {
  for (const Items& keys : on_gpu() ? item_shapes() : std::vector{Items(3, 1), Items(100, 4)}) check_lengths({keys});
}

TEST_CASE("segmented_sort moves values of every size with their keys") {
  check_lengths({{4, 4}, Items(4, 4)});
  if (!on_gpu()) return;
  check_lengths({{1, 1}, Items(24, 8)});
  check_lengths({{32, 16}, Items(8, 8)});
  check_lengths({{8, 8}, Items(101, 1)});
  check_lengths({{100, 4}, Items(2, 2)});
}

TEST_CASE("segmented_sort fills each class of team to its last place") {
  // The limits depend on the GPU's shared memory. These are about an eighth, a quarter and a half of a tile, and all of
  // it, on an H100 and within the limits of sm_75.
  if (!on_gpu()) return;
  for (const std::int64_t tile : {14112, 3712}) {
    Numbers lengths;
    for (const std::int64_t part : {8, 4, 2, 1}) {
      // Segments that are too few to fill the GPU get larger teams, so a class with smaller teams needs more of them.
      for (int copy = 0; copy < sized(3, 1) * part; ++copy) {
        for (std::int64_t length = tile / part - 50; length < tile / part + 50; ++length) lengths.push_back(length);
      }
    }
    check_ragged({{4, 4}}, Ragged(lengths));
  }
}

TEST_CASE("segmented_sort sorts along any axis") {
  const std::int64_t total = sized(3 << 20, 1 << 16);
  std::vector<Shape> shapes{{{4, 4}, Items(4, 4)}};
  if (on_gpu()) shapes.push_back({{100, 4}});
  for (const Shape& shape : shapes) {
    const std::int64_t items = shape.items_in(static_cast<int>(8 * total));
    for (const std::int64_t length : {0, 1, 7, 8, 16, 68, 256, 300, 1024, 5000, 30000}) {
      for (const std::int64_t inner : {1, 3, 40}) {
        if (length * inner <= items) check_axis(shape, {items / 4 / (length * inner + 20) + 1, length, inner});
      }
    }
    check_axis(shape, {1, items / 2, 2});
    for (const std::int64_t length : {50, 400, 6000}) check_axis(shape, {2, length, 1});
    check_axis(shape, {0, 5, 2});
  }
}

TEST_CASE("segmented_sort takes both counts on the device") {
  const Ragged all(edge_lengths(sized(600000, 20000)));
  const auto begin = upload(all.begin);
  const auto end = upload(all.end);
  for (const std::int64_t segments : {std::int64_t{0}, std::int64_t{40}, all.segments() - 9, all.segments()}) {
    Ragged first = all;
    first.begin.resize(segments);
    first.end.resize(segments);
    const auto counts = upload(Numbers{segments > 0 ? first.end.back() : 0, segments});
    check(
        {{4, 4}, Items(4, 4)}, all.n, kiln::DeviceCount{counts.data(), all.n},
        [&](const auto& less) { return stable_order(first, less); },
        kiln::DeviceCount{counts.data() + 1, all.segments()}, begin.data(), end.data());
  }
}

TEST_CASE("segmented_sort along an axis takes both counts on the device") {
  for (const kiln::AxisShape axis : {kiln::AxisShape{3, 100, 1}, {2, 600, 5}, {2, 20000, 1}, {0, 20000, 2}}) {
    const std::int64_t segments = axis.outer * axis.inner;
    const std::int64_t most_segments = segments + 3;
    const std::int64_t bound = most_segments * axis.length;
    const auto counts = upload(Numbers{segments * axis.length, segments});
    CAPTURE(axis.length);
    check(
        {{4, 4}, Items(4, 4)}, bound, kiln::DeviceCount{counts.data(), bound},
        [&](const auto& less) { return axis_order(axis, less); }, kiln::DeviceCount{counts.data() + 1, most_segments},
        kiln::Arg(), kiln::Arg(), axis.length, axis.inner);
  }
}

TEST_CASE("segmented_sort reads no wide item of an iterator that lies in no segment") {
  using Wide = std::array<std::int64_t, 6>;
  // Item i starts with i, and reading it leaves a mark.
  const std::string source = R"(
      struct Wide { long long words[6]; };
      Wide read_item(unsigned char* marks, long long i) {
        marks[i] = 1;
        return {{i}};
      })";
  for (const Ragged& ragged : {Ragged({5, 0, 700, 30000}, 3), Ragged(up_to(8, sized(100000, 2000)), 1)}) {
    const std::vector<int> keys = random_numbers(ragged.n, 0, 99);
    const auto data = upload(keys);
    const auto begin = upload(ragged.begin);
    const auto end = upload(ragged.end);
    const auto marks = filled<std::uint8_t>(ragged.n, 0);
    const auto sorted = upload(std::vector(ragged.n, Wide{-1}));
    const Items wide(sizeof(Wide), alignof(Wide));
    const auto values = Iterator::transform(Iterator::counting(std::int64_t{0}),
                                            Operator::source(source, "read_item", {.state = marks.data()}), wide.type);
    kiln::segmented_sort_by_key(on(), data.data(), values, data.data(), kiln::TypedPointer(wide.type, sorted.data()),
                                ragged.n, ragged.segments(), begin.data(), end.data());
    const Numbers order = stable_order(ragged, [&](std::int64_t a, std::int64_t b) { return keys[a] < keys[b]; });
    Numbers firsts;
    for (const Wide& item : sorted.read()) firsts.push_back(item[0]);
    Bytes in_segment;
    for (const std::int64_t index : order) in_segment.push_back(index >= 0 ? 1 : 0);
    CHECK(first_difference(firsts, order) == -1);
    CHECK(first_difference(marks.read(), in_segment) == -1);
  }
}

TEST_CASE("segmented_sort orders floats as NumPy does, and works through iterators") {
  const Ragged ragged(edge_lengths(sized(600000, 40000)));
  std::vector<float> keys = random_numbers(ragged.n, -1.0F, 1.0F);
  const std::vector special{NAN, -NAN, 0.0F, -0.0F, INFINITY};
  for (std::size_t i = 0; i < keys.size(); i += 3) keys[i] = special[i * i % 7 % special.size()];
  const auto keys_in = upload(keys);
  const auto offsets = [&](const Numbers& numbers) { return upload(std::vector<int>(numbers.begin(), numbers.end())); };
  const auto begin = offsets(ragged.begin);
  const auto end = offsets(ragged.end);
  const auto order = filled<std::int64_t>(ragged.n, -1);
  kiln::segmented_sort_by_key(on(), keys_in.data(), Iterator::counting(0), Iterator::discard(), order.data(), ragged.n,
                              ragged.segments(), begin.data(), end.data(), KILN_GREATER);
  const auto greater = [&](std::int64_t a, std::int64_t b) {
    return !std::isnan(keys[b]) && (std::isnan(keys[a]) || keys[a] > keys[b]);
  };
  CHECK(first_difference(order.read(), stable_order(ragged, greater)) == -1);
}

// Short segments of numbers are sorted by the leading bits of their keys, unless those bits tie.
TEST_CASE("segmented_sort orders short segments of numbers, however close together their keys lie") {
  const auto check_numbers = [&]<class T>(T largest) {
    for (const std::int64_t most : {12, 16, 40, 64, 130, 300}) {
      for (const int spread : {0, 1, 2}) {
        const Ragged ragged(up_to(most, sized(1 << 20, 20000)), most == 40 ? 1 : 0);
        // The keys are spread out, or few, or few but for some that lie far away.
        std::vector<T> keys = random_numbers<T>(ragged.n, spread == 0 ? -largest : -9, spread == 0 ? largest : 9);
        for (std::size_t i = 0; spread == 2 && i < keys.size(); i += 37) keys[i] = largest;
        const auto data = upload(keys);
        const auto order = filled(ragged.n, -1);
        const auto begin = upload(ragged.begin);
        const auto end = upload(ragged.end);
        kiln::segmented_sort_by_key(on(), data.data(), Iterator::counting(0), data.data(), order.data(), ragged.n,
                                    ragged.segments(), begin.data(), end.data());
        const Numbers expected =
            stable_order(ragged, [&](std::int64_t a, std::int64_t b) { return keys[a] < keys[b]; });
        std::vector<T> sorted = keys;
        for (std::size_t i = 0; i < keys.size(); ++i) sorted[i] = expected[i] >= 0 ? keys[expected[i]] : keys[i];
        CAPTURE(sizeof(T), most, spread);
        REQUIRE(first_difference(order.read(), std::vector<int>(expected.begin(), expected.end())) == -1);
        REQUIRE(first_difference(data.read(), sorted) == -1);
      }
    }
  };
  check_numbers(INT64_MAX);
  if (!on_gpu()) return;
  check_numbers(INT32_MAX);
  check_numbers(std::int8_t{INT8_MAX});
}

TEST_CASE("a comparator that is no strict weak order spoils only the segments where it is none") {
  // Odd keys compare at random, and every other segment has only even ones.
  const Operator fickle = Operator::expression("(a | b) % 2 == 0 ? a < b : (a * 2654435761U + b * 40503U) >> 13 & 1");
  for (const Numbers& lengths : {edge_lengths(sized(600000, 40000)), up_to(64, 20000),
                                 Numbers{9, 40, 100, 128, 300, 300}, up_to(3000, sized(4 << 20, 9000))}) {
    const Ragged ragged(lengths);
    std::vector<unsigned> keys = random_numbers(ragged.n, 0U, 1U << 20);
    for (std::int64_t s = 0; s < ragged.segments(); s += 2) {
      for (std::int64_t i = ragged.begin[s]; i < ragged.end[s]; ++i) keys[i] *= 2;
    }
    const auto data = upload(keys);
    const auto begin = upload(ragged.begin);
    const auto end = upload(ragged.end);
    kiln::segmented_sort(on(), data.data(), data.data(), ragged.n, ragged.segments(), begin.data(), end.data(), fickle);
    std::vector<unsigned> result = data.read();
    for (std::int64_t s = 0; s < ragged.segments(); ++s) {
      std::sort(keys.begin() + ragged.begin[s], keys.begin() + ragged.end[s]);
      if (s % 2 == 1) std::sort(result.begin() + ragged.begin[s], result.begin() + ragged.end[s]);
    }
    CHECK(first_difference(result, keys) == -1);
  }
}

TEST_CASE("segmented_sort checks its segments") {
  const Items items(4, 4);
  const Bytes bytes = items.random(12);
  const auto keys = upload(bytes);
  const auto values = upload(bytes);
  const kiln::Arg none;
  const auto sort = [&](const auto&... rest) {
    launch("segmented_sort", items.at(keys), items.at(keys), 12, by_first_byte(), items.at(values), items.at(values),
           rest...);
  };
  const auto offsets = upload(Numbers{-1, 5, 13, 13, -7});
  const std::int64_t* const at = offsets.data();
  expect_error(KILN_ERROR_ARGUMENT, {"either"}, [&] { sort(1); });
  expect_error(KILN_ERROR_ARGUMENT, {"either"}, [&] { sort(1, at, at + 1, 3); });
  expect_error(KILN_ERROR_ARGUMENT, {"exceeds 'n'"}, [&] { sort(5, none, none, 3, 1); });
  expect_error(KILN_ERROR_ARGUMENT, {"'stride'"}, [&] { sort(4, none, none, 3, 3); });
  expect_error(KILN_ERROR_ARGUMENT, {"negative"}, [&] {
    kiln::sort_axis(on(), items.at(keys), items.at(keys), {2, -1});
  });
  sort(2, at + 2, at + 3);  // Empty segments may have any offsets.
  CHECK(keys.read() == bytes);
  if (on_gpu()) return;  // A fault there ends the context, so the Python tests run each in a process of its own.
  expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] { sort(1, at, at + 1); });
  expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] { sort(1, at + 1, at + 2); });
}

TEST_CASE("segmented_sort takes more than 2^32 items", "[huge]") {
  if (!on_gpu()) return;
  // Three segments of bytes lie across and past 2^32, and the rest is never touched.
  constexpr std::int64_t kFirst = (std::int64_t{1} << 32) - 500000;
  Ragged ragged({1000000, 30, 5000});
  const Bytes keys = random_numbers<std::uint8_t>(ragged.n, 0, 255);
  const Buffer<std::uint8_t> memory(on(), kFirst + ragged.n);
  const auto tail = upload(keys);
  launch("transform", tail.data(), memory.data() + kFirst, ragged.n, KILN_IDENTITY);
  Bytes expected = keys;
  for (std::int64_t s = 0; s < ragged.segments(); ++s) {
    std::sort(expected.begin() + ragged.begin[s], expected.begin() + ragged.end[s]);
    ragged.begin[s] += kFirst;
    ragged.end[s] += kFirst;
  }
  const auto begin = upload(ragged.begin);
  const auto end = upload(ragged.end);
  kiln::segmented_sort(on(), memory.data(), memory.data(), kFirst + ragged.n, ragged.segments(), begin.data(),
                       end.data());
  CHECK(first_difference(memory.read(kFirst, ragged.n), expected) == -1);
}
