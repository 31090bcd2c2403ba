// Reading through iterators. The peer here is Kiln itself, reading the same bytes through a pointer.
#include "overhead.hpp"

namespace bench {
namespace {

using kiln::Iterator;

// The same items as `memory` holds, in some order that the sum does not depend on.
Iterator view(const std::string& kind, const Item& item, const char* memory, std::int64_t n) {
  const auto size = static_cast<std::int64_t>(item.size);
  if (kind == "transform")
    return Iterator::transform(item.at(memory), item.source("Item same(Item x) { return x; }", "same"));
  if (kind == "reverse") return Iterator::reverse(item.at(memory), n);
  if (kind == "strided") return Iterator::strided(item.at(memory), {n / 2, 2, 1}, {2 * size, size, size});
  if (kind == "offset") return item.at(memory);
  // Two arrays of half as many items, added.
  return Iterator::transform(
      Iterator::zip({item.at(memory), item.at(memory + n / 2 * size)}),
      item.source("Item sum(Zip x) { for (int i = 0; i < words; ++i) w(x._0, i) += w(x._1, i); return x._0; }", "sum"),
      item.type);
}

void read_through(Trial& trial, const std::string& kind, const Item& item) {
  const std::int64_t n = trial.row.n;
  const bool scans = trial.row.algorithm == "scan";
  const std::size_t bytes = n * item.size;
  const void* aligned = trial.random(bytes);
  const char* in = static_cast<char*>(trial.copy_of(aligned, bytes, kind == "offset" ? item.size : 0));

  // A scan through the zip writes half as much, so its peer moves the same bytes with three quarters of the items.
  const std::int64_t count = kind == "zip" ? n / 2 : n;
  const std::int64_t plain_count = scans && kind == "zip" ? n / 4 * 3 : n;
  char* ours = static_cast<char*>(trial.random(scans ? bytes : item.size));
  void* theirs = trial.allocate(bytes);
  void* total = trial.random(item.size);
  const kiln::Operator add = item.add();
  const Peer plain = [&](peer::Temporary& t) {
    const kiln::Plan plan = trial.on.build(trial.row.algorithm.c_str(), item.at(aligned), item.at(theirs), 0, add);
    if (t.memory == nullptr) {
      t.bytes = plan.scratch_size(item.at(aligned), item.at(theirs), plain_count, add);
    } else {
      plan.launch({t.memory, t.bytes}, t.stream, item.at(aligned), item.at(theirs), plain_count, add);
    }
  };
  if (trial.gpu == nullptr) trial.on.precompile(trial.row.algorithm.c_str(), item.at(aligned), item.at(theirs), 0, add);
  trial.compare(kiln::arg_list(view(kind, item, in, n), item.at(ours), count, add), {plain},
                static_cast<double>((n + (scans ? count : 0)) * item.size), [&] {
                  trial.on.run("reduce", item.at(aligned), item.at(total), n, add);
                  return trial.same(ours + (scans ? count - 1 : 0) * item.size, total, item.size);
                });
  trial.row.summarised = false;
}

// The time to build for an iterator where a pointer's shape is known, which must compile no kernel.
void build_through(Trial& trial, const std::string& kind, const Item& item) {
  const kiln::Runtime runtime({{"KILN_CACHE_DISABLE", "1"}});
  const auto build_for = [&](const Iterator& in) {
    runtime.on(trial.on.target).precompile(trial.row.algorithm.c_str(), in, item.at(nullptr), 0, item.add());
  };
  build_for(item.at(nullptr));
  const auto compiles = runtime.counters().kernel_compiles;
  trial.row.kiln_us = wall_us([&] { build_for(view(kind, item, nullptr, 0)); });
  if (runtime.counters().kernel_compiles != compiles) throw std::runtime_error("the iterator made a new shape");
}

void add_cases(Cases& cases) {
  using enum peer::Item;
  for (const std::string kind : {"transform", "zip", "reverse", "strided"}) {
    cases.add("reduce", "build u32 through " + kind, 0, [=](Trial& trial) {
      if (trial.gpu != nullptr) build_through(trial, kind, u32);
    });
  }
  for (const char* algorithm : {"reduce", "scan"}) {
    for (const Item item : {u8, u32, s24}) {
      for (const std::string kind : {"transform", "zip", "reverse", "strided", "offset"}) {
        // Two items fewer leave a reversed array, and the second half of a zip, misaligned.
        for (const int fewer : {0, 2}) {
          if (fewer > 0 && kind != "zip" && kind != "reverse") continue;
          cases.add(algorithm, fmt::format("{} through {}", item.name, kind),
                    cases.draw(item.large()) / 32 * 32 - fewer, [=](Trial& trial) { read_through(trial, kind, item); });
        }
      }
    }
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
