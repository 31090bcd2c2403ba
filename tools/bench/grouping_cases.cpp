// run_length_encode and group_by, on 4-byte keys and values. Kiln and the peer both use their built-in operators.
#include "cases.hpp"
#include "peers/grouping.hpp"

namespace bench {
namespace {

using Words = std::uint32_t*;

Words random_words(Trial& trial) { return static_cast<Words>(trial.random(trial.row.n * sizeof(std::uint32_t))); }

peer::Grouping with_outputs(Trial& trial, Words keys, Words values) {
  return {.keys_in = keys,
          .values_in = values,
          .keys_out = random_words(trial),
          .values_out = random_words(trial),
          .count_out = static_cast<std::int64_t*>(trial.random(sizeof(std::int64_t))),
          .n = static_cast<std::int32_t>(trial.row.n)};
}

bool same_groups(const Trial& trial, const peer::Grouping& a, const peer::Grouping& b) {
  const std::int64_t groups = trial.fetch(b.count_out);
  const std::size_t bytes = groups * sizeof(std::uint32_t);
  return trial.fetch(a.count_out) == groups && trial.same(a.keys_out, b.keys_out, bytes) &&
         trial.same(a.values_out, b.values_out, bytes);
}

// One key in `spacing`, at random, starts a run.
void run_length_encode(Trial& trial, int spacing) {
  const Item item(peer::Item::u32);
  const std::int64_t n = trial.row.n;
  Words keys = random_words(trial);
  const kiln::Iterator heads = item.generate(fmt::format("hash(i) % {} == 0", spacing), n, trial.seed);
  trial.prepare("scan", kiln::arg_list(heads, keys, n, item.add()));
  const peer::Grouping ours = with_outputs(trial, keys, nullptr);
  const peer::Grouping theirs = with_outputs(trial, keys, nullptr);
  trial.compare(kiln::arg_list(keys, ours.keys_out, ours.values_out, ours.count_out, n, KILN_EQUAL_TO),
                {[&](peer::Temporary& t) { peer::run_length_encode(t, theirs); }},
                static_cast<double>(n) * (4 + 8.0 / spacing), [&] { return same_groups(trial, ours, theirs); });
}

// The floor is one read of the keys and the values.
void group_by(Trial& trial, int groups) {
  const Item item(peer::Item::u32);
  const std::int64_t n = trial.row.n;
  Words keys = random_words(trial);
  Words values = random_words(trial);
  const kiln::Iterator drawn = item.generate(fmt::format("hash(hash(i) % {})", groups), n, trial.seed);
  trial.prepare("transform", kiln::arg_list(drawn, keys, n, KILN_IDENTITY));
  const peer::Grouping ours = with_outputs(trial, keys, values);
  const peer::Grouping by_merge = with_outputs(trial, keys, values);
  const peer::Grouping by_radix = with_outputs(trial, keys, values);
  trial.compare(kiln::arg_list(keys, values, ours.keys_out, ours.values_out, ours.count_out, n, KILN_PLUS, KILN_LESS),
                {[&](peer::Temporary& t) { peer::group_by_merge_sort(t, by_merge); },
                 [&](peer::Temporary& t) { peer::group_by_radix_sort(t, by_radix); }},
                8.0 * static_cast<double>(n),
                [&] { return same_groups(trial, ours, by_merge) && same_groups(trial, ours, by_radix); });
}

void add_cases(Cases& cases) {
  for (const std::int64_t n : {1000, 1 << 16, 1 << 20, 1 << 24, 1 << 28}) {
    cases.add("run_length_encode", "u32 1 in 4", cases.draw(n), [](Trial& trial) { run_length_encode(trial, 4); });
  }
  for (const int spacing : {1, 32, 1000}) {
    cases.add("run_length_encode", fmt::format("u32 1 in {}", spacing), cases.draw(1 << 28),
              [=](Trial& trial) { run_length_encode(trial, spacing); });
  }
  for (const std::int64_t n : {1000, 1 << 16, 1 << 20, 1 << 26}) {
    cases.add("group_by", "u32+u32 100 groups", cases.draw(n), [](Trial& trial) { group_by(trial, 100); });
  }
  cases.add("group_by", "u32+u32 10 million groups", cases.draw(1 << 26),
            [](Trial& trial) { group_by(trial, 10'000'000); });
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
