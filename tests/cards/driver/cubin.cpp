#include "cubin.hpp"

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

namespace stand_in {
namespace {

// Kinds of attribute, in the sections .nv.info and .nv.info.KERNEL.
constexpr int kMostThreads = 0x05;
constexpr int kParameter = 0x17;
constexpr int kRegisters = 0x2f;
constexpr int kLargeParameter = 0x45;

template <class T>
T read(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// An attribute is a format byte, a kind byte and 16 bits. In format 4, those give the size of the data that follows.
void for_attributes(std::string_view section, const std::function<void(int, const char*)>& visit) {
  for (const char* at = section.begin(); at < section.end(); at += 4) {
    if (at[0] != 4) continue;
    visit(at[1], at + 4);
    at += read<std::uint16_t>(at + 2);
  }
}

void read_attribute(Kernel& kernel, int kind, const char* data) {
  if (kind == kMostThreads) kernel.most_threads = read<int>(data);
  if (kind != kParameter && kind != kLargeParameter) return;
  const auto packed = read<std::uint32_t>(data + 8);
  kernel.parameter_sizes[read<std::uint16_t>(data + 4)] = kind == kParameter ? packed >> 18 : packed & 0xffff;
}

}  // namespace

Cubin::Cubin(const char* image) {
  const auto header = read<Elf64_Ehdr>(image);
  arch = static_cast<int>(header.e_flags >> 8 & 0xff);
  const auto section = [&](int i) { return read<Elf64_Shdr>(image + header.e_shoff + i * sizeof(Elf64_Shdr)); };
  std::map<std::string, Elf64_Shdr> sections;
  for (int i = 0; i < header.e_shnum; ++i)
    sections[image + section(header.e_shstrndx).sh_offset + section(i).sh_name] = section(i);
  const auto contents = [&](const std::string& name) {
    return std::string_view(image + sections[name].sh_offset, sections[name].sh_size);
  };

  std::vector<std::string> symbols;
  for (std::size_t at = 0; at < contents(".symtab").size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = read<Elf64_Sym>(contents(".symtab").data() + at);
    const std::string name = symbols.emplace_back(contents(".strtab").data() + symbol.st_name);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    if (symbol.st_shndx == SHN_UNDEF) imports.insert(name);
    constexpr int kEntryPoint = 0x10;
    if ((symbol.st_other & kEntryPoint) == 0) continue;

    Kernel& kernel = kernels[name];
    kernel.name = name;
    kernel.arch = arch;
    // From sm_90, a kernel's section includes the 1 KiB that the system reserves.
    const auto shared = static_cast<int>(sections[".nv.shared." + name].sh_size);
    kernel.static_shared = arch >= 90 && shared >= 1024 ? shared - 1024 : shared;
    kernel.most_dynamic_shared = (48 << 10) - kernel.static_shared;
    for_attributes(contents(".nv.info." + name),
                   [&](int kind, const char* data) { read_attribute(kernel, kind, data); });
  }
  for_attributes(contents(".nv.info"), [&](int kind, const char* data) {
    if (kind != kRegisters) return;
    const auto found = kernels.find(symbols.at(read<std::uint32_t>(data)));
    if (found != kernels.end()) found->second.registers = read<int>(data + 4);
  });
}

}  // namespace stand_in
