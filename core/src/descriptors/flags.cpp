#include "descriptors/flags.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/files.hpp"
#include "descriptors/tokens.hpp"

namespace kiln::core {

Flags::Flags(std::span<const char* const> given) {
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::string_view flag = &required(given[i], "a flag");
    // The value of `-Xvalue`, `-X value`, `--long=value` or `--long value`.
    const auto value_of = [&](std::initializer_list<std::string_view> names) -> std::optional<std::string> {
      const auto* name = std::ranges::find_if(names, [&](std::string_view n) { return flag.starts_with(n); });
      if (name == names.end()) return std::nullopt;
      std::string_view value = flag.substr(name->size());
      value.remove_prefix(std::min(value.find_first_not_of("= "), value.size()));
      if (!value.empty()) return std::string(value);
      if (++i == given.size()) fail(KILN_ERROR_ARGUMENT, "the flag {} needs a value", flag);
      return &required(given[i], "a flag");
    };
    const auto macro = [&](const std::string& text) {
      const std::string name = text.substr(0, text.find_first_of("=("));
      if (!Token{name, false}.is_identifier() || text.find_first_of("\r\n") != std::string::npos ||
          text.ends_with('\\')) {
        fail(KILN_ERROR_ARGUMENT, "the flag {} does not define a macro on one line", flag);
      }
      macros.insert(name);
      definitions += fmt::format("#undef {}\n", name);
    };

    if (const auto folder = value_of({"-I", "--include-path", "-isystem"})) {
      include_folders.push_back(user_path(*folder));
    } else if (const auto definition = value_of({"-D", "--define-macro"})) {
      macro(*definition);
      const std::size_t equals = definition->find('=');
      definitions += fmt::format("#define {} {}\n", definition->substr(0, equals),
                                 equals == std::string::npos ? "1" : definition->substr(equals + 1));
    } else if (const auto name = value_of({"-U", "--undefine-macro"})) {
      macro(*name);
    } else if (value_of({"-include", "--pre-include", "-use-pch", "--use-pch", "-arch", "--gpu-architecture"})) {
      fail(KILN_ERROR_ARGUMENT, "the flag {} is not allowed: use #include for headers, and the target's arch", flag);
    } else if (!value_of({"-std", "--std"})) {  // Operators are always C++20.
      others.emplace_back(flag);
    }
  }
}

}  // namespace kiln::core
