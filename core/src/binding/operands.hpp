// A call's arguments matched with the algorithm's parameters, and the types that the kernels work in.
#pragma once

#include <vector>

#include "binding/argument.hpp"

namespace kiln::core {

// One parameter. It holds code, and nothing that may change between launches.
struct Operand {
  const kiln_parameter* parameter = nullptr;
  Hash identity;
  std::string description;
  bool present = false;

  Ref<IteratorCode> iterator;  // for items, for a value, and for a count on the device
  Ref<IteratorCode> given;     // the same, before it was fitted to this call's operator
  bool host_value = false;     // a value that is copied from the host at each launch
  bool plain_number = false;   // one of those that widens nothing
  bool bounded = false;        // see is_bounded
  bool written = false;        // the call may write its items
  OperatorUse use;             // for an operator
  std::int64_t flag = 0;

  TypeRef item;  // what the kernel sees, or an operator's result; null if there is none
  std::size_t pack = 1;

  // Of the kernel's argument. Small states are padded to one size, so that they share their kernel units.
  std::size_t state_size = 8;
  std::size_t state_alignment = 8;

  bool has(std::uint32_t trait) const { return has_trait(*parameter, trait); }
  bool is_device_count() const { return parameter->role == KILN_ROLE_SIZE && iterator; }
  bool is_uniform() const { return parameter->role == KILN_ROLE_INPUT && iterator && iterator->kind == "Constant"; }
  // Whether a launch puts the number of items in the last word of the state.
  bool has_length() const { return bounded || has(KILN_PARAMETER_AT_MOST); }
  // Whether it is an output whose kernels check that they stay inside it.
  bool may_be_short() const { return bounded && has(KILN_PARAMETER_AT_MOST); }
  // Whether it must be written one field at a time.
  bool fieldwise() const { return written && iterator->gaps() != Gaps::padding; }
  kiln_shape shape() const;
};

class Operands {
 public:
  Operands(const Algorithm& algorithm, Arguments arguments);

  const std::vector<Operand>& all() const { return operands_; }

  const Algorithm& algorithm() const { return *algorithm_; }

  // The type that a name in the table stands for, or null if that is an absent parameter.
  TypeRef type_named(const char* name) const;

  // Whether kernels see that type for what it is, rather than as opaque words.
  bool exposed(const char* name) const;

  // The extent of a parameter, unless it depends on an optional size that this call leaves out.
  std::optional<Extent> known_extent(std::size_t index) const;

  // Whether all the operators and iterators may run on several host threads at once.
  bool are_thread_safe() const;

 private:
  TypeRef item_of(const Operand& operand) const;
  std::vector<TypeRef> arguments_of(const Operand& op) const;
  const Operand* producer_of(const Operand& output) const;
  TypeRef type_given_to(const Operand& output) const;
  void settle_operator(Operand& operand) const;
  void settle_items(Operand& operand) const;
  void check_items(const Operand& operand) const;

  const Algorithm* algorithm_;
  std::vector<Operand> operands_;
};

}  // namespace kiln::core
