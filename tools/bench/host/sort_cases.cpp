// The host benchmark's sorts. The standard ones work in place, so they copy their input first.
#include "runs.hpp"

namespace bench {
namespace {

using kiln::arg_list;
using std::int64_t, std::uint32_t, std::uint64_t;

template <class T, class Make>
Case keys(const char* name, Make make, const char* less = "a < b") {
  return {"merge_sort", name, [=](Trial& t) {
            const T* in = t.array<T>(t.n, make);
            T* out = t.zeros<T>(t.n);
            T* expected = t.zeros<T>(t.n);
            const auto copy = [&] { return std::copy(par, in, in + t.n, expected); };
            const auto op = kiln::Operator::expression(less);
            t.compare(
                arg_list(in, out, t.n, op), [&] { std::stable_sort(par, expected, copy()); }, 2.0 * sizeof(T) * t.n,
                [&] { return same(out, expected, t.n); });
            t.add_unstable([&] { std::sort(par, expected, copy()); });
          }};
}

template <class Key>
struct Record {
  Key key;
  uint32_t value;
};

template <class Key>
void sort_records(const Key* keys, const uint32_t* values, int64_t n, Record<Key>* records) {
  std::transform(par, keys, keys + n, values, records, [](Key key, uint32_t value) { return Record<Key>{key, value}; });
  std::stable_sort(par, records, records + n, [](const auto& a, const auto& b) { return a.key < b.key; });
}

// merge_sort and radix_sort take the same arguments.
void pairs(Trial& t) {
  const auto* in = t.array<uint64_t>(t.n, hash);
  const auto* indices = t.array<uint32_t>(t.n, std::identity());
  auto* out = t.zeros<uint64_t>(t.n);
  auto* order = t.zeros<uint32_t>(t.n);
  auto* records = t.zeros<Record<uint64_t>>(t.n);
  t.compare(
      arg_list(in, out, t.n, KILN_LESS, indices, order), [&] { sort_records(in, indices, t.n, records); }, 24.0 * t.n,
      [&] {
        return std::equal(order, order + t.n, records, [](uint32_t i, auto record) { return i == record.value; });
      });
}

void group_by(Trial& t) {
  const auto* in = t.array<uint32_t>(t.n, [](int64_t i) { return hash(i) % 1000; });
  const auto* values = t.array<uint32_t>(t.n, hash);
  auto* groups = t.zeros<uint32_t>(t.n);
  auto* totals = t.zeros<uint32_t>(t.n);
  auto* records = t.zeros<Record<uint32_t>>(t.n);
  int64_t count = 0;
  StandardRuns runs(t);
  const Work standard = [&] {
    sort_records(in, values, t.n, records);
    runs([=](uint32_t i) { return records[i].key; },
         [=](uint32_t i, uint32_t end) {
           return std::transform_reduce(records + i, records + end, 0U, std::plus(), [](auto x) { return x.value; });
         });
  };
  t.compare(arg_list(in, values, groups, totals, &count, t.n, KILN_PLUS, KILN_LESS), standard, 8.0 * t.n,
            [&] { return runs.agrees(groups, totals, count); });
}

}  // namespace

std::vector<Case> sort_cases() {
  constexpr const char* kOwnLess = "!(a >= b)";  // Kiln does not see that this is the natural order, and so merges.
  const auto nearly_sorted = [](int64_t i) { return hash(i) % 100 == 0 ? hash(i) >> 40 : i; };
  return {keys<uint32_t>("u32 random", hash),
          keys<uint32_t>("u32 random, own comparator", hash, kOwnLess),
          keys<float>("f32 random", [](int64_t i) { return hash(i) >> 40; }),
          keys<uint32_t>("u32 4 distinct", [](int64_t i) { return hash(i) % 4; }),
          keys<uint32_t>("u32 sorted", std::identity()),
          keys<uint32_t>("u32 nearly sorted", nearly_sorted),
          keys<uint32_t>("u32 nearly sorted, own comparator", nearly_sorted, kOwnLess),
          {"merge_sort", "u64 + u32 random", pairs},
          {"radix_sort", "u64 + u32 random", pairs},
          {"group_by", "u32 1000 groups", group_by}};
}

}  // namespace bench
