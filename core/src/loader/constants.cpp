#include "loader/constants.hpp"

#include <link.h>

#include <algorithm>
#include <span>

namespace kiln::core {

Constants::Constants(const void* address) {
  struct Search {
    std::uintptr_t address;
    std::uintptr_t base = 0;
    std::span<const Elf64_Phdr> headers{};
  } search{reinterpret_cast<std::uintptr_t>(address)};

  const auto visit = [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
    Search& wanted = *static_cast<Search*>(data);
    const std::span headers(library->dlpi_phdr, library->dlpi_phnum);
    const bool found = std::ranges::any_of(headers, [&](const Elf64_Phdr& header) {
      return header.p_type == PT_LOAD &&
             Segment{library->dlpi_addr + header.p_vaddr, header.p_memsz}.has(wanted.address);
    });
    if (found) wanted = {wanted.address, library->dlpi_addr, headers};
    return found ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);

  for (const Elf64_Phdr& header : search.headers) {
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) != 0) continue;
    segments_.push_back({search.base + header.p_vaddr, header.p_memsz});
  }
}

bool Constants::hold(std::string_view text) const {
  const auto start = reinterpret_cast<std::uintptr_t>(text.data());
  return std::ranges::any_of(segments_,
                             [&](const Segment& one) { return one.has(start) && one.has(start + text.size()); });
}

}  // namespace kiln::core
