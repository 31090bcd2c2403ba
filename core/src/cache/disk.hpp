#pragma once

#include <atomic>
#include <mutex>

#include "base/fork.hpp"
#include "base/settings.hpp"
#include "cache/format.hpp"
#include "cache/store.hpp"

namespace kiln::core {

// The bounds on what trouble can cost. Only tests change them.
struct Patience {
  std::chrono::milliseconds for_store = CacheFolder().patience;
  std::chrono::milliseconds for_builder = std::chrono::seconds(30);
  std::chrono::milliseconds after_failure = std::chrono::seconds(60);  // until the store is tried again
};

// The cache's store over the bundles, for any number of threads. Nothing here fails: trouble costs a bounded wait, a
// miss, and one warning for each file.
class Disk {
 public:
  struct Found {
    std::string payload;
    bool foreign;  // another toolchain made it
  };

  Disk(const Settings& settings, const Patience& patience);
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  // An empty `toolchain` accepts any. With `foreign_from_bundles`, so do the bundles.
  std::optional<Found> find(const Hash& key, const std::string& toolchain, bool foreign_from_bundles);

  // Creates the store, and says whether a put() can be expected to work.
  bool prepare_to_put();
  // Counts a miss too.
  void put(const Entry& entry);

  void warn_once(std::string_view trouble);

  const CacheFolder folder;

 private:
  using Clock = std::chrono::steady_clock;
  enum class Use { read, write };

  struct Bundle {
    std::filesystem::path file;
    std::unique_ptr<Store> store{};
    bool warned = false;
  };

  bool attempt(Use use, const std::function<void(const Store&)>& action);
  Lookup find_in(Bundle& bundle, const Hash& key, const std::string& toolchain, bool or_any);
  void count_hit(const Summary& entry, bool in_store);
  void flush() noexcept;
  void abandon_connections();

  const bool enabled_;
  const std::uint64_t limit_;
  const Clock::duration rest_;
  const Log log_;
  std::atomic<bool> warned_{false};

  std::unique_ptr<Store> store_;
  std::vector<Bundle> bundles_;
  Clock::time_point no_reads_until_;
  Clock::time_point no_writes_until_;
  Tally tally_;
  Clock::time_point flushed_ = Clock::now();
  ForkSafe<std::mutex> mutex_{[this] { abandon_connections(); }};
};

}  // namespace kiln::core
