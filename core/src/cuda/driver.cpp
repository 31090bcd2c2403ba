#include "cuda/driver.hpp"

#include <cerrno>
#include <system_error>

namespace kiln::core::cuda {
namespace {

constexpr const char* kLibrary = "libcuda.so.1";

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
    const bool absent = result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY;
    fail(absent ? KILN_ERROR_NO_DEVICE : KILN_ERROR_DRIVER, "the CUDA driver {} does not start: {}", path,
         result == CUDA_ERROR_STUB_LIBRARY ? "it is the toolkit's stub" : explain(*driver, result));
  }
  int version = 0;
  driver->cuDriverGetVersion(&version);
  if (version < 13000) {
    fail(KILN_ERROR_DRIVER, "the CUDA driver {} supports CUDA {}.{}, and Kiln needs 13 (driver 580 or newer)", path,
         version / 1000, version % 1000 / 10);
  }
  return driver.release();
}

}  // namespace

SharedLibrary Driver::load() {
  try {
    return load_library(kLibrary, KILN_ERROR_DRIVER, "the CUDA driver");
  } catch (const Error& error) {
    // The dynamic loader gives no error code. Its message starts with the bare name of a library that it did not find,
    // and otherwise with the path of a broken file or the name of a missing dependency.
    const std::string_view message = error.what();
    const bool absent = message.find(fmt::format(": {}: ", kLibrary)) != std::string_view::npos &&
                        message.ends_with(std::generic_category().message(ENOENT));
    throw Error(absent ? KILN_ERROR_NO_DEVICE : KILN_ERROR_DRIVER, error.what());
  }
}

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
