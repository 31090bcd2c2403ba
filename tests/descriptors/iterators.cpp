#include "kiln/for_each.hpp"
#include "kiln/merge_sort.hpp"
#include "kiln/reduce.hpp"
#include "kiln/scan.hpp"
#include "support/apply.hpp"

using namespace test;

namespace {

struct Entry {
  int key;
  double weight;
};
KILN_STRUCT(Entry, key, weight)

}  // namespace

TEST_CASE("counting takes a start and a step, and can be offset") {
  CHECK(items_of<double>(Iterator::counting(1.5, -0.25) + 2, 3) == std::vector{1.0, 0.75, 0.5});
  CHECK(items_of<int>(Iterator::counting(std::uint8_t{254}), 3) == std::vector{254, 255, 0});
}

TEST_CASE("a zip lines up fields of different alignment") {
  const auto numbers = upload<int>({7});
  const auto complex = upload<std::complex<double>>({{2, 3}});
  const auto imaginary =
      Operator::source("double f(Zip x) { auto [number, z] = x; return z.imag(); }", "f", {.type = KILN_FLOAT64});
  CHECK(items_of<double>(Iterator::transform(Iterator::zip({numbers.data(), complex.data()}), imaginary), 1)[0] == 3.0);
}

TEST_CASE("a zip may have a struct type of the user's, and be written") {
  const auto entries = upload<Entry>({{1, 0.5}, {2, 0.25}});
  const Buffer<double> weights(on(), 2);
  const Iterator columns = Iterator::zip({Iterator::discard(KILN_INT32), weights.data()}, type_of<Entry>());
  kiln::inclusive_scan(on(), entries.data(), columns, 2, Operator::expression("{a.key + b.key, a.weight * b.weight}"));
  CHECK(weights.read() == std::vector{0.5, 0.125});
}

TEST_CASE("an N-dimensional view takes any strides, and new ones cause no build") {
  std::vector<int> numbers(4096);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto memory = upload(numbers);
  const kiln::Runtime runtime;
  using Three = std::array<std::int64_t, 3>;
  for (const auto& [shape, steps] : {std::pair<Three, Three>{{4, 8, 32}, {256, 32, 1}},
                                     {{7, 5, 16}, {256, 32, 1}},
                                     {{3, 7, 5}, {1, -100, 3}},
                                     {{600, 1, 3}, {0, 77, -1}},
                                     {{1, 1, 1}, {5, 5, 5}},
                                     {{2, 0, 2}, {1, 1, 1}}}) {
    std::vector<int> expected;
    for (std::int64_t i = 0; i < shape[0] * shape[1] * shape[2]; ++i) {
      const std::int64_t at =
          1024 + i / (shape[1] * shape[2]) * steps[0] + i / shape[2] % shape[1] * steps[1] + i % shape[2] * steps[2];
      expected.push_back(static_cast<int>(at) + (i > 0 ? expected.back() : 0));
    }
    const auto view = Iterator::strided(memory.data() + 1024, {shape.begin(), shape.end()},
                                        {4 * steps[0], 4 * steps[1], 4 * steps[2]});
    const Buffer<int> out(on(), expected.size());
    kiln::inclusive_scan(runtime.on(target()), view, out.data(), out.size(), KILN_PLUS);
    CAPTURE(shape, steps);
    CHECK(first_difference(out.read(), expected) == -1);
  }
  CHECK(runtime.counters().links + runtime.counters().cache_hits == 1);
}

TEST_CASE("a view whose items lie side by side is read and written like a pointer") {
  const int skipped = GENERATE(0, 1);
  const std::int64_t rows = on_gpu() ? 1000 : 10;
  const std::int64_t n = rows * 300;
  const auto view = [&](const Buffer<int>& memory) {
    return Iterator::strided(memory.data() + skipped, {rows, 300}, {1200, 4});
  };
  std::vector<int> expected = random_numbers<int>(n + 2, -9, 9, 1);
  const auto in = upload(expected);
  const auto out = upload(expected);
  const std::span items = std::span(expected).subspan(skipped, n);

  const Buffer<int> total(on(), 1);
  kiln::reduce(on(), view(in), total.data(), n, KILN_PLUS);
  CHECK(total.read()[0] == std::accumulate(items.begin(), items.end(), 0));

  kiln::inclusive_scan(on(), view(in), view(out), n, KILN_PLUS);
  std::partial_sum(items.begin(), items.end(), items.begin());
  CHECK(first_difference(out.read(), expected) == -1);

  kiln::merge_sort(on(), view(out), view(out), n, KILN_LESS);
  std::ranges::sort(items);
  CHECK(first_difference(out.read(), expected) == -1);
}

