// Kiln writes only what it was asked to write, and sees overlap through iterators.
#include <set>

#include "kiln/for_each.hpp"
#include "kiln/merge_sort.hpp"
#include "kiln/segmented_reduce.hpp"
#include "kiln/unique.hpp"
#include "support/apply.hpp"

using namespace test;

namespace {

// `id` lies where a compiler would pad, so the layout alone does not show that it was left out.
struct Row {
  int x, id;
  double y;
  bool operator==(const Row&) const = default;
};
KILN_STRUCT(Row, x, y)

struct Record {
  int key, payload;
};
KILN_STRUCT(Record, key)

struct Derived : Record {};
KILN_STRUCT(Derived, key)

struct Lanes {
  float v[2];
};
KILN_STRUCT(Lanes, v)

struct Padded {
  char key;
  alignas(16) int payload;
};
KILN_STRUCT(Padded, payload, key)

// A view of a buffer of bytes, and the bytes that it covers, found by visiting each item.
struct RandomView {
  static constexpr int kRoom = 4096;

  RandomView(std::mt19937& engine, const std::uint8_t* memory) {
    const auto draw = [&](int low, int high) { return std::uniform_int_distribution(low, high)(engine); };
    const int size = 1 << draw(0, 2);
    const std::vector<std::int64_t> shape{draw(1, 4), draw(1, 5)};
    const std::vector<std::int64_t> strides{size * draw(-30, 30), size * draw(-6, 6)};
    const int start = kRoom / 2 + size * draw(-8, 8);
    const std::int64_t skipped = draw(0, 1);
    for (std::int64_t i = skipped * shape[1]; i < shape[0] * shape[1]; ++i) {
      for (int b = 0; b < size; ++b) bytes.insert(start + i / shape[1] * strides[0] + i % shape[1] * strides[1] + b);
    }
    items = Iterator::strided({Type::opaque(size), memory + start}, shape, strides) + skipped * shape[1];
    if (draw(0, 1) == 1) items = Iterator::reverse(items, items.length()).bounded(items.length());
  }

  Iterator items;
  std::set<std::int64_t> bytes;
};

}  // namespace

TEST_CASE("a member that KILN_STRUCT leaves out is never written") {
  constexpr int kRows = 20000;
  std::vector<Row> rows(kRows);
  for (int i = 0; i < kRows; ++i) rows[i] = {kRows - i, i, 0.5};
  const auto table = upload(rows);
  kiln::transform(on(), table.data(), table.data(), kRows, Operator::expression("{x.x + 1, x.y * 2}"));
  kiln::for_each(on(), table.data(), kRows, Operator::expression("x = {x.x + 1, x.y * 2}"));
  kiln::merge_sort(on(), table.data(), table.data(), kRows);
  const auto one = filled(1, 1);
  kiln::for_each(on(), table.data(), kRows,
                 Operator::source("void set(Row& to, int x) { to = {x, to.y}; }"
                                  "void f(int* step, Row& row) { set(row, row.x + *step); }",
                                  "f", {.state = one.data()}));
  for (int i = 0; i < kRows; ++i) rows[i] = {i + 4, i, 2};
  CHECK(first_difference(table.read(), rows) == -1);

  // An operator that describes the member for itself may change it.
  kiln::for_each(on(), table.data(), kRows,
                 Operator::source("struct Whole { int x, id; double y; }; void f(Whole& row) { row.id = -1; }", "f"));
  CHECK(std::ranges::count(table.read(), -1, &Row::id) == kRows);

  const auto derived = upload<Derived>({{{1, 10}}});
  kiln::transform(on(), derived.data(), derived.data(), 1, Operator::expression("{x.key + 1}"));
  CHECK(derived.read()[0].payload == 10);
}

TEST_CASE("records are moved whole or not at all") {
  const auto records = upload<Record>({{2, 20}, {1, 10}});
  expect_error(KILN_ERROR_TYPE, {"'keys_out'", "not described"},
               [&] { kiln::merge_sort(on(), records.data(), records.data(), 2); });
  const auto padded = upload<Padded>({{2, 20}, {1, 10}});
  kiln::merge_sort(on(), padded.data(), padded.data(), 2);
  CHECK(padded.read()[0].payload == 10);
}

TEST_CASE("two views overlap exactly if they share a byte") {
  std::mt19937 engine(3);  // NOLINT(cert-msc51-cpp)
  const Bytes memory(RandomView::kRoom);
  int overlapping = 0;
  for (int round = 0; round < 20000; ++round) {
    const RandomView a(engine, memory.data());
    const RandomView b(engine, memory.data());
    const bool shared = std::ranges::any_of(a.bytes, [&](std::int64_t byte) { return b.bytes.contains(byte); });
    int found = 0;
    kiln::check(kiln_args_overlap(kiln::Arg(a.items), kiln::Arg(b.items), &found));
    if (found != (shared ? 1 : 0)) FAIL("round " << round);
    overlapping += found;
  }
  CHECK((overlapping > 2000 && overlapping < 18000));
}

