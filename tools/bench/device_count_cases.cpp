// What it costs that a count lies on the device. The peer is Kiln's own call with the same count on the host.
#include "cases.hpp"

namespace bench {
namespace {

// Random items, as many as the row's bound unless `items` says otherwise.
struct Array {
  Array(Trial& trial, const Item& item) : Array(trial, item, trial.row.n) {}
  Array(Trial& trial, const Item& item, std::int64_t items)
      : memory{trial.random(items * item.size), items * item.size}, pointer(item.at(memory.address)) {}

  Memory memory;
  kiln::TypedPointer pointer;
};

void reduce(Trial& trial, const Item& item) {
  const Array in(trial, item), out(trial, item, 1);
  trial.compare_with_host_count(
      kiln::arg_list(in.pointer, out.pointer, trial.device_count(trial.row.n), item.add(), item.zero()), {out.memory});
}

// For the algorithms that take an input, an output of the same length, the count and an operator.
void item_for_item(Trial& trial, const Item& item, const kiln::Operator& op) {
  const Array in(trial, item), out(trial, item);
  trial.compare_with_host_count(kiln::arg_list(in.pointer, out.pointer, trial.device_count(trial.row.n), op),
                                {out.memory});
}

void for_each(Trial& trial, const Item& item) {
  const Array items(trial, item);
  trial.compare_with_host_count(kiln::arg_list(items.pointer, trial.device_count(trial.row.n),
                                               item.source("void bump(Item& x) { x += 1; }", "bump")),
                                {items.memory});
}

// One item in four is kept.
void compact(Trial& trial, const Item& item) {
  const std::string& algorithm = trial.row.algorithm;
  const std::int64_t bound = trial.row.n;
  const Array keys(trial, item), keys_out(trial, item), kept(trial, peer::Item::u64, 1);
  const kiln::DeviceCount n = trial.device_count(bound);
  if (algorithm == "select") {
    const auto keep = item.source("bool keep(Item x) { return x % 4 == 0; }", "keep");
    return trial.compare_with_host_count(kiln::arg_list(keys.pointer, keys_out.pointer, kept.pointer, n, keep),
                                         {keys_out.memory, kept.memory});
  }
  trial.prepare("scan",
                kiln::arg_list(item.generate("hash(i) % 4 == 0", bound, trial.seed), keys.pointer, bound, item.add()));
  if (algorithm == "unique") {
    return trial.compare_with_host_count(kiln::arg_list(keys.pointer, keys_out.pointer, kept.pointer, n, KILN_EQUAL_TO),
                                         {keys_out.memory, kept.memory});
  }
  const Array values(trial, item), values_out(trial, item);
  trial.compare_with_host_count(kiln::arg_list(keys.pointer, values.pointer, keys_out.pointer, values_out.pointer,
                                               kept.pointer, n, item.add(), KILN_EQUAL_TO),
                                {keys_out.memory, values_out.memory, kept.memory});
}

// The row's `n` is the number of items. What lies on the device is the number of segments.
void segmented_reduce(Trial& trial, const Item& item, std::int64_t longest) {
  std::mt19937_64 engine(trial.seed);
  std::vector<std::int64_t> offsets{0};
  while (trial.gpu != nullptr && offsets.back() < trial.row.n) {
    const auto length = static_cast<std::int64_t>(engine() % (longest + 1));
    offsets.push_back(std::min(offsets.back() + length, trial.row.n));
  }
  const std::int64_t segments = std::ssize(offsets) - 1;
  const auto* begin = static_cast<std::int64_t*>(trial.copy_of(offsets.data(), offsets.size() * sizeof offsets[0]));
  const Array in(trial, item), out(trial, item, segments);
  trial.compare_with_host_count(
      kiln::arg_list(in.pointer, out.pointer, trial.device_count(segments), begin, begin + 1, item.add(), item.zero()),
      {out.memory});
}

void add_cases(Cases& cases) {
  const Item u32(peer::Item::u32);
  const auto add = [&](const char* algorithm, const Item& item, auto body, const auto&... more) {
    cases.add_device_counts(algorithm, item.name, item.large(), [=](Trial& trial) { body(trial, item, more...); });
  };
  add("reduce", u32, reduce);
  add("transform", u32, item_for_item, u32.source("Item twice(Item x) { return 2 * x; }", "twice"));
  add("for_each", u32, for_each);
  for (const char* algorithm : {"select", "unique", "reduce_by_key"}) add(algorithm, u32, compact);
  for (const Item& item : {u32, Item(peer::Item::s24)}) {
    add("scan", item, item_for_item, item.add());
    add("merge_sort", item, item_for_item,
        item.source("bool less(const Item& a, const Item& b) { return w(a, 0) < w(b, 0); }", "less"));
  }
  for (const std::int64_t longest : {64, 8192}) {
    cases.add_device_counts("segmented_reduce", fmt::format("u32 0 to {}", longest), u32.large(),
                            [=](Trial& trial) { segmented_reduce(trial, u32, longest); });
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