TEST_CASE("every cache hint reads the same items") {
  const auto numbers = upload<std::int16_t>({1, 2, 3});
  std::vector<Iterator> parts;
  for (int load = 0; load <= KILN_LOAD_READ_ONLY; ++load)
    parts.push_back(Iterator::cache_modified(numbers.data(), static_cast<kiln_load>(load)));
  const auto sum = Operator::expression("x._0 + x._1 + x._2 + x._3 + x._4");
  CHECK(items_of<int>(Iterator::transform(Iterator::zip(parts), sum, KILN_INT32), 3) == std::vector{5, 10, 15});
}

TEST_CASE("for_each through a permutation reaches the real items") {
  const auto counts = filled(3, 0);
  const auto bins = Iterator::transform(Iterator::counting(0), Operator::expression("x % 3"));
  kiln::for_each(on(), Iterator::permutation(counts.data(), bins), 30001, Operator::expression("atomicAdd(&x, 1)"));
  CHECK(counts.read() == std::vector{10001, 10000, 10000});
}

TEST_CASE("iterators share the kernel unit of a pointer to the same items") {
  const kiln::Runtime runtime({{"KILN_CACHE_DISABLE", "1"}});
  const float* const data = nullptr;
  const Iterator pairs = Iterator::zip({data, data});
  for_arch(runtime, 90).precompile("reduce", data, data, 0, KILN_PLUS);
  const auto compiles = runtime.counters().kernel_compiles;
  for (const Iterator& in : {Iterator::reverse(data, 0), Iterator::strided(data, {2, 3, 4}, {48, 16, 4}),
                             Iterator::transform(pairs, Operator::expression("x._0 * x._1"), KILN_FLOAT32)}) {
    for_arch(runtime, 90).precompile("reduce", in, data, 0, KILN_PLUS);
  }
  CHECK(runtime.counters().links == 4);
  CHECK(runtime.counters().kernel_compiles == compiles);
}

TEST_CASE("an iterator that cannot work is refused") {
  const auto data = filled(4, 0);
  int* const d = data.data();
  const auto op = Operator::expression("x");
  expect_error(KILN_ERROR_TYPE, {"'out'", "Counting", "written"},
               [&] { kiln::transform(on(), d, Iterator::counting(0), 4, op); });
  expect_error(KILN_ERROR_TYPE, {"'in'", "Discard", "read"},
               [&] { kiln::transform(on(), Iterator::discard(), d, 4, op); });
  expect_error(KILN_ERROR_TYPE, {"'out'", "written"}, [&] {
    kiln::transform(on(), d, Iterator::zip({d, Iterator::constant(1)}), 4, op);
  });
  expect_error(KILN_ERROR_TYPE, {"writable"}, [&] { Iterator::transform_output(Iterator::transform(d, op), op); });
  expect_error(KILN_ERROR_TYPE, {"indices", "float32"}, [&] { Iterator::permutation(d, Iterator::counting(0.0F)); });
  expect_error(KILN_ERROR_TYPE, {"Entry", "Zip"}, [&] { Iterator::zip({d, d}, type_of<Entry>()); });
  expect_error(KILN_ERROR_ARGUMENT, {"strides[0]", "6"}, [&] { Iterator::strided(d, {2}, {6}); });
  expect_error(KILN_ERROR_ARGUMENT, {"shape[1]"}, [&] { Iterator::strided(d, {2, -1}, {4, 4}); });

  Iterator nested = d;
  for (int depth = 0; depth < 64; ++depth) nested = Iterator::reverse(nested, 4);
  expect_error(KILN_ERROR_LIMIT, {"64"}, [&] { Iterator::reverse(nested, 4); });
  const Iterator large = Iterator::constant({Type::opaque(3000), Bytes(3000).data()});
  expect_error(KILN_ERROR_LIMIT, {"state", "4096"},
               [&] { Iterator::permutation(large, Iterator::transform(large, op, KILN_INT32)); });
}
