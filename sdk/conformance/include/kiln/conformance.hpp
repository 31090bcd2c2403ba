// Tests any plugin from its parameter table alone. `kiln plugins check` prints these results, and
// kiln/conformance/catch.hpp asserts them. Link kiln::conformance.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace kiln::conformance {

enum class Outcome { passed, failed, skipped };

struct Result {
  std::string algorithm;  // empty for a check of the whole file
  std::string check;
  Outcome outcome;
  std::string detail;      // what went wrong, why it was skipped, or what was tried
  bool needs_gpu = false;  // it was skipped because there is no CUDA driver or no GPU
};

struct Options {
  std::vector<int> architectures{75, 80, 90, 100, 120};
  std::string item_type = "int32";                // where the table leaves the type open
  std::function<void(const Result&)> progress{};  // called as each check ends
  std::chrono::seconds time_limit{120};           // for each call of the plugin that runs in a process of its own
};

// Whatever goes wrong with the plugin is a result, and no exception. Its code first runs in forked processes, so that a
// crash or a hang there fails one check. No other thread may be compiling meanwhile. Checks on the GPU run in this
// process.
std::vector<Result> check_plugin(const std::string& file, const Options& options = {});

// The run as a whole, as a check named "overall". It has failed if any check did. Otherwise it is skipped if any check
// lacked a GPU, because such a run has not shown that the kernels are right.
Result summarize(const std::vector<Result>& results);

}  // namespace kiln::conformance
