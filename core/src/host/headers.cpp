#include "host/headers.hpp"

#include <sstream>
#include <vector>

#include "base/files.hpp"
#include "cache/header_names.hpp"

namespace kiln::core::host {
namespace {

namespace fs = std::filesystem;

// The words after the colon, with make's escapes undone.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> words(1);
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      words.back() += rule[++at];
    } else if (pair == "\\\n" || rule[at] == ' ' || rule[at] == '\n') {
      words.emplace_back();
    } else {
      words.back() += rule[at];
    }
  }
  std::erase(words, "");
  return words;
}

struct Installation {
  std::vector<fs::path> programs;  // such as cc1plus, which does the work for the command that was named
  std::vector<fs::path> folders;   // the search path, including the folders of it that do not exist yet
};

// GCC and Clang both indent their commands and the folders of their search path by one space.
Installation read_installation(const std::string& verbose) {
  constexpr std::string_view kMissing = "ignoring nonexistent directory \"";
  Installation found;
  bool in_search_path = false;
  std::istringstream lines(verbose);
  for (std::string line; std::getline(lines, line);) {
    in_search_path |= line.ends_with("search starts here:");
    if (line == "End of search list.") break;
    if (line.starts_with(kMissing)) {
      found.folders.emplace_back(line.substr(kMissing.size(), line.size() - kMissing.size() - 1));
    } else if (line.starts_with(" /") && in_search_path) {
      found.folders.emplace_back(line.substr(1));
    } else if (line.starts_with(" /")) {
      found.programs.emplace_back(line.substr(1, line.find(" -") - 1));
    } else if (line.starts_with(" \"/")) {
      found.programs.emplace_back(line.substr(2, line.find('"', 2) - 2));
    }
  }
  std::erase_if(found.folders, [](const fs::path& folder) { return folder.is_relative(); });
  return found;
}

}  // namespace

void note_headers(Inputs& inputs, const fs::path& folder, std::string_view rule, const std::string& verbose) {
  const Installation installation = read_installation(verbose);
  for (const fs::path& program : installation.programs) {
    if (inputs.sought(program)) inputs.read(program);
  }
  // The rule lists what was found. A header that appears later under any name that was tried could change the result.
  std::set<std::string> names;
  for (const fs::path file : prerequisites(rule)) {
    const bool ours = file.is_relative();  // Kiln wrote it into the folder, and it is in the key.
    if (!ours) inputs.read(file);
    for (HeaderName& header : header_names(read_file(folder / file))) {
      if (header.quoted && !ours) inputs.sought(file.parent_path() / header.name);
      names.insert(std::move(header.name));
    }
  }
  for (const fs::path& searched : installation.folders) {
    for (const std::string& name : names) inputs.sought(searched / name);
  }
}

}  // namespace kiln::core::host
