#include "host/compiler.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "base/build_id.hpp"
#include "base/cpu_level.hpp"
#include "base/temporary_folder.hpp"
#include "cache/header_names.hpp"
#include "host/headers.hpp"
#include "host/process.hpp"

namespace kiln::core::host {
namespace {

namespace fs = std::filesystem;

// Integers wrap and multiplies and adds stay apart, as on the GPU.
const std::vector<std::string> kOptions{"-std=c++20",
                                        "-O3",
                                        "-falign-loops=32",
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

// Where the level has fused multiply-adds, GCC would use them in spite of -ffp-contract=off. See kRefuseFusion.
std::vector<std::string> options_for(std::size_t level) {
  std::vector<std::string> options = kOptions;
  if (kCpuLevels.size() > 1)
    options.insert(options.end(), {fmt::format("-march={}", kCpuLevels.at(level)), "-mno-fma"});
  return options;
}

// In spite of -ffp-contract=off, GCC 12 fuses the multiplies and adds of a vectorised complex product. Its bits would
// then depend on the machine and on the item's place. With AVX-512, -mno-fma does not prevent that. So these macros
// make the assembler refuse the instructions in question, and the unit is then built for the level below.
constexpr std::string_view kFusionRefused = "kiln_fusion_refused";
constexpr const char* kRefuseFusion = R"kiln(
#if defined(__AVX512F__) && !defined(__clang__)
asm(R"(
.irp name, vfmaddsub, vfmsubadd
.irp form, 132ps, 213ps, 231ps, 132pd, 213pd, 231pd
.macro \name\form operands:vararg
.error "kiln_fusion_refused"
.endm
.endr
.endr
)");
#endif
)kiln";

constexpr const char* kEntry = R"(
#include "kiln/jit/host_entry.hpp"
#include "kiln/jit/host_service.hpp"
kiln::jit::HostService kiln::jit::kiln_host_service;
extern "C" __attribute__((visibility("default"), flatten)) bool kiln_host_entry(void* const* arguments,
                                                                               kiln::jit::Fault* fault) {
  return kiln::jit::enter(run, arguments, fault);
}
)";

// These would show the compiler headers that an operator's flags do not name, or make it write files elsewhere.
constexpr std::array<std::string_view, 4> kRemovedVariables{"CPATH", "CPLUS_INCLUDE_PATH", "DEPENDENCIES_OUTPUT",
                                                            "SUNPRO_DEPENDENCIES"};

// Variables whose names start like this choose the compiler's parts, or add to its options. Some installations need
// them, so they are passed on, and count as part of the toolchain.
constexpr std::array<std::string_view, 10> kToolchainVariables{
    "GCC_EXEC_PREFIX=",   "GCC_COMPARE_DEBUG=",    "COMPILER_PATH=",           "LIBRARY_PATH=", "LD_RUN_PATH=",
    "SOURCE_DATE_EPOCH=", "CCC_OVERRIDE_OPTIONS=", "CLANG_NO_DEFAULT_CONFIG=", "NIX_CFLAGS",    "NIX_LDFLAGS"};

// The compiler speaks English, since its words tell a link error from a compile error.
Environment compiler_environment() {
  Environment variables{{"LANGUAGE", "C"}};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name != text && std::ranges::count(kRemovedVariables, name) == 0) {
      variables.emplace(name, text.substr(name.size() + 1));
    }
  }
  return variables;
}

std::string toolchain_of(const Compiler& compiler, const cuda::Toolkit* toolkit, const Environment& environment) {
  if (compiler.id.empty() || (toolkit != nullptr && toolkit->id.empty())) return "";
  std::string toolchain = toolkit != nullptr ? compiler.id + ", " + toolkit->id : compiler.id;
  for (const auto& [name, value] : environment) {
    const std::string start = name + '=';
    if (std::ranges::any_of(kToolchainVariables, [&](std::string_view known) { return start.starts_with(known); })) {
      toolchain += fmt::format(", {} {}", name, hash_bytes(value).tag());
    }
  }
  return toolchain;
}

