// The launch path's view of a plan's parameters: it checks a call against them and lays out the kernels' arguments.
#pragma once

#include <array>
#include <cstring>

#include "binding/memory_check.hpp"

namespace kiln::core {

// One call's arguments in the form that kernels take. It lives on the stack, uninitialised until it is filled.
struct Frame {
  // CUDA's limit on a kernel's parameters, less room for a plugin's own.
  static constexpr std::size_t kCapacity = 32000;

  std::array<kiln_argument, KILN_MAX_PARAMETERS> arguments;
  alignas(KILN_MAX_ALIGNMENT) std::array<std::byte, kCapacity> storage;
};

// The length that kernels are told of an output whose length Kiln does not know.
constexpr std::int64_t kNoEnd = INT64_MAX / 2;

template <class T>
void put(std::byte* state, const T& value) {
  std::memcpy(state, &value, sizeof value);
}

// A count on the device. Its address may be null in a query for scratch, and plugins must still see where it lies.
inline kiln_size device_size(std::int64_t bound, const void* address) {
  return {bound, address != nullptr ? address : &kNoEnd};
}

class Signature {
 public:
  // Where one argument lies in a frame.
  struct Slot {
    void put_size(std::byte* state, const kiln_size& value) const {
      size == sizeof value ? put(state, value) : put(state, value.bound);
    }
    void put_length(std::byte* state, std::int64_t length) const {
      if (has_length) put(state + size - sizeof length, length);
    }

    Hash identity;
    std::size_t offset;
    std::size_t size;
    bool has_length;  // see Operand::has_length
    bool bounded;     // see is_bounded
    bool has_extent;  // see Operands::known_extent
    std::string description;
  };

  Signature(const Algorithm& algorithm, const Operands& operands);

  // Checks types, sizes and values.
  void fill(Arguments arguments, Frame& frame) const;

  // Checks the memory that the arguments of a filled frame name.
  void check_memory(Arguments arguments, const Frame& frame) const { memory_(arguments, frame.arguments); }

  // For a child call, which fills its own frame: the slots, and the check that its integers fit their types.
  const std::vector<Slot>& slots() const { return slots_; }
  void check_fits(const Frame& frame) const;

  // For the host target, whose memory can be read at once: replaces the bound of each count by the count itself.
  void read_counts(Frame& frame) const;

 private:
  // An integer argument that is converted to a type that may be too narrow for it.
  struct Fit {
    std::size_t argument;
    TypeRef given;
    std::size_t parameter;  // the one that has the narrow type
    TypeRef type;
  };

  // A size that lies in the target's memory.
  struct Count {
    std::size_t parameter;
    TypeRef type;
  };

  const Algorithm* algorithm_;
  std::vector<Slot> slots_;
  std::vector<Fit> fits_;
  std::vector<Count> counts_;
  MemoryCheck memory_;
};

}  // namespace kiln::core
