// What a case of the host benchmark runs on, and how it is timed.
#pragma once

#include <cstring>
#include <execution>
#include <functional>
#include <kiln/jit/host_array.hpp>
#include <kiln/kiln.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bench {

using Work = std::function<void()>;
constexpr auto par = std::execution::par_unseq;

// Calls `body(first, end)` for one equal part of [0, n) on each core.
void in_parts(std::int64_t n, const std::function<void(std::int64_t, std::int64_t)>& body);

// Random bits that depend on `i` alone.
inline std::uint64_t hash(std::uint64_t i) {
  i = (i + 1) * 0x9e3779b97f4a7c15;
  i = (i ^ i >> 30) * 0xbf58476d1ce4e5b9;
  return i ^ i >> 31;
}

struct Method {
  double seconds = 2;  // after which a case starts no more turns
  bool peers = true;
  bool unstable = false;
};

// The offsets of segments of 0 to `most` items that lie end to end and cover `n` items.
inline std::vector<std::int64_t> ragged_offsets(std::int64_t n, std::int64_t most) {
  std::vector<std::int64_t> offsets{0};
  while (offsets.back() < n) {
    const auto length = static_cast<std::int64_t>(hash(offsets.size()) % (most + 1));
    offsets.push_back(std::min(offsets.back() + length, n));
  }
  return offsets;
}

class Trial {
 public:
  Trial(kiln::Executor executor, std::string name, std::int64_t count, Method how)
      : on(executor), algorithm(std::move(name)), n(count), method(how) {}

  // An array that lives as long as the trial. Like NumPy's, a large one has huge pages.
  template <class T, class Make>
  T* array(std::int64_t count, Make make) {
    T* const items = reinterpret_cast<T*>(arrays_.emplace_back(std::make_unique<Memory>(count * sizeof(T)))->data());
    in_parts(count, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t i = first; i < end; ++i) items[i] = static_cast<T>(make(i));
    });
    return items;
  }
  template <class T>
  T* zeros(std::int64_t count) {
    return array<T>(count, [](std::int64_t) { return T{}; });
  }

  // Times one-shot calls of the algorithm, the standard one, and a copy that reads and writes `bytes` in all. Both run
  // once before `agree` compares their results.
  void compare(kiln::ArgList args, const Work& standard, double bytes, const std::function<bool()>& agree);
  // Times an unstable sort.
  void add_unstable(const Work& sort);

  const kiln::Executor on;
  const std::string algorithm;
  const std::int64_t n;
  const Method method;
  double kiln_us = 0;
  double standard_us = 0;
  double copy_us = 0;
  double unstable_us = 0;

 private:
  using Memory = kiln::HostArray<std::byte>;
  std::vector<std::unique_ptr<Memory>> arrays_;
};

template <class T>
bool same(const T* a, const T* b, std::int64_t count) {
  return std::memcmp(a, b, count * sizeof(T)) == 0;
}

struct Case {
  std::string algorithm;
  std::string name;
  std::function<void(Trial&)> body;
};

// Each file of cases has one of these.
std::vector<Case> fold_cases();
std::vector<Case> compaction_cases();
std::vector<Case> sort_cases();
std::vector<Case> segmented_scan_cases();
std::vector<Case> segmented_sort_cases();
std::vector<Case> top_k_cases();

}  // namespace bench
