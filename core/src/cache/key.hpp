#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/hash.hpp"

namespace kiln::core {

// What a build is stored under: everything that affects its result, as labelled parts that a person can read. The
// toolchain is recorded beside it instead, so that a machine without one can use the entry.
struct Key {
  enum class Kind { kernel, operand, program, blob };
  static constexpr std::array<std::string_view, 4> kKindNames{"kernel", "operand", "program", "blob"};

  void add(std::string label, std::string value) { parts.emplace_back(std::move(label), std::move(value)); }

  std::string_view kind_name() const { return kKindNames.at(static_cast<std::size_t>(kind)); }

  // Part of the cache's format.
  Hash hash() const {
    Hasher hasher(kind_name(), target);
    for (const auto& [label, value] : parts) {
      hasher.add(label);
      hasher.add(value);
    }
    return hasher.result();
  }

  Kind kind;
  std::string algorithm;  // for people only
  std::string target;     // "sm_90", "host-x86_64"
  std::vector<std::pair<std::string, std::string>> parts{};
};

}  // namespace kiln::core
