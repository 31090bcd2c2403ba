#include "cache/cache.hpp"

#include "base/error.hpp"
#include "cache/build_lock.hpp"
#include "cache/nearest.hpp"

namespace kiln::core {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kBuildsInMemory = 128;

// A builder that leaves nothing behind may have died, and then one other takes over. If that one leaves nothing either,
// the build or the store is failing, and the rest do not queue up to learn so one by one.
constexpr int kBuildersToWaitFor = 2;

// A program is not stored, and cannot be compiled. The caller may catch this and find one for another architecture, so
// the comparison with the stored calls, which reads them all, waits until someone asks for the message.
class NotStored : public Error {
 public:
  NotStored(const Error& cause, std::function<std::string()> explain)
      : Error(cause), message_(std::async(std::launch::deferred, [cause, explain = std::move(explain)] {
          return fmt::format("{}\n{}", cause.what(), explain());
        })) {}

  const char* what() const noexcept override {
    try {
      return message_.get().c_str();
    } catch (const std::exception&) {
      return Error::what();
    }
  }

 private:
  std::shared_future<std::string> message_;
};

}  // namespace

struct Cache::Wanted {
  std::string name() const {
    return fmt::format("{} {} {} for {}", key.algorithm, key.kind_name(), hash.tag(), key.target);
  }

  const Key& key;
  Hash hash;
  const Toolchain& toolchain;
  const Make& make;
  const Record& record;
};

Cache::Cache(const Settings& settings, const Patience& patience)
    : disk(settings, patience), log_(settings.log), builder_patience_(patience.for_builder), memory_(kBuildsInMemory) {}

BuildRef Cache::get(const Key& key, const Toolchain& toolchain, const Make& make, const Record& record) {
  const Wanted wanted{key, key.hash(), toolchain, make, record};
  return memory_.get(wanted.hash, [&] { return std::make_shared<const Build>(find_or_make(wanted)); });
}

void Cache::note(const Key& key, const Record& record) {
  const Toolchain none{"none"};
  if (!disk.find(key.hash(), none, true)) disk.put({key, none.id, "The key names this call's programs.\n", record()});
}

void Cache::refuse(const Build& build) {
  {
    const std::scoped_lock lock(refused_mutex_);
    refused_.insert(build.key);
  }
  memory_.forget(build.key);
}

kiln_counters Cache::counters() const {
  const auto made = [&](Key::Kind kind) { return made_.at(static_cast<std::size_t>(kind)).load(); };
  return {sizeof(kiln_counters), made(Key::Kind::kernel), made(Key::Kind::operand), made(Key::Kind::program), hits_};
}

Build Cache::find_or_make(const Wanted& wanted) {
  if (auto found = find(wanted)) return std::move(*found);
  const auto deadline = Clock::now() + builder_patience_;
  for (int turn = 0; turn < kBuildersToWaitFor && !wanted.toolchain.id.empty() && disk.prepare_to_put(); ++turn) {
    const BuildLock lock(disk.folder, Hasher(wanted.hash, wanted.toolchain.id, turn).result(), deadline);
    if (auto found = find(wanted)) return std::move(*found);
    if (lock.gave_up) disk.warn_once(fmt::format("gave up waiting for another process to build {}", wanted.name()));
    if (lock.gave_up || !lock.waited) return make_and_put(wanted);
  }
  return make_and_put(wanted);
}

std::optional<Build> Cache::find(const Wanted& wanted) {
  // A unit is linked with what this toolchain makes, so no other's will do.
  const bool finished = wanted.key.kind == Key::Kind::program;
  std::unique_lock lock(refused_mutex_);
  const bool refused = refused_.contains(wanted.hash);
  lock.unlock();
  std::optional<Disk::Found> found = disk.find(wanted.hash, wanted.toolchain, finished && !refused);
  if (!found) return std::nullopt;
  if (finished) ++hits_;
  log_.info("{}: from the cache", wanted.name());
  return Build{wanted.hash, std::move(found->payload), std::move(found->inputs), found->foreign};
}

Build Cache::make_and_put(const Wanted& wanted) {
  const auto start = Clock::now();
  Compiled made = make_or_explain(wanted);
  Entry entry{wanted.key, wanted.toolchain.id, std::move(made.bytes), wanted.record ? wanted.record() : ""};
  entry.inputs = std::move(made.inputs);
  entry.build_us = (Clock::now() - start) / std::chrono::microseconds(1);
  ++made_.at(static_cast<std::size_t>(wanted.key.kind));
  log_.info("{}: built in {} ms", wanted.name(), entry.build_us / 1000);
  disk.put(entry);
  return {wanted.hash, std::move(entry.payload), std::move(entry.inputs), false};
}

Compiled Cache::make_or_explain(const Wanted& wanted) {
  try {
    return wanted.make();
  } catch (const Error& error) {
    if (error.status() != KILN_ERROR_TOOLCHAIN || !wanted.toolchain.id.empty() || !wanted.record) throw;
    throw NotStored(error, [this, key = wanted.key, request = wanted.record()] {
      return describe_nearest(key, request, disk.programs_of(key.algorithm));
    });
  }
}

}  // namespace kiln::core
