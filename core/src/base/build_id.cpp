#include "base/build_id.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/input_file.hpp"
#include "base/numbers.hpp"

namespace kiln::core {
namespace {

// Linkers put the headers and the notes at the start of a file, so one read usually brings in all that is needed.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path)
      : file_(path), start_size_(file_.read(0, start_.data(), start_.size())) {}

  // Zeros, where the file ends before it.
  template <class T>
  T at(std::uint64_t offset) {
    T value{};
    if (offset < start_size_ && sizeof value <= start_size_ - offset) {
      std::memcpy(&value, &start_[offset], sizeof value);
    } else {
      failed_ |= file_.read(offset, &value, sizeof value) != sizeof value;
    }
    return value;
  }

  bool failed() const { return failed_; }

 private:
  InputFile file_;
  std::array<char, 4096> start_{};
  std::uint64_t start_size_;
  bool failed_ = false;
};

}  // namespace

std::string build_id(const std::filesystem::path& path) {
  Reader file(path);
  const auto header = file.at<Elf64_Ehdr>(0);
  const int segments = std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 ? header.e_phnum : 0;
  for (int i = 0; i < segments; ++i) {
    const auto segment = file.at<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type != PT_NOTE) continue;
    for (std::uint64_t at = segment.p_offset; !file.failed() && at < segment.p_offset + segment.p_filesz;) {
      const auto note = file.at<Elf64_Nhdr>(at);
      at += sizeof note + round_up(note.n_namesz, 4);
      if (note.n_type == NT_GNU_BUILD_ID) return fmt::format("{:016x}", __builtin_bswap64(file.at<std::uint64_t>(at)));
      at += round_up(note.n_descsz, 4);
    }
  }
  return hash_bytes(read_file(path)).tag();
}

}  // namespace kiln::core
