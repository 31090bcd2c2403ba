#include "sandbox.hpp"

#include <unistd.h>

#include "base/files.hpp"

namespace test {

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
  if (cache.get(key(), {toolchain}, [&] { return hit = false, core::Compiled{right}; })->bytes != right) {
    throw std::runtime_error(fmt::format("the cache gave wrong bytes for build {}", number));
  }
  return hit;
}

int apply(const kiln::Executor& on, const Operator& op, int x) {
  const Buffer<int> item(on, std::vector{x});
  on.run("probe", item.data(), item.data(), 1, op);
  return item.read().front();
}

void precompile(const kiln::Runtime& runtime, int arch, const Operator& op) {
  int* const items = nullptr;
  for_arch(runtime, arch).precompile("probe", items, items, 0, op);
}

Builds builds(const kiln::Runtime& runtime) {
  const kiln_counters counters = runtime.counters();
  return {counters.kernel_compiles, counters.operand_compiles, counters.links};
}

}  // namespace test
