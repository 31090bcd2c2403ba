// expand, beside a scan and the fastest of three ways to write the copies with CUB.
#include <algorithm>
#include <cmath>

#include "cases.hpp"
#include "peers/expansion.hpp"

namespace bench {
namespace {

struct Spread {
  const char* name;
  const char* count;   // an expression for Item::generate()
  double zeros;        // the share of the counts that are 0
  bool small;          // whether a thread for each item is worth timing
  std::int64_t large;  // the number of 4-byte items in the large case
};

constexpr Spread kUpToEight{"0 to 8", "hash(i) % 9", 1.0 / 9, true, 1 << 24};
constexpr std::array kOtherSpreads{
    Spread{"1 each", "1", 0, true, 1 << 26},
    Spread{"0 or 1", "hash(i) % 2", 0.5, true, 1 << 26},
    Spread{"1 in 1000", "hash(i) % 1000 == 0", 0.999, true, 1 << 26},
    Spread{"0 to 24", "hash(i) % 25", 1.0 / 25, true, 1 << 23},
    Spread{"0 to 64", "hash(i) % 65", 1.0 / 65, true, 1 << 22},
    Spread{"0 to 8192", "hash(i) % 8193", 0, false, 1 << 15},
    Spread{"Pareto", "fmin(pow((hash(i) % 1000000007 + 1) / 1e9, -1 / 1.1), 3e7)", 0, false, 1 << 23},
    Spread{"one huge", "i == n / 3 ? 100 * n : 0", 1, false, 1 << 20}};

void expand(Trial& trial, const Item& item, const Spread& spread, bool wide_counts) {
  const std::int64_t n = trial.row.n;
  const kiln::TypedPointer counts(wide_counts ? KILN_INT64 : KILN_INT32, trial.allocate(n * sizeof(std::int64_t)));
  const kiln::Iterator drawn = Item(peer::Item::u32).generate(spread.count, n, trial.seed);
  auto* const sum = static_cast<std::int64_t*>(trial.random(sizeof(std::int64_t)));
  trial.prepare("transform", kiln::arg_list(drawn, counts, n, KILN_IDENTITY));
  trial.prepare("reduce", kiln::arg_list(counts, sum, n, KILN_PLUS));
  const std::int64_t total = trial.gpu != nullptr ? trial.fetch(sum) : 0;

  const void* const in = trial.random(n * item.size);
  void* const out = trial.random(total * item.size);
  auto* const count_out = static_cast<std::int64_t*>(trial.random(sizeof(std::int64_t)));
  std::vector<Peer> peers;
  std::vector<const void*> expected;
  for (const auto function : {peer::expand_by_batched_copy, peer::expand_by_search, peer::expand_by_item}) {
    if (function == peer::expand_by_item && !spread.small) continue;
    const peer::Expansion theirs{.item = item.kind,
                                 .in = in,
                                 .counts = counts.address,
                                 .wide_counts = wide_counts,
                                 .out = trial.random(total * item.size),
                                 .n = static_cast<std::int32_t>(n),
                                 .total = static_cast<std::int32_t>(total)};
    peers.emplace_back([=](peer::Temporary& t) { function(t, theirs); });
    expected.push_back(theirs.out);
  }

  // Of the items, only the 32-byte sectors that hold one with copies need be read.
  const auto size = static_cast<double>(item.size);
  const double read = (wide_counts ? 8 : 4) + size * (1 - std::pow(spread.zeros, 32 / size));
  const auto same = [&](const void* theirs) { return trial.same(out, theirs, total * item.size); };
  trial.compare(kiln::arg_list(item.at(in), counts, item.at(out), count_out, n, total, kiln::Operator::expression("a")),
                peers, static_cast<double>(n) * read + static_cast<double>(total) * size,
                [&] { return trial.fetch(count_out) == total && std::ranges::all_of(expected, same); });
}

void add_cases(Cases& cases) {
  using enum peer::Item;
  const auto add = [&](const Item& item, const Spread& spread, std::int64_t n, bool wide_counts = false) {
    cases.add("expand", fmt::format("{} by {}, {}", item.name, wide_counts ? "i64" : "i32", spread.name), cases.draw(n),
              [=](Trial& trial) { expand(trial, item, spread, wide_counts); });
  };
  for (const std::int64_t n : {1000, 10'007, 1 << 16, 1 << 20}) add(u32, kUpToEight, n);
  for (const Item item : {u8, u32, u64, s24}) add(item, kUpToEight, kUpToEight.large);
  add(u32, kUpToEight, kUpToEight.large, true);
  for (const Spread& spread : kOtherSpreads) {
    add(u32, spread, spread.large);
    if (!spread.small) add(u32, spread, 1000);
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