Compiled compile(const Compiler& compiler, const Unit& variant, const Unit& operands, const cuda::Toolkit* toolkit,
                 Environment environment) {
  if (compiler.id.empty()) {
    fail(KILN_ERROR_TOOLCHAIN, "the host target needs a C++20 compiler, and '{}' is not installed; see KILN_CXX",
         compiler.name);
  }
  if (toolkit != nullptr) toolkit->require();
  const TemporaryFolder folder;
  for (const auto files :
       {prelude(), std::span<const SourceView>(*variant.files), std::span<const SourceView>(*operands.files)}) {
    for (const SourceView& file : files) write_file(folder.path / file.name, file.text);
  }
  write_file(folder.path / "unit.cpp", operands.source + variant.source + kEntry + kRefuseFusion);
  environment["TMPDIR"] = folder.path;  // The compiler's own temporary files go when the folder does.
  std::size_t level = compiler.level;
  const auto run = [&](std::vector<std::string> command) {
    command.insert(command.begin(), compiler.path);
    std::ranges::copy(options_for(level), std::back_inserter(command));
    if (toolkit != nullptr) command.insert(command.end(), toolkit->include_flags.begin(), toolkit->include_flags.end());
    return run_program(command, environment, folder.path);
  };

  Inputs inputs(toolkit != nullptr ? toolkit->root : "");
  const fs::path output = folder.path / "unit.so";
  const auto build = [&] {
    return run({"-I.", "unit.cpp", "-o", "unit.so", "-MD", "-MF", "unit.d"}) && fs::exists(output);
  };
  bool built = build();
  if (!built && level > 0 && read_file(folder.path / "log").find(kFusionRefused) != std::string::npos) {
    --level;
    built = build();
  }
  if (built) {
    return {read_file(output), inputs.record_after([&] {
              run({"-E", "-v", "-x", "c++", "/dev/null", "-o", "empty.ii"});
              note_headers(inputs, folder.path, read_file(folder.path / "unit.d"), read_file(folder.path / "log"));
            })};
  }

  const std::string log = read_file(folder.path / "log");
  const bool linking = log.find("undefined reference") != std::string::npos;
  fail(linking ? KILN_ERROR_LINK : KILN_ERROR_COMPILE, "the code does not {} for the host ({}):\n{}",
       linking ? "link" : "compile", compiler.path.string(), log);
}

}  // namespace

Compiler::Compiler(const Settings& settings)
    : name(settings.host_compiler), level(std::min(settings.cpu_level, machine_cpu_level())) {
  const char* search = secure_getenv("PATH");
  std::vector<std::string> folders = split_list(search != nullptr ? search : "/usr/local/bin:/usr/bin");
  if (name.starts_with('/')) folders = {"/"};
  const auto found = std::ranges::find_if(folders, [&](const fs::path& folder) {
    return access((folder / name).c_str(), X_OK) == 0 && fs::is_regular_file(folder / name);
  });
  if (found == folders.end()) return;
  path = fs::absolute(*found) / name;
  id = fmt::format("{} {}", fs::canonical(path).filename().string(), build_id(path));
}

std::string target_name() {
  utsname system{};
  uname(&system);
  return fmt::format("host-{}", system.machine);
}

BuildRef build_library(Cache& cache, const Compiler& compiler, const Origin& origin, const Unit& variant,
                       const Unit& operands, const cuda::Toolkit* toolkit) {
  const Environment environment = compiler_environment();
  const Toolchain toolchain{toolchain_of(compiler, toolkit, environment), toolkit != nullptr ? toolkit->root : "",
                            names_installed_header(operands.source, *operands.files)};
  const auto get = [&](std::size_t level) {
    Key key{Key::Kind::program, origin.algorithm, target_name()};
    key.add("options", fmt::to_string(fmt::join(options_for(level), " ")));
    key.add("cpu level", std::string(kCpuLevels.at(level)));
    variant.add_to(key);
    operands.add_to(key);
    return cache.get(
        key, toolchain, [&] { return compile(compiler, variant, operands, toolkit, environment); }, origin.record);
  };
  try {
    return get(compiler.level);
  } catch (const Error&) {
    // With nothing to compile it, stored code for a lower level will do.
    for (std::size_t level = compiler.level; toolchain.id.empty() && level-- > 0;) {
      try {
        return get(level);
      } catch (const Error&) {  // The first error is the one to report.
      }
    }
    throw;
  }
}

}  // namespace kiln::core::host
