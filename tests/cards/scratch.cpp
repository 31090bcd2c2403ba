// The scratch of one-shot calls, on GPUs with and without memory pools.
#include <cstring>

#include "calls.hpp"

using namespace test;
using stand_in::state;

namespace {

// A new context of one card is current while this lives, and nothing is allocated in it yet.
class Context {
 public:
  explicit Context(const char* name) : target_(card(name)) {
    const unsigned long long generation = state().context_generation + 1;
    state() = {};
    state().context_generation = generation;
    CUcontext context = nullptr;
    cuDevicePrimaryCtxRetain(&context, target_.device);
    cuCtxPushCurrent(context);
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() {
    CUcontext context = nullptr;
    cuCtxPopCurrent(&context);
    state().capturing = nullptr;
    state().free_memory = stand_in::kMemoryBytes;
    state().launches_before_failure = SIZE_MAX;
  }

  static CUstream stream(std::uintptr_t number) { return reinterpret_cast<CUstream>(number << 8); }

  // Returns the address of the scan's scratch.
  CUdeviceptr scan(int on_stream, std::int64_t n = 1'000'000) const {
    const auto launches = call(runtime_.on(target_, stream(on_stream)), "scan", Items(4, 4), n);
    CUdeviceptr scratch = 0;
    std::memcpy(&scratch, launches.at(0).arguments.back().data(), sizeof scratch);
    return scratch;
  }

  // Its scratch is a little over 8 bytes an item.
  void sort(std::int64_t n) const { call(runtime_.on(target_), "merge_sort", Items(4, 4), n); }

 private:
  kiln::Runtime runtime_;
  kiln_target target_;
};

}  // namespace

TEST_CASE("without pools, scratch is reused on its stream at once, and on others when its work is done") {
  const Context gpu("no pools");
  const CUdeviceptr first = gpu.scan(1);
  CHECK(gpu.scan(1) == first);
  CHECK(gpu.scan(2) != first);
  stand_in::finish_work();
  gpu.scan(3);
  CHECK(state().allocations.size() == 2);
  CHECK(state().waits == 0);
}

TEST_CASE("without pools, a graph has its scratch to itself until it is destroyed") {
  const Context gpu("no pools");
  const CUdeviceptr eager = gpu.scan(1);
  state().capturing = Context::stream(1);
  const CUdeviceptr captured = gpu.scan(1);
  CHECK(captured != eager);
  state().capturing = nullptr;

  stand_in::finish_work();
  CHECK(gpu.scan(1) == eager);
  CHECK(gpu.scan(2) != captured);
  stand_in::destroy_graph();
  CHECK(gpu.scan(3) == captured);
  CHECK(state().waits == 0);
}

TEST_CASE("without pools, a new context gets none of an old one's memory") {
  const CUdeviceptr old = Context("no pools").scan(1);
  CHECK(Context("no pools").scan(1) != old);
}

TEST_CASE("without pools, at most 1/32 of the memory is kept between calls") {
  const Context gpu("no pools");
  for (std::int64_t n = 100'000; n < 500'000'000; n *= 2) {
    gpu.sort(n);
    CHECK(stand_in::kMemoryBytes - state().free_memory <= stand_in::kMemoryBytes / 32);
  }
  CHECK(!state().allocations.empty());
}

TEST_CASE("without pools, idle scratch makes room for a larger call") {
  const Context gpu("no pools");
  state().free_memory = 150 << 20;
  gpu.sort(5'000'000);
  CHECK_NOTHROW(gpu.sort(10'000'000));
  CHECK(state().allocations.size() == 1);
  // This one fits only if its size is not rounded up.
  CHECK_NOTHROW(gpu.sort(17'000'000));
}

TEST_CASE("a call that finds no memory for scratch enqueues nothing, and can be repeated") {
  const Context gpu(GENERATE("sm_90", "no pools"));
  state().free_memory = 0;
  expect_error(KILN_ERROR_MEMORY, {"scratch"}, [&] { gpu.scan(1); });
  CHECK(state().launches.empty());
  CHECK(state().memsets == 0);
  state().free_memory = stand_in::kMemoryBytes;
  CHECK(gpu.scan(1) != 0);
}

TEST_CASE("running out of memory is KILN_ERROR_MEMORY only until a kernel has been launched") {
  const Context gpu("sm_90");
  state().launches_before_failure = 0;
  expect_error(KILN_ERROR_MEMORY, {"launch"}, [&] { gpu.sort(1'000'000); });
  state().launches_before_failure = 1;
  expect_error(KILN_ERROR_DRIVER, {"out of memory", "already enqueued"}, [&] { gpu.sort(1'000'000); });
  CHECK(state().allocations.empty());
}
