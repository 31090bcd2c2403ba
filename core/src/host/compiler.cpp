#include "host/compiler.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "base/build_id.hpp"
#include "host/process.hpp"

namespace kiln::core::host {
namespace {

namespace fs = std::filesystem;

// Integers wrap and multiplies and adds stay apart, as on the GPU.
const std::vector<std::string> kOptions{"-std=c++20",
                                        "-O3",
                                        "-shared",
                                        "-fPIC",
                                        "-fvisibility=hidden",
                                        "-fno-semantic-interposition",
                                        "-Wl,-Bsymbolic",
                                        "-fwrapv",
                                        "-fno-strict-aliasing",
                                        "-ffp-contract=off",
                                        "-fno-math-errno",
                                        "-Werror=return-type",
                                        "-Wno-narrowing",
                                        "-fdiagnostics-color=never",
                                        "-Wl,-z,defs",
                                        "-s",
                                        "-pipe"};

constexpr const char* kEntry = R"(
#include "kiln/jit/host_entry.hpp"
extern "C" __attribute__((visibility("default"), flatten)) bool kiln_host_entry(void* const* arguments,
                                                                               kiln::jit::Fault* fault) {
  return kiln::jit::enter(run, arguments, fault);
}
)";

// Without the variables that would show the compiler headers that are in no key. It speaks English, since its words
// tell a link error from a compile error.
std::vector<std::string> compiler_environment() {
  std::vector<std::string> kept{"LANGUAGE=C"};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name != "CPATH" && name != "CPLUS_INCLUDE_PATH" && name != "LANGUAGE") kept.emplace_back(text);
  }
  return kept;
}

std::string compile(const Compiler& compiler, const Unit& variant, const Unit& operands, const cuda::Toolkit* toolkit) {
  if (compiler.id.empty()) {
    fail(KILN_ERROR_TOOLCHAIN, "the host target needs a C++20 compiler, and '{}' is not installed; see KILN_CXX",
         compiler.name);
  }
  if (toolkit != nullptr) toolkit->require();
  const TemporaryFolder folder;
  for (const auto files : {prelude(), std::span(variant.files), std::span(operands.files)}) {
    for (const SourceFile& file : files) write_file(folder.path / file.name, file.text);
  }
  write_file(folder.path / "unit.cpp", operands.source + variant.source + kEntry);
  std::vector<std::string> command{compiler.path, "-I.", "unit.cpp", "-o", "unit.so"};
  command.insert(command.end(), kOptions.begin(), kOptions.end());
  if (toolkit != nullptr) command.insert(command.end(), toolkit->include_flags.begin(), toolkit->include_flags.end());
  const fs::path output = folder.path / "unit.so";
  if (run_program(command, compiler_environment(), folder.path) && fs::exists(output)) return read_file(output);

  const std::string log = read_file(folder.path / "log");
  const bool linking = log.find("undefined reference") != std::string::npos;
  fail(linking ? KILN_ERROR_LINK : KILN_ERROR_COMPILE, "the code does not {} for the host ({}):\n{}",
       linking ? "link" : "compile", compiler.path.string(), log);
}

}  // namespace

Compiler::Compiler(const Settings& settings) : name(settings.host_compiler) {
  const char* search = secure_getenv("PATH");
  std::vector<fs::path> folders = split_path(search != nullptr ? search : "/usr/local/bin:/usr/bin");
  if (name.find('/') != std::string::npos) folders = {fs::current_path()};
  const auto found = std::ranges::find_if(folders, [&](const fs::path& folder) {
    return access((folder / name).c_str(), X_OK) == 0 && fs::is_regular_file(folder / name);
  });
  if (found == folders.end()) return;
  path = *found / name;
  id = fmt::format("{} {}", fs::canonical(path).filename().string(), build_id(path));
}

BuildRef build_library(Cache& cache, const Compiler& compiler, const Origin& origin, const Unit& variant,
                       const Unit& operands, const cuda::Toolkit* toolkit) {
  utsname system{};
  uname(&system);
  Key key{Key::Kind::program, origin.algorithm, fmt::format("host-{}", system.machine)};
  key.add("options", fmt::to_string(fmt::join(kOptions, " ")));
  variant.add_to(key);
  operands.add_to(key);
  std::string toolchain = compiler.id;
  if (toolkit != nullptr && !toolchain.empty()) toolchain = toolkit->id.empty() ? "" : toolchain + ", " + toolkit->id;
  return cache.get(
      key, toolchain, [&] { return compile(compiler, variant, operands, toolkit); }, origin.record);
}

}  // namespace kiln::core::host
