// Structs that lead with their size, which the other side may know in a shorter or longer form.
#pragma once

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace kiln::core {

// A copy in which the fields that the writer does not know are zero.
template <class T>
T read_sized(const T& theirs, const char* name) {
  if (theirs.size <= sizeof theirs.size) fail(KILN_ERROR_ARGUMENT, "the size field of {} is not set", name);
  T ours{};
  std::memcpy(&ours, &theirs, std::min(theirs.size, sizeof ours));
  return ours;
}

// Fills the fields that the reader knows.
template <class T>
void write_sized(T* theirs, T ours, const char* name) {
  ours.size = std::min(read_sized(required(theirs, name), name).size, sizeof ours);
  std::memcpy(theirs, &ours, ours.size);
}

}  // namespace kiln::core
