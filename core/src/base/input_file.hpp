#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>

namespace kiln::core {

// A file that is open for reading. Unlike a stream it needs no locale and no buffer, which slow a process's start.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() {
    if (is_open()) close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }

  // Returns how many bytes it read, which is fewer than `size` at the file's end or after an error.
  std::size_t read(std::uint64_t offset, void* to, std::size_t size) const {
    std::size_t done = 0;
    while (is_open() && done < size) {
      const ssize_t got =
          pread(descriptor_, static_cast<char*>(to) + done, size - done, static_cast<off_t>(offset + done));
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) break;
      done += got;
    }
    return done;
  }

 private:
  int descriptor_;
};

}  // namespace kiln::core
