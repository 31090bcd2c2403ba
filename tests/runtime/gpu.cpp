// Streams and contexts.
#include "support/gpu.hpp"

#include <atomic>
#include <thread>

#include "kiln/for_each.hpp"
#include "kiln/merge_sort.hpp"
#include "kiln/reduce.hpp"

using namespace test;

namespace {

// Large enough to take scratch from the pool.
int sum_of_ones(const kiln::Executor& on) {
  const Buffer<int> out(on, 1);
  kiln::reduce(on, Iterator::constant(1), out.data(), 1000000, KILN_PLUS);
  return out.read()[0];
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context);
  return context;
}

}  // namespace

TEST_CASE("calls queue on the caller's stream and do not wait", "[concurrent]") {
  const Stream stream;
  const kiln::Executor on = stream.executor();
  const Buffer<int> data(on, 1000000);
  const Buffer<int> out(on, 1);
  const auto fill_and_sum = [&](int value) {
    kiln::for_each(on, data.data(), data.size(), Operator::expression("x = state", {.state = value}));
    kiln::reduce(on, data.data(), out.data(), data.size(), KILN_PLUS);
  };
  fill_and_sum(0);
  on.synchronize();

  // The stream is held until the calls have returned, so a call that waited would never end.
  std::atomic<bool> released = false;
  CU(
      cuLaunchHostFunc, stream.handle, [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); },
      &released);
  fill_and_sum(1);
  released = true;
  released.notify_one();
  CHECK(out.read()[0] == 1000000);
}

TEST_CASE("a plan works in any context, and leaves the thread's as it was") {
  const kiln::Runtime runtime({{"KILN_CACHE_DISABLE", "1"}});
  const kiln::Executor on = runtime.on(target());
  for (int time = 0; time < 2; ++time) {
    CUcontext context = nullptr;
    CU(cuCtxCreate, &context, nullptr, 0, 0);
    CHECK(sum_of_ones(on) == 1000000);
    CHECK(current_context() == context);
    CU(cuCtxDestroy, context);
  }
  for (int time = 0; time < 3; ++time) {
    std::pair<int, CUcontext> seen;
    if (CUcontext revived = nullptr; time == 2) CU(cuDevicePrimaryCtxRetain, &revived, 0);
    std::jthread([&] { seen = {sum_of_ones(on), current_context()}; }).join();
    CHECK(seen == std::pair<int, CUcontext>(1000000, nullptr));
    CU(cuDevicePrimaryCtxReset, 0);
  }
  CHECK(runtime.counters().links == 1);
}

TEST_CASE("a GPU that does not exist is named") {
  expect_error(KILN_ERROR_NO_DEVICE, {"4096"}, [] { kiln::device(4096); });
}

TEST_CASE("merge_sort takes more than 2^32 items", "[huge]") {
  constexpr std::int64_t kCount = (1LL << 32) + 256;
  const Buffer<std::uint8_t> data(on(), kCount);
  const auto faults = filled(1, 0);
  kiln::merge_sort(on(), Iterator::counting(std::uint8_t{0}, std::uint8_t{77}), data.data(), kCount);
  kiln::for_each(on(), Iterator::zip({data.data(), Iterator::counting(std::int64_t{0})}), kCount,
                 Operator::expression("if (x._0 != x._1 / ((1 << 24) + 1)) *state = 1", {.state = faults.data()}));
  CHECK(faults.read()[0] == 0);
}

TEST_CASE("a call that finds no memory for its scratch fails cleanly, and the next one works") {
  constexpr std::int64_t kTooMany = 1LL << 38;
  expect_error(KILN_ERROR_MEMORY, {"scratch"},
               [] { kiln::merge_sort(on(), Iterator::counting(std::int64_t{0}), Iterator::discard(), kTooMany); });
  CHECK(sum_of_ones(on()) == 1000000);
}

TEST_CASE("the GPU describes itself") {
  const kiln_device_info gpu = kiln::device();
  CHECK(gpu.multiprocessors > 0);
  CHECK(gpu.shared_limit >= 64 << 10);
  CHECK(gpu.l2_bytes >= 512 << 10);
}
