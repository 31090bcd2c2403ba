// A store holds code that this process will run, so who else can write it matters.
#pragma once

#include <filesystem>

namespace kiln::core {

// Throws, saying how to mend it, unless `path` is of that type and only this user and root can write it. If `shared`,
// so may its owner and its group.
void check_trusted(const std::filesystem::path& path, std::filesystem::file_type type, bool shared);

// Gives a new file or folder the permissions that pass that check, and shuts everyone else out.
void restrict_access(const std::filesystem::path& path, bool shared);

}  // namespace kiln::core
