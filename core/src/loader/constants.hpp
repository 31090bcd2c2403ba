#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kiln::core {

// The read-only memory of a loaded library. What lies there stays as it is until the library is unloaded.
class Constants {
 public:
  Constants() = default;
  // Those of the library that has this address.
  explicit Constants(const void* address);

  bool hold(std::string_view text) const;

 private:
  struct Segment {
    bool has(std::uintptr_t address) const { return address - start < size; }

    std::uintptr_t start;
    std::size_t size;
  };

  std::vector<Segment> segments_;
};

}  // namespace kiln::core
