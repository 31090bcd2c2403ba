// A call's descriptors as JSON, from which it can be built again for any target, by this release or a later one.
// A record holds types, code and flags. It holds no address, size, value or state.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "binding/argument.hpp"

namespace kiln::core {

std::string record_call(const Algorithm& algorithm, Arguments arguments);

class RecordedCall {
 public:
  // Throws KILN_ERROR_ARGUMENT if it is no record.
  explicit RecordedCall(std::string_view record);

  // The calls that it may stand for. There is one, unless the record does not say whether an output that may be short
  // had a known length, as those of release 0.1.0 do not. Then there is one for each way that it may have been.
  // Arguments are in the order of the algorithm's table as it is today. They borrow from this object, and serve only to
  // build.
  std::vector<std::vector<kiln_arg>> calls_for(const Algorithm& current) const;

  // By their parameters' names.
  const std::vector<std::pair<std::string, kiln_arg>>& arguments() const { return arguments_; }

  std::string algorithm;

 private:
  std::vector<std::pair<std::string, kiln_arg>> arguments_;
  std::map<std::string, kiln_arg> with_length_;  // those that may have had a length, as they would then be
  std::vector<Ref<Counted>> descriptors_;
};

}  // namespace kiln::core
