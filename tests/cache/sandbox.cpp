#include "sandbox.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"

namespace test {
namespace {

void redirect(int descriptor, const fs::path& file) {
  const int opened = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  dup2(opened, descriptor);
  close(opened);
}

}  // namespace

kiln::Settings Sandbox::settings(Overrides overrides) const {
  overrides.insert({{"KILN_CACHE_DIR", cache.path},
                    {"KILN_PLUGIN_PATH", PROBE_1},
                    {"KILN_CACHE_BUNDLES", ""},
                    {"KILN_CACHE_DISABLE", ""},
                    {"KILN_CACHE_MAX_SIZE", ""},
                    {"KILN_CACHE_SHARED", ""},
                    {"KILN_LOG", ""}});
  return {overrides.begin(), overrides.end()};
}

std::unique_ptr<core::Cache> Sandbox::open(const Overrides& overrides, const core::Patience& patience) const {
  const kiln::Settings all = settings(overrides);
  std::vector<kiln_setting> plain;
  for (const auto& [name, value] : all) plain.push_back({name.c_str(), value.c_str()});
  return std::make_unique<core::Cache>(core::Settings(plain), patience);
}

Ran Sandbox::kiln(const std::vector<std::string>& arguments, const Overrides& overrides) const {
  const Folder output;
  Child command([&] {
    for (const auto& [name, value] : settings(overrides)) setenv(name.c_str(), value.c_str(), 1);
    fs::current_path(path);
    redirect(STDOUT_FILENO, output.path / "out");
    redirect(STDERR_FILENO, output.path / "err");
    std::vector<const char*> words{KILN_COMMAND};
    for (const std::string& argument : arguments) words.push_back(argument.c_str());
    words.push_back(nullptr);
    return execv(words[0], const_cast<char**>(words.data()));
  });
  const int status = command.wait();
  return {status, core::read_file(output.path / "out"), core::read_file(output.path / "err")};
}

core::Key Fake::key() const {
  return {kind, number % 2 == 0 ? "even" : "odd", "sm_90", {{"number", std::to_string(number)}, {"source", "a\nb\n"}}};
}

std::string Fake::bytes() const {
  std::mt19937 engine(number);
  std::string text(100 + number * 2999 % 12000, '\0');
  for (char& byte : text) byte = static_cast<char>(engine());
  return text;
}

bool Fake::hits(core::Cache& cache, const std::string& toolchain) const {
  const std::string right = bytes();
  bool hit = true;
  if (cache.get(key(), toolchain, [&] { return hit = false, right; })->bytes != right) {
    throw std::runtime_error(fmt::format("the cache gave wrong bytes for build {}", number));
  }
  return hit;
}

int apply(const kiln::Executor& on, const Operator& op, int x) {
  const Buffer<int> item(on, std::vector{x});
  on.run("probe", item.data(), item.data(), 1, op);
  return item.read().front();
}

kiln::Executor for_arch(const kiln::Runtime& runtime, int arch) {
  return runtime.on({KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, arch});
}

void precompile(const kiln::Runtime& runtime, int arch, const Operator& op) {
  int* const items = nullptr;
  for_arch(runtime, arch).precompile("probe", items, items, 0, op);
}

Builds builds(const kiln::Runtime& runtime) {
  const kiln_counters counters = runtime.counters();
  return {counters.kernel_compiles, counters.operand_compiles, counters.links};
}

std::string errors_of(const std::function<void()>& action) {
  const Folder output;
  const auto restore = [](const int* saved) { dup2(*saved, STDERR_FILENO), close(*saved); };
  const int saved = dup(STDERR_FILENO);
  const std::unique_ptr<const int, decltype(restore)> restorer(&saved);
  redirect(STDERR_FILENO, output.path / "err");
  action();
  return core::read_file(output.path / "err");
}

std::size_t occurrences(std::string_view text, std::string_view word) {
  std::size_t count = 0;
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

Child::Child(const std::function<int()>& body) : id_(fork()) {
  if (id_ < 0) throw std::runtime_error("cannot fork");
  if (id_ != 0) return;
  alarm(300);  // A hang fails its test, and leaves no process behind.
  try {
    _exit(body());
  } catch (const std::exception& error) {
    fmt::print(stderr, "in a child process: {}\n", error.what());
  }
  _exit(99);
}

int Child::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void Child::kill() {
  if (id_ == 0) return;
  ::kill(id_, SIGKILL);
  wait();
}

Signal::Signal() : descriptor_(eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC)) {}
Signal::~Signal() { close(descriptor_); }

void Signal::post(int times) const { eventfd_write(descriptor_, times); }

void Signal::wait() const {
  eventfd_t one = 0;
  eventfd_read(descriptor_, &one);
}

}  // namespace test
