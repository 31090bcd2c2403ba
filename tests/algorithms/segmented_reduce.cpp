#include "kiln/segmented_reduce.hpp"

#include <set>
#include <span>

#include "support/gpu.hpp"
#include "support/items.hpp"
#include "support/spans.hpp"

using namespace test;

namespace {

struct Segments {
  std::vector<std::int64_t> begin, end;
  std::int64_t size() const { return std::ssize(begin); }
};

// Lengths of every order of magnitude, end to end.
Segments ragged(std::int64_t n, int most_bits, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  Segments segments;
  for (std::int64_t at = 0; at < n; at = segments.end.back()) {
    segments.begin.push_back(at);
    segments.end.push_back(std::min<std::int64_t>(at + engine() % (2ULL << engine() % most_bits), n));
  }
  return segments;
}

// They overlap, leave gaps, come in any order, and some end before they begin.
Segments scattered(std::int64_t n, int count) {
  std::mt19937_64 engine(5);
  Segments segments;
  for (int s = 0; s < count; ++s) {
    const auto begin = static_cast<std::int64_t>(engine() % n);
    segments.begin.push_back(begin);
    segments.end.push_back(
        std::clamp<std::int64_t>(begin - 3 + engine() % (s % 100 == 0 ? n : 2 << engine() % 9), 0, n));
  }
  return segments;
}

// Their items lie `shape.inner` apart.
Segments along_axis(kiln::AxisShape shape) {
  Segments segments;
  for (std::int64_t s = 0; s < shape.outer * shape.inner; ++s) {
    segments.begin.push_back(s / shape.inner * shape.length * shape.inner + s % shape.inner);
    segments.end.push_back(segments.begin.back() + shape.length * shape.inner);
  }
  return segments;
}

Bytes fold_each(const Items& items, const Bytes& input, const Segments& segments, const Bytes& init,
                std::int64_t step = 1) {
  Bytes results;
  for (std::int64_t s = 0; s < segments.size(); ++s) {
    results.insert(results.end(), init.begin(), init.end());
    for (std::int64_t i = segments.begin[s]; i < segments.end[s]; i += step) {
      items.compose_into(&results[s * items.size], &input[i * items.size]);
    }
  }
  return results;
}

// Counts from none to the bound, for which the work is divided in different ways.
std::set<std::int64_t> counts_up_to(std::int64_t bound) {
  std::set<std::int64_t> counts{0, 1, 3, bound / 100, bound / 7, bound - 1, bound};
  std::erase_if(counts, [&](std::int64_t count) { return count < 0 || count > bound; });
  return counts;
}

// What an output holds if only the first `count` of all the `results` are written.
Bytes only_first(std::int64_t count, const Items& items, Bytes results) {
  std::ranges::fill(std::span(results).subspan(count * items.size), kUntouched);
  return results;
}

}  // namespace

TEST_CASE("segmented_reduce keeps order, for every item size and layout of segments") {
  for (const Items& items : item_shapes()) {
    const auto n = static_cast<std::int64_t>(sized(8 << 20, 1 << 18) / items.size);
    const Bytes input = items.random(n);
    const Bytes init = items.random(1, 2);
    const Buffer<std::uint8_t> in(on(), input.size() + items.size);
    int layout = 0;
    for (const Segments& segments : {ragged(n, 3, 1), ragged(n, 7, 2), ragged(n, 12, 3), ragged(n, 22, 4),
                                     scattered(n, 700), Segments{{0}, {n}}, Segments{{3}, {n - 1}}}) {
      const int offset = ++layout % 3 / 2;
      in.write(input, offset * items.size);
      const auto begin = upload(segments.begin);
      const auto end = upload(segments.end);
      const Buffer<std::uint8_t> out(on(), segments.size() * items.size);
      launch("segmented_reduce", items.at(in, offset), items.at(out), segments.size(), begin.data(), end.data(),
             Items::compose(), kiln::Value(items.type, init.data()));
      CAPTURE(items.size, layout);
      REQUIRE(first_difference(out.read(), fold_each(items, input, segments, init)) == -1);
    }
  }
}

