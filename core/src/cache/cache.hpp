#pragma once

#include <array>
#include <functional>
#include <memory>

#include "base/memo.hpp"
#include "base/settings.hpp"
#include "cache/key.hpp"

namespace kiln::core {

class Store;

using Bytes = std::shared_ptr<const std::string>;

// Finds a build in memory, then on disk, and otherwise makes it. Trouble with the disk costs a build and one warning.
class Cache {
 public:
  explicit Cache(const Settings& settings);
  ~Cache();

  // `toolchain` identifies what `build` would use. It is empty if none is installed, and then any entry will do.
  Bytes get(const Key& key, const std::string& toolchain, const std::function<std::string()>& build);

  // The disk alone.
  std::optional<std::string> find(const Key& key, const std::string& toolchain);
  void put(const Key& key, const std::string& toolchain, std::string_view payload, std::chrono::microseconds cost);

  kiln_counters counters() const;

 private:
  void with_store(const std::function<void(const Store&)>& action);

  std::filesystem::path folder_;
  Log log_;
  Memo<Bytes> memory_;

  std::mutex store_mutex_;
  std::unique_ptr<Store> store_;
  bool failed_ = false;

  std::array<std::atomic<std::uint64_t>, 3> builds_{};  // by Key::Kind
  std::atomic<std::uint64_t> hits_{0};
};

}  // namespace kiln::core
