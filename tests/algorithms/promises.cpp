// What holds for every algorithm.
#include "support/runs.hpp"

using namespace test;

namespace {

// Items that start `offset` items into their memory, with untouched ones on both sides.
class Placed {
 public:
  static constexpr int kOffsets = 16;

  Placed(const Items& items, const Bytes& contents, int offset)
      : before_(offset * items.size),
        memory_(upload(padded(contents, contents.size() + kOffsets * items.size))),
        pointer_(items.at(memory_, offset)) {}

  const kiln::TypedPointer& items() const { return pointer_; }

  // The first difference from `expected` followed by untouched items, or -1.
  std::int64_t differs_from(const Bytes& expected) const {
    return first_difference(memory_.read(), padded(expected, memory_.size()));
  }

 private:
  Bytes padded(const Bytes& contents, std::size_t total) const {
    Bytes all(total, kUntouched);
    std::ranges::copy(contents, all.data() + before_);
    return all;
  }

  std::size_t before_;
  Buffer<std::uint8_t> memory_;
  kiln::TypedPointer pointer_;
};

// What plain loops make of some items, whose first bytes come in runs.
struct Expected {
  Expected(const Items& items, std::int64_t n, std::int64_t segment_length) : runs(items, n, 3) {
    const auto item = [&](std::int64_t i) { return &runs.keys[i * items.size]; };
    const auto append = [&](Bytes& to, const std::uint8_t* from) { to.insert(to.end(), from, from + items.size); };
    const auto fold = [&](Bytes& totals, bool starts, std::int64_t i) {
      starts ? append(totals, item(i)) : items.compose_into(&totals[totals.size() - items.size], item(i));
    };
    for (std::int64_t i = 0; i < n; ++i) {
      const bool head = i == 0 || *item(i) != *item(i - 1);
      fold(total, i == 0, i);
      append(prefixes, total.data());
      fold(segment_totals, i % segment_length == 0, i);
      fold(run_totals, head, i);
      if (head) append(heads, item(i));
      if (*item(i) <= 66 + 16) append(selected, item(i));
      fold(squares, true, i);
      fold(squares, false, i);
      append(bumped, item(i));
      ++bumped[i * items.size];
    }
    std::vector<std::int64_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return *item(i); });
    for (const std::int64_t i : order) append(sorted, item(i));
  }

  Runs runs;
  Bytes total, prefixes, segment_totals, run_totals, heads, selected, squares, bumped, sorted;
};

}  // namespace

TEST_CASE("every algorithm works at any offset, and leaves the neighbours of its outputs alone") {
  constexpr std::int64_t kSegments = 11;
  const std::int64_t length = on_gpu() ? 8191 : 91;
  const std::int64_t n = kSegments * length;
  const kiln::Arg none;
  const Operator compose = Items::compose();
  const Buffer<std::int64_t> count(on(), 1);
  for (const Items& items : {Items(1, 1), Items(2, 2), Items(4, 4)}) {
    const Expected expected(items, n, length);
    const Bytes& input = expected.runs.keys;
    for (int offset = 0; offset < Placed::kOffsets; ++offset) {
      CAPTURE(items.size, offset);
      const Placed placed(items, input, offset);
      const kiln::TypedPointer& in = placed.items();
      const auto output = [&](int step = 7) {
        return Placed(items, Bytes(input.size(), kUntouched), offset * step % Placed::kOffsets);
      };
      const auto check = [&](const char* algorithm, const Bytes& result, const auto&... rest) {
        const Placed out = output();
        launch(algorithm, in, out.items(), rest...);
        CAPTURE(algorithm);
        CHECK(out.differs_from(result) == -1);
      };

      check("reduce", expected.total, n, compose);
      check("scan", expected.prefixes, n, compose);
      check("segmented_reduce", expected.segment_totals, kSegments, none, none, compose, none, length);
      check("merge_sort", expected.sorted, n, by_first_byte());
      check("unique", expected.heads, count.data(), n, same_first_byte());
      check("select", expected.selected, count.data(), n,
            Operator::expression("x.bytes[0] <= state + 16", {.state = 66U}));
      check("transform", expected.squares, n, compose, in);

      const Placed keys = output();
      const Placed totals = output(11);
      launch("reduce_by_key", in, in, keys.items(), totals.items(), count.data(), n, compose, same_first_byte());
      CHECK(keys.differs_from(expected.heads) == -1);
      CHECK(totals.differs_from(expected.run_totals) == -1);

      CHECK(placed.differs_from(input) == -1);
      launch("for_each", in, n, Operator::expression("x.bytes[0] += 1"));
      CHECK(placed.differs_from(expected.bumped) == -1);
    }
  }
}