TEST_CASE("segmented_reduce is right whether or not the bound on lengths is", "[huge]") {
  const Items items(4, 4);
  const std::int64_t n = sized(2000000, 20000);
  const Bytes input = items.random(n);
  const Bytes init = items.random(1, 2);
  const auto in = upload(input);
  for (const int most_bits : {4, 11, 20}) {
    const Segments segments = ragged(n, most_bits, 1);
    const auto begin = upload(segments.begin);
    const auto end = upload(segments.end);
    for (const std::int64_t longest : {0, 5000, 1 << most_bits}) {
      const auto out = filled<std::uint8_t>(segments.size() * items.size, 0);
      kiln::segmented_reduce(on(), items.at(in), items.at(out), segments.size(), begin.data(), end.data(),
                             Items::compose(), kiln::Value(items.type, init.data()), longest);
      CAPTURE(most_bits, longest);
      REQUIRE(first_difference(out.read(), fold_each(items, input, segments, init)) == -1);
    }
  }
  constexpr std::int64_t kHuge = (1LL << 31) + 5;
  const Buffer<std::int64_t> sum(on(), 1);
  kiln::segmented_reduce(on(), Iterator::constant(1), sum.data(), 1, Iterator::constant(0), Iterator::constant(kHuge),
                         KILN_PLUS, {}, 10);
  CHECK(sum.read()[0] == kHuge);
}

TEST_CASE("segmented_reduce reduces along any axis") {
  for (const Items& items : {Items(1, 1), Items(3, 1), Items(4, 4), Items(24, 8), Items(64, 8)}) {
    const Bytes init = items.random(1, 2);
    const std::int64_t many = sized(items.size > 24 ? 30001 : 300001, 3001);
    for (const kiln::AxisShape shape : {kiln::AxisShape{many, 5},
                                        {77, 1000},
                                        {many / 4, 32},
                                        {3, many},
                                        {many / 55, static_cast<std::int64_t>(7001 / items.size)},
                                        {5, 0},
                                        {1, many, 3},
                                        {2, many / 7, 11},
                                        {1, many / 3, 32},
                                        {3, 33, 2},
                                        {300, many / 800, 17},
                                        {2, 1100, 64},
                                        {300, 7, 33},
                                        {2, 0, 16},
                                        {1, 1, many}}) {
      const Bytes input = items.random(shape.outer * shape.length * shape.inner);
      const Segments segments = along_axis(shape);
      const auto in = upload(input);
      const Buffer<std::uint8_t> out(on(), segments.size() * items.size);
      kiln::reduce_axis(on(), items.at(in), items.at(out), shape, Items::compose(),
                        kiln::Value(items.type, init.data()));
      CAPTURE(items.size, shape.outer, shape.length, shape.inner);
      REQUIRE(first_difference(out.read(), fold_each(items, input, segments, init, shape.inner)) == -1);
    }
  }
}

TEST_CASE("segmented_reduce shows its operator only neighbours, and with no initial value skips empty segments") {
  constexpr int kCount = 500000;
  const Segments segments = ragged(kCount, 17, 6);
  const auto in = upload(unit_spans(kCount));
  const auto begin = upload(std::vector<std::uint32_t>(segments.begin.begin(), segments.begin.end()));
  const auto end = upload(std::vector<std::int32_t>(segments.end.begin(), segments.end.end()));
  const auto faults = filled(1, 0);
  const auto out = filled(segments.size(), Span{-1, -1});
  kiln::segmented_reduce(on(), in.data(), out.data(), segments.size(), begin.data(), end.data(),
                         join_spans(faults.data()));
  std::vector<Span> expected;
  for (std::int64_t s = 0; s < segments.size(); ++s) {
    const Span span{static_cast<int>(segments.begin[s]), static_cast<int>(segments.end[s])};
    expected.push_back(span.begin < span.end ? span : Span{-1, -1});
  }
  CHECK(first_difference(out.read(), expected) == -1);
  CHECK(faults.read()[0] == 0);
}

