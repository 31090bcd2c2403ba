#include "loader/loader.hpp"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "base/shared_library.hpp"
#include "base/sized.hpp"

// Boost.DLL's configuration is in shared_library.hpp, which must come first.
#include <boost/dll/runtime_symbol_info.hpp>

namespace kiln::core {
namespace {

namespace fs = std::filesystem;

// Resolved as the library loads, while a relative path to it still holds.
const fs::path kLibraryFolder = [] {
  std::error_code ignored;
  return fs::absolute(boost::dll::this_line_location(ignored), ignored).parent_path();
}();

std::vector<std::shared_ptr<const Algorithm>> open_plugin(const fs::path& file) {
  const auto library = std::make_shared<SharedLibrary>(load_library(file, KILN_ERROR_PLUGIN, "the plugin"));
  if (!library->has("kiln_plugin_entry")) {
    fail(KILN_ERROR_PLUGIN, "{} is not a Kiln plugin: it does not export kiln_plugin_entry", file.string());
  }
  try {
    const kiln_plugin plugin = read_sized(library->get<const kiln_plugin>("kiln_plugin_entry"), "kiln_plugin_entry");
    if (plugin.abi_major != KILN_ABI_MAJOR) {
      fail(KILN_ERROR_PLUGIN, "it was built for plugin ABI {}, and this Kiln has ABI {}", plugin.abi_major,
           KILN_ABI_MAJOR);
    }
    std::vector<std::shared_ptr<const Algorithm>> algorithms;
    for (const kiln_algorithm* declared : required(plugin.algorithms, plugin.algorithm_count, "algorithms")) {
      algorithms.push_back(std::make_shared<Algorithm>(required(declared, "an algorithm"),
                                                       &required(plugin.version, "version"), file, library));
    }
    return algorithms;
  } catch (const Error& error) {
    fail(KILN_ERROR_PLUGIN, "cannot use the plugin {}: {}", file.string(), error.what());
  }
}

}  // namespace

Loader::Loader(std::vector<fs::path> search_path) : search_path_(std::move(search_path)) {
  search_path_.push_back((kLibraryFolder / "kiln/plugins").lexically_normal());
}

const std::shared_ptr<const Algorithm>& Loader::find(std::string_view name) {
  {
    const std::shared_lock lock(mutex_);
    if (const auto known = algorithms_.find(name); known != algorithms_.end()) return known->second;
  }
  const std::scoped_lock lock(mutex_);

  // A file named after the algorithm spares loading the others.
  std::vector<fs::path> files = candidates();
  const auto named = [&](const fs::path& file) { return file.stem() == name; };
  std::ranges::stable_partition(files, named);
  std::string failures;
  for (const fs::path& file : files) {
    try {
      load_locked(file);
    } catch (const Error& error) {
      if (named(file)) throw;
      failures += fmt::format("\n{}", error.what());
    }
    if (const auto known = algorithms_.find(name); known != algorithms_.end()) return known->second;
  }
  const auto folders = search_path_ | std::views::transform([](const fs::path& path) { return path.string(); });
  fail(KILN_ERROR_NOT_FOUND, "no plugin in {} offers this algorithm; those found offer: {}{}", fmt::join(folders, ":"),
       fmt::join(std::views::keys(algorithms_), ", "), failures);
}

void Loader::load(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  load_locked(file);
}

void Loader::load_locked(const fs::path& file) {
  const fs::path path = fs::weakly_canonical(fs::absolute(file));
  if (std::ranges::any_of(algorithms_, [&](const auto& known) { return known.second->file == path; })) return;
  auto grown = algorithms_;
  for (const auto& algorithm : open_plugin(path)) {
    const auto [known, added] = grown.emplace(algorithm->name, algorithm);
    if (!added) {
      fail(KILN_ERROR_PLUGIN, "cannot use the plugin {}: the algorithm {} is already offered by {}", path.string(),
           algorithm->name, known->second->file.string());
    }
  }
  algorithms_.merge(grown);
}

std::vector<fs::path> Loader::candidates() const {
  std::vector<fs::path> files;
  std::error_code unreadable;
  for (const fs::path& entry : search_path_) {
    if (fs::is_regular_file(entry, unreadable)) files.push_back(entry);
    const auto first = std::ssize(files);
    for (const fs::path& file : fs::directory_iterator(entry, unreadable)) {
      if (file.extension() == ".so") files.push_back(file);
    }
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

}  // namespace kiln::core
