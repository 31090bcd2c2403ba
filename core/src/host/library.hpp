#pragma once

#include <string>

#include "base/shared_library.hpp"

namespace kiln::core::host {

// A shared object loaded from memory, so that no folder needs to allow execution.
class Library {
 public:
  explicit Library(const std::string& bytes);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  void (*entry)(void* const* arguments) = nullptr;

 private:
  int descriptor_;
  std::string path_;
  SharedLibrary library_;
};

}  // namespace kiln::core::host