TEST_CASE("segmented_reduce gives the same bits wherever the array lies, and if its list of long segments overflows",
          "[huge]") {
  constexpr std::int64_t kLength = 110001;
  const auto numbers = random_numbers<float>(kLength, -1, 1);
  const Buffer<float> in(on(), kLength + 1);
  std::vector<float> sums;
  const std::int64_t enough = on_gpu() ? 4000 : 2;  // to fill the GPU, so that all are cut alike
  for (const std::int64_t segments : {enough, enough + 1, 35 * enough}) {
    in.write(numbers, segments % 2);
    const Buffer<float> out(on(), segments);
    launch("segmented_reduce", in.data() + segments % 2, out.data(), segments, Iterator::constant(1),
           Iterator::constant(kLength), KILN_PLUS);
    for (const float sum : out.read()) sums.push_back(sum);
  }
  CHECK(std::ranges::count(sums, sums[0]) == std::ssize(sums));
  CHECK(std::abs(sums[0] - std::accumulate(numbers.begin() + 1, numbers.end(), 0.0)) < 0.01);
}

TEST_CASE("segmented_reduce takes more than 2^31 segments", "[huge]") {
  constexpr std::int64_t kSegments = (1LL << 31) + 3;
  const auto seen = filled<std::int64_t>(2, 0);
  const auto check =
      Operator::expression("if (b != a) state[0] = 1; if (a == (1LL << 31) + 2) state[1] = b", {.state = seen.data()});
  const auto index = Iterator::counting(std::int64_t{0});
  launch("segmented_reduce", index, Iterator::custom(KILN_INT64, {}, check), kSegments, index, index + 1, KILN_PLUS);
  CHECK(seen.read() == std::vector<std::int64_t>{0, kSegments - 1});
}

TEST_CASE("segmented_reduce needs a few MiB of scratch at most") {
  const float* const data = nullptr;
  const int* const offsets = nullptr;
  const kiln::Plan plan = on().build("segmented_reduce", data, data, 0, offsets, offsets, KILN_PLUS);
  CHECK(plan.scratch_size(data, data, 0, offsets, offsets, KILN_PLUS) == 0);
  CHECK(plan.scratch_size(data, data, 1LL << 33, offsets, offsets, KILN_PLUS) < 5 << 20);
}

TEST_CASE("segmented_reduce refuses what cannot describe segments") {
  const auto data = filled(12, 1.0F);
  const auto out = filled(4, 0.0F);
  const auto offsets = filled(5, 0);
  const kiln::Arg none;
  const auto run = [&](auto... args) {
    return [=, &data, &out] { on().run("segmented_reduce", data.data(), out.data(), 4, args...); };
  };
  expect_error(KILN_ERROR_TYPE, {"'begin'", "integers", "float32"}, run(data.data(), offsets.data(), KILN_PLUS));
  expect_error(KILN_ERROR_ARGUMENT, {"'begin'", "'length'"}, run(offsets.data(), none, KILN_PLUS));
  expect_error(KILN_ERROR_ARGUMENT, {"'begin'", "'length'"}, run(offsets.data(), offsets.data(), KILN_PLUS, none, 3));
  expect_error(KILN_ERROR_ARGUMENT, {"'stride'", "divide"}, run(none, none, KILN_PLUS, none, 3, 3));
  expect_error(KILN_ERROR_OVERLAP, {"'out'", "'in'"}, [&] {
    kiln::reduce_axis(on(), data.data(), data.data() + 10, {2, 6}, KILN_PLUS);
  });
}

TEST_CASE("segmented_reduce replays in a graph, with other segments each time") {
  constexpr int kCount = 300000;
  const auto in = filled(kCount, 1);
  const Buffer<int> offsets(on(), 4);
  const Buffer<int> out(on(), 3);
  replay(
      [&](const kiln::Executor& on) {
        kiln::segmented_reduce(on, in.data(), out.data(), 3, offsets.data(), offsets.data() + 1, KILN_PLUS, 0);
      },
      [&](int round) {
        offsets.write(std::vector{0, round, round + 100000 * round, kCount});
      },
      [&](int round) {
        CHECK(out.read() == std::vector{round, 100000 * round, kCount - 100001 * round});
      });
}

