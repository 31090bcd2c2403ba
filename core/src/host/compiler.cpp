#include "host/compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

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
extern "C" __attribute__((visibility("default"), flatten)) void kiln_host_entry(void* const* arguments) {
  kiln::jit::enter(run, arguments);
}
)";

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = fs::temp_directory_path() / "kiln-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) fail(KILN_ERROR_SYSTEM, "cannot create {}: {}", name, std::strerror(errno));
    path = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

// Without the variables that would show the compiler headers that are in no key. It speaks English, since its words
// tell a link error from a compile error.
std::vector<char*> compiler_environment() {
  std::vector<char*> kept{const_cast<char*>("LANGUAGE=C")};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name != "CPATH" && name != "CPLUS_INCLUDE_PATH" && name != "LANGUAGE") kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

// Runs a program in `folder`, with no shell, and leaves its output in the file `log` there.
void run(std::vector<std::string> command, const fs::path& folder) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "log", O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), compiler_environment().data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(KILN_ERROR_TOOLCHAIN, "cannot run {}: {}", command[0], std::strerror(error));
  // A host that ignores SIGCHLD leaves no status to read, and then the output file tells.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) fs::remove(folder / "unit.so");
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
  run(command, folder.path);
  if (fs::exists(folder.path / "unit.so")) return read_file(folder.path / "unit.so");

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
