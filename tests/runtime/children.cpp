// Plans that hold plans.
#include <set>

#include "loader/fixtures.hpp"
#include "support/gpu.hpp"

using namespace test;

namespace {

void load(const char* plugin, const kiln::Executor& into = on()) {
  kiln::check(kiln_runtime_load_plugin(into.runtime, fixture(plugin).c_str()));
}

}  // namespace

TEST_CASE("a child takes iterators over its parent's arguments, whose state changes from launch to launch") {
  load("parents.so");
  for (const int n : {5, 3000}) {
    const std::vector<int> in = random_numbers(n + 1, 0, 9, n);
    const std::vector<int> order = random_numbers(n, -n - 1, n, 2);
    const auto items = upload(in);
    const auto indices = upload(order);
    const Buffer<std::int64_t> out(on(), n);
    const auto with = [&](const kiln::Arg& given, const kiln::Arg& result) {
      launch("parents.terms", given, indices.data(), result, n, Operator::expression("x * state", {.state = n}), -n);
    };
    const Iterator bounded = Iterator(items.data()).bounded(n + 1);
    with(bounded, out.data());
    std::vector<std::int64_t> expected(n);
    for (int i = 0; i < n; ++i)
      expected[i] = 1000 * in[n - 1 - i] + 100 * in[i + 1] + n * in[(order[i] + n + 1) % (n + 1)] + 7 * i - n;
    CHECK(first_difference(out.read(), expected) == -1);

    expect_error(KILN_ERROR_ARGUMENT, {"'in'", fmt::format("needs {}", n + 1)},
                 [&] { on().run("parents.terms", bounded + 1, indices.data(), out.data(), n, KILN_IDENTITY, 0); });
    // The child that writes it would not check.
    expect_error(KILN_ERROR_ARGUMENT, {"parents.terms", "child transform", "has 4 items"},
                 [&] { with(bounded, Iterator(out.data()).bounded(4)); });
  }
}

TEST_CASE("a child stays within the extents of its parent's arrays") {
  load("parents.so");
  enum Use { kSelect, kScatter, kGather, kSegments, kCopy, kReverse };
  const auto in = upload(std::vector{1, 0, 3, 4, 5, 6, 7, 8});
  const auto call = [&](Use use, const std::vector<int>& indices, int n, int k, const Buffer<int>& out) {
    const auto at = upload(indices);
    launch("parents.extents", in.data(), at.data(), out.data(), n, k, static_cast<int>(use));
  };
  const auto result = [&](Use use, const std::vector<int>& indices, int n, int k) {
    const auto out = filled(4, 9);
    call(use, indices, n, k, out);
    return out.read();
  };
  CHECK(result(kSelect, {0, 0}, 3, 2) == std::vector{1, 3, 9, 9});
  CHECK(result(kScatter, {-1, 0}, 2, 3) == std::vector{0, 9, 1, 9});
  CHECK(result(kGather, {-1, 1}, 5, 2) == std::vector{5, 3, 9, 9});
  CHECK(result(kSegments, {1, 4}, 4, 1) == std::vector{7, 9, 9, 9});
  CHECK(result(kReverse, {0, 0}, 3, 3) == std::vector{3, 0, 1, 9});

  const auto out = filled(8, 9);
  expect_error(KILN_ERROR_ARGUMENT, {"'out'", "has 2 items", "needs 3"}, [&] { call(kCopy, {0, 0}, 3, 2, out); });
  expect_error(KILN_ERROR_ARGUMENT, {"'in'", "has 2 items", "needs 3"}, [&] { call(kReverse, {0, 0}, 2, 3, out); });
  if (on_gpu()) return;  // A fault there ends the context, so the Python tests run each in a process of its own.
  expect_error(KILN_ERROR_FAULT, {"too short"}, [&] { call(kSelect, {0, 0}, 8, 2, out); });
  expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] { call(kScatter, {0, 2}, 2, 2, out); });
  expect_error(KILN_ERROR_FAULT, {"out of range"}, [&] { call(kGather, {0, 2}, 3, 2, out); });
  expect_error(KILN_ERROR_FAULT, {"offsets are out of range"}, [&] { call(kSegments, {0, 4}, 3, 1, out); });
  CHECK(out.read(2, 6) == std::vector(6, 9));
}

