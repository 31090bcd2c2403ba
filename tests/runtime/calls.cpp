// Plans, and what is checked at a launch.
#include <atomic>
#include <thread>

#include "kiln/reduce.hpp"
#include "support/test.hpp"

using namespace test;

extern "C" int sum_in_c(kiln_target target, char* message, std::size_t message_size);

TEST_CASE("the C API builds and launches a plan") {
  std::array<char, 1000> message{};
  const int sum = sum_in_c(target(), message.data(), message.size());
  INFO(message.data());
  CHECK(sum == 1 + 10 * (5 + 6 + 7));
}

TEST_CASE("a launch is checked against its plan before anything runs") {
  const auto ints = filled(100000, 1);
  const auto doubles = filled(8, 1.0);
  const auto out = filled(1, 99);
  int* const in = ints.data();
  const kiln::Plan plan = on().build("reduce", in, out.data(), 0, KILN_PLUS);
  const Buffer<char> scratch(on(), 1 << 16);
  const auto launch = [&](const auto&... args) {
    return [=, &plan, &scratch] { plan.launch({scratch.data(), 1 << 16}, nullptr, args...); };
  };

  expect_error(KILN_ERROR_TYPE, {"reduce", "'in'", "int32", "float64"},
               launch(doubles.data(), out.data(), 8, KILN_PLUS));
  expect_error(KILN_ERROR_TYPE, {"'op'", "plus", "maximum"}, launch(in, out.data(), 8, KILN_MAXIMUM));
  expect_error(KILN_ERROR_TYPE, {"'init'", "nothing"}, launch(in, out.data(), 8, KILN_PLUS, 0));
  expect_error(KILN_ERROR_TYPE, {"'n'", "float64"}, launch(in, out.data(), 8.0, KILN_PLUS));
  expect_error(KILN_ERROR_ARGUMENT, {"'n'", "-8"}, launch(in, out.data(), -8, KILN_PLUS));
  expect_error(KILN_ERROR_LIMIT, {"'n'", "2^48"}, launch(in, out.data(), 1LL << 60, KILN_PLUS));
  expect_error(KILN_ERROR_ARGUMENT, {"'in'", "null"}, launch(static_cast<int*>(nullptr), out.data(), 8, KILN_PLUS));
  expect_error(KILN_ERROR_ARGUMENT, {"'in'", "multiple of 4"},
               launch(kiln::TypedPointer(KILN_INT32, reinterpret_cast<char*>(in) + 1), out.data(), 8, KILN_PLUS));
  expect_error(KILN_ERROR_OVERLAP, {"'out'", "'in'"}, launch(in, in + 3, 8, KILN_PLUS));
  expect_error(KILN_ERROR_ARGUMENT, {"5 arguments", "6"}, launch(in, out.data(), 8, KILN_PLUS, std::nullopt, 1));
  if (on_gpu()) {
    const std::size_t needed = plan.scratch_size(in, out.data(), 100000, KILN_PLUS);
    expect_error(KILN_ERROR_SCRATCH, {std::to_string(needed), std::to_string(needed - 1)}, [&] {
      plan.launch({scratch.data(), needed - 1}, nullptr, in, out.data(), 100000, KILN_PLUS);
    });
  }
  CHECK(out.read()[0] == 99);

  launch(Iterator(in) + 1, out.data(), 8, KILN_PLUS)();
  CHECK(out.read()[0] == 8);
}

TEST_CASE("a call that cannot be built names its parameter") {
  const int* const data = nullptr;
  expect_error(KILN_ERROR_ARGUMENT, {"reduce", "'op'", "missing"}, [&] { on().build("reduce", data, data, 0); });
  expect_error(KILN_ERROR_TYPE, {"'op'", "an operator"}, [&] { on().build("reduce", data, data, 0, data); });
  expect_error(KILN_ERROR_TYPE, {"'in'", "a pointer or an iterator"},
               [&] { on().build("reduce", 1, data, 0, KILN_PLUS); });
  expect_error(KILN_ERROR_NOT_FOUND, {"reduse", "reduce"}, [&] { on().build("reduse", data, data, 0, KILN_PLUS); });
}

TEST_CASE("a bad setting is refused by name") {
  expect_error(KILN_ERROR_ARGUMENT, {"KILN_CACHE_DRI"}, [] {
    const kiln::Runtime runtime({{"KILN_CACHE_DRI", "/tmp"}});
  });
  expect_error(KILN_ERROR_ARGUMENT, {"KILN_LOG", "loud"}, [] { const kiln::Runtime runtime({{"KILN_LOG", "loud"}}); });
}

TEST_CASE("a size that would wrap around when it is aligned is not allocated") {
  expect_error(KILN_ERROR_MEMORY, {"memory"}, [] { Buffer<char>(kiln::Runtime().host(), SIZE_MAX); });
}

TEST_CASE("a plan outlives its runtime") {
  const auto data = upload<int>({1, 2, 3, 0});
  const kiln::Plan plan = kiln::Runtime().on(target()).build("reduce", data.data(), data.data(), 0, KILN_PLUS);
  plan.launch({}, nullptr, data.data(), data.data() + 3, 3, KILN_PLUS);
  CHECK(data.read()[3] == 6);
}

TEST_CASE("threads that start cold share one build and one plan", "[concurrent]") {
  constexpr int kThreads = 8;
  const kiln::Runtime runtime({{"KILN_CACHE_DISABLE", "1"}});
  const kiln::Executor shared = runtime.on(target());
  const Buffer<int> out(on(), kThreads);
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int t = 0; t < kThreads; ++t) {
      threads.emplace_back([&, t] {
        for (int round = 0; round < 500; ++round) {
          kiln::reduce(shared, Iterator::constant(t), out.data() + t, 1000, KILN_PLUS);
          right += out.read(t, 1)[0] == 1000 * t ? 1 : 0;
        }
      });
    }
  }
  CHECK(right == kThreads * 500);
  CHECK(runtime.counters().links == 1);
}
