// Boost.DLL's library_info reads the full symbol table, which has local symbols too and which stripping removes.
#include <elf.h>

#include <fstream>

#include "checks.hpp"

namespace kiln::conformance {
namespace {

template <class T>
std::vector<T> read_array(std::ifstream& file, std::uint64_t offset, std::uint64_t bytes) {
  std::vector<T> items(bytes / sizeof(T));
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(T)));
  if (!file) throw std::runtime_error("its symbol table cannot be read");
  return items;
}

std::vector<std::string> exported_symbols(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const Elf64_Ehdr header = read_array<Elf64_Ehdr>(file, 0, sizeof header).front();
  const auto sections = read_array<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  std::vector<std::string> exported;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM) continue;
    const Elf64_Shdr& strings = sections.at(section.sh_link);
    const auto names = read_array<char>(file, strings.sh_offset, strings.sh_size);
    for (const Elf64_Sym& symbol : read_array<Elf64_Sym>(file, section.sh_offset, section.sh_size)) {
      const bool defined = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS;
      if (defined && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL) exported.emplace_back(&names.at(symbol.st_name));
    }
  }
  return exported;
}

}  // namespace

void check_exports(const std::string& file) {
  std::vector<std::string> extra = exported_symbols(file);
  if (std::erase(extra, "kiln_plugin_entry") == 0) throw std::runtime_error("kiln_plugin_entry is not in its table");
  if (extra.empty()) return;
  const std::string more = extra.size() > 1 ? " and " + std::to_string(extra.size() - 1) + " more" : "";
  throw std::runtime_error("it exports " + extra.front() + more +
                           " besides its entry; link it as kiln_add_plugin() does");
}

}  // namespace kiln::conformance
