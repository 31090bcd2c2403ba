// Checks a launch's arguments against the memory that they name: null pointers, alignment, lengths and overlap.
#pragma once

#include "binding/operands.hpp"
#include "binding/overlap.hpp"

namespace kiln::core {

// Whether writing all the known items of `output` would change one of those of `other`.
bool writes_into(const kiln_arg& output, const kiln_arg& other);

class MemoryCheck {
 public:
  MemoryCheck(const Algorithm& algorithm, const Operands& operands);

  // `filled` holds the same arguments in the form that kernels take. It allocates only to fail.
  void operator()(Arguments arguments, std::span<const kiln_argument> filled) const;

 private:
  // A parameter that may lie in memory.
  struct Memory {
    int index;
    Ref<IteratorCode> code;
    const Extent* extent;  // null if the table gives none
    bool may_be_short;
    int in_place;
    bool written;
  };

  // What one launch does with one of those.
  struct Use {
    const Memory* memory;
    const kiln_arg* arg;
    std::int64_t count;
    Range range;  // around all its regions
  };

  Use use_of(const Memory& memory, const kiln_arg& arg, std::span<const kiln_argument> filled) const;
  void check_alone(const Use& use) const;
  void check_pair(const Use& mine, const Use& other) const;
  const kiln_parameter& parameter(const Use& use) const { return algorithm_->parameters[use.memory->index]; }

  const Algorithm* algorithm_;
  std::vector<Memory> memory_;
};

}  // namespace kiln::core
