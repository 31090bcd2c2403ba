#include "base/build_id.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/numbers.hpp"

namespace kiln::core {
namespace {

template <class T>
T read_at(std::ifstream& file, std::uint64_t offset) {
  T value{};
  file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace

std::string build_id(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  const int segments = std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 ? header.e_phnum : 0;
  for (int i = 0; i < segments; ++i) {
    const auto segment = read_at<Elf64_Phdr>(file, header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type != PT_NOTE) continue;
    for (std::uint64_t at = segment.p_offset; file && at < segment.p_offset + segment.p_filesz;) {
      const auto note = read_at<Elf64_Nhdr>(file, at);
      at += sizeof note + round_up(note.n_namesz, 4);
      if (note.n_type == NT_GNU_BUILD_ID)
        return fmt::format("{:016x}", __builtin_bswap64(read_at<std::uint64_t>(file, at)));
      at += round_up(note.n_descsz, 4);
    }
  }
  return hash_bytes(read_file(path)).tag();
}

}  // namespace kiln::core
