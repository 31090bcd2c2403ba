// What the SDK promises the kernels of other people's plugins.
#include "kiln/c/rehearsal.h"
#include "loader/fixtures.hpp"

using namespace test;

namespace {

void rehearse(int arch, const char* algorithm, kiln::ArgList args) {
  kiln::check(kiln_rehearse(on().runtime, arch, algorithm, args.data(), args.size(), 1));
}

}  // namespace

TEST_CASE("kernels launch in clusters") {
  kiln::check(kiln_runtime_load_plugin(on().runtime, fixture("clustered.so").c_str()));
  const auto out = filled(8, -1);
  if (on_gpu() && kiln::device().arch >= 90) {
    on().run("clustered", out.data(), 8, 4);
    CHECK(out.read() == std::vector{1, 2, 3, 0, 5, 6, 7, 4});
    expect_error(KILN_ERROR_PLUGIN, {"pass_on", "clusters of 4", "6"},
                 [&] { on().run("clustered", out.data(), 6, 4); });
  }
  CHECK_NOTHROW(rehearse(90, "clustered", kiln::arg_list(out.data(), 8, 4)));
  expect_error(KILN_ERROR_PLUGIN, {"1 to 8", "16"},
               [&] { rehearse(90, "clustered", kiln::arg_list(out.data(), 8, 16)); });
  expect_error(KILN_ERROR_UNSUPPORTED, {"clusters", "sm_80"},
               [&] { rehearse(80, "clustered", kiln::arg_list(out.data(), 8, 4)); });
}

TEST_CASE("a plugin that was written for Kiln 0.1.0 compiles and runs") {
  kiln::check(kiln_runtime_load_plugin(on().runtime, fixture("released.so").c_str()));
  constexpr int kCount = 1000003;
  const auto out = filled(kCount, -1);
  const Buffer<int> count(on(), 1);
  const Iterator in = Iterator::counting(0);
  const Operator keep = Operator::expression("x % 7 == 3");
  launch("released.select", in, out.data(), count.data(), kCount, keep);
  std::vector<int> expected(kCount, -1);
  for (int i = 3; i < kCount; i += 7) expected[i / 7] = i;
  CHECK(count.read()[0] == 142858);
  CHECK(first_difference(out.read(), expected) == -1);
  const kiln::Executor sm_90{on().runtime, {KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, 90}, nullptr};
  CHECK_NOTHROW(sm_90.precompile("released.select", in, out.data(), count.data(), kCount, keep));

  const auto n = upload<int>({5});
  expect_error(KILN_ERROR_UNSUPPORTED, {"released.select", "'n'", "on the host"}, [&] {
    launch("released.select", in, out.data(), count.data(), kiln::DeviceCount{n.data(), kCount}, keep);
  });
}
