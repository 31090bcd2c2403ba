// What a driver reads from a cubin. It shares no code with Kiln's own reader, which it is there to check.
#pragma once

#include <map>
#include <set>
#include <string>

namespace stand_in {

struct Kernel {
  std::string name;
  int arch = 0;
  int registers = 0;
  int most_threads = 1024;
  int static_shared = 0;
  int most_dynamic_shared = 0;
  std::map<std::size_t, std::size_t> parameter_sizes;  // by position
};

struct Cubin {
  explicit Cubin(const char* image);

  int arch;
  std::map<std::string, Kernel> kernels;
  std::set<std::string> imports;
};

}  // namespace stand_in
