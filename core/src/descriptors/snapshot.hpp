// The user's code and all the headers that it includes, read once and rewritten to stand in a namespace of its own.
#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kiln::core {

struct Snapshot {
  // Includes of the user's headers name entries of `headers`. Others are wrapped in KILN_LEAVE and KILN_ENTER, which
  // the code generator defines to close and reopen the namespace. #line directives keep the user's own line numbers.
  std::string text;
  std::vector<SourceFile> headers;

  std::set<std::string> macros;      // all that it may define
  std::set<std::string> type_names;  // Kiln's scalar and vector types that it mentions
  bool needs_toolkit = false;        // it includes a header of the CUDA toolkit
};

// `label` is the file name that the compiler's messages show. Throws if `must_mention` is not empty and cannot be
// defined by the code.
Snapshot take_snapshot(std::string_view source, const std::string& label,
                       std::span<const std::filesystem::path> include_folders, std::string_view must_mention);

}  // namespace kiln::core
