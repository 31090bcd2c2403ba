// A benchmark is a list of cases, each of which fills one row.
#pragma once

#include <fmt/format.h>

#include <kiln/kiln.hpp>
#include <optional>
#include <random>
#include <utility>

#include "gpu.hpp"
#include "peers/common.hpp"

namespace bench {

struct Row {
  std::string algorithm;
  std::string name;
  std::int64_t n;
  double kiln_us = 0;
  std::optional<double> peer_us{};
  std::optional<double> floor_us{};
  bool summarised = false;  // whether it counts towards its algorithm's mean
};

using Peer = std::function<void(peer::Temporary&)>;

struct Memory {
  void* address;
  std::size_t bytes;
};

// What a case runs on. Without a GPU it is a rehearsal, which only compiles, so that processes can share that work.
class Trial {
 public:
  Trial(const kiln::Runtime& runtime, Gpu* device, Row& result, std::uint64_t data_seed)
      : on(runtime.cuda(device != nullptr ? device->stream : nullptr)), gpu(device), row(result), seed(data_seed) {}

  void* allocate(std::size_t bytes) const { return gpu != nullptr ? gpu->allocate(bytes) : nullptr; }
  // These start `skew` bytes past an aligned address.
  void* random(std::size_t bytes, std::size_t skew = 0);
  void* copy_of(const void* memory, std::size_t bytes, std::size_t skew = 0) const;

  // Runs the row's algorithm and each peer once, calls `verify`, and times them. The row shows the fastest peer.
  // `bytes` is what must move through memory.
  void compare(kiln::ArgList args, const std::vector<Peer>& peers, double bytes,
               const std::function<bool()>& verify) const;

  // A count on the device with this bound, for compare_with_host_count().
  kiln::DeviceCount device_count(std::int64_t bound) const;

  // Times the row's algorithm, one of whose `args` is from device_count(). The peer is the same call with that count
  // on the host. Both must leave the same bytes in `outputs`.
  void compare_with_host_count(kiln::ArgList args, const std::vector<Memory>& outputs) const;

  // Runs an algorithm that makes the case's input.
  void prepare(const char* algorithm, kiln::ArgList args) const {
    gpu != nullptr ? on.run(algorithm, args) : on.precompile(algorithm, args);
  }

  bool same(const void* a, const void* b, std::size_t bytes) const;
  std::int64_t fetch(const std::int64_t* count) const;

  const kiln::Executor on;
  Gpu* const gpu;
  Row& row;
  std::uint64_t seed;
  int count_percent = 100;  // how much of its bound a count on the device is
};

struct Case {
  Row row;
  std::function<void(Trial&)> body;
};

class Cases {
 public:
  explicit Cases(std::uint64_t seed) : seed_(seed), engine_(seed) {}

  // Seed 0 keeps `n`. Others draw a size from 70% to 100% of it.
  std::int64_t draw(std::int64_t n) { return seed_ == 0 ? n : std::uniform_int_distribution(n * 7 / 10, n)(engine_); }

  void add(std::string algorithm, std::string name, std::int64_t n, std::function<void(Trial&)> body) {
    all.push_back({{std::move(algorithm), std::move(name), n}, std::move(body)});
  }

  // Adds four rows for a `body` that calls Trial::compare_with_host_count(). The bound is `large` or 2^20, and the
  // count is all of it or a hundredth.
  void add_device_counts(const std::string& algorithm, const std::string& name, std::int64_t large,
                         const std::function<void(Trial&)>& body);

  std::vector<Case> all;

 private:
  std::uint64_t seed_;
  std::mt19937_64 engine_;
};

// An item as the peers and Kiln each know it.
struct Item {
  Item(peer::Item which);

  kiln::TypedPointer at(const void* memory) const { return {type, memory}; }
  // Source in which `Item` is this type, `Word` and `words` are what it is made of, and `w(x, i)` is one of those.
  kiln::Operator source(const std::string& code, const std::string& function,
                        const kiln::OperatorOptions& options = {}) const;
  kiln::Operator add() const;
  kiln::Value zero() const { return {type, std::string(size, 0).data()}; }
  // Item i has `expression` in its first word and 0 in the others. It may use i, n and hash(i).
  kiln::Iterator generate(const std::string& expression, std::int64_t n, std::uint64_t seed) const;
  // 1 GiB, or 2^25 items of 24 bytes.
  std::int64_t large() const { return size == 24 ? 1 << 25 : (1 << 30) / static_cast<std::int64_t>(size); }
  // Whether it gets every size and variant.
  bool common() const { return size == 1 || size == 4 || size == 8 || size == 24; }
  // From 1,000 to `large`, and for 4 and 8 bytes to just under 4 GiB.
  std::vector<std::int64_t> counts() const;

  peer::Item kind;
  std::size_t size;
  std::string name;
  kiln::Type word;
  kiln::Type type;
};

// The items that every algorithm is timed on, and `more`.
std::vector<Item> usual_items(std::initializer_list<peer::Item> more = {});

// A file of cases defines one of these at namespace scope, which is all that it takes to join the benchmark.
class CaseFile {
 public:
  explicit CaseFile(void (*add_cases)(Cases&)) noexcept : add_cases_(add_cases), next_(std::exchange(first_, this)) {}

  // The cases of every file. Each file draws its sizes afresh from `seed`, so a new file changes no other's.
  static std::vector<Case> all_cases(std::uint64_t seed);

 private:
  static inline const CaseFile* first_ = nullptr;
  void (*add_cases_)(Cases&);
  const CaseFile* next_;
};

// The other process of the case that times a cached start.
int cached_start(const std::string& algorithm);

}  // namespace bench
