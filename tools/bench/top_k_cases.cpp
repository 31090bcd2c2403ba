// top_k and segmented_top_k of floats, with indices. The floor is one read of the keys.
#include "cases.hpp"
#include "peers/top_k.hpp"

namespace bench {
namespace {

// Key i is `key`, an expression of the integer x, which is `source`.
struct Pattern {
  const char* name;
  const char* source;
  const char* key;
};

constexpr Pattern kNormal{"", "hash(i)", "-normcdfinvf((x + 0.5F) * 0x0.ffp-32F)"};
constexpr std::array kOrdered{Pattern{" sorted", "i", "float(x)"}, Pattern{" reversed", "n - i", "float(x)"},
                              Pattern{" all equal", "7", "float(x)"}};

enum class Form { array, rows, offsets };

struct Problem {
  Form form = Form::array;
  std::int64_t rows = 1;
  std::int64_t k = 0;
  Pattern pattern = kNormal;
  int key_bytes = 4;
  bool own_comparator = false;
};

void top_k(Trial& trial, const Problem& p) {
  const std::int64_t n = trial.row.n;
  const std::int64_t length = n / p.rows;
  const kiln::Type type = kiln::Type::named(fmt::format("float{}", 8 * p.key_bytes));
  const kiln::TypedPointer keys{type, trial.allocate(n * p.key_bytes)};
  trial.prepare("transform", kiln::arg_list(Item(peer::Item::u32).generate(p.pattern.source, n, trial.seed), keys, n,
                                            kiln::Operator::expression(p.pattern.key)));
  const auto outputs = [&] {
    return peer::TopK{.key_bytes = p.key_bytes,
                      .keys_in = keys.address,
                      .keys_out = trial.allocate(p.rows * p.k * p.key_bytes),
                      .indices_out = static_cast<std::int32_t*>(trial.allocate(p.rows * p.k * 4)),
                      .rows = p.rows,
                      .length = length,
                      .k = p.k};
  };
  const peer::TopK ours = outputs();
  const peer::TopK theirs = outputs();

  // CUB's unsorted result is the peer for as long as sorting it would add little.
  auto* rival = p.k <= 2048 ? peer::top_k : peer::sorted_top_k;
  if (p.form != Form::array) rival = peer::batched_top_k;
  std::vector<Peer> peers;
  if (peer::has_top_k()) peers.emplace_back([&](peer::Temporary& t) { rival(t, theirs); });
  const auto compare = [&](kiln::ArgList args) {
    trial.compare(args, peers, static_cast<double>(n * p.key_bytes),
                  [&] { return peer::is_top_k(ours, trial.gpu->stream); });
  };

  const kiln::TypedPointer out{type, ours.keys_out};
  const auto op = p.own_comparator ? kiln::Operator::expression("!(a <= b)") : kiln::Operator(KILN_GREATER);
  const kiln::Arg none;
  if (p.form == Form::array) return compare(kiln::arg_list(keys, out, n, p.k, op, ours.indices_out));
  if (p.form == Form::rows) {
    return compare(kiln::arg_list(keys, out, p.rows, p.k, none, none, op, ours.indices_out, none, none, length));
  }
  const auto* offsets = static_cast<const std::int64_t*>(trial.allocate((p.rows + 1) * 8));
  trial.prepare("transform",
                kiln::arg_list(kiln::Iterator::counting(std::int64_t{0}), kiln::TypedPointer(KILN_INT64, offsets),
                               p.rows + 1, kiln::Operator::expression("x * state", {.state = length})));
  compare(kiln::arg_list(keys, out, p.rows, p.k, offsets, offsets != nullptr ? offsets + 1 : nullptr, op,
                         ours.indices_out, none, none, none, none, n));
}

void add_cases(Cases& cases) {
  const auto add = [&](std::int64_t n, const Problem& p) {
    // The first word of a name tells which cases share their kernels.
    std::string name = fmt::format("f{}{}{}", 8 * p.key_bytes, p.own_comparator ? ",comparator" : "",
                                   p.form == Form::offsets ? ",offsets" : "");
    if (p.form != Form::array) name += fmt::format(" rows of {}", n / p.rows);
    cases.add(p.form == Form::array ? "top_k" : "segmented_top_k", fmt::format("{} k={}{}", name, p.k, p.pattern.name),
              n, [p](Trial& trial) { top_k(trial, p); });
  };

  for (const std::int64_t n : {1000, 1 << 14, 1 << 16, 1 << 20, 1 << 24, 1 << 28, (1 << 30) - 1}) {
    for (const std::int64_t k : {10, 1000}) add(std::max(cases.draw(n), k), {.k = k});
  }
  for (const std::int64_t n : {1 << 20, 1 << 28}) {
    for (const Pattern& pattern : kOrdered) add(cases.draw(n), {.k = 1000, .pattern = pattern});
    add(cases.draw(n), {.k = 1 << 14});
    add(cases.draw(n), {.k = n >> 8});
    add(cases.draw(n), {.k = n >> 4});
    add(cases.draw(n), {.k = 100, .own_comparator = true});
    for (const int key_bytes : {2, 8}) add(cases.draw(n), {.k = 100, .key_bytes = key_bytes});
  }

  // The peer is compiled for these lengths, so only the numbers of rows are drawn.
  struct Rows {
    std::int64_t rows, length, k;
    bool every_variant;
  };
  for (const auto [most_rows, length, k, every_variant] : {Rows{512, 131072, 50, true},
                                                           {64, 131072, 50, false},
                                                           {64, 131072, 2048, true},
                                                           {4, 131072, 50, false},
                                                           {4, 131072, 2048, false},
                                                           {512, 131072, 2048, false},
                                                           {16384, 4096, 32, true},
                                                           {16384, 4096, 256, true},
                                                           {64, 4096, 32, false},
                                                           {262144, 256, 8, true},
                                                           {4, 256, 8, false},
                                                           {1 << 20, 64, 4, false}}) {
    const std::int64_t rows = cases.draw(most_rows);
    add(rows * length, {.form = Form::rows, .rows = rows, .k = k});
    if (!every_variant) continue;
    for (const Pattern& pattern : kOrdered) {
      add(rows * length, {.form = Form::rows, .rows = rows, .k = k, .pattern = pattern});
    }
    add(rows * length, {.form = Form::rows, .rows = rows, .k = k, .own_comparator = true});
    add(rows * length, {.form = Form::offsets, .rows = rows, .k = k});
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
