// The launch path's view of a plan's parameters: it checks a call against them and lays out the kernels' arguments.
#pragma once

#include <array>

#include "binding/operands.hpp"

namespace kiln::core {

// One call's arguments in the form that kernels take. It lives on the stack, uninitialised until it is filled.
struct Frame {
  // CUDA's limit on a kernel's parameters, less room for a plugin's own.
  static constexpr std::size_t kCapacity = 32000;

  std::array<kiln_argument, KILN_MAX_PARAMETERS> arguments;
  alignas(KILN_MAX_ALIGNMENT) std::array<std::byte, kCapacity> storage;
};

class Signature {
 public:
  Signature(const Algorithm& algorithm, const Operands& operands);

  // Checks types and sizes.
  void fill(Arguments arguments, Frame& frame) const;

  // Checks the plain pointers of a filled frame: for null, for alignment and for overlap.
  void check_memory(const Frame& frame) const;

 private:
  struct Slot {
    Hash identity;
    std::size_t offset;
    std::size_t size;
    std::string description;
  };

  // A parameter that was given as a plain pointer.
  struct Memory {
    int index;
    TypeRef type;
    std::optional<std::vector<int>> extent;  // see Algorithm::extent_of
    int in_place;
    bool written;
  };

  const Algorithm* algorithm_;
  std::vector<Slot> slots_;
  std::vector<Memory> memory_;
};

}  // namespace kiln::core
