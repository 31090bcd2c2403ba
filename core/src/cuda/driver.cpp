#include "cuda/driver.hpp"

namespace kiln::core::cuda {
namespace {

std::string explain(const Driver& driver, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver.cuGetErrorName(result, &name);
  driver.cuGetErrorString(result, &text);
  if (name == nullptr || text == nullptr) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

const Driver* start() {
  auto driver = std::make_unique<Driver>();
  const std::string path = driver->library.location().string();
  if (const CUresult result = driver->cuInit(0); result != CUDA_SUCCESS) {
    fail(KILN_ERROR_NO_DEVICE, "the CUDA driver {} does not start: {}", path,
         result == CUDA_ERROR_STUB_LIBRARY ? "it is the toolkit's stub" : explain(*driver, result));
  }
  int version = 0;
  driver->cuDriverGetVersion(&version);
  if (version < 13000) {
    fail(KILN_ERROR_NO_DEVICE, "the CUDA driver {} supports CUDA {}.{}, and Kiln needs 13 (driver 580 or newer)", path,
         version / 1000, version % 1000 / 10);
  }
  return driver.release();
}

}  // namespace

const Driver& Driver::get() {
  static const Driver* const driver = start();
  return *driver;
}

void Driver::throw_error(CUresult result, const char* action) const {
  if (result == CUDA_ERROR_ASSERT) {
    fail(KILN_ERROR_FAULT, "cannot {}: a check failed on the GPU, and standard error names its function and line",
         action);
  }
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? KILN_ERROR_MEMORY : KILN_ERROR_DRIVER, "cannot {}: {}", action,
       explain(*this, result));
}

}  // namespace kiln::core::cuda
