// The launch path's view of a plan's parameters: it checks a call against them and lays out the kernels' arguments.
#pragma once

#include <array>

#include "binding/memory_check.hpp"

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

  // Checks types, sizes and values.
  void fill(Arguments arguments, Frame& frame) const;

  // Checks the memory that the arguments of a filled frame name.
  void check_memory(Arguments arguments, const Frame& frame) const { memory_(arguments, frame.arguments); }

 private:
  struct Slot {
    Hash identity;
    std::size_t offset;
    std::size_t size;
    std::string description;
  };

  // An integer argument that is converted to a type that may be too narrow for it.
  struct Fit {
    std::size_t argument;
    std::size_t parameter;  // the one that has that type
    TypeRef type;
  };

  void check_fit(const Fit& fit, const kiln_arg& arg) const;

  const Algorithm* algorithm_;
  std::vector<Slot> slots_;
  std::vector<Fit> fits_;
  MemoryCheck memory_;
};

}  // namespace kiln::core
