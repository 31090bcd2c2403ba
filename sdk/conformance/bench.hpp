#pragma once

#include <chrono>

#include "checks.hpp"

namespace kiln::conformance {

// A runtime that has loaded the plugin, and the targets on which it can run. Those that it lacks throw Skip.
class Bench {
 public:
  // `limit` is for each piece of work that is isolated.
  Bench(const std::string& file, std::chrono::seconds limit);

  Executor gpu() const;
  // Compiles the host variant, and neither loads nor runs it.
  Executor host(const Form& form) const;
  void compile(const Form& form, int arch) const;

  // Lets the plugin refuse the form. Its `check` runs only in a plan, so with neither target only `describe` is asked.
  void attempt(const Form& form, int arch) const;

  // Has the plugin launch the form at several sizes, in isolation and with no GPU behind it.
  void rehearse(const Form& form, int arch, bool counts_on_device) const;

  // It searches KILN_PLUGIN_PATH, where the plugin's children may be. The plugin itself is loaded first.
  const Runtime runtime;

 private:
  std::chrono::seconds limit_;
};

}  // namespace kiln::conformance