TEST_CASE("every algorithm takes no items and null pointers, and writes only an initial value or a count") {
  const Items items(4, 4);
  const Bytes untouched(items.size, kUntouched);
  const auto memory = upload(untouched);
  const kiln::TypedPointer null(items.type, nullptr);
  const kiln::Arg none;
  const Operator compose = Items::compose();
  for (const kiln::TypedPointer& out : {items.at(memory), null}) {
    launch("scan", null, out, 0, compose);
    launch("scan", null, out, 0, compose, kiln::Value(items.type, "init"), true);
    launch("segmented_reduce", null, out, 0, none, none, compose, none, 5);
    launch("merge_sort", null, out, 0, by_first_byte());
    launch("transform", null, out, 0, compose, null);
    launch("for_each", out, 0, Operator::expression("x.bytes[0] += 1"));

    const auto counts = filled<std::int64_t>(3, kUntouched);
    launch("unique", null, out, counts.data(), 0, same_first_byte());
    launch("select", null, out, counts.data() + 1, 0, Operator::expression("x.bytes[0] <= state + 16", {.state = 0U}));
    launch("reduce_by_key", null, null, out, out, counts.data() + 2, 0, compose, same_first_byte());
    CHECK(counts.read() == std::vector<std::int64_t>{0, 0, 0});
    CHECK(memory.read() == untouched);
  }
  launch("reduce", null, items.at(memory), 0, compose, kiln::Value(items.type, "init"));
  CHECK(memory.read() == Bytes{'i', 'n', 'i', 't'});
}

TEST_CASE("no algorithm shows its operator anything but real items") {
  const int n = GENERATE(1, 33, 1025);
  const auto flag = filled(1, 0);
  const auto on_sevens = [&](const char* others, const char* result) {
    return Operator::expression(fmt::format("(({}) && atomicExch(state, 1), {})", others, result),
                                {.state = flag.data()});
  };
  const Operator left = on_sevens("a != 7 || b != 7", "a");
  const Operator never = on_sevens("a != 7 || b != 7", "false");
  const Operator same = on_sevens("x != 7", "x");

  std::vector<int> padded(n + 8, -1);
  std::fill_n(&padded[4], n, 7);
  const auto memory = upload(padded);
  int* const in = memory.data() + 4;
  const Buffer<int> count(on(), 1);
  const kiln::Arg none;
  const auto check = [&](const char* algorithm, int sevens, const auto&... rest) {
    const auto out = filled(n, 0);
    launch(algorithm, in, out.data(), rest...);
    CAPTURE(algorithm, n);
    CHECK(std::ranges::count(out.read(), 7) == sevens);
    CHECK(flag.read()[0] == 0);
  };

  check("reduce", 1, n, left);
  check("scan", n, n, left);
  check("segmented_reduce", 1, 1, none, none, left, none, n);
  check("merge_sort", n, n, never);
  check("unique", n, count.data(), n, never);
  check("select", n, count.data(), n, same);
  check("transform", n, n, same);
  launch("reduce_by_key", in, in, Iterator::discard(), Iterator::discard(), count.data(), n, left, left);
  launch("for_each", in, n, same);
  CHECK(count.read()[0] == 1);
  CHECK(flag.read()[0] == 0);
}
