// What the cache's tests share: a cache of their own, and cheap builds for it.
#pragma once

#include <map>

#include "cache/cache.hpp"
#include "support/output.hpp"
#include "support/processes.hpp"
#include "support/test.hpp"

namespace test {

namespace core = kiln::core;
namespace fs = std::filesystem;
using namespace std::chrono_literals;

using Overrides = std::map<std::string, std::string>;

struct Ran {
  int status;
  std::string out;
  std::string err;
};

// Sets an environment variable while it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

// A folder with a cache and the probe plugin, which the environment's settings do not reach.
class Sandbox : public Folder {
 public:
  kiln::Settings settings(Overrides overrides = {}) const;
  kiln::Runtime runtime(const Overrides& overrides = {}) const { return kiln::Runtime(settings(overrides)); }
  // What a runtime has inside. Each one is as a new process would find it.
  std::unique_ptr<core::Cache> open(const Overrides& overrides = {}, const core::Patience& patience = {}) const;
  core::Store store() const { return core::Store(cache.open()); }

  // Runs the kiln command in this folder.
  Ran kiln(const std::vector<std::string>& arguments, const Overrides& overrides = {}) const;

  const core::CacheFolder cache{path / "cache"};
};

// A build that takes no compiler. Its bytes follow from its number, and some span several pages.
struct Fake {
  static constexpr const char* kToolchain = "fake 1.0";

  core::Key key() const;
  std::string bytes() const;
  core::Entry entry(const char* toolchain = kToolchain) const { return {key(), toolchain, bytes(), "", 1000}; }

  // Whether the cache had it. Throws if the bytes are wrong.
  bool hits(core::Cache& cache, const std::string& toolchain = kToolchain) const;

  int number;
  core::Key::Kind kind = core::Key::Kind::program;
};

// Runs the probe plugin on one number.
int apply(const kiln::Executor& on, const Operator& op, int x);
// Precompiles what apply() runs.
void precompile(const kiln::Runtime& runtime, int arch, const Operator& op);
// Kernel units, operand units and programs that the runtime has built.
using Builds = std::array<std::uint64_t, 3>;
Builds builds(const kiln::Runtime& runtime);

}  // namespace test
