// What the cache's tests share: a cache of their own, cheap builds for it, and other processes.
#pragma once

#include <map>

#include "cache/cache.hpp"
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
kiln::Executor for_arch(const kiln::Runtime& runtime, int arch);
// Kernel units, operand units and programs that the runtime has built.
using Builds = std::array<std::uint64_t, 3>;
Builds builds(const kiln::Runtime& runtime);

// What `action` writes to standard error.
std::string errors_of(const std::function<void()>& action);
std::size_t occurrences(std::string_view text, std::string_view word);
inline bool mentions(std::string_view text, std::string_view word) { return occurrences(text, word) > 0; }

// A forked process, which exits with what `body` returns, or with 99 if that throws. It is killed with this object.
class Child {
 public:
  explicit Child(const std::function<int()>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  // The exit status, or minus the signal.
  int wait();
  void kill();

 private:
  pid_t id_;
};

// A semaphore that forked processes share.
class Signal {
 public:
  Signal();
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal();

  void post(int times = 1) const;
  void wait() const;

 private:
  int descriptor_;
};

}  // namespace test
