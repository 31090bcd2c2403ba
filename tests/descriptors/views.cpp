// Algorithms on permuted, sliced, reversed and broadcast views, which Kiln may walk in the order of their memory.
#include "kiln/for_each.hpp"
#include "kiln/reduce.hpp"
#include "kiln/segmented_scan.hpp"
#include "kiln/transform.hpp"
#include "support/test.hpp"

using namespace test;

namespace {

using Numbers = std::vector<std::int64_t>;

// Where the items of a view lie in an array, all counted in items.
struct Layout {
  std::int64_t count() const { return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()); }

  std::int64_t place(std::int64_t index) const {
    std::int64_t found = origin;
    for (std::size_t a = shape.size(); a-- > 0; index /= shape[a]) found += index % shape[a] * strides[a];
    return found;
  }

  template <class T>
  Iterator over(const Buffer<T>& memory) const {
    Numbers bytes = strides;
    for (std::int64_t& stride : bytes) stride *= static_cast<std::int64_t>(sizeof(T));
    return Iterator::strided(memory.data() + origin, shape, bytes);
  }

  Numbers shape;
  Numbers strides;
  std::int64_t origin = 0;
  std::int64_t memory_size = 1;
};

// It lays out the axes in a random order. Some get gaps, run backwards or, if it `may_broadcast`, stand still.
Layout random_layout(const Numbers& shape, std::mt19937& random, bool may_broadcast) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  Layout layout{.shape = shape, .strides = Numbers(shape.size())};
  for (const std::size_t a : order) {
    if (may_broadcast && random() % 8 == 0) continue;
    const std::int64_t stride = layout.memory_size * (random() % 6 == 0 ? 2 : 1);
    const bool backwards = random() % 5 == 0;
    layout.strides[a] = backwards ? -stride : stride;
    if (backwards) layout.origin += (shape[a] - 1) * stride;
    layout.memory_size = stride * shape[a] + (random() % 4 == 0 ? 3 : 0);
  }
  return layout;
}

// Calls `check(shape, random)` many times. All the shapes have one rank, so that they share a build.
template <class Check>
void for_shapes(const Check& check) {
  std::mt19937 random(11);  // NOLINT(bugprone-random-generator-seed,cert-msc51-cpp): The test must repeat.
  for (const Numbers& shape : {Numbers{2, 3, 4}, {1, 1, 50}, {1, 70, 90}, {5, 33, 17}, {3, 200, 130}, {4, 0, 3}}) {
    for (int round = 0; round < 10; ++round) {
      CAPTURE(shape, round);
      check(shape, random);
    }
  }
}

// A view, and the random numbers in its memory.
struct View {
  View(const Numbers& shape, std::mt19937& random, bool may_broadcast)
      : layout(random_layout(shape, random, may_broadcast)),
        items(random_numbers<std::uint32_t>(layout.memory_size + 1, 1, 1000, random())),
        memory(upload(items)) {}

  std::uint32_t& operator[](std::int64_t index) { return items[layout.place(index)]; }
  Iterator iterator() const { return layout.over(memory); }

  Layout layout;
  std::vector<std::uint32_t> items;  // what the memory is expected to hold
  Buffer<std::uint32_t> memory;
};

}  // namespace

TEST_CASE("a map pairs the items of views by their index, however each is laid out") {
  const auto op = Operator::expression("a * 1000 + b");
  for_shapes([&](const Numbers& shape, std::mt19937& random) {
    View out(shape, random, /*may_broadcast=*/false);
    View a(shape, random, /*may_broadcast=*/true);
    // It has other axes, which need not divide those of the others.
    View b({shape[1], shape[2], shape[0]}, random, /*may_broadcast=*/true);
    // Only a call on all of a view's items may be reordered.
    const std::int64_t skipped = out.layout.count() > 0 && random() % 5 == 0 ? 1 : 0;
    const std::int64_t n = out.layout.count() - (out.layout.count() > 0 && random() % 5 == 0 ? 1 : skipped);
    kiln::transform(on(), a.iterator() + skipped, b.iterator(), out.iterator(), n, op);
    for (std::int64_t i = 0; i < n; ++i) out[i] = a[i + skipped] * 1000 + b[i];
    REQUIRE(first_difference(out.memory.read(), out.items) == -1);

    kiln::transform(on(), out.iterator(), a.iterator(), out.iterator(), out.layout.count(), op);
    for (std::int64_t i = 0; i < out.layout.count(); ++i) out[i] = out[i] * 1000 + a[i];
    REQUIRE(first_difference(out.memory.read(), out.items) == -1);
  });
}

