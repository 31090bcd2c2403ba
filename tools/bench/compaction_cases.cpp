// unique, select and reduce_by_key.
#include <cmath>

#include "cases.hpp"
#include "peers/compaction.hpp"

namespace bench {
namespace {

peer::Compaction with_outputs(Trial& trial, const Item& item, const void* keys, const void* values) {
  const std::int64_t n = trial.row.n;
  return {.item = item.kind,
          .keys_in = keys,
          .values_in = values,
          .keys_out = trial.allocate(n * item.size),
          .values_out = trial.allocate(values != nullptr ? n * sizeof(std::uint32_t) : 0),
          .count_out = static_cast<std::int64_t*>(trial.random(sizeof(std::int64_t))),
          .n = static_cast<std::int32_t>(n)};
}

bool same_outputs(const Trial& trial, const peer::Compaction& a, const peer::Compaction& b) {
  const std::int64_t kept = trial.fetch(b.count_out);
  return trial.same(a.count_out, b.count_out, sizeof kept) &&
         trial.same(a.keys_out, b.keys_out, kept * static_cast<std::size_t>(a.item)) &&
         trial.same(a.values_out, b.values_out, a.values_in != nullptr ? kept * sizeof(std::uint32_t) : 0);
}

// One item in `spacing`, at random, is kept.
void compact(Trial& trial, const Item& item, int spacing, bool with_values) {
  const std::string& algorithm = trial.row.algorithm;
  const Item value(peer::Item::u32);
  const std::int64_t n = trial.row.n;
  void* keys = trial.allocate(n * item.size);
  const void* values = with_values ? trial.random(n * value.size) : nullptr;
  const kiln::Iterator flags = item.generate(fmt::format("hash(i) % {} == 0", spacing), n, trial.seed);
  if (algorithm == "select") {
    trial.prepare("transform", kiln::arg_list(flags, item.at(keys), n, KILN_IDENTITY));
  } else {
    trial.prepare("scan", kiln::arg_list(flags, item.at(keys), n, item.add()));
  }
  const peer::Compaction ours = with_outputs(trial, item, keys, values);
  const peer::Compaction theirs = with_outputs(trial, item, keys, values);
  const auto verify = [&] { return same_outputs(trial, ours, theirs); };

  // Of the values, unique need read only the 32-byte sectors that hold a kept one.
  const double share = 1.0 / spacing;
  const double values_read = algorithm == "unique" ? 1 - std::pow(1 - share, 8) : 1;
  const double bytes = static_cast<double>(n) *
                       (static_cast<double>(item.size) * (1 + share) + (with_values ? 4 * (values_read + share) : 0));
  const kiln::TypedPointer in = item.at(keys), out = item.at(ours.keys_out);
  const kiln::TypedPointer values_in = value.at(values), values_out = value.at(ours.values_out);
  const auto equal = item.source(
      "bool equal(Item a, Item b) { bool e = true; for (int i = 0; i < words; ++i) e &= w(a, i) == w(b, i); return e; "
      "}",
      "equal");
  const auto against = [&](auto function) { return Peer([&, function](peer::Temporary& t) { function(t, theirs); }); };
  if (algorithm == "select") {
    trial.compare(
        kiln::arg_list(in, out, ours.count_out, n, item.source("bool keep(Item x) { return w(x, 0) != 0; }", "keep")),
        {against(peer::select)}, bytes, verify);
  } else if (algorithm == "reduce_by_key") {
    trial.compare(kiln::arg_list(in, values_in, out, values_out, ours.count_out, n, value.add(), equal),
                  {against(peer::reduce_by_key)}, bytes, verify);
  } else {
    trial.compare(kiln::arg_list(in, out, ours.count_out, n, equal, with_values ? kiln::Arg(values_in) : kiln::Arg(),
                                 with_values ? kiln::Arg(values_out) : kiln::Arg()),
                  {against(peer::unique)}, bytes, verify);
  }
}

// A quarter of the items are kept.
void select_by_mask(Trial& trial) {
  const Item item(peer::Item::u32);
  const std::int64_t n = trial.row.n;
  bool* const mask = static_cast<bool*>(trial.allocate(n));
  trial.prepare("transform", kiln::arg_list(item.generate("hash(i) % 4 == 0", n, trial.seed), mask, n, KILN_IDENTITY));
  const void* const keys = trial.random(n * item.size);
  const peer::Compaction ours = with_outputs(trial, item, keys, nullptr);
  const peer::Compaction theirs = with_outputs(trial, item, keys, nullptr);
  trial.compare(kiln::arg_list(item.at(keys), item.at(ours.keys_out), ours.count_out, n, kiln::Arg(), mask),
                {[&](peer::Temporary& t) { peer::select_by_mask(t, theirs, mask); }}, 6.0 * static_cast<double>(n),
                [&] { return same_outputs(trial, ours, theirs); });
}

void add_cases(Cases& cases) {
  for (const Item& item : usual_items()) {
    for (const int spacing : {1, 4, 1000}) {
      if (spacing != 4 && !item.common()) continue;
      for (const std::int64_t size : spacing == 4 ? item.counts() : std::vector{item.large()}) {
        const auto add = [&](const char* algorithm, const char* suffix, bool with_values) {
          const std::int64_t n =
              cases.draw(with_values && item.size < 4 ? std::min<std::int64_t>(size, 1 << 28) : size);
          cases.add(algorithm, fmt::format("{}{} 1 in {}", item.name, suffix, spacing), n,
                    [=](Trial& trial) { compact(trial, item, spacing, with_values); });
        };
        add("unique", "", false);
        add("unique", "+u32", true);
        add("select", "", false);
        if (item.size <= peer::widest_key_to_reduce_by()) add("reduce_by_key", "+u32", true);
      }
    }
  }
  for (const std::int64_t n : {1000, 1 << 16, 1 << 20, 1 << 24, 1 << 28}) {
    cases.add("select", "u32 by a mask, 1 in 4", cases.draw(n), select_by_mask);
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
