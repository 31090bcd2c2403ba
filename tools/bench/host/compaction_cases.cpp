// The host benchmark's compactions, and their inverse, the expansion.
#include "runs.hpp"

namespace bench {
namespace {

using kiln::arg_list;
using std::int64_t, std::uint32_t;
using Keys = std::function<uint32_t*(Trial&)>;

template <uint32_t Percent>
Case select() {
  return {"select", "u32 " + std::to_string(Percent) + "%", [](Trial& t) {
            const uint32_t* in = t.array<uint32_t>(t.n, [](int64_t i) { return hash(i) % 100; });
            auto* out = t.zeros<uint32_t>(t.n);
            auto* expected = t.zeros<uint32_t>(t.n);
            int64_t count = 0;
            int64_t kept = 0;
            const auto op = kiln::Operator::expression("x < " + std::to_string(Percent));
            const Work standard = [&] {
              kept = std::copy_if(par, in, in + t.n, expected, [](uint32_t x) { return x < Percent; }) - expected;
            };
            t.compare(arg_list(in, out, &count, t.n, op), standard, (4 + 0.04 * Percent) * t.n,
                      [&] { return count == kept && same(out, expected, count); });
          }};
}

// The standard library has no selection by a mask, so it selects indices and gathers.
void select_by_mask(Trial& t) {
  const uint32_t* in = t.array<uint32_t>(t.n, hash);
  const bool* mask = t.array<bool>(t.n, [](int64_t i) { return hash(i) % 2; });
  const uint32_t* indices = t.array<uint32_t>(t.n, std::identity());
  auto* out = t.zeros<uint32_t>(t.n);
  auto* expected = t.zeros<uint32_t>(t.n);
  int64_t count = 0;
  int64_t kept = 0;
  const Work standard = [&] {
    kept = std::copy_if(par, indices, indices + t.n, expected, [=](uint32_t i) { return mask[i]; }) - expected;
    std::transform(par, expected, expected + kept, expected, [=](uint32_t i) { return in[i]; });
  };
  t.compare(arg_list(in, out, &count, t.n, kiln::Arg(), mask), standard, 7.0 * t.n,
            [&] { return count == kept && same(out, expected, count); });
}

// About `t.n` copies, with counts from 0 to `most`. The peer scans the counts, and then fills each item's range.
Case expand(uint32_t most) {
  return {"expand", "u32 by 0 to " + std::to_string(most), [=](Trial& t) {
            const int64_t n = 2 * t.n / most;
            const uint32_t* in = t.array<uint32_t>(n, hash);
            const uint32_t* counts = t.array<uint32_t>(n, [=](int64_t i) { return hash(i) % (most + 1); });
            const int64_t total = std::reduce(counts, counts + n, int64_t{0});
            auto* starts = t.zeros<uint32_t>(n);
            auto* out = t.zeros<uint32_t>(total);
            auto* expected = t.zeros<uint32_t>(total);
            int64_t count = 0;
            const auto op = kiln::Operator::expression("a");
            const Work standard = [&] {
              std::exclusive_scan(par, counts, counts + n, starts, 0U);
              std::for_each(par, starts, starts + n, [=](const uint32_t& start) {
                std::fill_n(expected + start, counts[&start - starts], in[&start - starts]);
              });
            };
            t.compare(arg_list(in, counts, out, &count, n, total, op), standard, 8.0 * n + 4.0 * total,
                      [&] { return count == total && same(out, expected, total); });
          }};
}

// Each key starts a run with a chance of one in `length`.
Keys random_runs(int length) {
  return [=](Trial& t) {
    auto* keys = t.array<uint32_t>(t.n, [=](int64_t i) { return hash(i) % length == 0; });
    std::inclusive_scan(keys, keys + t.n, keys);
    return keys;
  };
}

void add_runs(std::vector<Case>& cases, const std::string& name, int length, const Keys& make_keys) {
  cases.push_back({"unique", name, [=](Trial& t) {
                     const uint32_t* in = make_keys(t);
                     auto* out = t.zeros<uint32_t>(t.n);
                     auto* expected = t.zeros<uint32_t>(t.n);
                     int64_t count = 0;
                     int64_t kept = 0;
                     t.compare(
                         arg_list(in, out, &count, t.n, KILN_EQUAL_TO),
                         [&] { kept = std::unique_copy(par, in, in + t.n, expected) - expected; },
                         (4 + 4.0 / length) * t.n, [&] { return count == kept && same(out, expected, count); });
                   }});
  for (const bool with_values : {true, false}) {
    cases.push_back({with_values ? "reduce_by_key" : "run_length_encode", name, [=](Trial& t) {
                       const uint32_t* in = make_keys(t);
                       const uint32_t* values = t.array<uint32_t>(t.n, hash);
                       auto* keys = t.zeros<uint32_t>(t.n);
                       auto* totals = t.zeros<uint32_t>(t.n);
                       int64_t count = 0;
                       StandardRuns runs(t);
                       const auto key = [=](uint32_t i) { return in[i]; };
                       const auto agree = [&] { return runs.agrees(keys, totals, count); };
                       const auto sum = [=](uint32_t i, uint32_t end) { return std::reduce(values + i, values + end); };
                       const auto size = [](uint32_t i, uint32_t end) { return end - i; };
                       if (with_values) {
                         t.compare(
                             arg_list(in, values, keys, totals, &count, t.n, KILN_PLUS, KILN_EQUAL_TO),
                             [&] { runs(key, sum); }, (8 + 8.0 / length) * t.n, agree);
                       } else {
                         t.compare(
                             arg_list(in, keys, totals, &count, t.n, KILN_EQUAL_TO), [&] { runs(key, size); },
                             (4 + 8.0 / length) * t.n, agree);
                       }
                     }});
  }
}

}  // namespace

std::vector<Case> compaction_cases() {
  std::vector<Case> cases{select<1>(), select<50>(), select<99>(), {"select", "u32 by a mask, 50%", select_by_mask}};
  add_runs(cases, "u32 all distinct", 1, random_runs(1));
  add_runs(cases, "u32 runs of about 4", 4, random_runs(4));
  add_runs(cases, "u32 runs of 4", 4, [](Trial& t) { return t.array<uint32_t>(t.n, [](int64_t i) { return i / 4; }); });
  add_runs(cases, "u32 runs of about 1000", 1000, random_runs(1000));
  cases.insert(cases.end(), {expand(2), expand(8), expand(64), expand(1000)});
  return cases;
}

}  // namespace bench
