// reduce, scan, transform and for_each.
#include "cases.hpp"
#include "peers/basic.hpp"

namespace bench {
namespace {

void reduce(Trial& trial, const Item& item) {
  const std::int64_t n = trial.row.n;
  const void* in = trial.random(n * item.size);
  void* ours = trial.random(item.size);
  void* theirs = trial.random(item.size);
  trial.compare(kiln::arg_list(item.at(in), item.at(ours), n, item.add(), item.zero()),
                {[&](peer::Temporary& t) { peer::reduce(t, item.kind, in, theirs, n); }},
                static_cast<double>(n * item.size), [&] { return trial.same(ours, theirs, item.size); });
}

void scan(Trial& trial, const Item& item, std::size_t offset) {
  const std::int64_t n = trial.row.n;
  const std::size_t bytes = n * item.size;
  const void* in = trial.random(bytes, offset * item.size);
  void* ours = trial.random(bytes, offset * item.size);
  void* theirs = trial.random(bytes, offset * item.size);
  trial.compare(kiln::arg_list(item.at(in), item.at(ours), n, item.add()),
                {[&](peer::Temporary& t) { peer::scan(t, item.kind, in, theirs, n); }},
                2.0 * static_cast<double>(bytes), [&] { return trial.same(ours, theirs, bytes); });
}

void transform(Trial& trial, const Item& item, bool binary, std::size_t offset = 0) {
  const std::int64_t n = trial.row.n;
  const std::size_t bytes = n * item.size;
  const void* in = trial.random(bytes, offset * item.size);
  const void* in2 = binary ? trial.random(bytes) : nullptr;
  void* ours = trial.random(bytes);
  void* theirs = trial.random(bytes);
  const kiln::TypedPointer second = item.at(in2);
  const auto op =
      binary ? item.add()
             : item.source("Item twice(Item x) { for (int i = 0; i < words; ++i) w(x, i) *= 2; return x; }", "twice");
  trial.compare(kiln::arg_list(item.at(in), item.at(ours), n, op, binary ? kiln::Arg(second) : kiln::Arg()),
                {[&](peer::Temporary& t) { peer::transform(t, item.kind, in, in2, theirs, n); }},
                (binary ? 3.0 : 2.0) * static_cast<double>(bytes), [&] { return trial.same(ours, theirs, bytes); });
}

void for_each(Trial& trial, const Item& item, const char* code, std::size_t offset = 0) {
  const std::int64_t n = trial.row.n;
  const std::size_t bytes = n * item.size;
  void* ours = trial.random(bytes, offset * item.size);
  void* theirs = trial.copy_of(ours, bytes, offset * item.size);
  trial.compare(kiln::arg_list(item.at(ours), n, item.source(code, "bump")),
                {[&](peer::Temporary& t) { peer::for_each(t, item.kind, theirs, n); }},
                2.0 * static_cast<double>(bytes), [&] { return trial.same(ours, theirs, bytes); });
}

void add_cases(Cases& cases) {
  using enum peer::Item;
  constexpr const char* kByReference = "void bump(Item& x) { for (int i = 0; i < words; ++i) w(x, i) += 1; }";
  constexpr const char* kByPointer = "void bump(Item* x) { for (int i = 0; i < words; ++i) w(*x, i) += 1; }";
  for (const Item& item : usual_items({u16, s12, s16, s32})) {
    for (const std::int64_t size : item.counts()) {
      const std::int64_t n = cases.draw(size);
      cases.add("reduce", item.name, n, [=](Trial& trial) { reduce(trial, item); });
      cases.add("scan", item.name, n, [=](Trial& trial) { scan(trial, item, 0); });
      cases.add("transform", item.name, n, [=](Trial& trial) { transform(trial, item, false); });
      cases.add("for_each", item.name, n, [=](Trial& trial) { for_each(trial, item, kByReference); });
    }
    if (!item.common()) continue;
    const std::int64_t n = cases.draw(item.large());
    cases.add("scan", item.name + " offset by one", n, [=](Trial& trial) { scan(trial, item, 1); });
    cases.add("transform", item.name + " offset by one", n, [=](Trial& trial) { transform(trial, item, false, 1); });
    cases.add("for_each", item.name + " offset by one", n,
              [=](Trial& trial) { for_each(trial, item, kByReference, 1); });
    cases.add("transform", item.name + " binary", n, [=](Trial& trial) { transform(trial, item, true); });
    cases.add("for_each", item.name + " by address", n, [=](Trial& trial) { for_each(trial, item, kByPointer); });
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
