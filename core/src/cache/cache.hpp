#pragma once

#include <array>
#include <functional>
#include <memory>
#include <unordered_set>

#include "base/memo.hpp"
#include "cache/disk.hpp"

namespace kiln::core {

struct Build {
  Hash key;
  std::string bytes;
  std::string inputs;
  bool foreign;  // another toolchain made it
};
using BuildRef = std::shared_ptr<const Build>;

// What a compile gives.
struct Compiled {
  std::string bytes;
  std::string inputs{};  // the record of the files that the compiler found for itself; see cache/inputs.hpp
};

// The call that a program is built for.
struct Origin {
  std::string algorithm;
  std::function<std::string()> record;  // see record/record.hpp; called only on a miss
};

// Finds a build in memory, then on disk, and otherwise makes it: once, however many threads and processes want it.
class Cache {
 public:
  using Make = std::function<Compiled()>;
  using Record = std::function<std::string()>;

  explicit Cache(const Settings& settings, const Patience& patience = {});

  // `toolchain` is what `make` would use. Where none is installed `make` fails, and its error then also says how the
  // call that `record` gives differs from the nearest stored one. Read that message while the cache is still open.
  BuildRef get(const Key& key, const Toolchain& toolchain, const Make& make, const Record& record = {});

  // Stores an entry that holds no code, but only its key and the recorded call, unless there is one already.
  void note(const Key& key, const Record& record);

  // A foreign build did not load here. From now on get() passes it over, if there is a toolchain.
  void refuse(const Build& build);

  kiln_counters counters() const;

  Disk disk;

 private:
  struct Wanted;

  Build find_or_make(const Wanted& wanted);
  std::optional<Build> find(const Wanted& wanted);
  Build make_and_put(const Wanted& wanted);
  Compiled make_or_explain(const Wanted& wanted);

  const Log log_;
  const std::chrono::milliseconds builder_patience_;
  Memo<BuildRef> memory_;

  std::unordered_set<Hash, Hash::Bucket> refused_;
  ForkSafe<std::mutex> refused_mutex_;

  std::array<std::atomic<std::uint64_t>, Key::kKindNames.size()> made_{};
  std::atomic<std::uint64_t> hits_{0};
};

}  // namespace kiln::core