TEST_CASE("an output that overlaps through an iterator is refused, unless it is in place item for item") {
  const auto items = upload<int>({0, 1, 2, 3, 4, 5});
  int* const a = items.data();
  const auto refused = [&](const Iterator& in, const Iterator& out, int n) {
    expect_error(KILN_ERROR_OVERLAP, {"'out'"}, [&] { kiln::transform(on(), in, out, n, KILN_IDENTITY); });
  };
  const Iterator doubled = Iterator::transform(a, Operator::expression("2 * x"));
  refused(Iterator::reverse(a, 6), a, 6);
  refused(doubled, a + 1, 5);
  refused(Iterator::permutation(Iterator(a).bounded(6), Iterator::constant(0)), a + 3, 3);
  refused(Iterator::counting(0), Iterator::strided(a, {4, 3}, {4, 4}), 12);
  refused(Iterator::counting(0), Iterator::permutation(Iterator(a).bounded(6), a), 6);
  refused(Iterator::zip({Iterator::counting(0), Iterator::counting(0)}), Iterator::zip({a, a + 2}), 3);
  CHECK(items.read() == std::vector{0, 1, 2, 3, 4, 5});

  kiln::transform(on(), doubled, a, 6, KILN_IDENTITY);
  kiln::transform(on(), Iterator::zip({a, a + 3}), Iterator::zip({a + 3, a}), 3, KILN_IDENTITY);
  CHECK(items.read() == std::vector{6, 8, 10, 0, 2, 4});
  const Buffer<int> count(on(), 1);
  expect_error(KILN_ERROR_OVERLAP, {"same items"}, [&] { kiln::unique(on(), doubled, a, count.data(), 6); });
}

TEST_CASE("items that overlap may be visited, but not changed") {
  const auto offsets = upload<int>({0, 2, 7});
  const auto total = filled(1, 0);
  const Iterator pairs = Iterator::zip({offsets.data(), offsets.data() + 1});
  kiln::for_each(on(), pairs, 2, Operator::expression("atomicAdd(state, x._1 - x._0)", {.state = total.data()}));
  CHECK(total.read()[0] == 7);
  expect_error(KILN_ERROR_OVERLAP, {"reads_only"},
               [&] { kiln::for_each(on(), pairs, 2, Operator::expression("x._0 += 1")); });

  const auto lengths = filled(2, 0);
  const Iterator rows = Iterator::zip({offsets.data(), offsets.data() + 1, lengths.data()});
  kiln::for_each(on(), rows, 2, Operator::expression("x._2 = x._1 - x._0"));
  kiln::for_each(on(), rows, 2, Operator::source("void f(auto& row) { row._2 += 10 * row._1; }", "f"));
  CHECK(lengths.read() == std::vector{22, 75});
}

TEST_CASE("an item that is changed through another name is still written") {
  const auto items = upload<Lanes>({{1, 2}});
  kiln::for_each(on(), items.data(), 1, Operator::expression("float* p = x.v; p[1] = 9"));
  CHECK(items.read()[0].v[1] == 9);
  const auto columns = filled(2, 0);
  kiln::for_each(on(), Iterator::zip({columns.data(), columns.data() + 1}), 1,
                 Operator::expression("auto&& first = x._0; first = 3"));
  CHECK(columns.read() == std::vector{3, 0});
}

TEST_CASE("where Kiln knows a length, it checks counts, indices and offsets") {
  const auto items = upload<int>({10, 11, 12});
  const Iterator three = Iterator(items.data()).bounded(3);
  const auto gathered = [&](auto index) {
    return items_of<int>(Iterator::permutation(three, Iterator::constant(index)), 1)[0];
  };
  CHECK(gathered(-1) == 12);
  expect_error(KILN_ERROR_ARGUMENT, {"'in'", "2 items", "needs 3"}, [&] { items_of<int>(three + 1, 3); });
  expect_error(KILN_ERROR_ARGUMENT, {"2 items"}, [&] { items_of<int>(Iterator::strided(items.data(), {2}, {8}), 3); });
  if (on_gpu()) return;  // A fault there ends the context, so the Python tests run each in a process of its own.

  for (const int index : {3, -4}) expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] { gathered(index); });
  expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] { gathered(~0ULL); });
  const auto offsets = upload<int>({0, 4});
  expect_error(KILN_ERROR_FAULT, {"offsets"}, [&] {
    kiln::segmented_reduce(on(), three, Iterator::discard(), 1, offsets.data(), offsets.data() + 1, KILN_PLUS);
  });
  const auto huge = upload<std::uint64_t>({0, 1ULL << 63});
  expect_error(KILN_ERROR_FAULT, {"offsets"}, [&] {
    kiln::segmented_reduce(on(), three, Iterator::discard(), 1, huge.data(), huge.data() + 1, KILN_PLUS);
  });
  const Operator asserts = Operator::source(
      "#include <cassert>\nint half(int x) noexcept {\n assert(x % 2 == 0);\n return x / 2; }", "half");
  expect_error(KILN_ERROR_FAULT, {"half:3", "x % 2 == 0"}, [&] { mapped<int, int>(asserts, {2, 3}); });
}
