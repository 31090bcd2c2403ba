#include "cuda/cubin.hpp"

#include <elf.h>

#include <cstring>
#include <map>
#include <stdexcept>

namespace kiln::core::cuda {
namespace {

constexpr unsigned char kIsKernel = 0x10;  // in a symbol's st_other

// The section .nv.info, and that of each kernel, is a run of these. One of the sized format is followed by `size`
// bytes.
struct Attribute {
  static constexpr std::uint8_t kSized = 4;
  static constexpr std::uint8_t kFrameSize = 0x11;
  static constexpr std::uint8_t kParameter = 0x17;
  static constexpr std::uint8_t kRegisters = 0x2f;
  static constexpr std::uint8_t kParameterOfMany = 0x45;  // where they take over 4 KiB together

  std::uint8_t format;
  std::uint8_t kind;
  std::uint16_t size;
};

struct SymbolValue {
  std::uint32_t symbol;
  std::uint32_t value;
};

template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) throw std::runtime_error("the cubin is cut short");
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::string string_at(std::string_view table, std::size_t offset) {
  return std::string(table.substr(offset, table.find('\0', offset) - offset));
}

std::map<std::string, Elf64_Shdr> sections_of(std::string_view elf, const Elf64_Ehdr& header) {
  const auto section = [&](std::size_t i) { return read_at<Elf64_Shdr>(elf, header.e_shoff + i * sizeof(Elf64_Shdr)); };
  const std::string_view names = elf.substr(section(header.e_shstrndx).sh_offset);
  std::map<std::string, Elf64_Shdr> sections;
  for (std::size_t i = 0; i < header.e_shnum; ++i) sections[string_at(names, section(i).sh_name)] = section(i);
  return sections;
}

// Calls `visit(kind, bytes)` for each sized attribute.
template <class Visit>
void for_attributes(std::string_view info, Visit visit) {
  for (std::size_t at = 0; at < info.size();) {
    const auto attribute = read_at<Attribute>(info, at);
    at += sizeof attribute;
    if (attribute.format != Attribute::kSized) continue;
    visit(attribute.kind, info.substr(at, attribute.size));
    at += attribute.size;
  }
}

// By the attribute's kind, and the index of the symbol that it describes.
std::map<std::pair<int, std::size_t>, std::uint32_t> attributes_of(std::string_view info) {
  std::map<std::pair<int, std::size_t>, std::uint32_t> values;
  for_attributes(info, [&](int kind, std::string_view bytes) {
    if (bytes.size() != sizeof(SymbolValue)) return;
    const auto [symbol, value] = read_at<SymbolValue>(bytes, 0);
    values[{kind, symbol}] = value;
  });
  return values;
}

std::size_t count_parameters(std::string_view kernel_info) {
  std::size_t count = 0;
  for_attributes(kernel_info, [&](int kind, std::string_view /*bytes*/) {
    count += kind == Attribute::kParameter || kind == Attribute::kParameterOfMany ? 1 : 0;
  });
  return count;
}

std::vector<std::size_t> parameter_sizes(std::string_view kernel_info) {
  struct Parameter {
    std::uint32_t index;
    std::uint16_t ordinal;
    std::uint16_t offset;
    std::uint32_t size_and_flags;  // The size is the top 14 bits, or for one of many the bottom 16.
  };
  std::vector<std::size_t> sizes(count_parameters(kernel_info));
  for_attributes(kernel_info, [&](int kind, std::string_view bytes) {
    if (kind != Attribute::kParameter && kind != Attribute::kParameterOfMany) return;
    const auto parameter = read_at<Parameter>(bytes, 0);
    sizes.at(parameter.ordinal) =
        kind == Attribute::kParameter ? parameter.size_and_flags >> 18 : parameter.size_and_flags & 0xffff;
  });
  return sizes;
}

}  // namespace

std::vector<KernelResources> kernels_of(std::string_view cubin) {
  if (!cubin.starts_with(ELFMAG)) return {};
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  if (header.e_machine != EM_CUDA) return {};

  auto sections = sections_of(cubin, header);
  const auto contents = [&](const std::string& name) {
    return cubin.substr(sections[name].sh_offset, sections[name].sh_size);
  };
  auto attributes = attributes_of(contents(".nv.info"));
  const std::string_view symbols = contents(".symtab");
  std::vector<KernelResources> kernels;
  for (std::size_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
    const auto symbol = read_at<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym));
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & kIsKernel) == 0) continue;
    const std::string name = string_at(contents(".strtab"), symbol.st_name);
    kernels.push_back({name, count_parameters(contents(".nv.info." + name)), attributes[{Attribute::kRegisters, i}],
                       sections[".nv.shared." + name].sh_size, attributes[{Attribute::kFrameSize, i}]});
    kernels.back().parameter_sizes = parameter_sizes(contents(".nv.info." + name));
  }
  return kernels;
}

}  // namespace kiln::core::cuda
