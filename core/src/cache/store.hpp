#pragma once

#include <optional>
#include <string>

#include "cache/key.hpp"
#include "cache/sqlite.hpp"

namespace kiln::core {

// The SQLite file that keeps builds between processes. For one thread at a time. Failures throw.
class Store {
 public:
  // Creates the folder and the file if need be, private to this user.
  explicit Store(const std::filesystem::path& folder);

  // An entry whose checksum holds. An empty `toolchain` matches any.
  std::optional<std::string> find(const Hash& key, const std::string& toolchain) const;

  void put(const Key& key, const std::string& toolchain, std::string_view payload,
           std::chrono::microseconds cost) const;

 private:
  Database database_;
};

}  // namespace kiln::core
