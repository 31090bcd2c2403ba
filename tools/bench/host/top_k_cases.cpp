// The host benchmark's cases of top_k and segmented_top_k. The standard library has no parallel way to keep the best k
// with their indices, so the peer has each thread keep a heap, as std::partial_sort_copy does.
#include <algorithm>
#include <mutex>
#include <ranges>

#include "trial.hpp"

namespace bench {
namespace {

using kiln::arg_list;
using std::int32_t, std::int64_t;

struct Record {
  float key;
  int32_t index;
};

constexpr auto kBefore = [](Record a, Record b) { return a.key > b.key || (a.key == b.key && a.index < b.index); };

void keep_best(const float* keys, int64_t first, int64_t end, std::span<Record> best) {
  const auto records = std::views::iota(first, end) | std::views::transform([keys](int64_t i) {
                         return Record{keys[i], static_cast<int32_t>(i)};
                       });
  std::ranges::partial_sort_copy(records, best, kBefore);
}

bool agree(const int32_t* indices, const Record* records, int64_t count) {
  return std::equal(indices, indices + count, records, [](int32_t i, Record record) { return i == record.index; });
}

template <class Make>
Case array(const char* name, int64_t k, Make make) {
  return {"top_k", name, [=](Trial& t) {
            const float* in = t.array<float>(t.n, make);
            auto* out = t.zeros<float>(k);
            auto* indices = t.zeros<int32_t>(k);
            std::vector<Record> best;
            const Work standard = [&] {
              std::mutex mutex;
              best.clear();
              const auto add_part = [&](int64_t first, int64_t end) {
                std::vector<Record> own(std::min(k, end - first));
                keep_best(in, first, end, own);
                const std::lock_guard lock(mutex);
                best.insert(best.end(), own.begin(), own.end());
              };
              // Starting threads costs more than they save on a short input.
              t.n < 100'000 ? add_part(0, t.n) : in_parts(t.n, add_part);
              std::ranges::sort(best, kBefore);
            };
            t.compare(arg_list(in, out, t.n, k, KILN_GREATER, indices), standard, 4.0 * t.n,
                      [&] { return agree(indices, best.data(), std::min(k, t.n)); });
          }};
}

float random_key(int64_t i) { return static_cast<float>(hash(i) >> 40); }

Case rows(const char* name, int64_t length, int64_t k) {
  return {"segmented_top_k", name, [=](Trial& t) {
            const int64_t count = t.n / length;
            const float* in = t.array<float>(t.n, random_key);
            auto* out = t.zeros<float>(count * k);
            auto* indices = t.zeros<int32_t>(count * k);
            auto* best = t.zeros<Record>(count * k);
            const Work standard = [&] {
              in_parts(count, [&](int64_t first, int64_t end) {
                for (int64_t row = first; row < end; ++row) {
                  keep_best(in + row * length, 0, length, std::span(best + row * k, k));
                }
              });
            };
            const kiln::Arg none;
            t.compare(arg_list(in, out, count, k, none, none, KILN_GREATER, indices, none, none, length), standard,
                      4.0 * t.n, [&] { return agree(indices, best, count * k); });
          }};
}

}  // namespace

std::vector<Case> top_k_cases() {
  return {array("f32 k=10", 10, random_key),
          array("f32 k=1000", 1000, random_key),
          array("f32 k=100 sorted", 100, std::identity()),
          array("f32 k=100 all equal", 100, [](int64_t) { return 7; }),
          rows("f32 rows of 256 k=8", 256, 8),
          rows("f32 rows of 4096 k=32", 4096, 32)};
}

}  // namespace bench
