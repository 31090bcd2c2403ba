// Calls of any algorithm, made up from its parameter table, for tests that build and launch but run nothing.
#pragma once

#include <bitset>

#include "support/test.hpp"

namespace test {

// Every algorithm on the runtime's search path.
std::vector<std::string> all_algorithms(const kiln::Runtime& runtime);

// The arguments of one way to call an algorithm. Arrays are addresses with no memory, sizes and flags are 0, and the
// operators are those that link soonest.
class Form {
 public:
  using Parameters = std::bitset<KILN_MAX_PARAMETERS>;

  // `item` is the type of all the items whose type the table leaves open.
  Form(const kiln_algorithm_info& algorithm, const Parameters& omitted, Type item);

  // The indices of the sizes that the form has.
  std::vector<std::size_t> sizes() const;

  // Puts a counting iterator in place of each input, and a discard in place of each output.
  void use_iterators();

  const std::span<const kiln_parameter> table;
  std::vector<kiln_arg> args;

 private:
  const kiln_parameter* find(const char* name) const;
  Type type_of(const kiln_parameter& parameter) const;
  Operator operator_for(const kiln_parameter& parameter) const;

  Parameters omitted_;
  Type item_;
  std::vector<Type> types_;
  std::vector<Operator> operators_;
  std::vector<Iterator> iterators_;
};

// Calls `use` with forms, the fullest first, until each optional parameter has been in one that the plugin accepts. A
// plugin refuses a form by making `use` throw KILN_ERROR_ARGUMENT. If it refuses them all, so does this function.
void with_each_form(kiln_runtime* runtime, const std::string& algorithm, const Type& item,
                    const std::function<void(Form&)>& use);

// The same, but it stops at the first form that is accepted.
void with_fullest_form(kiln_runtime* runtime, const std::string& algorithm, const Type& item,
                       const std::function<void(Form&)>& use);

}  // namespace test
