#include "loader/search_path.hpp"

#include <algorithm>
#include <ranges>

#include "base/files.hpp"
#include "base/shared_library.hpp"

// Boost.DLL's configuration is in shared_library.hpp, which must come first.
#include <boost/dll/runtime_symbol_info.hpp>

namespace kiln::core {
namespace {

namespace fs = std::filesystem;

// Resolved as the library loads, while a relative path to it still holds. Empty if that fails.
const fs::path kLibrary = [] {
  std::error_code ignored;
  return fs::canonical(boost::dll::this_line_location(ignored), ignored);
}();

}  // namespace

SearchPath::SearchPath(std::vector<fs::path> entries) : entries_(std::move(entries)) {
  if (!kLibrary.empty()) entries_.push_back(kLibrary.parent_path() / "kiln/plugins");
}

void SearchPath::push_front(const fs::path& entry) { entries_.insert(entries_.begin(), real_path(entry)); }

std::vector<fs::path> SearchPath::files() const {
  std::vector<fs::path> files;
  std::error_code unreadable;
  for (const fs::path& entry : entries_) {
    if (fs::is_regular_file(entry, unreadable)) files.push_back(entry);
    const auto first = std::ssize(files);
    for (const fs::path& file : fs::directory_iterator(entry, unreadable)) {
      if (file.extension() == ".so") files.push_back(file);
    }
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

std::optional<fs::path> SearchPath::file_named(std::string_view name) const {
  if (name.empty() || name.find('/') != std::string_view::npos) return std::nullopt;
  std::error_code unreadable;
  for (const fs::path& entry : entries_) {
    if (entry.stem().native() == name && fs::is_regular_file(entry, unreadable)) return entry;
    fs::path file = entry / (std::string(name) + ".so");
    if (!entry.empty() && fs::exists(fs::symlink_status(file, unreadable))) return file;
  }
  return std::nullopt;
}

std::string SearchPath::text() const {
  return fmt::to_string(fmt::join(entries_ | std::views::transform(&fs::path::native), ":"));
}

fs::path real_path(const fs::path& path) {
  if (path.empty()) fail(KILN_ERROR_ARGUMENT, "the plugin's path is empty");
  const fs::path absolute = user_path(path.native());
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  return error ? absolute : resolved;
}

}  // namespace kiln::core
