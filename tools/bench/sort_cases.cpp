// merge_sort. Its floor is one read and one write of the data.
#include "cases.hpp"
#include "peers/sort.hpp"

namespace bench {
namespace {

constexpr const char* kLess = R"(
  bool less(const Item& a, const Item& b) {
    for (int i = 0; i + 1 < words; ++i) {
      if (w(a, i) != w(b, i)) return w(a, i) < w(b, i);
    }
    return w(a, words - 1) < w(b, words - 1);
  })";

constexpr const char* kStringLess = R"(
  bool less(const unsigned char* text, unsigned a, unsigned b) {
    while (text[a] != 0 && text[a] == text[b]) ++a, ++b;
    return text[a] < text[b];
  })";

using PeerSort = std::function<void(peer::Temporary&, const peer::Sort&)>;

// `pattern` gives each key's first word, or is empty for random keys.
void sort(Trial& trial, const Item& item, const std::string& pattern, bool pairs, const kiln::Operator& less,
          const PeerSort& rival) {
  const std::int64_t n = trial.row.n;
  const std::size_t bytes = n * item.size;
  const std::size_t value_bytes = pairs ? bytes : 0;
  const void* keys = trial.random(bytes);
  if (!pattern.empty())
    trial.prepare("transform", kiln::arg_list(item.generate(pattern, n, trial.seed), item.at(keys), n, KILN_IDENTITY));
  const void* values = pairs ? trial.random(bytes) : nullptr;
  const auto outputs = [&] {
    return peer::Sort{
        item.kind, keys, values, trial.random(bytes), trial.random(value_bytes), static_cast<std::uint32_t>(n)};
  };
  const peer::Sort ours = outputs();
  const peer::Sort theirs = outputs();
  const kiln::TypedPointer values_in = item.at(values), values_out = item.at(ours.values_out);
  trial.compare(kiln::arg_list(item.at(keys), item.at(ours.keys_out), n, less,
                               pairs ? kiln::Arg(values_in) : kiln::Arg(), pairs ? kiln::Arg(values_out) : kiln::Arg()),
                {[&](peer::Temporary& t) { rival(t, theirs); }}, 2.0 * static_cast<double>(bytes + value_bytes), [&] {
                  return trial.same(ours.keys_out, theirs.keys_out, bytes) &&
                         trial.same(ours.values_out, theirs.values_out, value_bytes);
                });
}

// Strings of 15 letters from an alphabet of 4.
void sort_strings(Trial& trial) {
  const Item letter(peer::Item::u8);
  const std::int64_t letters = 16 * trial.row.n;
  const auto* text = static_cast<const unsigned char*>(trial.allocate(letters));
  trial.prepare("transform",
                kiln::arg_list(letter.generate("i % 16 == 15 ? 0 : 'a' + hash(i) % 4", letters, trial.seed),
                               letter.at(text), letters, KILN_IDENTITY));
  sort(trial, peer::Item::u32, "16 * i", false, kiln::Operator::source(kStringLess, "less", {.state = text}),
       [&](peer::Temporary& t, const peer::Sort& s) { peer::string_sort(t, s, text); });
}

void add_cases(Cases& cases) {
  using enum peer::Item;
  const auto add = [&](const Item& item, const std::string& suffix, std::int64_t n, const std::string& pattern = "",
                       bool pairs = false, const PeerSort& rival = peer::merge_sort) {
    cases.add("merge_sort", item.name + suffix, cases.draw(n),
              [=](Trial& trial) { sort(trial, item, pattern, pairs, item.source(kLess, "less"), rival); });
  };
  for (const Item& item : usual_items({s16})) {
    for (const std::int64_t n : item.counts()) add(item, "", n);
  }
  for (const Item item : {u32, u64}) {
    for (const std::int64_t n : {1L << 16, 1L << 20, 1L << 24, item.large() / 2})
      add(item, "+" + item.name, n, "", true);
    for (const std::int64_t n : item.counts()) {
      cases.add("merge_sort", item.name + " built-in", cases.draw(n),
                [=](Trial& trial) { sort(trial, item, "", false, KILN_LESS, peer::radix_sort); });
    }
  }
  for (const auto& [name, pattern] :
       {std::pair(" sorted", "i"), {" reversed", "n - i"}, {" all equal", "7"}, {" 16 distinct", "hash(i) % 16"}}) {
    add(u32, name, 1 << 26, pattern);
  }
  cases.add("merge_sort", "strings", cases.draw(1 << 22), sort_strings);
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