TEST_CASE("segmented_reduce takes the number of its offsets from the target's memory") {
  for (const Items& items : {Items(4, 4), Items(24, 8)}) {
    const auto n = static_cast<std::int64_t>(sized(32 << 20, 1 << 18) / items.size);
    const Bytes input = items.random(n);
    const Bytes init = items.random(1, 2);
    const auto in = upload(input);
    int layout = 0;
    for (const Segments& segments : {ragged(n, 3, 1), ragged(n, 12, 3), ragged(n, 20, 4), scattered(n, 700),
                                     Segments{{0, 5, n / 2}, {n / 2, 9, n}}}) {
      ++layout;
      const Bytes results = fold_each(items, input, segments, init);
      const auto begin = upload(segments.begin);
      const auto end = upload(segments.end);
      for (const std::int64_t used : counts_up_to(segments.size())) {
        // The first bound on the lengths says nothing, and the second is false, which leaves out the second kernel.
        for (const std::int64_t longest : {n, std::int64_t{2}}) {
          const auto count = filled(1, used);
          const auto out = filled(results.size(), kUntouched);
          launch("segmented_reduce", items.at(in), items.at(out), kiln::DeviceCount{count.data(), segments.size()},
                 begin.data(), end.data(), Items::compose(), kiln::Value(items.type, init.data()), kiln::Arg(),
                 kiln::Arg(), longest);
          CAPTURE(items.size, layout, used, longest);
          REQUIRE(first_difference(out.read(), only_first(used, items, results)) == -1);
        }
      }
    }
  }
}

TEST_CASE("segmented_reduce takes the number of its rows or columns from the target's memory") {
  for (const Items& items : {Items(1, 1), Items(4, 4)}) {
    const Bytes init = items.random(1, 2);
    const std::int64_t many = sized(1000001, 3001);
    for (const kiln::AxisShape shape : {kiln::AxisShape{many, 5},  // Warps take rows.
                                        {many / 200, 7001},        // Blocks do, and there are more than in the grid.
                                        {many / 1000 + 1, 30001},  // These rows are long only if they are few.
                                        {3, many},
                                        {5, 0},
                                        {many / 2, 3, 7},       // Threads take more columns than the grid has.
                                        {many / 150, 700, 3},   // Blocks do.
                                        {4, many, 3},           // Thin columns take several passes.
                                        {200, many / 400, 64},  // Others take more passes the fewer they are.
                                        {3, many / 100, 37},
                                        {2, 0, 16}}) {
      const Bytes input = items.random(shape.outer * shape.length * shape.inner);
      const Bytes results = fold_each(items, input, along_axis(shape), init, shape.inner);
      const auto in = upload(input);
      for (const std::int64_t outer : counts_up_to(shape.outer)) {
        const auto count = filled(1, outer * shape.inner);
        const auto out = filled(results.size(), kUntouched);
        launch("segmented_reduce", items.at(in), items.at(out),
               kiln::DeviceCount{count.data(), shape.outer * shape.inner}, kiln::Arg(), kiln::Arg(), Items::compose(),
               kiln::Value(items.type, init.data()), shape.length, shape.inner);
        CAPTURE(items.size, shape.outer, shape.length, shape.inner, outer);
        REQUIRE(first_difference(out.read(), only_first(outer * shape.inner, items, results)) == -1);
      }
    }
  }
}

TEST_CASE("segmented_reduce needs a count on the device to be a multiple of the stride, but not its bound") {
  const Items items(4, 4);
  const Bytes input = items.random(7 * 100);
  const Bytes init = items.random(1, 2);
  const auto in = upload(input);
  const auto out = filled(7 * items.size, kUntouched);
  const auto run = [&](std::int64_t segments, std::int64_t bound) {
    const auto count = filled(1, segments);
    launch("segmented_reduce", items.at(in), items.at(out), kiln::DeviceCount{count.data(), bound}, kiln::Arg(),
           kiln::Arg(), Items::compose(), kiln::Value(items.type, init.data()), 100, 3);
    return out.read();
  };
  Bytes expected(7 * items.size, kUntouched);
  CHECK(run(0, 0) == expected);
  CHECK(run(0, 2) == expected);
  std::ranges::copy(fold_each(items, input, along_axis({2, 100, 3}), init, 3), expected.begin());
  CHECK(run(6, 7) == expected);
  // A fault on the GPU would end the context that the other tests use.
  if (!on_gpu()) expect_error(KILN_ERROR_FAULT, {"multiple of the stride"}, [&] { run(4, 7); });
}
