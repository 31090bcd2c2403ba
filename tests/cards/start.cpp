// Tests are skipped on KILN_ERROR_NO_DEVICE, so nothing but a missing driver or GPU may give it.
#include "calls.hpp"

using namespace test;

// Kiln starts the driver once in a process, so this is hidden from a run of the whole program. CTest runs it alone.
TEST_CASE("only a missing driver or GPU is KILN_ERROR_NO_DEVICE", "[.]") {
  const auto start = [] { kiln::device(); };
  for (const CUresult absent : {CUDA_ERROR_NO_DEVICE, CUDA_ERROR_STUB_LIBRARY}) {
    stand_in::state().init_result = absent;
    expect_error(KILN_ERROR_NO_DEVICE, {"libcuda.so.1"}, start);
  }
  for (const CUresult broken :
       {CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, CUDA_ERROR_SYSTEM_NOT_READY,
        CUDA_ERROR_NOT_INITIALIZED, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_UNKNOWN}) {
    stand_in::state().init_result = broken;
    expect_error(KILN_ERROR_DRIVER, {"libcuda.so.1", std::to_string(broken)}, start);
  }
  stand_in::state().init_result = CUDA_SUCCESS;
  stand_in::state().version = 12080;
  expect_error(KILN_ERROR_DRIVER, {"12.8", "580"}, start);

  stand_in::state().version = 13000;
  CHECK(kiln::device().arch == 75);
  expect_error(KILN_ERROR_NO_DEVICE, {"number 64"}, [] { kiln::device(64); });
}
