#include "base/files.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "base/input_file.hpp"

namespace kiln::core {
namespace {

// The current user's, if `user` is empty.
std::string home_of(const std::string& user) {
  if (const char* home = secure_getenv("HOME"); user.empty() && home != nullptr && *home != '\0') return home;
  std::array<char, 4096> text{};
  passwd entry{};
  passwd* found = nullptr;
  user.empty() ? getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found)
               : getpwnam_r(user.c_str(), &entry, text.data(), text.size(), &found);
  if (found == nullptr) {
    fail(KILN_ERROR_ARGUMENT, "'~{0}' is no home folder, because {1}; write ./~{0} for a file of that name", user,
         user.empty() ? "HOME is not set" : "there is no such user");
  }
  return entry.pw_dir;
}

}  // namespace

std::filesystem::path user_path(std::string_view typed) {
  if (typed.empty()) fail(KILN_ERROR_ARGUMENT, "the path is empty");
  if (!typed.starts_with('~')) return std::filesystem::absolute(typed);
  const std::size_t slash = std::min(typed.find('/'), typed.size());
  return std::filesystem::absolute(home_of(std::string(typed.substr(1, slash - 1))).append(typed.substr(slash)));
}

std::string read_file(const std::filesystem::path& path) {
  const InputFile file(path);
  std::string bytes(file.is_open() ? std::filesystem::file_size(path) : 0, '\0');
  if (!file.is_open() || file.read(0, bytes.data(), bytes.size()) != bytes.size()) {
    fail(KILN_ERROR_SYSTEM, "cannot read {}: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  if (!std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes)).flush()) {
    fail(KILN_ERROR_SYSTEM, "cannot write {}: {}", path.string(), std::strerror(errno));
  }
}

}  // namespace kiln::core
