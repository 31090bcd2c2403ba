#pragma once

#include <fmt/format.h>

#include <new>
#include <span>

#include "kiln/cpp/error.hpp"

namespace kiln::core {

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(kiln_status status, fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

// The object that a caller's pointer names.
template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(KILN_ERROR_ARGUMENT, "{} is NULL", name);
  return *pointer;
}

// The array that a caller's pointer and count name.
template <class T>
std::span<T> required(T* items, std::size_t count, const char* name) {
  return count == 0 ? std::span<T>() : std::span(&required(items, name), count);
}

// Sets this thread's message, and returns `status`.
kiln_status record_error(kiln_status status, const char* message) noexcept;
const char* recorded_error() noexcept;

// Records the exception that is being handled.
kiln_status record_exception() noexcept;

// Runs `body` at a C boundary.
template <class Body>
kiln_status guarded(Body&& body) noexcept {
  try {
    body();
    return KILN_OK;
  } catch (...) {
    return record_exception();
  }
}

// Runs `body`, and says where any Error in it arose.
template <class Place, class Body>
auto within(const Place& place, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", place, error.what());
  }
}

}  // namespace kiln::core
