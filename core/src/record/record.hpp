// A call's descriptors as JSON, from which it can be built again for any target, by this release or a later one.
// A record holds types, code and flags. It holds no address, size, value or state.
#pragma once

#include <string>
#include <vector>

#include "binding/argument.hpp"

namespace kiln::core {

std::string record_call(const Algorithm& algorithm, Arguments arguments);

class RecordedCall {
 public:
  // Throws KILN_ERROR_ARGUMENT if it is no record.
  explicit RecordedCall(std::string_view record);

  // In the order of the algorithm's table as it is today. They borrow from this object, and serve only to build.
  std::vector<kiln_arg> arguments_for(const Algorithm& current) const;

  // By their parameters' names.
  const std::vector<std::pair<std::string, kiln_arg>>& arguments() const { return arguments_; }

  std::string algorithm;

 private:
  std::vector<std::pair<std::string, kiln_arg>> arguments_;
  std::vector<Ref<Counted>> descriptors_;
};

}  // namespace kiln::core