TEST_CASE("for_each keeps a view in step with a counting iterator") {
  for_shapes([&](const Numbers& shape, std::mt19937& random) {
    View view(shape, random, /*may_broadcast=*/false);
    const std::int64_t n = view.layout.count();
    kiln::for_each(on(), view.iterator(), n, Operator::expression("x *= 3"));
    const auto plus = Operator::expression("x._0 + x._1", {.type = KILN_UINT32});
    kiln::transform(on(), Iterator::zip({view.iterator(), Iterator::counting(0U)}), view.iterator(), n, plus);
    for (std::int64_t i = 0; i < n; ++i) view[i] = view[i] * 3 + i;
    REQUIRE(first_difference(view.memory.read(), view.items) == -1);
  });
}

TEST_CASE("a fold of a view keeps the order of its indices, unless it commutes") {
  const auto result = filled<std::uint32_t>(1, 0);
  // It gives the last item that is below 100, and else the first.
  const auto last_small = Operator::expression("b < 100 ? b : a");
  for_shapes([&](const Numbers& shape, std::mt19937& random) {
    View view(shape, random, /*may_broadcast=*/true);
    std::uint32_t sum = 7;
    std::uint32_t last = 700;
    for (std::int64_t i = 0; i < view.layout.count(); ++i) {
      sum += view[i];
      last = view[i] < 100 ? view[i] : last;
    }
    kiln::reduce(on(), view.iterator(), result.data(), view.layout.count(), KILN_PLUS, 7U);
    REQUIRE(result.read()[0] == sum);
    kiln::reduce(on(), view.iterator(), result.data(), view.layout.count(), last_small, 700U);
    REQUIRE(result.read()[0] == last);
  });
}

TEST_CASE("a sum of floats reads a transposed matrix in the order of its memory") {
  const auto memory = upload(random_numbers<float>(300 * 500, -1, 1));
  const auto sums = filled<float>(2, 0);
  kiln::reduce(on(), Layout{{300, 500}, {500, 1}}.over(memory), sums.data(), 300 * 500, KILN_PLUS);
  kiln::reduce(on(), Layout{{500, 300}, {1, 500}}.over(memory), sums.data() + 1, 300 * 500, KILN_PLUS);
  CHECK(sums.read()[0] == sums.read()[1]);
}

TEST_CASE("folds and scans along each axis of a view keep their order") {
  const auto last_small = Operator::expression("b < 100 ? b : a");
  for_shapes([&](const Numbers& shape, std::mt19937& random) {
    View view(shape, random, /*may_broadcast=*/true);
    for (const kiln::AxisShape axis : {kiln::AxisShape{shape[0] * shape[1], shape[2], 1},
                                       {shape[0], shape[1], shape[2]},
                                       {1, shape[0], shape[1] * shape[2]}}) {
      if (view.layout.count() == 0) return;
      CAPTURE(axis.outer, axis.length, axis.inner);
      std::vector<std::uint32_t> totals(axis.outer * axis.inner, 700);
      View scanned(shape, random, /*may_broadcast=*/false);
      for (std::int64_t i = 0; i < view.layout.count(); ++i) {
        std::uint32_t& total = totals[i / (axis.length * axis.inner) * axis.inner + i % axis.inner];
        scanned[i] = total = view[i] < 100 ? view[i] : total;
      }
      const auto out = filled<std::uint32_t>(totals.size(), 0);
      kiln::reduce_axis(on(), view.iterator(), out.data(), axis, last_small, 700U);
      REQUIRE(first_difference(out.read(), totals) == -1);
      kiln::scan_axis(on(), view.iterator(), scanned.iterator(), axis, last_small, {.init = 700U});
      REQUIRE(first_difference(scanned.memory.read(), scanned.items) == -1);
    }
  });
}
