// Operators in LTO-IR and PTX. With no GPU they are still linked for one.
#include <dlfcn.h>
#include <nvrtc.h>

#include "support/apply.hpp"

using namespace test;

namespace {

kiln::Code ltoir(const std::string& source) {
  static void* const library = dlopen(NVRTC_LIBRARY, RTLD_NOW);
  REQUIRE(library != nullptr);
#define NVRTC(name, ...) REQUIRE(reinterpret_cast<decltype(&name)>(dlsym(library, #name))(__VA_ARGS__) == NVRTC_SUCCESS)
  const std::array options{"-dlto", "-arch=compute_75"};
  nvrtcProgram program = nullptr;
  std::size_t size = 0;
  NVRTC(nvrtcCreateProgram, &program, source.c_str(), "operator.cu", 0, nullptr, nullptr);
  NVRTC(nvrtcCompileProgram, program, options.size(), options.data());
  NVRTC(nvrtcGetLTOIRSize, program, &size);
  std::string bytes(size, '\0');
  NVRTC(nvrtcGetLTOIR, program, bytes.data());
  NVRTC(nvrtcDestroyProgram, &program);
  return {KILN_LTOIR, bytes};
}

const kiln::Code kTriplePtx{KILN_PTX, R"(
  .version 8.0
  .target sm_75
  .address_size 64
  .visible .func triple(.param .b64 x, .param .b64 result) {
    .reg .b32 value;
    .reg .b64 from, to;
    ld.param.u64 from, [x];
    ld.param.u64 to, [result];
    ld.u32 value, [from];
    mul.lo.s32 value, value, 3;
    st.u32 [to], value;
    ret;
  })"};

// It goes around the cache, and so loads NVRTC's built-ins, which `ltoir` needs too.
void link_for_gpu(const Operator& op) {
  static const kiln::Runtime runtime({{"KILN_CACHE_DISABLE", "1"}});
  const int* const null = nullptr;
  for_arch(runtime, 90).precompile("transform", null, null, 0, op);
}

void check_gives(const Operator& op, int of_five) {
  if (on_gpu()) {
    CHECK(mapped<int, int>(op, {5})[0] == of_five);
  } else {
    CHECK_NOTHROW(link_for_gpu(op));
    expect_error(KILN_ERROR_UNSUPPORTED, {"'op'", "LTO-IR and PTX", "host"}, [&] { mapped<int, int>(op, {5}); });
  }
}

}  // namespace

TEST_CASE("compiled operators and link inputs work on the GPU, and are refused on the host") {
  link_for_gpu(Operator::expression("x * 0.5f", {.flags = {"--use_fast_math", "--fmad=true"}}));
  const auto scale = ltoir(R"(extern "C" __device__ int helper(int);
    extern "C" __device__ void scale(int* state, int* x, int* result) { *result = *state * helper(*x) * 1.0f + 0.5f; })");
  const auto helper = ltoir(R"(extern "C" __device__ int helper(int x) { return x + 1; })");
  check_gives(Operator::compiled(scale, "scale", {.state = 7, .link_inputs = {helper}}), 42);
  check_gives(Operator::source("extern \"C\" int helper(int);\nint f(int x) { return -helper(x); }", "f",
                               {.link_inputs = {helper}}),
              -6);
  check_gives(Operator::compiled(kTriplePtx, "triple"), 15);

  expect_error(KILN_ERROR_LINK, {"helper"}, [&] { link_for_gpu(Operator::compiled(scale, "scale", {.state = 7})); });
  expect_error(KILN_ERROR_LINK, {"quadruple"}, [] { link_for_gpu(Operator::compiled(kTriplePtx, "quadruple")); });
  expect_error(KILN_ERROR_LINK, {"LTO-IR"}, [] {
    link_for_gpu(Operator::compiled({KILN_LTOIR, "not LTO-IR at all"}, "f"));
  });
}
