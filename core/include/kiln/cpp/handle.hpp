// Ownership of the C API's handles.
#pragma once

#include <utility>

#include "kiln/cpp/error.hpp"

namespace kiln {

// Throws the thread's latest error unless `status` is KILN_OK.
inline void check(kiln_status status) {
  if (status != KILN_OK) throw Error(status, kiln_last_error());
}

template <class T, void (*Retain)(const T*), void (*Release)(const T*)>
class Handle {
 public:
  Handle() = default;
  // Shares a handle that someone else owns.
  explicit Handle(const T* borrowed) : handle_(borrowed) { Retain(handle_); }
  // Owns what `make(args..., &out)` returns.
  template <class... Params, class... Args>
  explicit Handle(kiln_status (*make)(Params...), Args... args) {
    check(make(args..., &handle_));
  }
  Handle(const Handle& other) : Handle(other.handle_) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() { Release(handle_); }

  const T* get() const noexcept { return handle_; }
  explicit operator bool() const noexcept { return handle_ != nullptr; }

 private:
  const T* handle_ = nullptr;
};

}  // namespace kiln
