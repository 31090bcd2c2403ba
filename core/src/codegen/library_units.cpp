#include "codegen/library_units.hpp"

#include <algorithm>

#include "cache/header_names.hpp"

namespace kiln::core {
namespace {

namespace fs = std::filesystem;

const SourceView* find_file(std::span<const SourceView> files, const std::string& name) {
  const auto found = std::ranges::find(files, name, &SourceView::name);
  return found != files.end() ? &*found : nullptr;
}

// Those of the files that the source includes, at any depth.
std::vector<const SourceView*> included_files(std::span<const SourceView> files, std::string_view source) {
  std::vector<const SourceView*> reached;
  const auto reach = [&](const std::string& name) {
    const SourceView* const file = find_file(files, name);
    if (file != nullptr && std::ranges::count(reached, file) == 0) reached.push_back(file);
    return file != nullptr;
  };
  for (const HeaderName& header : header_names(source)) reach(header.name);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const HeaderName& header : header_names(reached[i]->text)) {
      if (!reach(header.name)) reach((fs::path(reached[i]->name).parent_path() / header.name).lexically_normal());
    }
  }
  return reached;
}

}  // namespace

std::vector<Unit> library_units(const Unit& kernel) {
  constexpr std::string_view kHeaderSuffix = ".cuh";
  std::vector<Unit> units;
  for (const SourceView* header : included_files(*kernel.files, kernel.source)) {
    if (!header->name.ends_with(kHeaderSuffix)) continue;
    const std::string name = header->name.substr(0, header->name.size() - kHeaderSuffix.size()) + ".lib.cu";
    if (find_file(*kernel.files, name) == nullptr) continue;
    Unit& unit = units.emplace_back();
    unit.label = kLibraryLabel;
    unit.source = fmt::format("#include \"{}\"\n", name);
    // It gets no other file, so that all the plugins that embed it share one build.
    for (const SourceView* file : included_files(*kernel.files, unit.source)) unit.files->push_back(*file);
  }
  return units;
}

}  // namespace kiln::core
