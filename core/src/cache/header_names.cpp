#include "cache/header_names.hpp"

#include <algorithm>
#include <array>

namespace kiln::core {
namespace {

constexpr std::array<std::string_view, 5> kDirectives{"include", "import", "if", "elif", "define"};

// Removes the first line from `source`, with any lines that backslashes join to it.
std::string_view take_line(std::string_view& source) {
  std::size_t end = source.find('\n');
  while (end != std::string_view::npos &&
         (source.substr(0, end).ends_with('\\') || source.substr(0, end).ends_with("\\\r"))) {
    end = source.find('\n', end + 1);
  }
  const std::string_view line = source.substr(0, end);
  source.remove_prefix(std::min(line.size() + 1, source.size()));
  return line;
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

// Outside an #include, angle brackets may be a comparison or a template's arguments, and quotes any string.
bool could_be_header(std::string_view directive, std::string_view name, bool quoted) {
  if (directive.starts_with("include") || directive.starts_with("import")) return true;
  if (name.find_first_of("<(),:;&|=%\\") != std::string_view::npos) return false;
  return !quoted || name.find('.') != std::string_view::npos ||
         directive.find("__has_include") != std::string_view::npos;
}

}  // namespace

std::vector<HeaderName> header_names(std::string_view source) {
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  std::vector<HeaderName> names;
  while (!source.empty()) {
    std::string_view line = without_indent(take_line(source));
    if (!line.starts_with('#')) continue;
    line = without_indent(line.substr(1));
    if (std::ranges::none_of(kDirectives, [&](std::string_view word) { return line.starts_with(word); })) continue;

    for (std::size_t at = 0; (at = line.find_first_of("<\"", at)) != std::string_view::npos; ++at) {
      const bool quoted = line[at] == '"';
      const std::size_t end = line.find(quoted ? '"' : '>', at + 1);
      if (end == std::string_view::npos) continue;
      const std::string_view name = line.substr(at + 1, end - at - 1);
      if (!name.empty() && could_be_header(line, name, quoted)) names.push_back({std::string(name), quoted});
      if (quoted) at = end;
    }
  }
  return names;
}

bool names_installed_header(std::string_view source, std::span<const SourceView> files) {
  const auto names_one = [](std::string_view text) {
    return !std::ranges::all_of(header_names(text), &HeaderName::quoted);
  };
  return names_one(source) || std::ranges::any_of(files, names_one, &SourceView::text);
}

}  // namespace kiln::core
