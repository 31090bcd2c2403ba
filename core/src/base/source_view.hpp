#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace kiln::core {

// A file that a compiler reads from memory, whose text need not be a copy.
struct SourceView {
  static SourceView copy_of(std::string name, std::string_view text) {
    const auto copy = std::make_shared<const std::string>(text);
    return {std::move(name), *copy, copy};
  }

  std::string name;
  std::string_view text;
  std::shared_ptr<const std::string> owner{};  // null if the text is a constant of a loaded library
};

}  // namespace kiln::core
