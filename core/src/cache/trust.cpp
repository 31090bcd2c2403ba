#include "cache/trust.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/error.hpp"

namespace kiln::core {
namespace {

namespace fs = std::filesystem;

// Many systems give each user a group of the same name, and a umask that lets it write.
bool is_personal_group(gid_t id) {
  std::array<char, 4096> user_text{};
  std::array<char, 4096> group_text{};
  passwd user{};
  group named{};
  passwd* user_found = nullptr;
  group* group_found = nullptr;
  getpwuid_r(geteuid(), &user, user_text.data(), user_text.size(), &user_found);
  getgrgid_r(id, &named, group_text.data(), group_text.size(), &group_found);
  return user_found != nullptr && group_found != nullptr && user.pw_gid == id && named.gr_mem[0] == nullptr &&
         std::strcmp(user.pw_name, named.gr_name) == 0;
}

}  // namespace

void check_trusted(const fs::path& path, fs::file_type type, bool shared) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) fail(KILN_ERROR_SYSTEM, "{}: {}", path.string(), std::strerror(errno));
  const bool folder = type == fs::file_type::directory;
  if (!(folder ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode))) {
    fail(KILN_ERROR_SYSTEM, "{} is not a {}", path.string(), folder ? "folder" : "plain file");
  }
  const auto refuse = [&](const char* who, const char* remedy) {
    fail(KILN_ERROR_SYSTEM, "{} is not trusted, because {} can write it: {}", path.string(), who, remedy);
  };
  if ((status.st_mode & S_IWOTH) != 0) refuse("every user", "choose another, or check it and run chmod o-w");
  if (shared) return;
  if (status.st_uid != geteuid() && status.st_uid != 0) {
    refuse("the user who owns it", "choose another, or set KILN_CACHE_SHARED=1 to trust them");
  }
  if ((status.st_mode & S_IWGRP) != 0 && !is_personal_group(status.st_gid)) {
    refuse("its group", "run chmod g-w, or set KILN_CACHE_SHARED=1 to trust them");
  }
}

void restrict_access(const fs::path& path, bool shared) {
  using enum fs::perms;
  fs::perms wanted = shared ? owner_all | group_all : owner_all;
  if (!fs::is_directory(path)) {
    wanted &= ~(owner_exec | group_exec);
  } else if (shared) {
    wanted |= set_gid;
  }
  std::error_code unsupported;  // check_trusted() has the last word.
  fs::permissions(path, wanted, unsupported);
}

}  // namespace kiln::core
