// The files that the CMake function kiln_embed() compiled into this library.
#pragma once

#include <span>
#include <string_view>

namespace kiln {

struct EmbeddedFile {
  const char* name;
  std::string_view text;
};

__attribute__((visibility("hidden"))) std::span<const EmbeddedFile> embedded_files();

}  // namespace kiln
