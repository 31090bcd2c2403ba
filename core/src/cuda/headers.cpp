#include "cuda/headers.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "cache/header_names.hpp"

namespace kiln::core::cuda {
namespace {

namespace fs = std::filesystem;

class Search {
 public:
  Search(Inputs& inputs, const Unit& unit) : inputs_(inputs) {
    for (const auto files : {prelude(), std::span<const SourceView>(*unit.files)}) {
      for (const SourceView& file : files) in_memory_.emplace(file.name, file.text);
    }
    pending_ = header_names(unit.source);
    if (std::ranges::count(unit.flags, kLeanFlag) > 0) in_memory_["kiln/jit/std_from_libcudacxx.hpp"] = {};
  }

  // A flag's value may be joined to it or be the next word. Whatever is not a folder may be a header to include first.
  void add_flag(std::string_view word) {
    if (word.starts_with("-I")) word.remove_prefix(2);
    word.remove_prefix(word.starts_with('-') || word.starts_with('=') ? word.find('=') + 1 : 0);
    if (word.empty() || word.starts_with('-')) return;
    std::error_code unreadable;
    if (word.starts_with('/') || fs::is_directory(word, unreadable)) folders_.push_back(fs::absolute(word));
    if (!fs::is_directory(word, unreadable)) pending_.push_back({std::string(word), false});
  }

  void run() {
    while (!pending_.empty()) {
      const std::string name = std::move(pending_.back().name);
      pending_.pop_back();
      if (!names_.insert(name).second) continue;
      if (const auto found = in_memory_.find(name); found != in_memory_.end()) {
        scan(found->second, fs::path(name).parent_path());
      } else {
        for (const fs::path& folder : folders_) visit((folder / name).lexically_normal());
      }
    }
  }

 private:
  void visit(const fs::path& file) {
    if (!files_.insert(file).second || !inputs_.sought(file)) return;
    inputs_.read(file);
    scan(read_file(file), file.parent_path());
  }

  void scan(std::string_view text, const fs::path& folder) {
    for (HeaderName& header : header_names(text)) {
      if (header.quoted) pending_.push_back({(folder / header.name).lexically_normal(), false});
      pending_.push_back(std::move(header));
    }
  }

  Inputs& inputs_;
  std::map<std::string, std::string_view> in_memory_;
  std::vector<fs::path> folders_;
  std::vector<HeaderName> pending_;
  std::set<std::string> names_;
  std::set<std::string> files_;
};

}  // namespace

std::string appended_flags() {
  const char* flags = std::getenv("NVRTC_APPEND_FLAGS");
  return flags != nullptr ? flags : "";
}

void note_headers(Inputs& inputs, const Toolkit& toolkit, const Unit& unit) {
  Search search(inputs, unit);
  for (const std::string& flag : toolkit.include_flags) search.add_flag(flag);
  std::istringstream words(appended_flags());
  for (std::string word; words >> word;) search.add_flag(word);
  search.run();
}

}  // namespace kiln::core::cuda
