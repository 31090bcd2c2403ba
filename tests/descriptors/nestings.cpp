// Random nestings of iterators go through each algorithm, and are compared with plain loops.
#include <deque>

#include "kiln/for_each.hpp"
#include "kiln/merge_sort.hpp"
#include "kiln/reduce.hpp"
#include "kiln/scan.hpp"
#include "kiln/segmented_reduce.hpp"
#include "kiln/unique.hpp"
#include "support/test.hpp"

using namespace test;

namespace {

using Numbers = std::vector<unsigned>;

struct Source {
  Iterator iterator;
  Numbers items;
};

struct Sink {
  Iterator iterator;
  std::function<Numbers()> written;
};

class Nestings {
 public:
  explicit Nestings(unsigned seed) : engine_(seed) {}

  unsigned draw(unsigned below) { return engine_() % below; }

  Source source(unsigned n, int depth) {
    const unsigned k = draw(5) + 1;
    Numbers items(n);
    const auto each = [&](auto item) {
      for (unsigned i = 0; i < n; ++i) items[i] = item(i);
      return items;
    };
    if (depth == 0) {
      const Numbers stored = random_numbers<unsigned>(k * n + 1, 0, 3, engine_());
      const unsigned* memory = keep(stored);
      switch (draw(6)) {
        case 0: return {Iterator::counting(k, 3U), each([&](unsigned i) { return k + 3 * i; })};
        case 1: return {Iterator::constant(k), each([&](unsigned) { return k; })};
        case 2: return {Iterator::strided(memory, {n}, {4L * k}), each([&](unsigned i) { return stored[i * k]; })};
        case 3:
          return {Iterator::cache_modified(memory, KILN_LOAD_STREAMING), each([&](unsigned i) { return stored[i]; })};
        case 4:
          return {Iterator::custom(KILN_UINT32, Operator::expression("x / state", {.state = k})),
                  each([&](unsigned i) { return i / k; })};
        default: return {memory, each([&](unsigned i) { return stored[i]; })};
      }
    }
    const Source base = source(n + k, depth - 1);
    switch (draw(5)) {
      case 0: return {base.iterator + k, each([&](unsigned i) { return base.items[i + k]; })};
      case 1: return {Iterator::reverse(base.iterator, n), each([&](unsigned i) { return base.items[n - 1 - i]; })};
      case 2:
        return {Iterator::transform(base.iterator, Operator::expression("x * state + 1", {.state = k})),
                each([&](unsigned i) { return base.items[i] * k + 1; })};
      case 3: {
        const Source other = source(n, depth - 1);
        const Iterator pairs = Iterator::zip({base.iterator, other.iterator});
        return {Iterator::transform(pairs, Operator::expression("x._0 - x._1"), KILN_UINT32),
                each([&](unsigned i) { return base.items[i] - other.items[i]; })};
      }
      default: {
        const Source other = source(n, depth - 1);
        const Iterator indices = Iterator::transform(other.iterator, Operator::expression("x % state", {.state = n}));
        return {Iterator::permutation(base.iterator, indices),
                each([&](unsigned i) { return base.items[other.items[i] % n]; })};
      }
    }
  }

  Sink sink(unsigned n, int depth) {
    const unsigned k = draw(3) + 1;
    // Item i is at `place(i)` of the base, with the bits of `mask` flipped.
    const auto view = [n](const std::function<Numbers()>& base, const auto& place, unsigned mask = 0) {
      return [=] {
        const Numbers stored = base();
        Numbers items(n);
        for (unsigned i = 0; i < n; ++i) items[i] = stored[place(i)] ^ mask;
        return items;
      };
    };
    if (depth == 0) {
      unsigned* memory = keep(Numbers(k * n));
      const auto read = [buffer = &buffers_.back()] { return buffer->read(); };
      return {k == 1 && draw(2) == 0 ? Iterator(memory) : Iterator::strided(memory, {n}, {4L * k}),
              view(read, [k](unsigned i) { return i * k; })};
    }
    const Sink base = sink(n + k, depth - 1);
    const auto same_place = [](unsigned i) { return i; };
    switch (draw(5)) {
      case 0: return {base.iterator + k, view(base.written, [k](unsigned i) { return i + k; })};
      case 1: return {Iterator::reverse(base.iterator, n), view(base.written, [n](unsigned i) { return n - 1 - i; })};
      case 2:
        return {Iterator::transform_output(base.iterator, Operator::expression("x ^ state", {.state = k})),
                view(base.written, same_place, k)};
      case 3: {
        const Iterator pairs = Iterator::zip({Iterator::discard(KILN_BOOL), base.iterator});
        return {Iterator::transform_output(pairs, Operator::expression("{true, x}"), KILN_UINT32),
                view(base.written, same_place)};
      }
      default: {
        Numbers places(n);
        std::iota(places.begin(), places.end(), 0);
        std::ranges::shuffle(places, engine_);
        return {Iterator::permutation(base.iterator, keep(places)),
                view(base.written, [places](unsigned i) { return places[i]; })};
      }
    }
  }

  unsigned* keep(const Numbers& numbers) { return buffers_.emplace_back(on(), numbers).data(); }

 private:
  std::mt19937 engine_;
  std::deque<Buffer<unsigned>> buffers_;
};

// The last item that is odd, or else the first: associative, and not commutative.
unsigned last_odd(unsigned a, unsigned b) { return b % 2 != 0 ? b : a; }

}  // namespace

TEST_CASE("random nestings of iterators work in every algorithm") {
  const unsigned seed = GENERATE(1, 2, 3, 4, 5);
  CAPTURE(seed);
  Nestings make(seed);
  const unsigned n = 1000 + make.draw(on_gpu() ? 200000 : 5000);
  const auto fold = Operator::expression("b % 2 != 0 ? b : a");
  const Source in = make.source(n, 1 + static_cast<int>(seed % 3));
  const Sink out = make.sink(n, 1 + static_cast<int>(seed % 2));
  const auto check = [&](const Numbers& expected) {
    Numbers written = out.written();
    written.resize(expected.size());
    CHECK(first_difference(written, expected) == -1);
  };

  kiln::reduce(on(), in.iterator, out.iterator, n, KILN_PLUS);
  check({std::accumulate(in.items.begin(), in.items.end(), 0U)});

  Numbers expected(n);
  std::partial_sum(in.items.begin(), in.items.end(), expected.begin(), last_odd);
  kiln::inclusive_scan(on(), in.iterator, out.iterator, n, fold);
  check(expected);

  const unsigned length = 1 + make.draw(90);
  expected.assign(n / length, 0);
  for (unsigned i = 0; i < n / length * length; ++i) expected[i / length] += in.items[i];
  const Iterator begin = Iterator::counting(0U, length);
  kiln::segmented_reduce(on(), in.iterator, out.iterator, n / length, begin, begin + 1, KILN_PLUS);
  check(expected);

  const Buffer<unsigned> count(on(), 1);
  expected = in.items;
  expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
  kiln::unique(on(), in.iterator, out.iterator, count.data(), n);
  CHECK(count.read()[0] == expected.size());
  check(expected);

  expected = in.items;
  std::ranges::stable_sort(expected, {}, [](unsigned x) { return x % 7; });
  kiln::merge_sort(on(), in.iterator, out.iterator, n, Operator::expression("a % 7 < b % 7"));
  check(expected);

  count.write(Numbers{0});
  kiln::for_each(on(), in.iterator, n, Operator::expression("atomicAdd(state, x)", {.state = count.data()}));
  CHECK(count.read()[0] == std::accumulate(in.items.begin(), in.items.end(), 0U));
}