TEST_CASE("children have children, leave out what their parent's caller did, and share their scratch") {
  load("parents.so");
  const int n = sized(1 << 20, 1000);
  std::vector<int> keys = random_numbers(n, 0, 99);
  const auto data = upload(keys);
  const auto values = upload(keys);
  const Buffer<int> runs(on(), 1);
  launch("parents.nested", data.data(), runs.data(), n);
  std::ranges::sort(keys);
  CHECK(first_difference(data.read(), keys) == -1);
  CHECK(runs.read()[0] == std::ssize(std::set(keys.begin(), keys.end())));

  const auto scratch = [&](const char* algorithm, const auto&... args) {
    return on().build(algorithm, args...).scratch_size(args...);
  };
  CHECK(scratch("parents.nested", data.data(), runs.data(), n, values.data()) ==
        scratch("merge_sort", data.data(), data.data(), n, KILN_LESS, values.data(), values.data()));
}

TEST_CASE("a plugin chooses between a child and its own kernel") {
  load("parents.so");
  const auto out = filled(5, 9);
  launch("parents.chooser", out.data(), 5);
  launch("parents.chooser", out.data(), 2);
  CHECK(out.read() == (on_gpu() ? std::vector{-1, -1, 2, 3, 4} : std::vector{0, 1, 2, 3, 4}));
}

TEST_CASE("children pass counts to each other on the device, inside a graph too") {
  const int n = sized(1 << 20, 2000);
  const Buffer<int> in(on(), n);
  const Buffer<int> out(on(), 500);
  const Buffer<int> count(on(), 1);
  std::set<int> expected;
  replay(
      [&](const kiln::Executor& on) {
        load("distinct_example.so", on);
        on.run("acme.distinct", in.data(), Iterator(out.data()).bounded(500), count.data(), n,
               Operator::expression("x < 500"));
      },
      [&](int round) {
        const std::vector<int> items = random_numbers(n, round == 1 ? 500 : 0, 1000 << 4 * round, round);
        in.write(items);
        expected = {items.begin(), items.end()};
        expected.erase(expected.lower_bound(500), expected.end());
      },
      [&](int) { CHECK(out.read(0, count.read()[0]) == std::vector(expected.begin(), expected.end())); });
}

TEST_CASE("a parent's mistakes are named") {
  load("parents.so");
  const Buffer<int> in(on(), 1);
  const Buffer<int> out(on(), 1);
  const auto expect = [&](int mistake, kiln_status status, std::vector<std::string> words) {
    CAPTURE(mistake);
    words.emplace_back("parents.mistaken");
    expect_error(status, words, [&] { on().run("parents.mistaken", in.data(), out.data(), 1, mistake); });
  };
  expect(0, KILN_ERROR_NOT_FOUND, {"child acme.absent"});
  expect(1, KILN_ERROR_PLUGIN, {"cycle", "parents.accomplice"});
  expect(2, KILN_ERROR_PLUGIN, {"child transform", "'output' is not a parameter"});
  expect(3, KILN_ERROR_PLUGIN, {"'out'", "may only read"});
  expect(4, KILN_ERROR_PLUGIN, {"'n'", "needs a size"});
  expect(5, KILN_ERROR_PLUGIN, {"1 blanks", "given 0"});
  expect(6, KILN_ERROR_PLUGIN, {"no child named child"});
  expect(7, KILN_ERROR_PLUGIN, {"'exclusive'", "when the plan is built"});
  expect(8, KILN_ERROR_PLUGIN, {"needs an operator"});
}
