#include "cache/cache.hpp"

#include "cache/store.hpp"

namespace kiln::core {
namespace {
constexpr std::size_t kBuildsInMemory = 128;
}

Cache::Cache(const Settings& settings) : folder_(settings.cache_dir), log_(settings.log), memory_(kBuildsInMemory) {}
Cache::~Cache() = default;

Bytes Cache::get(const Key& key, const std::string& toolchain, const std::function<std::string()>& build) {
  const Hash hash = key.hash();
  return memory_.get(hash, [&] {
    std::optional<std::string> payload = find(key, toolchain);
    if (payload) {
      if (key.kind == Key::Kind::program) ++hits_;
      log_.info("{} {} {} for {}: from the cache", key.algorithm, key.kind_name(), hash.tag(), key.target);
    } else {
      const auto start = std::chrono::steady_clock::now();
      payload = build();
      const auto cost = std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
      ++builds_.at(static_cast<std::size_t>(key.kind));
      log_.info("{} {} {} for {}: built in {} ms", key.algorithm, key.kind_name(), hash.tag(), key.target,
                cost.count() / 1000);
      put(key, toolchain, *payload, cost);
    }
    return std::make_shared<const std::string>(std::move(*payload));
  });
}

std::optional<std::string> Cache::find(const Key& key, const std::string& toolchain) {
  std::optional<std::string> payload;
  with_store([&](const Store& store) { payload = store.find(key.hash(), toolchain); });
  return payload;
}

void Cache::put(const Key& key, const std::string& toolchain, std::string_view payload,
                std::chrono::microseconds cost) {
  with_store([&](const Store& store) { store.put(key, toolchain, payload, cost); });
}

kiln_counters Cache::counters() const { return {sizeof(kiln_counters), builds_[0], builds_[1], builds_[2], hits_}; }

void Cache::with_store(const std::function<void(const Store&)>& action) {
  const std::scoped_lock lock(store_mutex_);
  if (folder_.empty() || failed_) return;
  try {
    if (!store_) store_ = std::make_unique<Store>(folder_);
    action(*store_);
  } catch (const std::runtime_error& error) {
    failed_ = true;
    log_.warn("going on without the cache in {}: {}", folder_.string(), error.what());
  }
}

}  // namespace kiln::core
