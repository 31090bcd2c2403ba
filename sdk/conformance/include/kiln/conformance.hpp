// Tests any plugin from its parameter table alone. `kiln plugins check` prints these results, and
// kiln/conformance/catch.hpp asserts them. Link kiln::conformance.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kiln::conformance {

enum class Outcome { passed, failed, skipped };

struct Result {
  std::string algorithm;  // empty for a check of the whole file
  std::string check;
  Outcome outcome;
  std::string detail;  // what went wrong, why it was skipped, or what was tried
};

struct Options {
  std::vector<int> architectures{75, 80, 90, 100, 120};
  std::string item_type = "int32";                // where the table leaves the type open
  std::function<void(const Result&)> progress{};  // called as each check ends
};

// The plugin's code runs in this process. Whatever goes wrong with it is a result, and no exception.
std::vector<Result> check_plugin(const std::string& file, const Options& options = {});

}  // namespace kiln::conformance
