#include "base/files.hpp"

#include <cstring>
#include <fstream>

#include "base/error.hpp"

namespace kiln::core {

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(file ? std::filesystem::file_size(path) : 0, '\0');
  if (!file.read(bytes.data(), std::ssize(bytes))) {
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
