#include "base/error.hpp"

#include <string>

namespace kiln::core {
namespace {
thread_local std::string message_of_thread;
}

kiln_status record_error(kiln_status status, const char* message) noexcept {
  try {
    message_of_thread = message != nullptr ? message : "";
  } catch (const std::bad_alloc&) {
    message_of_thread.clear();
  }
  return status;
}

const char* recorded_error() noexcept { return message_of_thread.c_str(); }

kiln_status record_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record_error(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return record_error(KILN_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return record_error(KILN_ERROR_SYSTEM, error.what());
  } catch (...) {
    return record_error(KILN_ERROR_SYSTEM, "an exception of unknown type");
  }
}

}  // namespace kiln::core
