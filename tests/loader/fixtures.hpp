// The libraries that tests/plugins builds.
#pragma once

#include "support/test.hpp"

namespace test {

inline std::filesystem::path fixture(const std::string& file) {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib/fixtures" / file;
}

// A copy is another library to the system's loader.
inline std::string copy_fixture(const std::string& file, const std::filesystem::path& to) {
  std::filesystem::create_directories(to.parent_path());
  std::filesystem::copy_file(fixture(file), to);
  return to;
}

// The number that one of the twin plugins writes.
inline int run_twin(const kiln::Runtime& runtime, const char* name) {
  const Buffer<int> out(runtime.on(target()), 1);
  runtime.on(target()).run(name, out.data());
  return out.read()[0];
}

}  // namespace test
