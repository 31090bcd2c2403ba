// The host variant: it copies the records out, sorts them with std::stable_sort, and writes them back.
#include <algorithm>
#include <vector>

void run(kiln::arg::keys_in keys_in, kiln::arg::keys_out keys_out, kiln::Count n, kiln::arg::op less,
         kiln::arg::values_in values_in, kiln::arg::values_out values_out) {
  struct Nothing {};
  struct Record {
    kiln::arg::keys_in::Item key;
    [[no_unique_address]] kiln::If<kiln::arg::values_in::present, kiln::arg::values_in::Item, Nothing> value;
  };
  std::vector<Record> records(n);
  // A lambda with an `auto` parameter is a template, so the branch that is left out need not compile.
  const auto each = [&](auto visit) {
    for (kiln::Count i = 0; i < n; ++i) visit(records[i], i);
  };
  each([&](auto& record, kiln::Count i) {
    record.key = keys_in[i];
    if constexpr (kiln::arg::values_in::present) record.value = values_in[i];
  });
  std::stable_sort(records.begin(), records.end(),
                   [&](const Record& a, const Record& b) { return less(a.key, b.key); });
  each([&](auto& record, kiln::Count i) {
    keys_out.store(i, record.key);
    if constexpr (kiln::arg::values_in::present) values_out.store(i, record.value);
  });
}
